"""What the training users say about each item, whatever the arm: the gain order, the long tail and novelty."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trainer.arms.answers import BoolArray, FloatArray, IntArray
from trainer.options.arms import Pool

if TYPE_CHECKING:
    from scipy.sparse import csr_array

HEAD_PERCENT = 33


def descending(values: FloatArray | IntArray) -> IntArray:
    """Return the columns by falling value. Ties go to the lower column."""
    return np.argsort(-values, kind="stable")


def gain(ratings: FloatArray) -> FloatArray:
    return np.exp2(ratings, dtype=np.float64) - 1


def long_tail(counts: IntArray, head_percent: float = HEAD_PERCENT) -> BoolArray:
    """Mark all items but the short head: the fewest most-rated ones that hold 33% of the ratings."""
    order = descending(counts)
    held = np.cumsum(counts[order], dtype=np.int64)
    tail = np.ones(len(counts), bool)
    tail[order[: np.searchsorted(100 * held, head_percent * held[-1]) + 1]] = False
    return tail


@dataclass(frozen=True, eq=False)
class Popularity:
    counts: IntArray  # ratings per item
    gains: FloatArray  # Σ_u (2^x_ui − 1) per item
    head_percent: float = HEAD_PERCENT

    @classmethod
    def of(cls, matrix: "csr_array", head_percent: float = HEAD_PERCENT) -> "Popularity":
        items = matrix.shape[1]
        gains = np.bincount(matrix.indices, gain(matrix.data), items).astype(np.float64)
        return cls(np.bincount(matrix.indices, minlength=items), gains, head_percent)

    @cached_property
    def long_tail(self) -> BoolArray:
        return long_tail(self.counts, self.head_percent)

    @cached_property
    def by_count(self) -> IntArray:
        """All items, the most rated first."""
        return descending(self.counts)

    def most_rated(self, count: int) -> IntArray:
        """Return so many of the most rated items, at least half of them from the long tail if it has that many."""
        order = self.by_count
        return order[self.long_tail[order] | (np.arange(len(order)) < count // 2)][:count]

    def pool(self, name: Pool) -> BoolArray:
        """Mark the items that a list may hold."""
        return self.long_tail if name == "long_tail" else np.ones_like(self.long_tail)

    def by_gain(self, pool: Pool) -> IntArray:
        """Return the pool in gain order. A study's control list is its beginning."""
        return self._gain_order[self.pool(pool)[self._gain_order]]

    @cached_property
    def _gain_order(self) -> IntArray:
        return descending(self.gains)

    def discount(self, novelty: float) -> FloatArray:
        """Return each item's factor on its score, (1 + count / mean count)^(−2·novelty).

        Scores grow roughly in proportion to the count. At novelty 1, items of average popularity therefore do best,
        and one with a handful of ratings never wins on its rarity alone.
        """
        discount: FloatArray = (1 + self.counts / self.counts.mean()) ** (-2 * novelty)
        return discount.astype(np.float32)
