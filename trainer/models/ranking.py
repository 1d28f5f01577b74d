"""The best few columns of each row, without sorting the rest. It needs NumPy alone, as it also serves participants."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NONE = -1  # fills a row that has too few items
GROUPS_PER_PLACE = 16  # with this many, the n best scores seldom share a group, so the bound in `top` is tight


def top(scores: NDArray[np.floating[Any]], n: int, *, positive: bool = True) -> NDArray[np.intp]:
    """Return rows × n columns with the highest scores, best first. Ties go to the lower column.

    Only positive scores count, or without `positive` all but −∞.
    """
    users, items = scores.shape
    limits = np.finfo(scores.dtype)
    least = np.full((users, 1), limits.tiny if positive else limits.min)
    if items > n:
        # The n-th highest of some groups' maxima is at most the n-th highest score, and few scores reach it.
        groups = min(GROUPS_PER_PLACE * n, items)
        grouped = scores[:, : items - items % groups].reshape(users, items // groups, groups)
        maxima = np.fmax.reduce(grouped, axis=1, initial=-np.inf)
        least = np.maximum(least, np.partition(maxima, -n, axis=1)[:, [-n]])
    rows, columns = np.divmod(np.flatnonzero(scores >= least), items)
    columns = columns[np.lexsort((-scores[rows, columns], rows))]
    places = np.arange(len(rows)) - np.searchsorted(rows, np.arange(users))[rows]
    best = np.full((users, n), NONE)
    best[rows[places < n], places[places < n]] = columns[places < n]
    return best
