"""Who is trained on, and who is replayed. Users are split whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from trainer.arms import IntArray

LEAST_USERS = 20
TEST_SHARE = 0.1
SET_ASIDE_SHARE = 0.2
FOLDS = 5
VALIDATION_USERS = 3000  # tuning takes folds until it has this many

_TEST, _VALIDATION, _SET_ASIDE, _SEEDS = range(4)  # independent random streams from one seed


@dataclass(frozen=True, eq=False)
class Newcomers:
    """Held-out users who start empty and answer from their real ratings."""

    rows: IntArray  # in the matrix that they were taken from
    known: csr_array  # users × items: what they answer with
    targets: csr_array  # what counts as a hit
    seeds: NDArray[np.uint64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Newcomers":
        return Newcomers(self.rows[part], self.known[part], self.targets[part], self.seeds[part])


def _split(matrix: csr_array, held_out: IntArray, seed: int) -> tuple[csr_array, Newcomers]:
    rows, everybody = np.sort(held_out), np.arange(matrix.shape[0])
    seeds = np.random.default_rng([seed, _SEEDS]).integers(2**64, size=len(everybody), dtype=np.uint64)
    ratings = matrix[rows]
    return matrix[np.setdiff1d(everybody, rows)], Newcomers(rows, ratings, ratings, seeds[rows])


def hold_out(matrix: csr_array, seed: int, most: int | None = None) -> tuple[csr_array, Newcomers]:
    """Return the training users' ratings, and a random 10% of users."""
    order = np.random.default_rng([seed, _TEST]).permutation(matrix.shape[0])
    return _split(matrix, order[: round(TEST_SHARE * len(order))][:most], seed)


def validation_folds(matrix: csr_array, seed: int) -> list[tuple[csr_array, Newcomers]]:
    """Split the training users again: one fold of 3,000 if they are many, else up to five of a fifth each."""
    order = np.random.default_rng([seed, _VALIDATION]).permutation(matrix.shape[0])
    size = min(len(order) // FOLDS, VALIDATION_USERS)
    starts = range(0, min(FOLDS * size, VALIDATION_USERS), size)
    return [_split(matrix, order[start : start + size], seed) for start in starts]


def set_aside(newcomers: Newcomers, seed: int) -> Newcomers:
    """Make a random 20% of each user's ratings (at least one) the only targets. Asked about one, they don't know it."""
    ratings = newcomers.known
    counts = np.diff(ratings.indptr)
    user = np.repeat(np.arange(len(counts)), counts)
    shuffled = np.lexsort((np.random.default_rng([seed, _SET_ASIDE]).random(ratings.nnz), user))
    aside = shuffled - ratings.indptr[user] < np.maximum(1, np.round(SET_ASIDE_SHARE * counts))[user]
    known, targets = ratings.copy(), ratings.copy()
    known.data[aside] = targets.data[~aside] = 0
    known.eliminate_zeros()
    targets.eliminate_zeros()
    return Newcomers(newcomers.rows, known, targets, newcomers.seeds)


def interleaved(versions: Sequence[Newcomers]) -> Newcomers:
    """Join versions of the same users, so that each user's versions follow one another."""
    order = np.arange(len(versions) * len(versions[0])).reshape(len(versions), -1).T.ravel()
    return Newcomers(
        np.concatenate([each.rows for each in versions])[order],
        vstack([each.known for each in versions], format="csr")[order],
        vstack([each.targets for each in versions], format="csr")[order],
        np.concatenate([each.seeds for each in versions])[order],
    )
