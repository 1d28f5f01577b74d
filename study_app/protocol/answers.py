"""Turning a submitted form into an answered step."""

from collections.abc import Collection, Mapping
from typing import Literal

from study_app.protocol.steps import Step
from study_app.settings import Settings
from study_app.settings.survey import MAX_TEXT_LENGTH, SurveyQuestion
from study_app.tidy.columns import VERDICTS

RATINGS = ("0", "1", "2", "3", "4", "5")


class InvalidAnswer(Exception):
    def __init__(self, problem: Literal["missing", "too_long"]) -> None:
        self.problem = problem


def survey_question(step: Step, settings: Settings) -> SurveyQuestion:
    return settings.survey[step.kind][step.position - 1]


def answer(step: Step, form: Mapping[str, str], settings: Settings) -> Step:
    match step.kind:
        case "instructions":
            return step
        case "question" | "check":
            return step._replace(rating=int(_choice(form, "rating", RATINGS)))
        case "recommendation":
            known = _choice(form, "known", ("0", "1")) == "1"
            return step._replace(known=known, verdict=_choice(form, "verdict", VERDICTS))
        case "before" | "after":
            return _survey_answer(step, form, survey_question(step, settings))


def _choice(form: Mapping[str, str], field: str, allowed: Collection[str]) -> str:
    if form.get(field) not in allowed:
        raise InvalidAnswer("missing")
    return form[field]


def _survey_answer(step: Step, form: Mapping[str, str], question: SurveyQuestion) -> Step:
    # A browser counts a line break as one character and sends two; PostgreSQL cannot store NUL.
    text = form.get("answer", "").replace("\r\n", "\n").replace("\0", "").strip()
    if not text:
        if question.required:
            raise InvalidAnswer("missing")
        return step
    if question.kind == "text":
        if len(text) > MAX_TEXT_LENGTH:
            raise InvalidAnswer("too_long")
        return step._replace(text=text)
    point = int(_choice(form, "answer", [str(number + 1) for number in range(len(question.labels))]))
    return step._replace(text=question.labels[point - 1], point=point if question.kind == "likert" else None)
