"""The one type that every rating file is read into, and how a file's rows become its matrix."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.datasets.feedback import CLICK_STARS, stars_for_counts
from trainer.options.data import Feedback

_PUBLISHED = {  # by their numbers of ratings and users
    (100_000, 943): "ml-100k",
    (1_000_209, 6_040): "ml-1m",
    (10_000_054, 69_878): "ml-10m",
    (20_000_263, 138_493): "ml-20m",
    (25_000_095, 162_541): "ml-25m",
    (32_000_204, 200_948): "ml-32m",
    (100_836, 610): "ml-latest-small",
    (100_480_507, 480_189): "netflix",
}


@dataclass(frozen=True)
class Ratings:
    matrix: csr_array  # users × items, float32 stars, indices sorted; no row or column is empty
    user_ids: NDArray[Any]  # ascending; integers where every id is one, else text
    item_ids: NDArray[Any]  # likewise, so that the lower column is the lower id
    name: str | None = None  # the published data set whose counts the source has, such as "ml-25m" or "netflix"
    repeats: int = 0  # ratings that gave way to a later one by the same user for the same item
    item_heading: str = ""  # what the source calls the items' column, by which other tables are joined to it

    def counts(self) -> NDArray[np.intp]:
        """How many ratings each item has."""
        return np.bincount(self.matrix.indices, minlength=len(self.item_ids))

    def keep_items(self, columns: NDArray[np.intp]) -> "Ratings":
        """Only these ascending columns, and the users who rated any of them."""
        matrix = self.matrix if len(columns) == len(self.item_ids) else self.matrix[:, columns]
        users = np.flatnonzero(np.diff(matrix.indptr))
        indptr = matrix.indptr[np.r_[users, -1]]
        matrix = csr_array((matrix.data, matrix.indices, indptr), (len(users), len(columns)))
        return replace(self, matrix=matrix, user_ids=self.user_ids[users], item_ids=self.item_ids[columns])


@dataclass(frozen=True)
class Events:
    """Ratings as a file lists them."""

    user_ids: NDArray[Any]
    users: NDArray[np.int32]  # places in user_ids
    item_ids: NDArray[Any]
    items: NDArray[np.int32]
    values: NDArray[np.float32]  # stars or counts; 0 in a row that says "not rated"
    times: Callable[[NDArray[np.intp]], NDArray[Any]]  # of some rows; only repeats need them, so they are read late
    item_heading: str = ""


def to_ratings(events: Events, feedback: Feedback) -> Ratings:
    """Of a user's ratings for one item the latest stands, and of equally late ones the last. Counts add up.

    The matrix may take over the events' arrays, so these are of no use afterwards.
    """
    matrix = _summed(events)
    ratings = Ratings(matrix, events.user_ids, events.item_ids, item_heading=events.item_heading)
    if feedback == "stars":
        if repeats := len(events.values) - matrix.nnz:
            rows = _latest(events, _repeated_rows(events))
            matrix[events.users[rows], events.items[rows]] = events.values[rows]  # in place of SciPy's sums
        ratings = replace(ratings, name=_PUBLISHED.get((matrix.nnz, len(events.user_ids))), repeats=repeats)
    if not matrix.data.all():
        matrix.eliminate_zeros()
        ratings = ratings.keep_items(np.flatnonzero(ratings.counts()))
    if feedback == "counts":
        ratings.matrix.data[:] = stars_for_counts(ratings.matrix)
    if feedback == "clicks":
        ratings.matrix.data[:] = CLICK_STARS
    return ratings


def _summed(events: Events) -> csr_array:
    """A file that is in order of user and item, as published ones are, already is the matrix, and is not copied."""
    users, shape = events.users, (len(events.user_ids), len(events.item_ids))
    if (users[:-1] <= users[1:]).all():
        starts = np.searchsorted(users, np.arange(shape[0] + 1, dtype=users.dtype)).astype(users.dtype)
        if (matrix := csr_array((events.values, events.items, starts), shape)).has_canonical_format:
            return matrix
    return csr_array((events.values, (users, events.items)), shape)


def _repeated_rows(events: Events) -> NDArray[np.intp]:
    counts = csr_array((np.ones(len(events.users), np.int32), (events.users, events.items))) > 1
    rows = np.flatnonzero((np.diff(counts.indptr) > 0)[events.users])
    return rows[counts[events.users[rows], events.items[rows]]]  # type: ignore[no-any-return]


def _latest(events: Events, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    rows = rows[np.lexsort((events.times(rows), events.values[rows] > 0, events.items[rows], events.users[rows]))]
    return rows[np.r_[(np.diff(events.users[rows]) != 0) | (np.diff(events.items[rows]) != 0), True]]
