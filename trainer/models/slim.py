"""SLIM and fsSLIM (Ning and Karypis), solved to optimality. Their β is λF here, and their λ is λ1/2."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, eye_array

from trainer.models.gram import Block, Floats, Gram
from trainer.models.gram_kernels import add_row, parts
from trainer.models.neighbours import nearest_by_cosine
from trainer.models.slim_kernels import fit_column
from trainer.parallel import NUMBERS_IN_CACHE, for_each, in_spans

log = logging.getLogger(__name__)

MANY_RATINGS = 200  # from here on, an item's slack is sooner read from G than worked out from its ratings
COLUMN_MEMORY = 2_000_000_000  # bytes, for those items' columns of G


def slim(gram: Gram, *, l1: float, lf: float, neighbours: int | None = None) -> csr_array:
    """Minimise ‖X − XW‖² + λF‖W‖² + λ1‖W‖₁ over W ≥ 0 with a zero diagonal. W is float32, items × items.

    With `neighbours` this is fsSLIM: each column may use only that many of its item's nearest items by cosine.
    """
    near = None if neighbours is None else nearest_by_cosine(gram, neighbours)
    block, l1, lf = gram.above(l1 / 2), float(l1), float(lf)
    inverse = (1 / (block.diagonal + lf)).astype(gram.dtype)
    head = _first_columns(block) if near is None else block.kept

    def column(item: int) -> tuple[NDArray[Any], NDArray[Any], bool]:
        rank, items = gram.ranks[item], block.items
        if rank >= len(items):
            return np.empty(0, np.int32), inverse[:0], True
        if near is None:
            target = block.rows(np.array([rank]))[0]
            weights, optimal = fit_column(rank, target, l1, lf, inverse, head, block.kept, block.border, block.rest)
        else:
            ranks = np.sort(gram.ranks[np.append(near.indices[_span(near, item)], item)])
            ranks = ranks[ranks < len(items)]
            local, own, items = block.among(ranks), int(np.searchsorted(ranks, rank)), items[ranks]
            weights, optimal = fit_column(own, local[own], l1, lf, inverse[ranks], local, local, len(ranks), None)
        held = np.flatnonzero(weights > 0)
        return items[held].astype(np.int32), weights[held], optimal

    size = len(gram.diagonal)
    rows, weights, optimal = zip(*for_each(column, size, "Fitting SLIM"), strict=True)
    if not all(optimal):
        log.warning("%d columns of SLIM stopped short of the optimum. A larger λF avoids that.", optimal.count(False))
    starts = np.cumsum([0, *map(len, rows)])
    return csc_array((np.concatenate(weights), np.concatenate(rows), starts), (size, size), np.float32).tocsr()


def _first_columns(block: Block) -> NDArray[Any]:
    """The columns of G that every round reads: all if they are kept, or else those of the items with many ratings."""
    if block.rest is None:
        return block.kept
    size, counts = len(block.items), np.diff(block.rest[0][0])
    width = min(int(np.count_nonzero(counts >= MANY_RATINGS)), COLUMN_MEMORY // (size * block.kept.itemsize))
    columns = np.empty((size, width), block.kept.dtype)

    def fill(span: slice) -> None:
        columns[span] = block.rows(np.arange(span.start, span.stop))[:, :width]

    if width:
        in_spans(fill, size, NUMBERS_IN_CACHE // size, "Preparing SLIM")
    return columns


def slim_loss(gram: Gram, weights: csr_array, *, l1: float, lf: float) -> float:
    """‖X − XW‖² + λF‖W‖² + λ1‖W‖₁, from the ratings themselves."""
    users, items = gram.matrix.shape
    by_item, mixtures = parts(gram.matrix.T.tocsr()), parts(csr_array((eye_array(items) - weights).T))

    def squared_error(item: int) -> float:
        add_row(errors := np.zeros(users), item, mixtures, by_item)
        return float(errors @ errors)

    values = weights.data.astype(np.float64)
    return float(sum(for_each(squared_error, items, "Computing the loss")) + lf * values @ values + l1 * values.sum())


def greedy_order(
    gram: Gram, weights: csr_array, *, l1: float, lf: float, rows: int, askable: NDArray[np.bool_] | None = None
) -> NDArray[np.intp]:
    """Reveal up to `rows` askable rows of a trained W, each time the one that lowers the SLIM loss most.

    Row i lowers it by 2·w_i·R_i − (λF + G_ii)‖w_i‖² − λ1·Σw_i, where R_i = G_i − Σ_c G_ic·w_c over the revealed rows c.
    """
    weights = weights.astype(np.float64)
    weights.eliminate_zeros()
    block = gram.covering(np.concatenate([weights.indices, np.flatnonzero(np.diff(weights.indptr))]))

    def first_drop(item: int) -> float:
        span = _span(weights, item)
        if not len(row := weights.data[span]):
            return 0.0
        products = block.rows(gram.ranks[[item]])[0, gram.ranks[weights.indices[span]]]
        return float(row @ (2 * products - (lf + gram.diagonal[item]) * row - l1))

    drops: Floats = np.array(for_each(first_drop, weights.shape[0], "Ordering the rows of SLIM"))
    if askable is not None:
        drops[~askable] = -np.inf
    order = np.empty(min(rows, np.isfinite(drops).sum()), np.intp)
    for turn in range(len(order)):
        order[turn] = best = drops.argmax()
        drops[best] = -np.inf
        if (row := weights[[best]].toarray()[0]).any():
            drops[block.items] -= 2 * block.rows(gram.ranks[[best]])[0] * (weights @ row)[block.items]
    return order


def _span(matrix: csr_array, row: int) -> slice:
    return slice(matrix.indptr[row], matrix.indptr[row + 1])
