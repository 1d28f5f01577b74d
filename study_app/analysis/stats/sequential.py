"""An interval that may be watched: a confidence sequence, which covers the truth at all looks at once.

It inverts the sequential t-test whose e-value mixes over effect sizes with a normal prior. With
r = 1 / (1 + information), that e-value is  √r · ((1 + t²/ν) / (1 + r·t²/ν))^((ν + 1) / 2),  and under no effect it
ever reaches 1/α with probability at most α. This is exact for normal scores of equal variance, and approximate for
the participant-level t of `estimates`; benchmarks/inference.py measures how well it holds.
"""

from math import sqrt

from study_app.analysis.stats.estimates import ALPHA, Estimate

TIGHTEST_AT = 8.21  # the information x that minimises the large-sample margin, (1 + 1/x) · log((1 + x) / α²)


def live_margin(estimate: Estimate, planned_per_arm: int) -> float | None:
    """Return half the sequence's width, or None while the data rule nothing out."""
    r = _shrinkage(estimate, planned_per_arm)
    bound = (ALPHA**2 * r) ** (-1 / (estimate.df + 1))
    if not estimate.varies or r * bound >= 1:
        return None
    return estimate.error * sqrt(estimate.df * (bound - 1) / (1 - r * bound))


def live_p(estimate: Estimate, planned_per_arm: int) -> float:
    """Return one over the e-value: a p-value that may be watched. It is below α where the sequence excludes zero."""
    r, t_squared = _shrinkage(estimate, planned_per_arm), (estimate.value / estimate.error) ** 2
    p: float = ((estimate.df + r * t_squared) / (estimate.df + t_squared)) ** ((estimate.df + 1) / 2) / r**0.5
    return p


def _shrinkage(estimate: Estimate, planned_per_arm: int) -> float:
    return 1 / (1 + TIGHTEST_AT * estimate.participants / planned_per_arm)
