"""What a batch of users has answered so far."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trainer.formats import RATING, Format
from trainer.formats.format import BoolArray, FloatArray, IntArray

__all__ = ["Answers", "BoolArray", "FloatArray", "IntArray", "lots"]


@dataclass(frozen=True, eq=False)
class Answers:
    items: IntArray  # users × items so far: catalogue columns, page after page; NONE where a search named too few
    ratings: FloatArray  # the same shape: the answers, coded as stars by the format
    seeds: NDArray[np.uint64]  # one per user, their only source of randomness
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    """Where a method may leave sums over these answers, to save a replay from redoing them at each question."""
    format: Format = RATING

    @classmethod
    def empty(cls, seeds: NDArray[np.uint64], format: Format = RATING) -> "Answers":
        return cls(np.empty((len(seeds), 0), np.int64), np.empty((len(seeds), 0), np.float32), seeds, format=format)

    def __len__(self) -> int:
        return len(self.seeds)

    @property
    def asked(self) -> int:
        """The number of items that each user has answered about."""
        return int(self.items.shape[1])

    @property
    def pages(self) -> int:
        return self.asked // self.format.size

    def extended(self, items: IntArray, ratings: FloatArray) -> "Answers":
        """Add one page per user. The memo moves on to the result, so a method may update it in place."""
        memo = self.memo.copy()
        self.memo.clear()
        items, ratings = np.column_stack([self.items, items]), np.column_stack([self.ratings, ratings])
        return Answers(items, ratings, self.seeds, memo, self.format)

    def part(self, users: IntArray, pages: int) -> "Answers":
        """Return these users' first pages, with an empty memo."""
        end = pages * self.format.size
        return Answers(self.items[users, :end], self.ratings[users, :end], self.seeds[users], format=self.format)

    def histories(self) -> tuple[IntArray, IntArray]:
        """Return one user for each distinct series of answers, and every user's place among those."""
        series = np.hstack([self.items, self.ratings])
        _, firsts, places = np.unique(series, axis=0, return_index=True, return_inverse=True)
        return firsts, places

    def uniform(self, count: int) -> FloatArray:
        """Return users × count random numbers in (0, 1), fixed by each user's seed and the number of answers."""
        first = (self.asked << 32) + 1  # each step has 2³² numbers of its own
        return lots(self.seeds[:, None], np.arange(first, first + count))


def lots(seeds: NDArray[np.uint64], places: IntArray) -> FloatArray:
    """Return the random numbers in (0, 1) that stand at these places of these seeds' sequences.

    The generator is SplitMix64, which can jump to any place. One NumPy generator per user would cost more than the
    rest of a replay.
    """
    state = _mix(np.asarray(seeds, np.uint64)) + places.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return ((_mix(state) >> np.uint64(12)) + 0.5) / 2.0**52


def _mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output function."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
