"""BPRkNN (Rendle et al., 2009): symmetric item similarities C, learned by Bayesian personalised ranking."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.models.gram_kernels import Array, Sparse, kernel, parts
from trainer.progress import track

MOST_ITEMS = 20_000  # C is dense: 1.6 GB at this size
PAIRS_PER_USER = 16  # in one pass
TILE = 32  # rows of C that are mirrored together
LARGEST_LEAD = 30.0  # beyond it a step is nil, and the exponential would overflow


def bprknn(matrix: csr_array, *, rate: float, penalty: float, passes: int, seed: int) -> NDArray[np.float32]:
    """Return C, items × items. Item i scores Σ C_li over the user's other items l; the ratings' values are not used.

    Steps change rows of C only, which is several times as fast. C is made symmetric again after each pass.
    """
    items = matrix.shape[1]
    rng = np.random.default_rng(seed)
    counts = np.diff(matrix.indptr)
    learners = np.flatnonzero(counts > 1).repeat(PAIRS_PER_USER)
    similarities, by_user = np.zeros((items, items), np.float32), parts(matrix)
    for _ in track(range(passes), "Fitting BPRkNN"):
        users = rng.permutation(learners)
        liked = matrix.indices[matrix.indptr[users] + rng.integers(counts[users])].astype(np.int64)
        _learn(similarities, by_user, users, liked, rng.integers(items, size=len(users)), rate, penalty)
        _symmetrise(similarities)
    return similarities


@kernel
def _learn(c: Array, by_user: Sparse, users: Array, liked: Array, others: Array, rate: float, penalty: float) -> None:
    """For each draw, one step up ln σ(score of liked − score of other) − penalty · ‖C‖² / 2."""
    starts, items, _ = by_user
    for draw in range(len(users)):
        own, up, down = items[starts[users[draw]] : starts[users[draw] + 1]], c[liked[draw]], c[others[draw]]
        lead, known = 0.0, False
        for item in own:
            lead += up[item] - down[item]
            known |= item == others[draw]
        if not known:
            surprise = 1 / (1 + np.exp(min(lead, LARGEST_LEAD)))
            for item in own:
                up[item] += rate * (surprise - penalty * up[item])
                down[item] -= rate * (surprise + penalty * down[item])
            up[liked[draw]] = 0


@kernel
def _symmetrise(c: Array) -> None:
    """Average C with its transpose in place, some rows at a time so that their columns stay in the cache."""
    for first in range(0, len(c), TILE):
        for column in range(first, len(c)):
            for row in range(first, min(first + TILE, column)):
                c[row, column] = c[column, row] = (c[row, column] + c[column, row]) / 2
