"""PureSVD: the leading right singular vectors V of the rating matrix X. Its predictions are XVVᵀ."""

from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse import csr_array

from trainer.parallel import in_spans, in_threads, one_blas_thread, spans
from trainer.progress import task

Factors = NDArray[np.float32]

DIRECT_UP_TO = 1000  # the shorter side of X; a direct solution's cost grows with its cube
TOLERANCE = 1e-3  # on each vector's ‖XᵀXv − σ²v‖ / σ²
ROUNDING = 1e-6  # what float32 leaves of that residual, as a share of the largest σ²
NOISE = 1e-5  # relative noise in each new block, so that the basis can grow even where X has a lower rank
BLOCK = 32  # vectors that are added to the basis at a time
BASIS_PER_RANK, SPARE_BASIS = 1.75, 250  # ratings usually converge with a basis of about this size
GROWTH = 1.15  # of the basis, each time that it proves too small
PROJECTED_AT_ONCE = 128  # vectors, few enough to stay in the processor's cache
LEAST_GROWTH = 1.01  # of the volume, for which `maxvol` still swaps a row
MOST_SWAPS = 1000  # ends its search where the vectors are so degenerate that all volumes are zero
PARTS = 8  # of a product, for the threads; fixed, so that rounding does not depend on the number of cores


def puresvd(matrix: csr_array, rank: int) -> Factors:
    """Return V, items × rank, strongest first, so that `V[:, :f]` is the model of rank f ≤ rank ≤ min(X.shape)."""
    matrix = matrix.astype(np.float32, copy=False)
    wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T.tocsr() if wide else matrix
    direct = tall.shape[1] <= max(DIRECT_UP_TO, 3 * rank)
    vectors = _leading((tall.T @ tall).toarray(), rank)[1] if direct else _lanczos(tall, rank)
    return np.ascontiguousarray(_orthonormal(project(tall, vectors)) if wide else vectors)


def project(matrix: csr_array, vectors: Factors) -> Factors:
    """Return XV, users × rank."""
    return np.hstack(in_spans(lambda columns: matrix @ vectors[:, columns], vectors.shape[1], PROJECTED_AT_ONCE))


def maxvol(vectors: Factors) -> NDArray[np.intp]:
    """Return as many rows as `vectors` has columns, such that no exchange of one row enlarges their determinant.

    Writing every row in terms of the chosen ones gives the factor by which each exchange would change it. The rows
    come in the order in which each adds most volume to those before it.
    """
    table = vectors.astype(np.float64)

    def greedily(rows: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.asarray(linalg.qr(rows.T, mode="r", pivoting=True)[1][: table.shape[1]], np.intp)

    with one_blas_thread():
        chosen = greedily(table)
        for _ in range(MOST_SWAPS):
            factors = np.abs(table @ np.linalg.pinv(table[chosen]))
            row, place = np.unravel_index(factors.argmax(), factors.shape)
            if factors[row, place] < LEAST_GROWTH:
                break
            chosen[place] = row
        return chosen[greedily(table[chosen])]


def _lanczos(matrix: csr_array, rank: int) -> Factors:
    """Block Lanczos on G = XᵀX. SciPy's takes one vector at a time, which is several times as slow at high ranks.

    An orthonormal basis Q grows by the part of G's image that it lacks, until the leading eigenvectors of QGQᵀ are G's.
    """
    users, items = matrix.shape
    groups = [matrix[span] for span in _parts(users)]
    basis, reduced = np.empty((0, items), np.float32), np.empty((0, 0), np.float32)
    rng = np.random.default_rng(0)
    rest = rng.standard_normal((items, BLOCK), np.float32)
    wanted = BASIS_PER_RANK * rank + SPARE_BASIS
    with task(f"PureSVD of rank {rank}") as advance:
        while True:
            done, size = len(basis), min(BLOCK * ceil(wanted / BLOCK), items)
            basis, reduced = np.pad(basis, [(0, size - done), (0, 0)]), np.pad(reduced, (0, size - done))
            for span in spans(size, BLOCK)[done // BLOCK :]:
                block = _orthonormal(rest[:, : span.stop - span.start])
                # Normalising magnifies what rounding left of the basis, so that is taken out once more.
                block = _orthonormal(_split(block, basis[: span.start])[1])
                basis[span] = block.T
                reduced[: span.stop, span], rest = _split(image := _image(groups, block), basis[: span.stop])
                rest += NOISE * image.std() * rng.standard_normal(rest.shape, np.float32)
                advance(1)
            values, rotation = _leading(reduced, rank)
            residuals = np.linalg.norm(_product(rest, rotation[span]), axis=0)
            if size == items or (residuals <= TOLERANCE * values + ROUNDING * values[0]).all():
                return _product(basis.T, rotation)
            wanted = GROWTH * size


def _image(groups: list[csr_array], vectors: Factors) -> Factors:
    """XᵀX · vectors, from X in groups of users."""
    vectors = np.ascontiguousarray(vectors)
    return np.asarray(sum(in_threads(lambda group: group.T @ (group @ vectors), groups)))


def _split(vectors: Factors, basis: Factors) -> tuple[Factors, Factors]:
    """The columns' coordinates along the rows of `basis`, and what remains of them."""
    along = np.asarray(sum(in_threads(lambda span: basis[:, span] @ vectors[span], _parts(len(vectors)))))
    return along, vectors - _product(basis.T, along)


def _product(left: Factors, right: Factors) -> Factors:
    right = np.ascontiguousarray(right)
    return np.vstack(list(in_threads(lambda span: left[span] @ right, _parts(len(left)))))


def _parts(count: int) -> list[slice]:
    return spans(count, ceil(count / PARTS))


def _leading(symmetric: Factors, rank: int) -> tuple[Factors, Factors]:
    """The largest eigenvalues and their vectors, from the upper triangle."""
    with one_blas_thread():
        values, vectors = linalg.eigh(symmetric, lower=False, driver="evd")
    return values[::-1][:rank], vectors[:, ::-1][:, :rank]


def _orthonormal(vectors: Factors) -> Factors:
    with one_blas_thread():
        basis: Factors = linalg.qr(vectors, mode="economic")[0]
    return basis
