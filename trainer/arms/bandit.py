"""The paper's baseline: Thompson sampling over the training users' PureSVD predictions P = XVVᵀ."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Unsuitable
from trainer.arms.ranking import NONE
from trainer.arms.sampling import draw, weights
from trainer.arms.training import Training
from trainer.parallel import parts

RANKS = (5, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 600, 700, 800)
SIGMAS = (0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16)
NEGLIGIBLE = 1e-6  # of the whole weight: about what float32 loses in summing it anyway
ROWS_AT_ONCE = 2048


class Bandit(Method):
    """An answer r to item i multiplies training user u's weight by exp(−(r − P_ui)² / 2σ²). "Don't know" is r = 0.

    Arrays: `users` (XV) and `items` (V); `favourites`, each training user's highest-predicted askable items;
    `columns`, the columns of P that are likely to be needed, with each item's row in `slots`; and `sigma`.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "rank": Parameter(RANKS, minimum=1, integer=True),
        "sigma": Parameter(SIGMAS, minimum=0.001),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.arms.bandit_tables import tables

        rank, most = int(parameters["rank"]), min(training.matrix.shape)
        if rank > most:
            raise Unsuitable(f"rank = {rank} is more than these ratings allow. Use at most {most}.")
        return {**training.shared(tables, rank), "sigma": np.array(parameters["sigma"])}

    def questions(self, answers: Answers) -> IntArray:
        """Draw a training user by weight, and offer their favourites."""
        drawn = draw(self._squared_errors(answers), self._scale, answers.uniform)
        favourites: IntArray = self.arrays["favourites"][drawn]
        return favourites

    def scores(self, answers: Answers) -> FloatArray:
        """The weighted mean of the rows of P."""
        errors = self._squared_errors(answers)
        if not answers.asked:
            errors = errors[:1]  # everybody starts alike
        shares = np.empty_like(errors)
        for part in parts(*errors.shape):
            weighted = weights(errors[part], self._scale)
            np.divide(weighted, weighted.sum(axis=1, keepdims=True), out=shares[part])
        scores = _weighted_means(shares, self.arrays["users"]) @ self.arrays["items"].T
        return np.broadcast_to(scores, (len(answers), scores.shape[1]))

    @property
    def _scale(self) -> float:
        return 0.5 / float(self.arrays["sigma"]) ** 2

    def _squared_errors(self, answers: Answers) -> FloatArray:
        """Return Σ_i (r_i − P_ui)², users × training users."""
        users, columns = self.arrays["users"], self.arrays["columns"]
        done, errors = answers.memo.pop(self, None) or (0, np.zeros((len(answers), len(users)), np.float32))
        items, ratings = answers.items[:, done:], answers.ratings[:, done:].astype(np.float32)
        slots = self.arrays["slots"][items]
        rare = np.unique(items[slots == NONE])
        computed = self.arrays["items"][rare] @ users.T
        for part in parts(*errors.shape):
            for step in range(items.shape[1]):
                error = columns[slots[part, step]]
                if (missing := slots[part, step] == NONE).any():
                    error[missing] = computed[np.searchsorted(rare, items[part, step][missing])]
                error -= ratings[part, step, None]
                errors[part] += np.square(error, out=error)
        answers.memo[self] = answers.asked, errors
        return errors


def _weighted_means(shares: FloatArray, rows: FloatArray) -> FloatArray:
    """Return shares @ rows. For one user the time goes into reading the rows, so those without weight are skipped."""
    heavy = np.flatnonzero(shares[0] > NEGLIGIBLE / len(rows))
    if len(shares) > 1 or len(heavy) > len(rows) // 2:
        return shares @ rows
    pieces = np.array_split(heavy, len(heavy) // ROWS_AT_ONCE + 1)
    means: FloatArray = np.sum([shares[:, piece] @ rows.take(piece, axis=0) for piece in pieces], axis=0)
    return means
