"""`gslim`: the paper's questionnaire, and the same method for grids and pairs."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.features import pair_features
from trainer.arms.method import Arrays, Parameter, Parameters, Unsuitable, powers_of_two
from trainer.arms.recommenders.slim import SlimRows
from trainer.arms.training import Training
from trainer.formats import EQUAL, LIKED, PICKED, Pair, Rating

if TYPE_CHECKING:
    from trainer.models.greedy_answers import QuestionSet

SPARE_ITEMS = 24  # a shortlist for pairs has so many more items than will be shown. The work grows with its square
SHORTLIST_FROM = 600  # of the most rated items


class GreedySlim(SlimRows):
    """The paper's GSLIM: ask about the rows in the order in which Greedy SLIM fills them.

    In a grid or a pair, an item's row of `weights` is for its being picked. A pair's row of `ties` is for "equal".
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "l1": Parameter(powers_of_two(0, 19)),
        "lf": Parameter(powers_of_two(0, 19)),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        l1, lf = parameters["l1"], parameters["lf"]
        arrays = (_rating_rows if isinstance(training.format, Rating) else _answer_rows)(training, l1, lf)
        if (useful := len(arrays["questions"])) < training.questions:
            raise Unsuitable(
                f"with l1 = {l1:g}, only {useful} of the {training.questions} items to ask about tell Greedy SLIM "
                "anything. Lower l1, ask fewer questions or use more ratings."
            )
        return arrays

    def scores(self, answers: Answers) -> FloatArray:
        if isinstance(answers.format, Rating):
            return super().scores(answers)

        def marking(code: float) -> Answers:
            return replace(answers, ratings=(answers.ratings == code).astype(np.float32))

        scores = super().scores(marking(PICKED))
        if isinstance(answers.format, Pair):
            ties = type(self)({"questions": self.arrays["questions"][::2], "weights": self.arrays["ties"]})
            scores += SlimRows.scores(ties, marking(EQUAL))
        return scores


def _rating_rows(training: Training, l1: float, lf: float) -> Arrays:
    from trainer.models.greedy_slim import greedy_slim

    model = greedy_slim(training.gram, l1=l1, lf=lf, rows=training.questions, askable=training.askable)
    return {"questions": model.questions, "weights": model.weights}


def _answer_rows(training: Training, l1: float, lf: float) -> Arrays:
    from trainer.models.greedy_answers import greedy_answers

    questions = training.shared(question_set)
    size = questions.items.shape[1]
    model = greedy_answers(questions, l1=l1, lf=lf, count=training.questions // size)
    weights = model.weights.astype(np.float32)
    picks = weights[:, :size].reshape(-1, training.matrix.shape[1])
    arrays: dict[str, NDArray[Any]] = {"questions": questions.items[model.chosen].ravel(), "weights": picks}
    if isinstance(training.format, Pair):
        arrays["ties"] = weights[:, size].copy()
    return arrays


def question_set(training: Training) -> "QuestionSet":
    """Any askable item may be in a grid. Pairs are made of the items that the first grids would show, unpenalised."""
    from scipy.sparse import csr_array, vstack

    from trainer.models.greedy_answers import QuestionSet, greedy_answers

    matrix, order = training.matrix, training.popularity.by_count
    by_item = matrix.T.tocsr()

    def single(items: IntArray) -> QuestionSet:
        return QuestionSet(matrix, items[:, None], (by_item[items] >= LIKED).astype(np.float32))

    if not isinstance(training.format, Pair):
        return single(np.flatnonzero(training.askable))
    popular = order[training.askable[order]][:SHORTLIST_FROM]
    wanted = training.questions + SPARE_ITEMS
    first = popular[greedy_answers(single(popular), l1=0, lf=0, count=wanted).chosen]
    shortlist = np.sort([*first, *popular[~np.isin(popular, first)]][:wanted])
    stars = by_item[shortlist].toarray()
    answers = [
        csr_array(pair_features(stars[[left]], stars[left + 1 :]).reshape(-1, matrix.shape[0]))
        for left in range(len(shortlist) - 1)
    ]
    return QuestionSet(matrix, np.array([*combinations(shortlist, 2)]), vstack(answers, format="csr"))
