"""The one type that every rating file is read into."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Ratings:
    matrix: csr_array  # users × items, float32 stars, indices sorted; no row or column is empty
    user_ids: NDArray[Any]  # ascending; integers where every id is one, else text
    item_ids: NDArray[Any]  # likewise, so that the lower column is the lower id
    name: str | None = None  # the published data set whose counts the source has, such as "ml-25m" or "netflix"
    repeats: int = 0  # ratings that gave way to a later one by the same user for the same item

    def counts(self) -> NDArray[np.intp]:
        """How many ratings each item has."""
        return np.bincount(self.matrix.indices, minlength=len(self.item_ids))

    def keep_items(self, columns: NDArray[np.intp]) -> "Ratings":
        """Only these ascending columns, and the users who rated any of them."""
        matrix = self.matrix if len(columns) == len(self.item_ids) else self.matrix[:, columns]
        users = np.flatnonzero(np.diff(matrix.indptr))
        indptr = matrix.indptr[np.r_[users, -1]]
        matrix = csr_array((matrix.data, matrix.indices, indptr), (len(users), len(columns)))
        return replace(self, matrix=matrix, user_ids=self.user_ids[users], item_ids=self.item_ids[columns])
