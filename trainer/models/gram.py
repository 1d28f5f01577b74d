"""G = XᵀX, the only view of the ratings that SLIM and Greedy SLIM need."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array


class Gram:
    """G = XᵀX for non-negative ratings X (users × items), computed on demand. Share one across a grid of penalties."""

    def __init__(self, matrix: csr_array) -> None:
        self.matrix = matrix

    @cached_property
    def diagonal(self) -> NDArray[np.float64]:
        squares = np.bincount(self.matrix.indices, self.matrix.data**2, self.matrix.shape[1])
        return np.asarray(squares, np.float64)

    @cached_property
    def _whole(self) -> NDArray[np.float32]:
        items = self.matrix.shape[1]
        whole = np.zeros((items, items), np.float32)
        for start in range(0, self.matrix.shape[0], 4096):
            block = self.matrix[start : start + 4096].toarray().astype(np.float32)
            whole += block.T @ block
        return whole

    def rows(self, indices: ArrayLike) -> NDArray[np.float32]:
        """Rows of G, as len(indices) × items."""
        if self.matrix.shape[1] <= 12_000:
            return self._whole[np.asarray(indices, np.intp)]
        return np.asarray((self.matrix[:, indices].T @ self.matrix).toarray(), np.float32)
