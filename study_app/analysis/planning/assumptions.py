"""Assumptions for a sample size: the defaults, or those that a pilot study supports."""

from dataclasses import replace
from math import inf, sqrt

import numpy as np

from study_app.analysis import paper
from study_app.analysis.planning.power import Assumptions
from study_app.analysis.stats.ratios import difference, sides
from study_app.analysis.tallying import assigned, flows_of, plan_of, tallies_of
from study_app.settings.outcomes import AnalysisPlan, Sides, is_paired
from study_app.tidy.arrays import TidyTables
from study_app.tidy.measures import Measure
from study_app.tidy.tallies import Tallies
from trainer.errors import InputError

HIGHEST_CORRELATION = 0.95  # a small pilot can show lists that agree perfectly, and would promise too much

# The paper reports none of these, so they are guesses.
ICC, DROPOUT, CORRELATION = 0.2, 0.1, 0.3
SPREADS = {"seconds": 0.5, "pages": 2, "popularity": 0.5, "diversity": 0.05}
SPREADS_ON_A_SCALE = 4  # for a rating or an own question
FINISHING = 0.8
CHOOSING, CHOICE_CORRELATION = 0.35, -0.65  # of a comparison question, where choosing one list rules out the other

USUAL_SHARE, USUAL_STARS, USUAL_SLOWING, USUAL_SPREADS = 0.1, 0.25, 0.25, 0.5


def usual_effect(assumed: Assumptions) -> float:
    """Return the effect that is planned for when none is given."""
    if assumed.measure.name == "mean_rating":
        return USUAL_STARS
    return {"share": USUAL_SHARE, "time": USUAL_SLOWING, "mean": USUAL_SPREADS * assumed.sd}[assumed.measure.kind]


def default_assumptions(plan: AnalysisPlan, pair: Sides) -> Assumptions:
    measure = plan.primary
    assumed = Assumptions(measure, None, dropout=DROPOUT, correlation=CORRELATION if is_paired(pair) else None)
    if measure.counts:
        return _as_in_the_paper(assumed, plan, pair)
    if measure.name == "finished":
        return replace(assumed, baseline=FINISHING, dropout=0)
    if measure.kind == "share":
        return replace(assumed, baseline=CHOOSING, correlation=CHOICE_CORRELATION if is_paired(pair) else None)
    low, high = measure.bounds
    return replace(assumed, sd=SPREADS.get(measure.name, (high - low) / SPREADS_ON_A_SCALE if high < inf else 1))


def _as_in_the_paper(assumed: Assumptions, plan: AnalysisPlan, pair: Sides) -> Assumptions:
    def printed(recommender: str) -> dict[str, float]:
        name = recommender if recommender in paper.TABLE5 else "bandit"
        row = paper.TABLE5[name] | paper.TABLE4.get(name, {"known": 0})
        return row | {"serendipity": row["unknown"] * row["positive_among_unknown"]}

    protocol, outcome = plan.design.protocol, assumed.measure.name
    first, second = map(printed, pair)
    # With arms of different lengths, the shorter one errs on the safe side.
    arms = [plan.design.arms[name] for name in pair if name in plan.arms]
    questions = min((arm.pages(protocol.questions) for arm in arms), default=protocol.questions)
    answers = {
        "known": questions,
        "mean_rating": questions * (first["known"] + second["known"]) / 2,
        "positive_among_unknown": protocol.recommendations * (first["unknown"] + second["unknown"]) / 2,
    }.get(outcome, protocol.recommendations)
    return replace(assumed, baseline=second[outcome], answers=answers, icc=ICC)


def pilot_assumptions(tables: TidyTables, measure: Measure, pair: Sides) -> Assumptions:
    people, ratings, plan = tables.participants, tables.ratings, plan_of(tables)
    taking_part = assigned(people, plan, simulated=False)
    counted, flows = taking_part & (people.progress == "completed"), flows_of(people, plan, taking_part)
    stars = [ratings.rating[(counted & (people.arm == arm))[ratings.who] & (ratings.rating > 0)] for arm in pair]
    variance = np.mean([each.var(ddof=1) for each in stars if len(each) > 1] or [1])
    dropout = 1 - int(counted.sum()) / max(int((taking_part & ~people.under_way).sum()), 1)
    tallies = replace(tallies_of(tables, plan).only(counted), flows=flows)
    dropout = 0 if measure.name == "finished" else dropout
    return assumptions_from(tallies, measure, pair, dropout=dropout, rating_sd=sqrt(variance))


def assumptions_from(
    tallies: Tallies, measure: Measure, pair: Sides, *, dropout: float, rating_sd: float
) -> Assumptions:
    """Return the assumptions under which the planning formula gives the variances that the pilot had."""
    parts = sides(tallies, measure, pair)
    first, second = (part.estimate() for part in parts)
    contrast = difference(pair, *parts)
    if not (first and second and contrast and first.varies and second.varies):
        raise InputError(
            f"The pilot has not enough data on {measure.name} for {pair[0]} and {pair[1]}: each needs participants who "
            "completed and did not all answer alike. Leave out --pilot and state the assumptions."
        )
    assumed = Assumptions(measure, measure.natural(second.value), dropout=dropout)
    observed = sum(side.error**2 * side.participants for side in (first, second))
    if measure.counts:
        answers = float(np.mean([part.denominator.mean() for part in parts]))
        assumed = replace(assumed, answers=answers, sd=rating_sd)
        design_effect = observed / (assumed.variance(first.value - second.value) + assumed.variance())
        if assumed.companions > 0:
            assumed = replace(assumed, icc=float(np.clip((design_effect - 1) / assumed.companions, 0, 1)))
    elif measure.kind != "share":
        assumed = replace(assumed, sd=sqrt(observed / 2))
    if not is_paired(pair):
        return assumed
    correlation = (first.error**2 + second.error**2 - contrast.error**2) / (2 * first.error * second.error)
    return replace(assumed, correlation=float(np.clip(correlation, -1, HIGHEST_CORRELATION)))
