"""Ratings as a file lists them, and the matrix that they make."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, vstack

from trainer.datasets.ratings import Ratings
from trainer.datasets.releases import recognise

BLOCK_ROWS = 2**18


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
    matrix = _summed(events)
    repeats = len(events.stars) - matrix.nnz
    if repeats:
        rows = _latest(events, _repeated_rows(events))
        matrix[events.users[rows], events.items[rows]] = events.stars[rows]  # in place of SciPy's sums
    ratings = Ratings(matrix, events.user_ids, events.item_ids, recognise(matrix.nnz, len(events.user_ids)), repeats)
    if events.stars.all():
        return ratings
    matrix.eliminate_zeros()
    return ratings.keep_items(np.flatnonzero(ratings.counts()))


def _summed(events: Events) -> csr_array:
    users, items, stars, width = events.users, events.items, events.stars, len(events.item_ids)
    if (users[1:] < users[:-1]).any():
        return csr_array((stars, (users, items)), (len(events.user_ids), width))

    def block(start: int, stop: int) -> csr_array:
        """Going by columns sorts each row in linear time, and a block of users fits the processor's cache."""
        rows = users[start:stop] - users[start]
        return csc_array((stars[start:stop], (rows, items[start:stop])), (int(rows[-1]) + 1, width)).tocsr()

    starts = np.unique(np.searchsorted(users, users[:: max(BLOCK_ROWS, width)]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return vstack(list(pool.map(block, starts, [*starts[1:], len(users)])), "csr")


def _repeated_rows(events: Events) -> NDArray[np.intp]:
    counts = csr_array((np.ones(len(events.users), np.int32), (events.users, events.items))) > 1
    rows = np.flatnonzero((np.diff(counts.indptr) > 0)[events.users])
    return rows[counts[events.users[rows], events.items[rows]]]  # type: ignore[no-any-return]


def _latest(events: Events, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    rows = rows[np.lexsort((events.times(rows), events.stars[rows] > 0, events.items[rows], events.users[rows]))]
    return rows[np.r_[(np.diff(events.users[rows]) != 0) | (np.diff(events.items[rows]) != 0), True]]
