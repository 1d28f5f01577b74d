"""The answers described by arm: the study's own questions, who took part, and the questionnaires' pages.

Typed texts are counted and never quoted: they may identify a person.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf
from unicodedata import normalize

import numpy as np

from study_app.analysis.stats.inference import Pooled, cronbachs_alpha, pooled
from study_app.analysis.stats.ratios import mean_of
from study_app.analysis.tallying import keyed_points
from study_app.settings.outcomes import AnalysisPlan, bounds
from study_app.tidy.arrays import Mask, QuestionRows, SurveyRows, TidyTables
from study_app.tidy.measures import MEASURES
from study_app.tidy.tallies import Numbers
from trainer.sheets.sheet import number

CHECK_RESULTS = {1: "Passed", 0: "Failed"}
MOST_CATEGORIES = 10  # of a demographic column; the rarer ones are taken together
RARER = "All others"


@dataclass(frozen=True)
class Replies:
    shown: int
    answered: int
    counts: dict[str, int]
    mean: Pooled | None  # of numbers, or of points as they were given


@dataclass(frozen=True)
class QuestionSummary:
    question_id: str
    question: str
    kind: str
    stage: str
    arms: dict[str, Replies]


@dataclass(frozen=True)
class Reliability:
    """Of a scale, among the participants who answered all of its statements."""

    alpha: float | None
    participants: int
    alpha_by_arm: dict[str, float | None]


@dataclass(frozen=True)
class Picks:
    """How the pages of an arm that asks for no ratings were answered."""

    format: str
    chosen: float | None  # items a participant
    nobody: int  # participants who chose no item at all
    none: float | None  # the share of pages with no item chosen, other than for being equal
    equal: float | None  # the share of pairs


def summaries(tables: TidyTables, plan: AnalysisPlan, counted: Mask) -> list[QuestionSummary]:
    """Describe each question that was shown to a participant who counts, in the order in which they were asked."""
    survey = tables.survey.only(counted[tables.survey.who])
    found = []
    for name, text, kind, stage, labels, limits in _asked(plan, survey):
        rows = survey.of(name)
        if not len(rows.who):
            continue
        if kind == "choice":  # an edited export may hold answers that were not offered
            offered = [normalize("NFC", label.strip()) for label in labels]  # as the answers were read
            labels = tuple(dict.fromkeys([*offered, *sorted(filter(None, rows.answer.tolist()))]))
        arm = tables.participants.arm[rows.who]
        replies = {each: _replies(rows.only(arm == each), kind, labels, limits) for each in plan.arms}
        found.append(QuestionSummary(name, text, kind, stage, replies))
    return found


def _asked(
    plan: AnalysisPlan, survey: SurveyRows
) -> Iterator[tuple[str, str, str, str, tuple[str, ...], tuple[float, float]]]:
    for stage, questions in plan.questions.items():
        for each in questions:
            yield each.id, each.text, each.kind, stage, each.labels, bounds(each)
        for scale in (scale for scale in plan.scales if scale.when == stage):
            for name, statement in zip(scale.statement_ids, scale.statements, strict=True):
                yield name, statement, "scale", stage, scale.labels, (1, len(scale.labels))
    for name in np.unique(survey.question_id[survey.kind.among("check")].texts).tolist():
        yield name, "Attention check", "check", "check", (), (0, 1)


def _replies(rows: SurveyRows, kind: str, labels: tuple[str, ...], limits: tuple[float, float]) -> Replies:
    shown, answers, values = len(rows.who), Counter(rows.answer.tolist()), rows.value[~np.isnan(rows.value)]
    if kind in ("choice", "text"):
        return Replies(shown, shown - answers[""], {label: answers[label] for label in labels}, None)
    points = CHECK_RESULTS if kind == "check" else dict(enumerate(labels, 1))
    counts = {label: int((values == point).sum()) for point, label in points.items()}
    return Replies(shown, len(values), counts, None if kind == "check" else _mean(values, limits))


def _mean(values: Numbers, limits: tuple[float, float]) -> Pooled:
    return pooled(mean_of(values), replace(MEASURES["mean_rating"], bounds=limits))


def reliabilities(tables: TidyTables, plan: AnalysisPlan, counted: Mask) -> dict[str, Reliability]:
    found = {}
    for scale in plan.scales:
        points = keyed_points(tables, scale)
        whole = counted & ~np.isnan(points).any(axis=1)
        by_arm = {arm: cronbachs_alpha(points[whole & (tables.participants.arm == arm)]) for arm in plan.arms}
        found[scale.id] = Reliability(cronbachs_alpha(points[whole]), int(whole.sum()), by_arm)
    return found


def demographics(tables: TidyTables, plan: AnalysisPlan, counted: Mask) -> list[QuestionSummary]:
    """Describe the platform's columns: one of numbers by its mean, and any other by its most common values."""
    people, found = tables.participants, []
    for name in tables.demographics.name.names.tolist():
        rows = tables.demographics.only(tables.demographics.name.among(name) & counted[tables.demographics.who])
        texts = rows.value.texts
        numbers = _as_numbers(texts.tolist())
        common = [text for text, _ in Counter(sorted(texts.tolist())).most_common()]
        if len(common) > MOST_CATEGORIES:
            common = [*common[: MOST_CATEGORIES - 1], RARER]
            texts = np.where(np.isin(texts, common), texts, RARER)
        replies = {}
        for arm in plan.arms:
            theirs, shown = people.arm[rows.who] == arm, int((counted & (people.arm == arm)).sum())
            counts = {text: int((texts[theirs] == text).sum()) for text in common} if numbers is None else {}
            mean = None if numbers is None else _mean(numbers[theirs], (-inf, inf))
            replies[arm] = Replies(shown, int(theirs.sum()), counts, mean)
        found.append(QuestionSummary(name, name, "choice" if numbers is None else "number", "platform", replies))
    return found


