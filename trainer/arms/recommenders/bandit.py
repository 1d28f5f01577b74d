"""The recommender of the paper's baseline: a weighted mean of the training users' PureSVD predictions P = XVVᵀ."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Parameter, Parameters, Recommender, Unsuitable
from trainer.arms.sampling import weights
from trainer.arms.training import Training
from trainer.formats import NONE
from trainer.parallel import in_spans, parts

RANKS = (5, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 600, 700, 800)
SIGMAS = (0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16)
NEGLIGIBLE = 1e-6  # of the whole weight: about what float32 loses in summing it anyway
ROWS_AT_ONCE = 2048
COLUMNS_AT_ONCE = 512
# The room for columns of P. The time that a stored column saves grows with the rank, as the users' factors do.
LEAST_COLUMN_BYTES, MOST_COLUMN_BYTES, ROOM_PER_FACTOR = 2**28, 2**31, 4
TUNING_USERS = 16_000  # while tuning, only so many get a weight: a replay's time is in proportion to their number
STORED_COLUMNS = 256  # where another questionnaire asks, and the answers are read only once


class WeightedUsers(Recommender):
    """An answer r to item i multiplies training user u's weight by exp(−(r − P_ui)² / 2σ²). "Don't know" is r = 0.

    Arrays: `users` (XV) and `items` (V); `columns`, the columns of P that are likely to be needed, with each item's
    row in `slots`; and `sigma`.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "rank": Parameter(RANKS, minimum=1, integer=True),
        "sigma": Parameter(SIGMAS, minimum=0.001),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {**training.shared(_tables, int(parameters["rank"])), "sigma": np.array(parameters["sigma"])}

    def scores(self, answers: Answers) -> FloatArray:
        """The weighted mean of the rows of P."""
        firsts, history = answers.histories()
        means, items = _weighted_means(self._shares(answers, firsts), self.arrays["users"]), self.arrays["items"]
        if len(firsts) == 1:
            return np.broadcast_to(means @ items.T, (len(answers), len(items)))
        scores = np.empty((len(answers), len(items)), np.float32)
        for part in parts(len(items), len(firsts)):
            scores[:, part] = (means @ items[part].T)[history]
        return scores

    def _shares(self, answers: Answers, users: IntArray) -> FloatArray:
        """Return these users × training users: the weights, scaled to sum to 1."""
        errors = self.squared_errors(answers)
        shares = np.empty((len(users), errors.shape[1]), np.float32)
        for part in parts(*shares.shape):
            weighted = weights(errors[users[part]], self.scale)
            np.divide(weighted, weighted.sum(axis=1, keepdims=True), out=shares[part])
        return shares

    @property
    def scale(self) -> float:
        return 0.5 / float(self.arrays["sigma"]) ** 2

    def squared_errors(self, answers: Answers) -> FloatArray:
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
                error[items[part, step] == NONE] = 0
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


def factors(training: Training, rank: int) -> tuple[FloatArray, FloatArray]:
    """Return XV and V. While tuning, all ranks are cut from one factorisation."""
    most = min(training.matrix.shape)
    if rank > most:
        raise Unsuitable(f"rank = {rank} is more than these ratings allow. Use at most {most}.")
    users, items = training.common(_factorise, min(int(max(training.grid.get("rank", [rank]))), most))
    return np.ascontiguousarray(users[:, :rank]), np.ascontiguousarray(items[:, :rank])


def with_columns(users: FloatArray, items: FloatArray, likely: IntArray) -> Arrays:
    """Return the factors, and the columns of P for as many of the `likely` items as there is room for."""
    room = min(max(LEAST_COLUMN_BYTES, ROOM_PER_FACTOR * users.nbytes), MOST_COLUMN_BYTES)
    stored = likely[: max(1, room // (users.itemsize * len(users)))]
    slots = np.full(len(items), NONE)
    slots[stored] = np.arange(len(stored))
    columns = np.empty((len(stored), len(users)), np.float32)
    in_spans(lambda span: np.matmul(items[stored[span]], users.T, out=columns[span]), len(stored), COLUMNS_AT_ONCE)
    return {"users": users, "items": items, "columns": columns, "slots": slots}


def _tables(training: Training, rank: int) -> Arrays:
    by_count = training.popularity.by_count
    return with_columns(*factors(training, rank), by_count[np.isin(by_count, training.readable)][:STORED_COLUMNS])


def _factorise(training: Training, rank: int) -> tuple[FloatArray, FloatArray]:
    from trainer.models.puresvd import project, puresvd

    matrix, items = training.matrix, puresvd(training.matrix, rank)
    if training.is_tuning and matrix.shape[0] > TUNING_USERS:
        matrix = matrix[np.random.default_rng(training.seed).permutation(matrix.shape[0])[:TUNING_USERS]]
    return project(matrix, items), items
