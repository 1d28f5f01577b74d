"""What each participant adds to Tables 4-5. The dashboard and the report both count with these functions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]

RATING_COUNTS = ("asked", "known", "rating_sum")
FEEDBACK_COUNTS = ("shown", "positive", "very_positive", "unknown", "positive_unknown")


@dataclass(frozen=True)
class Tallies:
    """One row per counted participant, in any order."""

    arm: NDArray[np.str_]
    ratings: Counts  # participants × RATING_COUNTS
    own: Counts  # participants × FEEDBACK_COUNTS, for their arm's list
    control: Counts  # the same for the control list

    def only(self, chosen: NDArray[np.bool_]) -> "Tallies":
        return Tallies(self.arm[chosen], self.ratings[chosen], self.own[chosen], self.control[chosen])


def count_ratings(rating: ArrayLike) -> Counts:
    """Return ratings × RATING_COUNTS. "Don't know" is the rating 0."""
    stars = np.asarray(rating, dtype=np.int64)
    return np.column_stack([np.ones_like(stars), stars > 0, stars])


def count_feedback(known: ArrayLike, verdict: ArrayLike) -> Counts:
    """Return list entries × FEEDBACK_COUNTS. A "don't know" verdict is shown, and not positive."""
    unknown = ~np.asarray(known, dtype=bool)
    verdicts = np.asarray(verdict, dtype=str)
    very_positive = verdicts == "very_good"
    positive = very_positive | (verdicts == "good")
    return np.column_stack([np.ones(len(unknown), np.int64), positive, very_positive, unknown, positive & unknown])
