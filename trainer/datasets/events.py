"""Ratings as a file lists them, and the matrix that they make."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.datasets.ratings import Ratings
from trainer.datasets.releases import recognise


@dataclass(frozen=True)
class Events:
    user_ids: NDArray[Any]
    users: NDArray[np.int32]  # places in user_ids
    item_ids: NDArray[Any]
    items: NDArray[np.int32]
    stars: NDArray[np.float32]  # 0 in a row that says "not rated"
    times: Callable[[NDArray[np.intp]], NDArray[Any]]  # of some rows; only repeats need them, so they are read late


def to_ratings(events: Events) -> Ratings:
    """Of a user's ratings for one item the latest stands, and of equally late ones the last in the file."""
    shape = len(events.user_ids), len(events.item_ids)
    matrix = csr_array((events.stars, (events.users, events.items)), shape)
    repeats = len(events.stars) - matrix.nnz
    if repeats:
        rows = _latest(events, _repeated_rows(events))
        matrix[events.users[rows], events.items[rows]] = events.stars[rows]  # in place of SciPy's sums
    ratings = Ratings(matrix, events.user_ids, events.item_ids, recognise(matrix.nnz, shape[0]), repeats)
    if events.stars.all():
        return ratings
    matrix.eliminate_zeros()
    return ratings.keep_items(np.flatnonzero(ratings.counts()))


def _repeated_rows(events: Events) -> NDArray[np.intp]:
    counts = csr_array((np.ones(len(events.users), np.int32), (events.users, events.items))) > 1
    rows = np.flatnonzero((np.diff(counts.indptr) > 0)[events.users])
    return rows[counts[events.users[rows], events.items[rows]]]  # type: ignore[no-any-return]


def _latest(events: Events, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    rows = rows[np.lexsort((events.times(rows), events.stars[rows] > 0, events.items[rows], events.users[rows]))]
    return rows[np.r_[(np.diff(events.users[rows]) != 0) | (np.diff(events.items[rows]) != 0), True]]
