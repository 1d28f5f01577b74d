"""PureSVD: the leading right singular vectors V of the rating matrix X. Its predictions are XVVᵀ."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from trainer.progress import task
from trainer.threads import in_threads

Factors = NDArray[np.float32]

EXACT_UP_TO = 4096  # the shorter side of X; a direct solution's cost grows with its cube
TOLERANCE = 1e-3  # iteration ends when a round adds less than this share to the explained sum of squares
BLOCK = 128  # columns multiplied at a time, few enough to stay in the processor's cache


def puresvd(matrix: csr_array, rank: int) -> Factors:
    """Return V, items × rank, strongest first, so that `V[:, :f]` is the model of rank f ≤ rank ≤ min(X.shape)."""
    matrix = matrix.astype(np.float32, copy=False)
    vectors = _exact(matrix, rank) if min(matrix.shape) <= EXACT_UP_TO else _iterated(matrix, rank)
    return np.ascontiguousarray(vectors, dtype=np.float32)


def project(matrix: csr_array, vectors: Factors) -> Factors:
    """Return XV, users × rank."""
    return np.hstack(list(in_threads(lambda block: matrix @ block, _blocks(vectors))))


def _blocks(vectors: Factors) -> list[Factors]:
    return [vectors[:, start : start + BLOCK] for start in range(0, vectors.shape[1], BLOCK)]


def _leading(symmetric: Factors, rank: int) -> Factors:
    vectors: Factors = linalg.eigh(symmetric, driver="evd", overwrite_a=True)[1]
    return vectors[:, ::-1][:, :rank]


def _orthonormal(vectors: Factors) -> Factors:
    basis: Factors = linalg.qr(vectors, mode="economic", overwrite_a=True)[0]
    return basis


def _exact(matrix: csr_array, rank: int) -> Factors:
    with threadpool_limits(1, "blas"):  # the same bytes on any number of cores
        if matrix.shape[1] <= matrix.shape[0]:
            return _leading((matrix.T @ matrix).toarray(), rank)
        return _orthonormal(matrix.T @ _leading((matrix @ matrix.T).toarray(), rank))


def _iterated(matrix: csr_array, rank: int) -> Factors:
    """Subspace iteration on XᵀX, shifted by half of the smallest Ritz value to converge sooner."""
    width = min(rank + max(rank // 8, 32), *matrix.shape)
    image = np.random.default_rng(0).standard_normal((matrix.shape[1], width), dtype=np.float32)
    explained = 0.0
    with task(f"PureSVD of rank {rank}") as advance:
        while True:
            with threadpool_limits(1, "blas"):
                basis = _orthonormal(image)
            image = np.hstack(list(in_threads(lambda block: matrix.T @ (matrix @ block), _blocks(basis))))
            with threadpool_limits(1, "blas"):
                values, rotation = linalg.eigh(basis.T @ image, driver="evd")
                before, explained = explained, float(values[-rank:].sum())
                if explained - before <= TOLERANCE * explained:
                    return _orthonormal(image @ rotation[:, ::-1][:, :rank])
            image -= values[0] / 2 * basis
            advance(1)
