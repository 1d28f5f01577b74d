"""Greedy SLIM for answers that are not ratings, such as the picks of a grid or the choice in a pair.

F has a 0/1 column for each answer that a question can get, and each round fills the rows of W for the question that
lowers ‖X − FW‖² + λF‖W‖² + λ1‖W‖₁ most, with W ≥ 0 and no weight for the question's own items.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.models.gram import Floats
from trainer.models.gram_kernels import add_row, parts
from trainer.models.greedy_slim import NOISE, leaders
from trainer.models.residual import ENTRIES_PER_JOB
from trainer.parallel import in_spans, one_blas_thread
from trainer.progress import track

Indices = NDArray[np.integer[Any]]

MEMORY = 500_000_000  # bytes for the rows of FᵀX that are kept


class QuestionSet:
    """The questions to choose from, with the rows of FᵀX, computed on demand. Share one across a grid of penalties.

    `items` is questions × the items that each shows. `answers` is Fᵀ, with equally many rows for each question in
    turn. A user gives at most one of a question's answers.
    """

    def __init__(self, matrix: csr_array, items: Indices, answers: csr_array) -> None:
        self.matrix, self.items, self.answers = matrix, items, answers
        self.rows = np.arange(answers.shape[0]).reshape(len(items), -1)  # each question's rows of Fᵀ
        self.counts = np.diff(answers.indptr)
        norms = np.sqrt(matrix.astype(np.float64).power(2).sum(axis=1))
        self.norm_bounds, self.empty_loss = answers @ norms, norms @ norms  # ‖(FᵀX)_f‖ ≤ norm_bounds[f]
        self._sparse = parts(answers), parts(matrix)
        # The most frequent answers' rows are kept. The others involve few users, and are cheap to compute again.
        room = MEMORY // (np.float64().itemsize * matrix.shape[1])
        self._worth_keeping = set(np.argsort(-self.counts, kind="stable")[:room].tolist())
        self._kept: dict[int, Floats] = {}

    def products(self, row: int) -> Floats:
        """One row of FᵀX."""
        if (products := self._kept.get(row)) is None:
            add_row(products := np.zeros(self.matrix.shape[1]), row, *self._sparse)
            if row in self._worth_keeping:
                self._kept[row] = products
        return products


@dataclass(frozen=True)
class FilledQuestions:
    chosen: Indices  # places in the question set, in order
    weights: Floats  # their rows of W: questions × answers × items


def greedy_answers(questions: QuestionSet, *, l1: float, lf: float, count: int) -> FilledQuestions:
    """Fill up to `count` questions, no two of which share an item. Fewer come back when none lowers the loss any more.

    A question's answers exclude each other, so their rows do not interact. With R = Fᵀ(X − FW), an answer f that n_f
    users give would get w_fj = max(R_fj − λ1/2, 0) / (λF + n_f), and would lower the loss by (λF + n_f) · Σ_j w_fj².
    As F and W are non-negative, that drop never grows, so an old one is an upper bound, and lazy evaluation is exact.
    """
    rows, columns = questions.rows, questions.matrix.shape[1]
    divisors = np.maximum(lf + questions.counts, 1)[rows]  # an answer that nobody gives has no weights anyway
    bounds = (questions.norm_bounds[rows] ** 2 / divisors).sum(axis=1)
    overlaps, filled = np.empty((rows.size, 0)), np.empty((0, columns))  # FᵀF[:, filled rows], and those rows of W

    def weights_of(batch: Indices) -> Floats:
        own = rows[batch].ravel()
        excess = np.stack([questions.products(row) for row in own.tolist()])
        excess -= overlaps[own] @ filled
        excess -= l1 / 2
        weights: Floats = np.maximum(excess, 0, out=excess).reshape(len(batch), -1, columns)
        weights[np.arange(len(batch))[:, None], :, questions.items[batch]] = 0
        weights /= divisors[batch, :, None]
        return weights

    def drops(batch: Indices, to_beat: float) -> Floats:
        def job(span: slice) -> Floats:
            weights = weights_of(batch[span])
            return np.asarray(np.vecdot(np.vecdot(weights, weights), divisors[batch[span]]))

        return np.concatenate(in_spans(job, len(batch), ENTRIES_PER_JOB // (rows.shape[1] * columns)))

    chosen = []
    for _ in track(range(count), "Fitting Greedy SLIM"):
        if not len(best := leaders(drops, bounds, NOISE * questions.empty_loss)[:1]):
            break
        with one_blas_thread():
            filled = np.vstack([filled, *weights_of(best)])
        given = questions.answers[rows[best[0]]].toarray()
        overlaps = np.column_stack([overlaps, *(questions.answers @ users for users in given)])
        bounds[np.isin(questions.items, questions.items[best]).any(axis=1)] = 0
        chosen.append(best[0])
    return FilledQuestions(np.array(chosen, np.intp), filled.reshape(len(chosen), rows.shape[1], columns))
