"""How many participants a contrast needs, for the test that `inference` runs.

An effect is a difference in the outcome's unit. For a time it is a relative change: 0.2 is a fifth longer.
"""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, expm1, log1p, sqrt

import numpy as np
from scipy import optimize, stats

from study_app.analysis.stats.estimates import ALPHA
from study_app.tidy.measures import Measure
from trainer.errors import InputError

MOST_PER_ARM = 10_000_000
LARGEST_EFFECT = 20  # standard deviations, where the scale sets no limit
VARYING_DENOMINATORS = ("positive_among_unknown", "mean_rating")
EXACT_PLACES = 6  # of a number of people, before it is rounded up or down


@dataclass(frozen=True)
class Assumptions:
    measure: Measure
    baseline: float | None  # the outcome for the contrast's second recommender; only a share needs one
    answers: float = 1  # the mean number of answers that a participant adds to the outcome
    icc: float = 0  # the correlation between two answers of one participant
    dropout: float = 0  # the share of those assigned who will not count
    sd: float = 1  # of single answers or scores; of a time, that of the logarithms; not for shares
    correlation: float | None = None  # between a participant's two lists; None for a contrast of two arms

    @property
    def companions(self) -> float:
        """The other answers by the same participant, seen from one answer. A varying count is taken as Poisson."""
        return self.answers if self.measure.name in VARYING_DENOMINATORS else self.answers - 1

    @property
    def design_effect(self) -> float:
        return 1 + self.companions * self.icc

    @property
    def finishing(self) -> float:
        """The share of those assigned who fill a place. For `finished`, the others count too."""
        return self.baseline if self.measure.name == "finished" and self.baseline else 1 - self.dropout

    def variance(self, effect: float = 0) -> float:
        """Return the variance of one participant's score, where the outcome is so far above the baseline."""
        level = (self.baseline or 0) + effect
        single = level * (1 - level) if self.measure.kind == "share" else self.sd**2
        return single * self.design_effect / self.answers

    def recruits_for(self, finishers: int) -> int:
        return ceil(round(finishers / self.finishing, EXACT_PLACES))

    def finishers_of(self, recruits: int) -> int:
        return int(round(recruits * self.finishing, EXACT_PLACES))


@dataclass(frozen=True)
class SampleSize:
    effect: float
    power: float
    completed_per_arm: int  # those who count
    recruited_per_arm: int


def power(assumed: Assumptions, effect: float, per_arm: float) -> float:
    """Return the chance that the two-sided test finds `effect`, with `per_arm` participants who count."""
    first, second = assumed.variance(effect), assumed.variance()
    if assumed.correlation is None:
        variance, df = first + second, (per_arm - 1) * (first + second) ** 2 / (first**2 + second**2)
    else:
        variance, df = first + second - 2 * assumed.correlation * sqrt(first * second), per_arm - 1
    if assumed.measure.name in VARYING_DENOMINATORS:
        df /= 1 + 1 / assumed.answers  # Kish's factor for Poisson weights
    shift = abs(log1p(effect) if assumed.measure.kind == "time" else effect) * sqrt(per_arm / variance)
    return float(stats.nct.sf(stats.t.isf(ALPHA / 2, df), df, np.array([shift, -shift])).sum())


def size_for_effect(assumed: Assumptions, effect: float, wanted: float) -> SampleSize:
    """Return the fewest participants who give the wanted power."""
    _check_levels(assumed, effect)
    sizes = range(2, MOST_PER_ARM)
    place = bisect_left(sizes, True, key=lambda size: power(assumed, effect, size) >= wanted)
    if place == len(sizes):
        raise InputError(f"An effect of {effect:g} needs over {MOST_PER_ARM:,} people an arm. Plan for a larger one.")
    completed = sizes[place]
    recruited = ceil(round(completed / (1 - assumed.dropout), EXACT_PLACES))
    return SampleSize(effect, power(assumed, effect, completed), completed, recruited)


def power_of_size(assumed: Assumptions, effect: float, recruited: int) -> SampleSize:
    _check_levels(assumed, effect)
    completed = _completed(assumed, recruited)
    return SampleSize(effect, power(assumed, effect, completed), completed, recruited)


def effect_for_size(assumed: Assumptions, recruited: int, wanted: float) -> SampleSize:
    """Return the smallest rise above the baseline that is found with the wanted power."""
    _check_levels(assumed, 0)
    completed, largest = _completed(assumed, recruited), _largest_rise(assumed)
    if power(assumed, largest, completed) < wanted:
        raise InputError(f"With {completed} completed an arm, no effect reaches {wanted:.0%} power. Recruit more.")
    effect = optimize.brentq(lambda rise: power(assumed, rise, completed) - wanted, 0, largest)
    return SampleSize(float(effect), wanted, completed, recruited)


def _largest_rise(assumed: Assumptions) -> float:
    low, high = assumed.measure.bounds
    if assumed.measure.kind == "time":
        return expm1(min(LARGEST_EFFECT * assumed.sd, high))
    room = high - (low if assumed.baseline is None else assumed.baseline)
    return room if assumed.measure.kind == "share" else min(room, LARGEST_EFFECT * assumed.sd)


def _completed(assumed: Assumptions, recruited: int) -> int:
    completed = int(round(recruited * (1 - assumed.dropout), EXACT_PLACES))
    if completed < 2:
        raise InputError("Fewer than two participants an arm would complete, which allows no test. Recruit more.")
    return completed


def _check_levels(assumed: Assumptions, effect: float) -> None:
    measure, baseline = assumed.measure, assumed.baseline
    low, high = measure.bounds
    hint = " Write shares from 0 to 1: ten points are 0.1." if measure.kind == "share" else ""
    if measure.kind == "time":
        if effect <= -1:
            raise InputError("For a time, the effect is a relative change above -1: -0.2 is a fifth shorter.")
    elif baseline is None:
        if abs(effect) > high - low:
            raise InputError(f"An effect of {effect:g} does not fit on the scale from {low:g} to {high:g}.")
    elif not low < baseline < high:
        raise InputError(f"The baseline must lie between {low:g} and {high:g}, not at {baseline:g}.{hint}")
    elif not low <= baseline + effect <= high:
        raise InputError(
            f"The baseline {baseline:g} plus the effect {effect:g} lies outside {low:g} to {high:g}.{hint}"
        )
