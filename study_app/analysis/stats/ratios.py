"""Each outcome as a ratio of two sums over participants. A participant's score counts once below the line."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from study_app.analysis.stats.estimates import Amounts, Estimate, Ratio, independent_difference, paired_difference
from study_app.settings.outcomes import Sides, is_paired
from study_app.tidy.flow import Flow
from study_app.tidy.measures import Measure
from study_app.tidy.names import CONTROL, arm_of, score_name
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Numbers, Tallies


@dataclass(frozen=True)
class Level:
    value: float | None  # in the natural unit
    numerator: float  # of a time, the sum of the logarithms
    denominator: int


def cell(parts: Ratio, measure: Measure) -> Level:
    total = float(parts.numerator.sum())
    numerator = int(total) if total.is_integer() else total
    return Level(measure.natural(parts.value), numerator, int(parts.denominator.sum()))


def ratio(tallies: Tallies, measure: Measure, recommender: str, *, beside: str = CONTROL) -> Ratio:
    """Return a recommender's outcome. The control's is over everybody, or those who judged it `beside` a list."""
    if measure.name == "finished":
        return _finishing(tallies.flows.get(recommender, Flow()))
    arm = arm_of(recommender) or arm_of(beside)
    people = np.arange(len(tallies.arm)) if arm is None else tallies.rows_of(arm)
    if measure.counts:
        return Ratio(*(_count(tallies, measure, name, recommender, people) for name in measure.counts))
    values = _score(tallies, score_name(measure.name, recommender), people)
    if measure.kind == "time":
        values = np.log(np.where(values > 0, values, np.nan))
    return mean_of(values)


def mean_of(values: Numbers) -> Ratio:
    given = ~np.isnan(values)
    return Ratio(np.where(given, values, 0), given.astype(np.int64))


def sides(tallies: Tallies, measure: Measure, pair: Sides) -> tuple[Ratio, Ratio]:
    """Return the two figures of a contrast. A list meets the control within its own participants."""
    first, second = pair
    return ratio(tallies, measure, first, beside=second), ratio(tallies, measure, second, beside=first)


def difference(pair: Sides, first: Ratio, second: Ratio) -> Estimate | None:
    return paired_difference(first, second) if is_paired(pair) else independent_difference(first, second)


def _count(tallies: Tallies, measure: Measure, name: str, recommender: str, people: NDArray[np.intp]) -> Amounts:
    if measure.scope == "rating arms":
        return tallies.ratings[:, RATING_COUNTS.index(name)][people]
    if recommender == CONTROL:
        return tallies.control[:, FEEDBACK_COUNTS.index(name)][people]
    if recommender == arm_of(recommender):
        return tallies.own[:, FEEDBACK_COUNTS.index(name)][people]
    return np.nan_to_num(_score(tallies, score_name(name, recommender), people))


def _score(tallies: Tallies, name: str, people: NDArray[np.intp]) -> Numbers:
    return tallies.scores[name][people] if name in tallies.scores else np.full(len(people), np.nan)


def _finishing(flow: Flow) -> Ratio:
    """Those under way have neither finished nor dropped out yet."""
    finished = np.ones(flow.assigned - flow.under_way)
    finished[: flow.dropped_out] = 0
    return mean_of(finished)
