"""The results in plain words, with which the report and the dashboard both open.

An arm is named as the best only if it is shown to be ahead of every other: by its own test in the primary contrast,
and after Holm's adjustment in all others.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from study_app.analysis.stats.inference import Contrast, Rule
from study_app.analysis.stats.ratios import cell, ratio
from study_app.settings.outcomes import AnalysisPlan, Sides
from study_app.tidy.measures import MEASURES, Measure
from study_app.tidy.names import CONTROL, arm_of
from study_app.tidy.numbers import NO_DATA, capitalised, decimal, listing, p_clause
from study_app.tidy.tallies import Tallies


@dataclass(frozen=True)
class Opening:
    headline: str
    sentences: list[str]
    winner: str | None = None


def opening(tallies: Tallies, contrasts: Sequence[Contrast], rule: Rule) -> Opening:
    """Say who did best, by how much, how surely and at what cost, from the contrasts of that outcome and the time."""
    plan, measure = rule.plan, rule.plan.primary
    rivals = _rivals(plan)
    # The control's value is that among the rivals' participants.
    arms = {arm for arm in map(arm_of, rivals) if arm}
    theirs = tallies if arms == set(plan.arms) else tallies.only(np.isin(tallies.arm, list(arms)))
    values = _values(theirs, measure, rivals)
    ranked = sorted(values, key=values.__getitem__, reverse=plan.better != "lower")
    levels = [_levels(measure, {name: values[name] for name in ranked})] if ranked else []
    if len(rivals) == 1 or (rivals and plan.pair is None):
        return Opening("The study has nothing to compare on its primary outcome.", levels)
    if len(ranked) < 2:
        return Opening(f"There is {NO_DATA} to compare.", levels)

    made = {frozenset((each.first, each.second)): each for each in contrasts if each.outcome == measure.name}
    leader, runner_up = ranked[:2]
    lead = made[frozenset((leader, runner_up))]
    among = [each for pair, each in made.items() if pair <= set(rivals)]
    wins = [each for each in among if each.significant and _order(each, rule)[0] == leader]
    winner = leader if len(wins) == len(rivals) - 1 else None

    if all(each.low is None for each in among):
        return Opening(_headline(None, among, rule), levels)

    sentences = [*levels, _lead(lead, leader, len(rivals), rule)]
    if CONTROL in plan.having(measure) and CONTROL not in rivals:
        control = cell(ratio(tallies, measure, CONTROL), measure).value
        sentences[0] += f" The control list, {CONTROL}, which ignores the answers, had {measure.level(control)}."
    if len(rivals) > 2:
        sentences.append(_survivors(among, rule))
    declared = next(each for each in made.values() if each.primary)
    if len(made) > 1 and (declared != lead or len(rivals) > 2):
        sentences.append(_declared(declared, lead, rule))
    sentences += _cost(tallies, contrasts, (leader, runner_up), rule)
    return Opening(_headline(winner, among, rule), sentences, winner)


def _rivals(plan: AnalysisPlan) -> list[str]:
    """Return who can win. The control can only where it is the one rival, or a list to choose like any other."""
    measure, having = plan.primary, plan.having(plan.primary)
    if measure.scope == "side by side" and plan.pair:
        return [name for name in having if all(plan.are_alike(measure, (name, side)) for side in plan.pair)]
    personal = [name for name in having if name != CONTROL]
    return personal if len(personal) > 1 else having


def _headline(winner: str | None, among: list[Contrast], rule: Rule) -> str:
    outcome = f"“{rule.plan.primary.label}”"
    if winner:
        text = f"{winner} {'did best' if rule.plan.better else 'scored highest'} on {outcome}."
        return f"So far, {text}" if rule.interim else text
    if any(each.significant for each in among):
        text = f"there are differences on {outcome}, but none is clearly ahead of all the others."
    elif any(each.low is not None for each in among):
        text = f"the data show no clear difference on {outcome}."
    elif all(each.constant for each in among):
        text = f"no test is possible on {outcome}, as it does not vary between participants."
    else:
        text = f"there is {NO_DATA} to say who is ahead on {outcome}."
    return f"So far, {text}" if rule.interim else capitalised(text)


def _values(tallies: Tallies, measure: Measure, names: Sequence[str]) -> dict[str, float]:
    values = {name: cell(ratio(tallies, measure, name), measure).value for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _levels(measure: Measure, values: dict[str, float]) -> str:
    each = [f"{measure.level(value)} for {name}" for name, value in values.items()]
    return f"{capitalised(measure.definition)} was {listing(each)}."


def _lead(lead: Contrast, leader: str, rivals: int, rule: Rule) -> str:
    text = f"{'Of the first two' if rivals > 2 else 'That is'}, {_gap(lead, leader, rule)}"
    if lead.low is None or lead.high is None:
        return f"{text}."
    if lead.significant:
        return f"{text}. Chance alone is unlikely to explain that."
    if lead.low <= 0 <= lead.high:
        return f"{text}. That could be chance, though it does not show them to be equal."
    return f"{text}. Among so many comparisons, that could be chance."


def _survivors(among: list[Contrast], rule: Rule) -> str:
    word = "ahead of" if rule.plan.better else "above"
    behind: dict[str, list[str]] = {}
    for first, second in (_order(each, rule) for each in among if each.survives_holm):
        behind.setdefault(first, []).append(second)
    if not behind:
        return "No difference between any two survives Holm's adjustment for making several comparisons."
    found = "; ".join(f"{name} {word} {listing(others)}" for name, others in behind.items())
    return f"These differences survive Holm's adjustment for making several comparisons: {found}."


def _declared(declared: Contrast, lead: Contrast, rule: Rule) -> str:
    text = f"The primary contrast, {declared.first} against {declared.second},"
    if declared != lead:
        text = f"In the primary contrast, {_gap(declared, declared.first, rule)}. It"
    if declared.low is None:
        return f"{text} cannot be tested."
    return f"{text} needs no adjustment, and shows {'a' if declared.significant else 'no clear'} difference."


def _cost(tallies: Tallies, contrasts: Sequence[Contrast], pair: Sides, rule: Rule) -> list[str]:
    time = MEASURES["seconds"]
    if rule.plan.primary == time or not (values := _values(tallies, time, rule.plan.arms)):
        return []
    took = listing([f"{time.level(value)} with {arm}" for arm, value in values.items()])
    text = f"The questionnaire typically took {took}"
    first, second = map(arm_of, pair)
    for each in contrasts:
        if each.outcome == time.name and {each.first, each.second} == {first, second} and each.low is not None:
            text += f", so {_gap(each, str(first), rule)}"
    return [f"{text}."]


def _order(contrast: Contrast, rule: Rule) -> Sides:
    """Return the two sides, with the one that is ahead first."""
    first_is_higher = (contrast.difference or 0) > 0
    if first_is_higher == (rule.plan.better != "lower"):
        return contrast.first, contrast.second
    return contrast.second, contrast.first


def _gap(contrast: Contrast, side: str, rule: Rule) -> str:
    """Write a contrast with its interval, as seen from one of its sides."""
    other, sign = (contrast.second, 1) if side == contrast.first else (contrast.first, -1)
    if contrast.difference is None:
        return f"{side} and {other} cannot be compared yet"
    measure, difference = rule.plan.measures[contrast.outcome], sign * contrast.difference
    if measure.kind == "time":
        text = f"{side} took {decimal(measure.natural(difference))} times as long as {other}"
    elif difference:
        amount = f"{measure.change(abs(difference)).removeprefix('+')} {measure.unit}".rstrip()
        text = f"{side} was {amount} {'above' if difference > 0 else 'below'} {other}"
    else:
        text = f"{side} was level with {other}"
    if contrast.paired:
        text += " among the same participants"
    if contrast.low is None or contrast.high is None:
        return f"{text}, with {'no variation' if contrast.constant else NO_DATA} for an interval"
    low, high = map(measure.change, sorted((sign * contrast.low, sign * contrast.high)))
    details = f"95% {'live interval' if rule.interim else 'interval'} {low} to {high}"
    if contrast.p is not None and contrast.p_holm is not None:
        details += f"; {p_clause(contrast.p)}" if contrast.primary else f"; Holm {p_clause(contrast.p_holm)}"
    return f"{text} ({details})"
