"""What a batch of users has answered so far."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Answers:
    items: IntArray  # users × questions so far: catalogue columns, in the order asked
    ratings: FloatArray  # the same shape; 0 is "don't know"
    seeds: NDArray[np.uint64]  # one per user, their only source of randomness
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    """Where a method may leave sums over these answers, to save a replay from redoing them at each question."""

    @classmethod
    def empty(cls, seeds: NDArray[np.uint64]) -> "Answers":
        return cls(np.empty((len(seeds), 0), np.int64), np.empty((len(seeds), 0), np.float32), seeds)

    def __len__(self) -> int:
        return len(self.seeds)

    @property
    def asked(self) -> int:
        """The number of questions that each user has answered."""
        return int(self.items.shape[1])

    def extended(self, items: IntArray, ratings: FloatArray) -> "Answers":
        """Add one answer per user. The memo moves on to the result, so a method may update it in place."""
        memo = self.memo.copy()
        self.memo.clear()
        return Answers(np.column_stack([self.items, items]), np.column_stack([self.ratings, ratings]), self.seeds, memo)

    def uniform(self, count: int) -> FloatArray:
        """Return users × count random numbers in (0, 1), fixed by each user's seed and the number of answers."""
        step = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(self.asked << 32)
        state = _mix(np.asarray(self.seeds, np.uint64))[:, None] + step * np.uint64(0x9E3779B97F4A7C15)
        return ((_mix(state) >> np.uint64(12)) + 0.5) / 2.0**52


def _mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function. One NumPy generator per user would cost more than the rest of a replay."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
