"""The one type that every rating file is read into."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Ratings:
    matrix: csr_array  # users × items, float32 stars, indices sorted; no row or column is empty
    user_ids: NDArray[Any]  # ascending; integers where every id is one, else text
    item_ids: NDArray[Any]  # likewise, so that the lower column is the lower id
