"""G = XᵀX, the only view of the ratings that SLIM and Greedy SLIM need."""

from dataclasses import dataclass
from functools import cached_property, partial
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from trainer.errors import InputError
from trainer.parallel import in_spans, in_threads, spans
from trainer.progress import task

if TYPE_CHECKING:
    from trainer.models.gram_kernels import Rest

Floats = NDArray[np.float64]

MEMORY = 1_300_000_000  # bytes: all of G for Netflix's 17,770 items
EXACT_IN_FLOAT32 = 2**24  # whole numbers up to this
ALWAYS_KEPT = 2048  # items, memory permitting
SPARSE_ROW = 1 / 4  # products per entry, up to which a row of G is not worth keeping
ALL_DENSE_PRODUCTS = 2e10  # up to here, users × items² by BLAS takes less time than loading numba
SPARSE_COST = 28  # adding one entry of a sparse row costs as much as this many of a dense one
RATINGS_PER_GROUP = 500_000  # a group's ratings stay in the processor's cache
GROUPS_AT_ONCE = 16  # bounds the memory that their dense parts take
PANEL = 256  # rows of G in one job


class Gram:
    """G = XᵀX for ratings X ≥ 0 (users × items), computed on demand. Share one across a grid of penalties.

    The block of the most rated items is kept, as far as it pays and fits in `memory` bytes. Other entries involve an
    item with few ratings, and are cheap to compute again. G is float32 where that is exact, and float64 otherwise.
    """

    def __init__(self, matrix: csr_array, *, memory: int = MEMORY) -> None:
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        if not 0 <= matrix.data.min(initial=0) <= (top := float(matrix.data.max(initial=0))) < np.inf:
            raise InputError("SLIM needs finite ratings of 0 or more. Shift the scale, or drop the other ratings.")
        self.matrix = matrix
        sums, self.diagonal, self.norm_bounds, half_stars = _column_totals(matrix)  # ‖G_i‖ ≤ norm_bounds[i]
        # Products of half stars are whole quarters, and no entry of G exceeds the diagonal's largest.
        exact = half_stars and 4 * self.diagonal.max(initial=0) <= EXACT_IN_FLOAT32
        self.dtype = np.dtype(np.float32 if exact else np.float64)
        self._ceilings = top * sums  # no entry in a column of G is above this
        self._order = np.argsort(-sums, kind="stable")
        self.ranks = np.argsort(self._order)  # each item's number in a block
        self._capacity = min(isqrt(memory // self.dtype.itemsize), _worth_keeping(matrix, sums))
        self._kept: NDArray[Any] = np.empty((0, 0), self.dtype)
        self._latest: Block | None = None

    def rows(self, indices: ArrayLike) -> NDArray[Any]:
        """Rows of G, dense: len(indices) × items."""
        return self._block(len(self.ranks)).rows(self.ranks[np.asarray(indices, np.intp)]).take(self.ranks, axis=1)

    def above(self, floor: float) -> "Block":
        """G among the items whose row can exceed `floor`. At λ1/2, the others never get or give a weight."""
        return self._block(int(np.count_nonzero(self._ceilings > floor)))

    def covering(self, items: NDArray[np.integer]) -> "Block":
        """The smallest block that holds these items."""
        return self._block(int(self.ranks[items].max(initial=-1)) + 1)

    def _block(self, size: int) -> "Block":
        matrix = self.matrix.astype(self.dtype, copy=False) if self._latest is None else self._latest.matrix
        if len(self._kept) < min(size, self._capacity):
            # One fit pays only for what it needs. A second, larger request means a grid, which will need the rest.
            kept = self._capacity if len(self._kept) else min(size, self._capacity)
            self._kept, self._latest = self._kept[:0, :0].copy(), None
            self._kept = _dense_gram(matrix, self._order[:kept])
        if self._latest is None or len(self._latest.items) != size:
            items = self._order[:size]
            self._latest = Block(matrix, items, self.diagonal[items], self._kept, min(size, len(self._kept)))
        return self._latest


@dataclass(frozen=True)
class Block:
    """G among some items, which it numbers by rank: 0 for the item with the highest sum of ratings."""

    matrix: csr_array  # X, in G's type
    items: NDArray[np.intp]  # each rank's column of X
    diagonal: Floats
    kept: NDArray[Any]  # holds G[:border, :border], and perhaps more
    border: int

    def rows(self, ranks: NDArray[np.intp]) -> NDArray[Any]:
        """Rows of the block, dense."""
        if self.rest is None:
            return self.kept[ranks, : self.border]
        from trainer.models.gram_kernels import whole_rows

        rows = np.empty((len(ranks), len(self.items)), self.kept.dtype)
        whole_rows(rows, ranks, self.kept, self.border, self.rest)
        return rows

    def among(self, ranks: NDArray[np.integer]) -> NDArray[Any]:
        """G among ascending ranks, dense."""
        from trainer.models.gram_kernels import among

        members = ranks.astype(np.uint32)
        return among(members, members[:0], np.empty((0, 0), self.kept.dtype), self.kept, self.border, self.rest)

    @cached_property
    def rest(self) -> "Rest | None":
        """What the kernels need for the entries that are not kept, if there are any."""
        if self.border == len(self.items):
            return None
        from trainer.models.gram_kernels import parts

        by_item = self.matrix.T.tocsr()[self.items]
        by_user = by_item.T.tocsr()
        past = by_user.copy()
        past.data[past.indices < self.border] = 0
        past.eliminate_zeros()
        return parts(by_item), parts(by_user), parts(past)


def _worth_keeping(matrix: csr_array, sums: Floats) -> int:
    """For how many items to keep G. With few users, most rows are nearly empty, and as soon computed as read."""
    products = np.square(np.diff(matrix.indptr), dtype=np.float64).sum()  # an item's row takes about its share of them
    worth = max(int(np.count_nonzero(sums * products > SPARSE_ROW * len(sums) * sums.sum())), ALWAYS_KEPT)
    return worth if 2 * worth < len(sums) else len(sums)


def _column_totals(matrix: csr_array) -> tuple[Floats, Floats, Floats, bool]:
    """For each item Σ_u x_ui, Σ_u x_ui² and Σ_u x_ui‖x_u‖, and whether all ratings are whole or half stars."""
    users, items = matrix.shape

    def totals(span: slice) -> Floats:
        starts = matrix.indptr[span.start : span.stop + 1]
        entries = slice(starts[0], starts[-1])
        stars = matrix.data[entries]
        x = csr_array((stars.astype(np.float64), matrix.indices[entries], starts - starts[0]), (len(starts) - 1, items))
        squared = csr_array((np.square(x.data), x.indices, x.indptr), x.shape)
        odd = np.full(items, (np.rint(2 * stars) != 2 * stars).any())
        return np.array([x.sum(axis=0), squared.sum(axis=0), np.sqrt(squared.sum(axis=1)) @ x, odd])

    pieces = in_spans(totals, users, users * RATINGS_PER_GROUP // max(matrix.nnz, 1))
    sums, squares, norms, odd = sum(pieces, np.zeros((4, items)))
    return sums, squares, norms, not odd.any()


def _dense_gram(matrix: csr_array, items: NDArray[np.intp]) -> NDArray[Any]:
    """G among `items`, the most rated first.

    Users are taken in groups of like activity, so that each group has its own border between dense and sparse.
    """
    size = len(items)
    gram = np.zeros((size, size), matrix.dtype)
    kind = _DenseGroup if matrix.shape[0] * size**2 <= ALL_DENSE_PRODUCTS else _MixedGroup
    counts = np.diff(matrix.indptr)
    users = np.argsort(counts, kind="stable")
    starts = np.searchsorted(np.cumsum(counts[users]), np.arange(RATINGS_PER_GROUP, matrix.nnz, RATINGS_PER_GROUP))
    groups = np.split(users, starts)
    panels = spans(size, PANEL)[::-1]  # the longest first, so that the threads end together
    with task("Multiplying the ratings", len(groups)) as advance:
        for span in spans(len(groups), GROUPS_AT_ONCE):
            ready = list(in_threads(lambda group: kind(matrix[group].T.tocsr()[items]), groups[span]))
            list(in_threads(partial(_add_panel, gram, ready), panels))
            advance(len(ready))
    list(in_threads(partial(_mirror, gram), panels))
    return gram


class _DenseGroup:
    """Some users' ratings, so few that BLAS multiplies them all before numba could be loaded."""

    def __init__(self, by_item: csr_array) -> None:
        self.by_item = by_item.toarray()

    def add(self, gram: NDArray[Any], panel: slice) -> None:
        gram[panel, : panel.stop] += self.by_item[panel] @ self.by_item[: panel.stop].T


class _MixedGroup:
    """Some users' ratings, dense for the items that many of them have rated.

    G is computed as (X/2)ᵀ(2X). Half stars then fit a byte, and four times as many stay in the processor's cache.
    """

    def __init__(self, by_item: csr_array) -> None:
        from trainer.models.gram_kernels import LANES, parts, spread

        users, doubled = by_item.shape[1], 2 * by_item
        border = np.count_nonzero(np.diff(by_item.indptr) * SPARSE_COST > users) // LANES * LANES
        in_bytes = np.array_equal(doubled.data, doubled.data.clip(max=np.iinfo(np.uint8).max).round())
        self.head = np.zeros((users, border), np.uint8 if in_bytes else by_item.dtype)
        spread(self.head, parts(doubled))
        self.by_item, self.tail = parts(0.5 * by_item), parts(doubled[border:].T.tocsr())

    def add(self, gram: NDArray[Any], panel: slice) -> None:
        from trainer.models.gram_kernels import add_lower_triangle

        add_lower_triangle(gram, panel.start, panel.stop, self.by_item, self.head, self.tail)


def _add_panel(gram: NDArray[Any], groups: list[_DenseGroup | _MixedGroup], panel: slice) -> None:
    for group in groups:
        group.add(gram, panel)


def _mirror(gram: NDArray[Any], panel: slice) -> None:
    for tile in spans(panel.start, PANEL):
        gram[tile, panel] = gram[panel, tile].T
    corner = gram[panel, panel]
    corner[:] = np.tril(corner) + np.tril(corner, -1).T
