"""The rules that hold for every method: no repeats, the control list, the pool, ties, the fallback and novelty."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.method import Method
from trainer.arms.popularity import Popularity, descending
from trainer.arms.ranking import NONE, first, top, without
from trainer.parallel import parts


@dataclass(frozen=True, eq=False)
class Ranking:
    items: IntArray  # users × n, best first; −1 once the pool has run out
    fallback: BoolArray  # the same shape: the method had no positive score, and the entry follows in gain order


@dataclass(frozen=True, eq=False)
class Arm:
    """A fitted method as the web app, the replay and simulated participants call it."""

    method: Method
    popularity: Popularity
    control: int = 0  # the length of the control list
    novelty: float = 0

    def ask(self, answers: Answers) -> IntArray:
        """Return each user's next question."""
        enough = answers.asked + self.control + 1
        wanted = np.asarray(self.method.questions(answers), np.int64)[..., :enough]
        control = self.popularity.gain_order[: self.control]
        lists = [without(without(items, control), answers.items) for items in (wanted, self._most_rated[:enough])]
        questions = first(1, *lists)[:, 0]
        if (questions == NONE).any():
            raise ValueError("Every item has been asked about.")
        return questions

    def recommend(self, answers: Answers, pool: BoolArray, n: int) -> Ranking:
        """Return each user's best n items of the pool, leaving out the asked ones."""
        return self.rank(self.method.scores(answers), answers, pool, n)

    def rank(self, scores: FloatArray, answers: Answers, pool: BoolArray, n: int) -> Ranking:
        """`recommend`, from scores that are already at hand."""
        factors = self._discount * pool

        def best(users: slice) -> IntArray:
            with np.errstate(invalid="ignore"):  # a method may rule an item out with −∞
                allowed = scores[users] * factors
            allowed[np.arange(len(allowed))[:, None], answers.items[users]] = 0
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

    @cached_property
    def _most_rated(self) -> IntArray:
        return descending(self.popularity.counts)
