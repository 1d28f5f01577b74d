"""Assumptions for a sample size: the defaults, or those that a pilot study supports."""

from dataclasses import replace
from math import sqrt

import numpy as np

from study_app.analysis import paper
from study_app.analysis.flow import flow, having
from study_app.analysis.measures import difference, sides
from study_app.analysis.planning.power import Assumptions
from study_app.tidy.arrays import TidyTables
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Tallies
from trainer.errors import InputError

HIGHEST_CORRELATION = 0.95  # a small pilot can show lists that agree perfectly, and would promise too much


def default_assumptions(outcome: str, pair: tuple[str, str], questions: int, recommendations: int) -> Assumptions:
    """Take levels from the paper. It reports no correlations and no drop-out, so those are guesses."""

    def printed(recommender: str) -> dict[str, float]:
        name = recommender if recommender in paper.TABLE5 else "bandit"
        row = paper.TABLE5[name] | paper.TABLE4.get(name, {"known": 0})
        return row | {"serendipity": row["unknown"] * row["positive_among_unknown"]}

    first, second = map(printed, pair)
    answers = {
        "known": questions,
        "mean_rating": questions * (first["known"] + second["known"]) / 2,
        "positive_among_unknown": recommendations * (first["unknown"] + second["unknown"]) / 2,
    }.get(outcome, recommendations)
    correlation = 0.3 if CONTROL in pair else None
    return Assumptions(outcome, second[outcome], answers, icc=0.2, dropout=0.1, correlation=correlation)


def pilot_assumptions(tables: TidyTables, outcome: str, pair: tuple[str, str]) -> Assumptions:
    people, ratings = tables.participants, tables.ratings
    counted = having(people, "completed", simulated=False)
    assigned = sum(flow(people, arm, simulated=False).assigned for arm in tables.arms)
    stars = [ratings.rating[(counted & (people.arm == arm))[ratings.who] & (ratings.rating > 0)] for arm in pair]
    variance = np.mean([each.var(ddof=1) for each in stars if len(each) > 1] or [1])
    dropout = 1 - int(counted.sum()) / max(assigned, 1)
    return assumptions_from(tables.tallies().only(counted), outcome, pair, dropout=dropout, rating_sd=sqrt(variance))


def assumptions_from(
    tallies: Tallies, outcome: str, pair: tuple[str, str], *, dropout: float, rating_sd: float
) -> Assumptions:
    """Return the assumptions under which the planning formula gives the variances that the pilot had."""
    parts = sides(tallies, outcome, *pair)
    first, second = (part.estimate() for part in parts)
    contrast = difference(tallies, outcome, *pair)
    if not (first and second and contrast and first.varies and second.varies):
        raise InputError(
            f"The pilot has not enough data on {outcome} for {pair[0]} and {pair[1]}: each needs participants who "
            "completed and did not all answer alike. Leave out --pilot and state the assumptions."
        )
    answers = float(np.mean([part.denominator.mean() for part in parts]))
    assumed = Assumptions(outcome, second.value, answers, icc=0, dropout=dropout, rating_sd=rating_sd)
    observed = sum(side.error**2 * side.participants for side in (first, second))
    design_effect = observed / (assumed.variance(first.value) + assumed.variance(second.value))
    if assumed.companions > 0:
        assumed = replace(assumed, icc=float(np.clip((design_effect - 1) / assumed.companions, 0, 1)))
    if CONTROL not in pair:
        return assumed
    correlation = (first.error**2 + second.error**2 - contrast.error**2) / (2 * first.error * second.error)
    return replace(assumed, correlation=float(np.clip(correlation, -1, HIGHEST_CORRELATION)))
