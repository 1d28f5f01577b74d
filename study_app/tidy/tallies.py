"""What each participant adds to the outcomes. The dashboard and the report both count with these functions."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from study_app.tidy.flow import Flow

Counts = NDArray[np.int64]
Numbers = NDArray[np.float64]  # NaN where there is none

RATING_COUNTS = ("asked", "known", "rating_sum")
FEEDBACK_COUNTS = ("shown", "positive", "very_positive", "unknown", "positive_unknown")


@dataclass(frozen=True)
class Tallies:
    """One row per counted participant, in any order."""

    arm: NDArray[np.str_]
    ratings: Counts  # participants × RATING_COUNTS
    own: Counts  # participants × FEEDBACK_COUNTS, for their arm's list
    control: Counts  # the same for the control list
    # All other outcomes, and the FEEDBACK_COUNTS of further lists, each under its `score_name`. Times are in seconds.
    scores: dict[str, Numbers] = field(default_factory=dict)
    flows: dict[str, Flow] = field(default_factory=dict)  # by arm, of all who were assigned; for `finished`
    _rows: dict[str, NDArray[np.intp]] = field(default_factory=dict, init=False, repr=False)

    def rows_of(self, arm: str) -> NDArray[np.intp]:
        """Return the rows of an arm's participants. Every outcome needs them, so they are found only once."""
        if arm not in self._rows:
            self._rows[arm] = np.flatnonzero(self.arm == arm)
        return self._rows[arm]

    def only(self, chosen: NDArray[np.bool_]) -> "Tallies":
        scores = {name: values[chosen] for name, values in self.scores.items()}
        return Tallies(
            self.arm[chosen], self.ratings[chosen], self.own[chosen], self.control[chosen], scores, self.flows
        )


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
