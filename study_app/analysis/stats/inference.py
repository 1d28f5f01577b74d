"""Intervals for cells, and contrasts between recommenders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from study_app.analysis.live import live_margin
from study_app.analysis.measures import MEASURES, difference, outcomes_of, sides
from study_app.analysis.stats.estimates import ALPHA, Estimate, Ratio
from study_app.analysis.tables import Cell, cell
from study_app.settings.analysis import AnalysisOptions
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Tallies

NO_INTERVAL = (None, None)
LEAST_DF_FOR_HEDGES = 1.5  # his correction falls to zero at one degree of freedom


@dataclass(frozen=True)
class Pooled(Cell):
    """A cell with its 95% interval, and the number of participants behind it."""

    participants: int
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Contrast:
    """First minus second. What the data cannot tell is None, and so are the p-values of an interim analysis."""

    outcome: str
    first: str
    second: str
    paired: bool
    primary: bool
    first_value: float | None
    second_value: float | None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    effect_size: float | None = None  # Hedges' g; for a paired contrast, that of the differences
    standard_error: float | None = None
    df: float | None = None
    p: float | None = None
    p_holm: float | None = None


def margin(estimate: Estimate) -> float:
    """Return half the width of the ordinary 95% interval."""
    return float(stdtrit(estimate.df, 1 - ALPHA / 2)) * estimate.error


def p_value(estimate: Estimate) -> float:
    return 2 * float(stdtr(estimate.df, -abs(estimate.value) / estimate.error))


@dataclass(frozen=True)
class Rule:
    """How differences are judged. An interim analysis has confidence sequences for intervals, and no p-values."""

    options: AnalysisOptions
    interim: bool = False

    def margin(self, estimate: Estimate) -> float | None:
        if self.interim:
            return live_margin(estimate, self.options.planned_per_arm)
        return margin(estimate) if estimate.varies else None

    def p(self, estimate: Estimate) -> float | None:
        return p_value(estimate) if estimate.varies and not self.interim else None


def pooled_share(parts: Ratio) -> Pooled:
    """Return a share with Wilson's interval, for as many independent answers as the clustered ones are worth."""
    estimate = parts.estimate()
    if estimate is None:
        return _pooled(parts, NO_INTERVAL)
    share = estimate.value
    # If everybody answered alike, assume the worst: that a participant's answers are worth one.
    worth = share * (1 - share) / estimate.error**2 if estimate.varies else parts.contributors
    pull = float(stdtrit(estimate.df, 1 - ALPHA / 2)) ** 2 / worth
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return _pooled(parts, (max((centre - reach) / (1 + pull), 0.0), min((centre + reach) / (1 + pull), 1.0)))


def pooled_mean(parts: Ratio, bounds: tuple[float, float]) -> Pooled:
    """Return a mean with its t-interval, cut to the scale."""
    estimate = parts.estimate()
    if estimate is None or not estimate.varies:
        return _pooled(parts, NO_INTERVAL)
    reach = margin(estimate)
    return _pooled(parts, (max(estimate.value - reach, bounds[0]), min(estimate.value + reach, bounds[1])))


def pooled(parts: Ratio, outcome: str) -> Pooled:
    measure = MEASURES[outcome]
    return pooled_share(parts) if measure.is_share else pooled_mean(parts, measure.bounds)


def _pooled(parts: Ratio, interval: tuple[float | None, float | None]) -> Pooled:
    counts = cell(parts)
    return Pooled(counts.value, counts.numerator, counts.denominator, parts.contributors, *interval)


def contrasts(tallies: Tallies, arms: Sequence[str], rule: Rule) -> list[Contrast]:
    """Compare every two arms, and every arm with the control, on every outcome. The primary contrast comes first."""
    primary = rule.options.pair(arms)
    found = [
        _contrast(tallies, outcome, pair, rule, primary=(outcome, pair) == (rule.options.outcome, primary))
        for pair in _pairs(arms, primary)
        for outcome in outcomes_of(*pair)
    ]
    adjusted = iter(holm([each.p for each in found if each.p is not None]))
    found = [each if each.p is None else replace(each, p_holm=next(adjusted)) for each in found]
    return sorted(found, key=lambda each: not each.primary)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def _pairs(arms: Sequence[str], primary: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    if primary:
        yield primary
    for pair in [*combinations(arms, 2), *((arm, CONTROL) for arm in arms)]:
        if set(pair) != set(primary or ()):
            yield pair


def _contrast(tallies: Tallies, outcome: str, pair: tuple[str, str], rule: Rule, *, primary: bool) -> Contrast:
    first, second = (side.value for side in sides(tallies, outcome, *pair))
    result = Contrast(outcome, *pair, CONTROL in pair, primary, first, second)
    if (estimate := difference(tallies, outcome, *pair)) is None:
        return result
    result = replace(result, difference=estimate.value)
    if (reach := rule.margin(estimate)) is not None:
        low, high = MEASURES[outcome].around(estimate.value, reach)
        result = replace(result, low=low, high=high)
    if estimate.varies and estimate.df >= LEAST_DF_FOR_HEDGES:
        result = replace(result, effect_size=estimate.value / estimate.spread * (1 - 3 / (4 * estimate.df - 1)))
    if (p := rule.p(estimate)) is not None:
        result = replace(result, standard_error=estimate.error, df=estimate.df, p=p)
    return result
