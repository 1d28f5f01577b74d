"""Compute a dense block of G: by BLAS where the ratings are dense, by a sparse kernel elsewhere."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.parallel import in_threads, spans
from trainer.progress import task

ALL_DENSE_PRODUCTS = 2e10  # up to here, users × items² by BLAS takes less time than loading numba
SPARSE_COST = 20  # one sparse product costs as much as this many dense ones
RATINGS_PER_GROUP = 500_000  # a group's ratings stay in the processor's cache
GROUPS_AT_ONCE = 16
PANEL = 256  # rows of G in one job


def dense_gram(matrix: csr_array, items: NDArray[np.intp]) -> NDArray[Any]:
    """G among `items`, which is fastest with the most rated first.

    Users are taken in groups of like activity, so that each group has its own border between dense and sparse.
    """
    size = len(items)
    gram = np.zeros((size, size), matrix.dtype)
    all_dense = matrix.shape[0] * size**2 <= ALL_DENSE_PRODUCTS
    counts = np.diff(matrix.indptr)
    users = np.argsort(counts, kind="stable")
    starts = np.searchsorted(np.cumsum(counts[users]), np.arange(RATINGS_PER_GROUP, matrix.nnz, RATINGS_PER_GROUP))
    groups = np.split(users, starts)
    panels = spans(size, PANEL)[::-1]  # the longest first, so that the threads end together
    with task("Multiplying the ratings", len(groups)) as advance:
        for span in spans(len(groups), GROUPS_AT_ONCE):
            ready = list(in_threads(lambda group: _Group(matrix[group], items, all_dense), groups[span]))
            list(in_threads(partial(_add_panel, gram, ready), panels))
            advance(len(ready))
    list(in_threads(partial(_mirror, gram), panels))
    return gram


class _Group:
    """Some users' ratings: dense up to the border, and sparse throughout."""

    def __init__(self, ratings: csr_array, items: NDArray[np.intp], all_dense: bool) -> None:
        by_item = ratings.T.tocsr()[items]
        self.border = len(items) if all_dense else _border(by_item)
        self.dense = by_item[: self.border].toarray()
        if self.border < len(items):
            from trainer.models.gram_kernels import parts

            self.sparse = parts(by_item), parts(by_item.T.tocsr())


def _border(by_item: csr_array) -> int:
    """The number of leading rows of G, in whole panels, that BLAS computes sooner than the sparse kernel."""
    density = np.diff(by_item.indptr) / max(by_item.shape[1], 1)
    share_of_pairs = density * np.cumsum(density) / np.arange(1, len(density) + 1)
    return min(round(np.count_nonzero(share_of_pairs * SPARSE_COST > 1) / PANEL) * PANEL, len(density))


def _add_panel(gram: NDArray[Any], groups: list[_Group], panel: slice) -> None:
    for group in groups:
        if panel.stop <= group.border:
            gram[panel, : panel.stop] += group.dense[panel] @ group.dense[: panel.stop].T
        else:
            from trainer.models.gram_kernels import add_lower_triangle

            add_lower_triangle(gram, panel.start, panel.stop, *group.sparse)


def _mirror(gram: NDArray[Any], panel: slice) -> None:
    for tile in spans(panel.start, PANEL):
        gram[tile, panel] = gram[panel, tile].T
    corner = gram[panel, panel]
    corner[:] = np.tril(corner) + np.tril(corner, -1).T
