"""How many participants a contrast needs, for the test that `inference` runs."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from scipy import optimize, stats

from study_app.analysis.measures import MEASURES
from study_app.analysis.stats.estimates import ALPHA
from trainer.errors import InputError

MOST_PER_ARM = 10_000_000
VARYING_DENOMINATORS = ("positive_among_unknown", "mean_rating")


@dataclass(frozen=True)
class Assumptions:
    outcome: str
    baseline: float  # the outcome for the contrast's second recommender
    answers: float  # the mean number of answers that a participant adds to the outcome
    icc: float  # the correlation between two answers of one participant
    dropout: float  # the share of those assigned who will not count
    rating_sd: float = 1.0  # of single ratings; for mean_rating only
    correlation: float | None = None  # between a participant's two lists; None for a contrast of two arms

    @property
    def companions(self) -> float:
        """The other answers by the same participant, seen from one answer. A varying count is taken as Poisson."""
        return self.answers if self.outcome in VARYING_DENOMINATORS else self.answers - 1

    @property
    def design_effect(self) -> float:
        return 1 + self.companions * self.icc

    def variance(self, level: float) -> float:
        """Return the variance of one participant's score, where the outcome is at `level`."""
        single = level * (1 - level) if MEASURES[self.outcome].is_share else self.rating_sd**2
        return single * self.design_effect / self.answers


@dataclass(frozen=True)
class SampleSize:
    effect: float
    power: float
    completed_per_arm: int
    recruited_per_arm: int


def power(assumed: Assumptions, effect: float, per_arm: float) -> float:
    """Return the chance that the two-sided test finds `effect`, with `per_arm` participants who count."""
    first, second = assumed.variance(assumed.baseline + effect), assumed.variance(assumed.baseline)
    if assumed.correlation is None:
        variance, df = first + second, (per_arm - 1) * (first + second) ** 2 / (first**2 + second**2)
    else:
        variance, df = first + second - 2 * assumed.correlation * sqrt(first * second), per_arm - 1
    if assumed.outcome in VARYING_DENOMINATORS:
        df /= 1 + 1 / assumed.answers  # Kish's factor for Poisson weights
    shift = abs(effect) * sqrt(per_arm / variance)
    return float(stats.nct.sf(stats.t.isf(ALPHA / 2, df), df, np.array([shift, -shift])).sum())


def size_for_effect(assumed: Assumptions, effect: float, wanted: float) -> SampleSize:
    """Return the fewest participants who give the wanted power."""
    _check_levels(assumed, effect)
    sizes = range(2, MOST_PER_ARM)
    place = bisect_left(sizes, True, key=lambda size: power(assumed, effect, size) >= wanted)
    if place == len(sizes):
        raise InputError(f"An effect of {effect:g} needs over {MOST_PER_ARM:,} people an arm. Plan for a larger one.")
    completed = sizes[place]
    recruited = ceil(round(completed / (1 - assumed.dropout), 6))
    return SampleSize(effect, power(assumed, effect, completed), completed, recruited)


def power_of_size(assumed: Assumptions, effect: float, recruited: int) -> SampleSize:
    _check_levels(assumed, effect)
    completed = _completed(assumed, recruited)
    return SampleSize(effect, power(assumed, effect, completed), completed, recruited)


def effect_for_size(assumed: Assumptions, recruited: int, wanted: float) -> SampleSize:
    """Return the smallest rise above the baseline that is found with the wanted power."""
    _check_levels(assumed, 0)
    completed = _completed(assumed, recruited)
    largest = MEASURES[assumed.outcome].bounds[1] - assumed.baseline
    if power(assumed, largest, completed) < wanted:
        raise InputError(f"With {completed} completed an arm, no effect reaches {wanted:.0%} power. Recruit more.")
    effect = optimize.brentq(lambda rise: power(assumed, rise, completed) - wanted, 0, largest)
    return SampleSize(float(effect), wanted, completed, recruited)


def _completed(assumed: Assumptions, recruited: int) -> int:
    completed = int(round(recruited * (1 - assumed.dropout), 6))
    if completed < 2:
        raise InputError("Fewer than two participants an arm would complete, which allows no test. Recruit more.")
    return completed


def _check_levels(assumed: Assumptions, effect: float) -> None:
    measure = MEASURES[assumed.outcome]
    low, high = measure.bounds
    hint = " Write shares from 0 to 1: ten points are 0.1." if measure.is_share else ""
    if not low < assumed.baseline < high:
        raise InputError(f"The baseline must lie between {low:g} and {high:g}, not at {assumed.baseline:g}.{hint}")
    if not low <= assumed.baseline + effect <= high:
        raise InputError(
            f"The baseline {assumed.baseline:g} plus the effect {effect:g} lies outside {low:g} to {high:g}.{hint}"
        )