def _as_numbers(texts: list[str]) -> Numbers | None:
    try:
        return np.array([number(text) for text in texts], float)
    except ValueError:
        return None


def picks(tables: TidyTables, plan: AnalysisPlan, counted: Mask) -> dict[str, Picks]:
    found = {}
    for name, arm in plan.design.arms.items():
        if arm.format == "rating":
            continue
        people = counted & (tables.participants.arm == name)
        rows = tables.choices.only(people[tables.choices.who])
        chosen, starts = tables.totals(rows.who, rows.chosen)[people], rows.first_of_page()
        equal = rows.equal[starts]
        none = (np.bincount(starts.cumsum() - 1, rows.chosen) == 0) & ~equal
        found[name] = Picks(
            arm.format,
            _average(chosen),
            int((chosen == 0).sum()),
            _average(chosen == 0 if arm.format == "search" else none),
            _average(equal) if arm.format == "pair" else None,
        )
    return found


def _average(values: Numbers | Mask) -> float | None:
    return float(values.mean()) if len(values) else None


def fixed_questionnaires(tables: TidyTables, plan: AnalysisPlan, counted: Mask) -> dict[str, list[list[str]]]:
    """Return the item ids, page by page, of each arm that showed two or more participants all the same pages."""
    found = {}
    for name, arm in plan.design.arms.items():
        people = counted & (tables.participants.arm == name)
        rows: QuestionRows = tables.ratings if arm.format == "rating" else tables.choices
        if arm.format != "search" and people.sum() > 1 and (pages := _common_pages(rows.only(people[rows.who]))):
            found[name] = pages
    return found


def _common_pages(rows: QuestionRows) -> list[list[str]]:
    pages = []
    for position in np.unique(rows.position):
        page = rows.only(rows.position == position)
        items, shown = np.unique(page.item_id.codes, return_counts=True)
        if (shown < page.first_of_page().sum()).any():
            return []
        pages.append(page.item_id.names[items].tolist())
    return pages
