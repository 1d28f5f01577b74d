"""One of the researcher's single questions. The step's kind is its stage: before, between or after."""

import re
from collections.abc import Sequence

from study_app.protocol.pages.page import (
    Description,
    Fields,
    Form,
    Journey,
    NotAnswered,
    PageKind,
    Rows,
    SimulatedPerson,
    point_of,
)
from study_app.protocol.steps import Step
from study_app.protocol.summary import FinisherSummary
from study_app.settings.survey import MAX_TEXT_LENGTH, SurveyQuestion
from study_app.tidy.measures import outcome_name

_LABELS = {"before": "Opening question", "between": "Interim question", "after": "Closing question"}
_NUMBER = re.compile(r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")  # as a browser's number field sends it


class SurveyPage(PageKind):
    template = "survey.html"
    table = "survey"

    def seconds(self, step: Step) -> float:
        return 30 if self._question(step).kind == "text" else 10

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        return {"question": self._question(step), "stage": step.kind, "max_length": MAX_TEXT_LENGTH}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        question = self._question(step)
        # A browser counts a line break as one character and sends two; PostgreSQL cannot store NUL.
        text = form.get("answer", "").replace("\r\n", "\n").replace("\0", "").strip()
        if not text:
            if question.required:
                raise NotAnswered("missing")
            return step._replace(text=None, point=None)
        if question.kind == "text":
            if len(text) > MAX_TEXT_LENGTH:
                raise NotAnswered("too_long")
            return step._replace(text=text)
        if question.kind == "number":
            return step._replace(text=_number(text, question))
        point = point_of(form, "answer", len(question.labels))
        return step._replace(text=question.labels[point - 1], point=point if question.kind == "likert" else None)

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        question, random = self._question(step), person.random
        if question.kind == "text":
            return {"answer": "Simulated answer"}
        if question.kind == "number":
            return {"answer": question.write(random.triangular(*question.bounds))}
        if question.kind == "likert":
            return {"answer": str(person.point(len(question.labels), leaning=random.gauss(0, 1)))}
        return {"answer": str(random.randint(1, len(question.labels)))}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        for step in steps:
            if (value := self._value(step)) is not None:
                summary.scores[outcome_name(self._question(step).id)] = value

    def rows(self, step: Step, arm: str) -> Rows:
        question = self._question(step)
        return [(step.kind, question.id, question.kind, question.text, step.text, self._value(step))]

    def name(self, step: Step) -> str:
        return f"{_LABELS[step.kind]} {step.position}"

    def describe(self, step: Step, arm: str) -> Description:
        return Description(shown=self._question(step).text, answer=step.text or ("Skipped" if step.answered else ""))

    def _question(self, step: Step) -> SurveyQuestion:
        return self.settings.survey[step.kind][step.position - 1]

    def _value(self, step: Step) -> float | None:
        question = self._question(step)
        if question.kind == "number" and step.text:
            return float(step.text) if question.decimals else int(step.text)
        return step.point


def _number(text: str, question: SurveyQuestion) -> str:
    """Return the number in its stored form. One that would have to be rounded is refused, as one out of bounds is."""
    low, high = question.bounds
    if (
        not _NUMBER.fullmatch(text)
        or not low <= float(text) <= high
        or float(question.write(float(text))) != float(text)
    ):
        raise NotAnswered("not_a_number")
    return question.write(float(text))
