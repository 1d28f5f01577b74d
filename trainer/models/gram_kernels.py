"""Sparse products behind G. Importing this module loads numba, so small inputs stay clear of it.

A sparse matrix comes as its (indptr, indices, data), with unsigned indices, which numba need not check for a sign.
"""

from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array = NDArray[Any]
Sparse = tuple[Array, Array, Array]
Rest = tuple[Sparse, Sparse, Sparse]  # for what is not kept of G: X by item, by user, and by user past the border only
Index = int | np.int64
Function = TypeVar("Function")

LANES = 64  # a loop over a multiple of this many numbers runs wholly in vector instructions


def kernel(function: Function) -> Function:
    """Numba renews its cache of a kernel only when that kernel's own file changes. After an edit here, delete *.nbi."""
    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def parts(matrix: csr_array) -> Sparse:
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data


@kernel
def spread(dense: Array, by_item: Sparse) -> None:
    """Write the first items' ratings into `dense`, which is users × those items."""
    starts, users, ratings = by_item
    for item in range(dense.shape[1]):
        for entry in range(starts[item], starts[item + 1]):
            dense[users[entry], item] = ratings[entry]


@kernel
def add_lower_triangle(out: Array, first: int, last: int, by_item: Sparse, head: Array, tail: Sparse) -> None:
    """Add G_ij to out[i, j], for first ≤ i < last and j ≤ i. A few entries past the diagonal may change too.

    The product's right factor comes by user, in two parts. The dense `head` has the first items, and `tail` the
    others, sorted and numbered from 0.
    """
    item_starts, users, ratings = by_item
    user_starts, items, tail_ratings = tail
    border = head.shape[1]
    for item in range(first, last):
        own = slice(item_starts[item], item_starts[item + 1])
        add_rows(out[item, : min((item // LANES + 1) * LANES, border)], head, users[own], ratings[own])
        if item >= border:
            row, end = out[item, border:], item - border
            for entry in range(own.start, own.stop):
                rating, other = ratings[entry], user_starts[users[entry]]
                while items[other] < end:
                    row[items[other]] += rating * tail_ratings[other]
                    other += np.uint64(1)
                row[end] += rating * tail_ratings[other]


@kernel
def add_rows(out: Array, table: Array, rows: Array, factors: Array) -> None:
    """Add Σ_n factors[n] · table[rows[n]] to `out`, which may be shorter than those rows."""
    in_fours = len(rows) // 4 * 4  # memory delivers four rows sooner at once than in turn
    for n in range(0, in_fours, 4):
        a, b, c, d = rows[n], rows[n + 1], rows[n + 2], rows[n + 3]
        fa, fb, fc, fd = factors[n], factors[n + 1], factors[n + 2], factors[n + 3]
        for j in range(len(out)):
            out[j] += fa * table[a, j] + fb * table[b, j] + fc * table[c, j] + fd * table[d, j]
    for n in range(in_fours, len(rows)):
        a, fa = rows[n], factors[n]
        for j in range(len(out)):
            out[j] += fa * table[a, j]


@kernel
def add_line(out: Array, matrix: Sparse, line: Index, factor: float) -> None:
    """Add a multiple of one row of a sparse matrix to `out`."""
    starts, places, values = matrix
    if factor != 0:
        for entry in range(starts[line], starts[line + 1]):
            out[places[entry]] += factor * values[entry]


@kernel
def add_row(out: Array, row: Index, left: Sparse, right: Sparse) -> None:
    """Add one row of left @ right to `out`. With X by item and X by user, that is a row of G."""
    starts, middles, factors = left
    right_starts, places, values = right
    for entry in range(starts[row], starts[row + 1]):
        factor, middle = factors[entry], middles[entry]
        for other in range(right_starts[middle], right_starts[middle + 1]):
            out[places[other]] += factor * values[other]


@kernel
def add_product(out: Array, first: int, left: Sparse, right: Sparse) -> None:
    """Add the rows of left @ right, from `first` on, to `out`."""
    for number in range(len(out)):
        add_row(out[number], first + number, left, right)


@kernel
def whole_row(out: Array, rank: Index, kept: Array, border: int, rest: Rest | None) -> Array:
    """Write a row of G to `out`, and return that."""
    known = border if rank < border else 0
    out[known:] = 0
    for column in range(known):
        out[column] = kept[rank, column]
    if rest is not None:
        by_item, by_user, past_border = rest
        add_row(out, rank, by_item, past_border if known else by_user)
    return out


@kernel
def whole_rows(out: Array, ranks: Array, kept: Array, border: int, rest: Rest) -> None:
    for number, rank in enumerate(ranks):
        whole_row(out[number], rank, kept, border, rest)


@kernel
def among(members: Array, former: Array, known: Array, kept: Array, border: int, rest: Rest | None) -> Array:
    """G[members][:, members], given the same for some `former` members as `known`. Both are ascending.

    Fetching a row's scattered entries from G takes far longer than copying them.
    """
    size = inside = len(members)
    while inside and members[inside - 1] >= border:
        inside -= 1
    out, places = np.empty((size, size), kept.dtype), np.zeros(inside, np.uint32)  # each member's place in `former`
    new, old, place = list(range(inside, size)), [], 0
    for a in range(inside):
        while place < len(former) and former[place] < members[a]:
            place += 1
        if place < len(former) and former[place] == members[a]:
            places[a] = place
            old.append(a)
        else:
            _gather(out[a], kept[members[a]], members[:inside])
            new.append(a)
    if rest is not None:
        whole = np.zeros(len(rest[0][0]) - 1, kept.dtype)
        for a in range(inside, size):
            for member in members:  # the other entries are never read
                whole[member] = 0
            add_row(whole, np.int64(members[a]), rest[0], rest[1])
            _gather(out[a], whole, members)
            for b in new[size - inside :]:
                out[b, a] = out[a, b]
    for a in old:
        _gather(out[a], known[places[a]], places)
        for b in new:
            out[a, b] = out[b, a]
    return out


@kernel
def _gather(out: Array, source: Array, places: Array) -> None:
    for number in range(len(places)):
        out[number] = source[places[number]]
