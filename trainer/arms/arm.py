"""The rules that hold for every arm: no repeats, the control list, the pool, ties, the fallback and novelty."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray, lots
from trainer.arms.method import Method, Questionnaire, Recommender
from trainer.arms.popularity import Popularity, descending
from trainer.arms.ranking import first, look_up, without
from trainer.arms.training import Training
from trainer.formats import NONE, RATING, Format, Search
from trainer.models.ranking import top
from trainer.parallel import parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Ranking:
    items: IntArray  # users × n, best first; NONE once the pool has run out
    fallback: BoolArray  # the same shape: the recommender had no positive score, and the entry follows in gain order


@dataclass(frozen=True, eq=False)
class Arm:
    """A fitted questionnaire and recommender, as the replay and `Onboarding` call them."""

    questionnaire: Questionnaire
    recommender: Recommender
    popularity: Popularity
    control_list: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    format: Format = RATING
    novelty: float = 0
    until_known: int | None = None

    @classmethod
    def of(cls, method: Method, training: Training) -> "Arm":
        """Return the arm in which a method reads its own questions."""
        return cls(method, method, training.popularity, training.control_list, training.format)

    def next_page(self, answers: Answers) -> IntArray:
        """Return users × the format's size: the items of each user's next page, in ascending order."""
        enough = answers.asked + len(self.control_list) + self.format.size
        offered = np.asarray(self.questionnaire.questions(answers), np.int64)[..., :enough]
        wanted = without(without(offered, self.control_list), answers.items)
        page = first(self.format.size, wanted)
        if page.shape[1] < self.format.size or (page == NONE).any():
            reserve = without(without(self.popularity.by_count[:enough], self.control_list), answers.items)
            page = first(self.format.size, wanted, without(reserve, wanted))
            if (page == NONE).any():
                raise ValueError("Every item has been asked about.")
        return np.sort(page)

    def answer_next_page(self, answers: Answers, known: "csr_array") -> Answers:
        """Let held-out users answer one more page from their ratings, users × items."""
        if isinstance(self.format, Search):
            user, item = known.tocoo().coords
            items = np.sort(
                self.format.favourites(len(answers), user, item, known.data, lots(answers.seeds[user], item))
            )
        else:
            items = self.next_page(answers)
        return answers.extended(items, self.format.respond(look_up(known, items)))

    def knows_enough(self, answers: Answers) -> BoolArray:
        """Mark the users for whom `until_known` ends the questionnaire."""
        return self.format.known(answers.ratings) >= (self.until_known or np.inf)

    def recommend(self, answers: Answers, pool: BoolArray, n: int) -> Ranking:
        """Return each user's best n items of the pool, leaving out those that were shown or named."""
        return self.rank(self.recommender.scores(answers), answers, pool, n)

    def rank(self, scores: FloatArray, answers: Answers, pool: BoolArray, n: int) -> Ranking:
        """`recommend`, from scores that are already at hand."""
        factors = self._discount * pool

        def best(users: slice) -> IntArray:
            with np.errstate(invalid="ignore"):  # a recommender may rule an item out with −∞
                allowed = scores[users] * factors
            shown = answers.items[users]
            allowed[np.nonzero(shown != NONE)[0], shown[shown != NONE]] = 0
            return top(allowed, n)

        if not answers.asked and not scores.strides[0]:  # one row of scores stands for all
            own = best(slice(1)).repeat(len(scores), axis=0)
        else:
            own = np.concatenate([best(users) for users in parts(*scores.shape)])
        reserve = self._by_gain[pool[self._by_gain]][: n + answers.asked]
        items = first(n, own, without(without(reserve, own), answers.items))
        return Ranking(items, own == NONE)

    @cached_property
    def _discount(self) -> FloatArray:
        return self.popularity.discount(self.novelty)

    @cached_property
    def _by_gain(self) -> IntArray:
        return descending(self.popularity.gains * self._discount)
