"""Summaries of the optional questions. Typed texts are counted and never quoted: they may identify a person."""

from dataclasses import dataclass

import numpy as np

from study_app.analysis.stats.estimates import Ratio
from study_app.analysis.stats.inference import Pooled, pooled_mean
from study_app.tidy.arrays import Mask, SurveyRows, TidyTables

CHECKS = {1: "Passed", 0: "Failed"}
STAGES = ("before", "after", "check")


@dataclass(frozen=True)
class Replies:
    shown: int
    answered: int
    counts: dict[str, int]
    mean: Pooled | None  # of a Likert question's points


@dataclass(frozen=True)
class Summary:
    question_id: str
    question: str
    kind: str
    arms: dict[str, Replies]


def summaries(tables: TidyTables, counted: Mask) -> list[Summary]:
    if tables.survey is None:
        return []
    survey = tables.survey.only(counted[tables.survey.who])
    settings = tables.manifest.settings if tables.manifest else None
    options = {each.id: each.options for each in (*settings.before, *settings.after)} if settings else {}
    declared = {name: place for place, name in enumerate(options)}
    _, first_rows = np.unique(survey.question_id.codes, return_index=True)
    stages = {survey.question_id.at(row): survey.stage.at(row) for row in first_rows}
    found = []
    for name in sorted(stages, key=lambda name: (STAGES.index(stages[name]), declared.get(name, -1), name)):
        rows = survey.only(survey.question_id.among(name))
        kind = rows.kind.at(0)
        labels = _labels(rows, kind, options.get(name, ()))
        arm = tables.participants.arm[rows.who]
        replies = {each: _replies(rows.only(arm == each), kind, labels) for each in tables.arms}
        wording = "Attention check" if kind == "check" else tables.wordings.get(name, name)
        found.append(Summary(name, wording, kind, replies))
    return found


def _labels(rows: SurveyRows, kind: str, options: tuple[str, ...]) -> list[str]:
    """Return the options as offered; without the settings, those chosen, in the order of their points."""
    if kind in ("text", "check"):
        return list(CHECKS.values()) if kind == "check" else []
    chosen = sorted(set(zip(np.nan_to_num(rows.value).tolist(), rows.answer.tolist(), strict=True)))
    return list(dict.fromkeys([*(option.strip() for option in options), *(label for _, label in chosen if label)]))


def _replies(rows: SurveyRows, kind: str, labels: list[str]) -> Replies:
    answers = [CHECKS.get(value, "") for value in rows.value.tolist()] if kind == "check" else rows.answer.tolist()
    points = rows.value[~np.isnan(rows.value)]
    mean = pooled_mean(Ratio(points, np.ones_like(points)), (1, np.inf)) if kind == "likert" else None
    return Replies(len(answers), sum(map(bool, answers)), {label: answers.count(label) for label in labels}, mean)
