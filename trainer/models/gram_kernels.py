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
Function = TypeVar("Function")


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


def parts(matrix: csr_array) -> Sparse:
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data


@kernel
def add_lower_triangle(out: Array, first: int, last: int, by_item: Sparse, by_user: Sparse) -> None:
    """Add G_ij to out[i, j], for first ≤ i < last and j ≤ i. Each user's items must be sorted."""
    item_starts, users, item_ratings = by_item
    user_starts, items, user_ratings = by_user
    for item in range(first, last):
        row = out[item]
        for entry in range(item_starts[item], item_starts[item + 1]):
            rating = item_ratings[entry]
            other = user_starts[users[entry]]
            while items[other] < item:
                row[items[other]] += rating * user_ratings[other]
                other += np.uint64(1)
            row[item] += rating * rating


@kernel
def add_row(out: Array, item: int | np.int64, factor: float, by_item: Sparse, by_user: Sparse) -> None:
    """Add a multiple of G's row `item` to `out`, in the columns that `by_user` holds."""
    item_starts, users, item_ratings = by_item
    user_starts, items, user_ratings = by_user
    for entry in range(item_starts[item], item_starts[item + 1]):
        rating, user = factor * item_ratings[entry], users[entry]
        for other in range(user_starts[user], user_starts[user + 1]):
            out[items[other]] += rating * user_ratings[other]


@kernel
def add_product(out: Array, first: int, left: Sparse, right: Sparse) -> None:
    """Add the rows of left @ right, from `first` on, to `out`."""
    for number in range(len(out)):
        add_row(out[number], first + number, 1.0, left, right)


@kernel
def complete_rows(out: Array, wanted: Array, border: int, rest: Rest) -> None:
    """Add row wanted[n] of G to out[n], but for the entries in G[:border, :border]."""
    by_item, by_user, past_border = rest
    for number, item in enumerate(wanted):
        add_row(out[number], item, 1.0, by_item, past_border if item < border else by_user)


@kernel
def among(members: Array, kept: Array, border: int, rest: Rest | None) -> Array:
    """G[members][:, members], for ascending members."""
    size = inside = len(members)
    while inside and members[inside - 1] >= border:
        inside -= 1
    out = np.empty((size, size), kept.dtype)
    for a in range(inside):
        source, target = kept[members[a]], out[a]
        for b in range(inside):
            target[b] = source[members[b]]
    if rest is not None:
        for a in range(inside, size):
            source = np.zeros(len(rest[0][0]) - 1, kept.dtype)
            add_row(source, np.int64(members[a]), 1.0, rest[0], rest[1])
            for b in range(size):
                out[a, b] = out[b, a] = source[members[b]]
    return out


@kernel
def subtract_rows(out: Array, members: Array, factors: Array, kept: Array, border: int, rest: Rest | None) -> None:
    """Subtract Σ_a factors[a] · G[a], over the members a, from `out`."""
    for a in members:
        factor = factors[a]
        if a < border and factor != 0:
            for b in range(border):
                out[b] -= factor * kept[a, b]
    if rest is not None:
        by_item, by_user, _ = rest
        starts, users, ratings = by_item
        # The kept items have many raters each, so their rows are summed per user first, and then multiplied once.
        per_user = np.zeros(len(by_user[0]) - 1)
        for a in members:
            factor = factors[a]
            if factor == 0:
                continue
            if a >= border:
                add_row(out, np.int64(a), -np.float64(factor), by_item, by_user)
                continue
            for entry in range(starts[a], starts[a + 1]):
                per_user[users[entry]] += factor * ratings[entry]
        for b in range(border, len(out)):
            total = 0.0
            for entry in range(starts[b], starts[b + 1]):
                total += ratings[entry] * per_user[users[entry]]
            out[b] -= total
