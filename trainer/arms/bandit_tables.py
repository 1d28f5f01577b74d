"""What the bandit works out in advance, so that it never needs the predictions P = XVVᵀ whole."""

import numpy as np

from trainer.arms.answers import BoolArray, FloatArray, IntArray
from trainer.arms.method import Arrays
from trainer.arms.popularity import descending
from trainer.arms.ranking import NONE, top
from trainer.arms.training import Training
from trainer.models.puresvd import project, puresvd
from trainer.parallel import in_spans

COLUMN_BYTES = 2**31  # the most that is stored of P
FIRST_LOOK = 1024  # items among which favourites are looked for first
BATCH = 512


def tables(training: Training, rank: int) -> Arrays:
    """Return the arrays of `Bandit` that do not depend on σ."""
    highest = min(int(max(training.grid.get("rank", [rank]))), *training.matrix.shape)
    users, items = (np.ascontiguousarray(factors[:, :rank]) for factors in training.shared(_factors, highest))
    favourites = _favourites(users, items, training.askable, training.questions)
    stored = _likely_questions(favourites, len(items))[: max(1, COLUMN_BYTES // (4 * len(users)))]
    slots = np.full(len(items), NONE)
    slots[stored] = np.arange(len(stored))
    columns = np.empty((len(stored), len(users)), np.float32)
    in_spans(lambda span: np.matmul(items[stored[span]], users.T, out=columns[span]), len(stored), BATCH)
    return {"users": users, "items": items, "favourites": favourites, "columns": columns, "slots": slots}


def _factors(training: Training, rank: int) -> tuple[FloatArray, FloatArray]:
    items = puresvd(training.matrix, rank)
    return project(training.matrix, items), items


def _favourites(users: FloatArray, items: FloatArray, askable: BoolArray, n: int) -> IntArray:
    """Return each user's n highest-predicted askable items.

    P_ui ≤ ‖user u‖·‖item i‖, and most items' vectors are short. A first look at the longest ones thus tells
    how far down that order each user's favourites can lie.
    """
    lengths = np.linalg.norm(items, axis=1)
    order = descending(lengths)
    order = order[askable[order]]
    favourites = np.empty((len(users), n), np.int32)
    reach = np.full(len(users), FIRST_LOOK)

    def look(rows: IntArray) -> None:
        candidates = np.sort(order[: reach[rows].max()])
        predictions = users[rows] @ items[candidates].T
        best = top(predictions, n)
        favourites[rows] = np.where(best == NONE, NONE, candidates[best])
        to_beat = np.where(best[:, -1] == NONE, 0, predictions[np.arange(len(rows)), best[:, -1]])
        shortest = to_beat / (1.001 * np.linalg.norm(users[rows], axis=1) + 1e-9)  # with room for rounding
        reach[rows] = np.searchsorted(-lengths[order], -shortest, side="right")

    def look_at_all(rows: IntArray) -> None:
        in_spans(lambda span: look(rows[span]), len(rows), BATCH)

    look_at_all(np.arange(len(users)))
    look_at_all(descending(reach)[: np.count_nonzero(reach > FIRST_LOOK)])
    return favourites


def _likely_questions(favourites: IntArray, items: int) -> IntArray:
    """Return the items that can be asked, likeliest first. A drawn user's first favourites are seldom used up."""
    users, places = np.nonzero(favourites != NONE)
    likelihood = np.bincount(favourites[users, places], 0.25**places + 1e-9, items)
    return descending(likelihood)[: np.count_nonzero(likelihood)]
