"""An interval that may be watched: a confidence sequence, which covers the truth at all looks at once.

It inverts the sequential t-test whose e-value mixes over effect sizes with a normal prior. With
r = 1 / (1 + information), that e-value is  √r · ((1 + t²/ν) / (1 + r·t²/ν))^((ν + 1) / 2),  and under no effect it
ever reaches 1/α with probability at most α. This is exact for normal scores of equal variance, and approximate for
the participant-level t of `estimates`; benchmarks/inference.py measures how well it holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from study_app.analysis.measures import MEASURES, difference
from study_app.analysis.stats.estimates import ALPHA, Estimate
from study_app.settings.analysis import AnalysisOptions
from study_app.tidy.tallies import Tallies

TIGHTEST_AT = 8.21  # the information x that minimises the large-sample margin, (1 + 1/x) · log((1 + x) / α²)


@dataclass(frozen=True)
class LiveContrast:
    outcome: str
    first: str
    second: str
    difference: float
    low: float
    high: float


def live_margin(estimate: Estimate, planned_per_arm: int) -> float | None:
    """Return half the sequence's width, or None while the data rule nothing out."""
    r = 1 / (1 + TIGHTEST_AT * estimate.participants / planned_per_arm)
    bound = (ALPHA**2 * r) ** (-1 / (estimate.df + 1))
    if not estimate.varies or r * bound >= 1:
        return None
    return estimate.error * sqrt(estimate.df * (bound - 1) / (1 - r * bound))


def live_contrast(tallies: Tallies, options: AnalysisOptions, arms: Sequence[str]) -> LiveContrast | None:
    """Return the primary contrast with its confidence sequence, or None if there is not enough data."""
    pair = options.pair(arms)
    if pair is None or (estimate := difference(tallies, options.outcome, *pair)) is None:
        return None
    if (margin := live_margin(estimate, options.planned_per_arm)) is None:
        return None
    interval = MEASURES[options.outcome].around(estimate.value, margin)
    return LiveContrast(options.outcome, *pair, estimate.value, *interval)
