"""Intervals for cells, and contrasts between recommenders.

SciPy is imported where it is used: the dashboard's live contrasts need none, and its workers stay small.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from study_app.analysis.stats.estimates import ALPHA, Estimate, Ratio
from study_app.analysis.stats.ratios import Level, cell, difference, sides
from study_app.analysis.stats.sequential import live_margin, live_p
from study_app.settings.outcomes import AnalysisPlan, Sides, is_paired
from study_app.tidy.flow import Flow
from study_app.tidy.measures import FAMILIES, Family, Measure
from study_app.tidy.tallies import Numbers, Tallies

LEAST_DF_FOR_HEDGES = 1.5  # his correction falls to zero at one degree of freedom
RESAMPLES = 99_999  # for Fisher's test of three or more arms


@dataclass(frozen=True)
class Pooled(Level):
    """A cell with its 95% interval, and the number of participants behind it."""

    participants: int
    low: float | None = None
    high: float | None = None
    sd: float | None = None  # between participants; of a time, that of the logarithms


@dataclass(frozen=True)
class Contrast:
    """First minus second. What the data cannot tell is None, and so are the p-values of an interim analysis.

    For a time, the values are geometric means, and the difference with its interval is that of the logarithms.
    """

    outcome: str
    first: str
    second: str
    paired: bool
    primary: bool
    family: Family
    first_value: float | None
    second_value: float | None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    ratio: float | None = None  # first over second, for a time
    ratio_low: float | None = None
    ratio_high: float | None = None
    effect_size: float | None = None  # Hedges' g; for a paired contrast, that of the differences
    standard_error: float | None = None
    df: float | None = None
    p: float | None = None
    p_holm: float | None = None
    constant: bool = False  # there are participants enough, but no variation between them to test against
    survives_holm: bool = False
    significant: bool = False  # the primary contrast by its own test, and any other after Holm's adjustment


def margin(estimate: Estimate) -> float:
    """Return half the width of the ordinary 95% interval."""
    return _t_quantile(estimate.df) * estimate.error


def p_value(estimate: Estimate) -> float:
    from scipy.special import stdtr

    return 2 * float(stdtr(estimate.df, -abs(estimate.value) / estimate.error))


def _t_quantile(df: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(df, 1 - ALPHA / 2))


@dataclass(frozen=True)
class Rule:
    """How differences are judged. An interim analysis has confidence sequences for intervals, and no p-values."""

    plan: AnalysisPlan
    interim: bool = False

    def margin(self, estimate: Estimate) -> float | None:
        if self.interim:
            return live_margin(estimate, self.plan.options.planned_per_arm)
        return margin(estimate) if estimate.varies else None

    def p(self, estimate: Estimate) -> float | None:
        return p_value(estimate) if estimate.varies and not self.interim else None

    def evidence(self, estimate: Estimate) -> float:
        """Return the p-value that decides. In an interim analysis it is one that may be watched, and is not shown."""
        return live_p(estimate, self.plan.options.planned_per_arm) if self.interim else p_value(estimate)


def pooled(parts: Ratio, measure: Measure) -> Pooled:
    """Return a share with Wilson's interval, or a mean with its t-interval. Both stay on the measure's scale."""
    counts, estimate = cell(parts, measure), parts.estimate()
    found = Pooled(counts.value, counts.numerator, counts.denominator, parts.contributors)
    if estimate is None:
        return found
    if measure.kind == "share":
        low, high = _wilson(estimate, parts.contributors)
    elif estimate.varies:
        low, high = estimate.value - margin(estimate), estimate.value + margin(estimate)
    else:
        return replace(found, sd=0.0)
    low, high = max(low, measure.bounds[0]), min(high, measure.bounds[1])
    return replace(found, low=measure.natural(low), high=measure.natural(high), sd=estimate.spread)


def _wilson(estimate: Estimate, participants: int) -> tuple[float, float]:
    """Return the interval for as many independent answers as the clustered ones are worth."""
    share = estimate.value
    # If everybody answered alike, assume the worst: that a participant's answers are worth one.
    worth = share * (1 - share) / estimate.error**2 if estimate.varies else participants
    pull = _t_quantile(estimate.df) ** 2 / worth
    centre, reach = share + pull / 2, sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)


def contrasts(tallies: Tallies, rule: Rule, outcomes: Collection[str] | None = None) -> list[Contrast]:
    """Make the plan's contrasts of all outcomes, or of those named. The primary contrast comes first.

    Holm's adjustment runs within a family. In an interim analysis it runs within an outcome, so that the dashboard,
    which shows only some outcomes, comes to the same verdicts as the report.
    """
    plan = rule.plan
    measures = [each for each in plan.measures.values() if outcomes is None or each.name in outcomes]
    planned = [(each, pair) for pair in plan.pairs for each in measures if plan.compares(each, pair)]
    planned.sort(key=lambda entry: list(FAMILIES).index(entry[0].family))
    found: list[Contrast] = []
    groups: defaultdict[str, dict[int, float]] = defaultdict(dict)  # p-values by their place in `found`
    for measure, pair in planned:
        parts = sides(tallies, measure, pair)
        estimate = difference(pair, *parts)
        if estimate and estimate.varies:
            groups[measure.name if rule.interim else measure.family][len(found)] = rule.evidence(estimate)
        found.append(_contrast(measure, pair, parts, estimate, rule))
    for group in groups.values():
        for (place, p), adjusted in zip(group.items(), holm(list(group.values())), strict=True):
            found[place] = replace(
                found[place],
                p_holm=None if rule.interim else adjusted,
                survives_holm=adjusted < ALPHA,
                significant=(p if found[place].primary else adjusted) < ALPHA,
            )
    return sorted(found, key=lambda each: not each.primary)


def primary_pairs_contrast(tallies: Tallies, rule: Rule, measure: Measure) -> Contrast | None:
    """Return that one contrast with its interval, unadjusted, if the primary pair has this outcome."""
    if (pair := rule.plan.pair) is None or not rule.plan.compares(measure, pair):
        return None
    parts = sides(tallies, measure, pair)
    return _contrast(measure, pair, parts, difference(pair, *parts), rule)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def _contrast(
    measure: Measure, pair: Sides, parts: tuple[Ratio, Ratio], estimate: Estimate | None, rule: Rule
) -> Contrast:
    primary = (measure, pair) == (rule.plan.primary, rule.plan.pair)
    first, second = (measure.natural(side.value) for side in parts)
    result = Contrast(measure.name, *pair, is_paired(pair), primary, measure.family, first, second)
    if estimate is None:
        return result
    result = replace(result, difference=estimate.value, constant=not estimate.varies)
    if (reach := rule.margin(estimate)) is not None:
        low, high = measure.around(estimate.value, reach)
        result = replace(result, low=low, high=high)
    if measure.kind == "time":
        ratio, least, most = map(measure.natural, (result.difference, result.low, result.high))
        result = replace(result, ratio=ratio, ratio_low=least, ratio_high=most)
    if estimate.varies and estimate.df >= LEAST_DF_FOR_HEDGES:
        result = replace(result, effect_size=estimate.value / estimate.spread * (1 - 3 / (4 * estimate.df - 1)))
    if (p := rule.p(estimate)) is not None:
        result = replace(result, standard_error=estimate.error, df=estimate.df, p=p)
    return result


def unequal_dropout(flows: Collection[Flow]) -> float | None:
    """Return Fisher's p-value for equal drop-out in all arms; for three or more arms, from seeded resamples."""
    table = np.array([[each.dropped_out, each.assigned - each.dropped_out] for each in flows if each.assigned])
    if len(table) < 2:
        return None
    if not table.sum(axis=0).all():
        return 1.0
    from scipy import stats

    method = stats.MonteCarloMethod(n_resamples=RESAMPLES, rng=np.random.default_rng(0)) if len(table) > 2 else None
    return float(stats.fisher_exact(table, method=method).pvalue)


def cronbachs_alpha(points: Numbers) -> float | None:
    """Take participants × statements, after reversing. Return None if the scores do not vary."""
    people, statements = points.shape
    if people < 2 or not (variance := points.sum(axis=1).var(ddof=1)):
        return None
    return float(statements / (statements - 1) * (1 - points.var(axis=0, ddof=1).sum() / variance))
