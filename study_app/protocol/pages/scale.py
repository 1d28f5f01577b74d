"""A scale's statements on one page. Each has a slot, whose value is the point as it was given, before any reversing."""

from collections.abc import Sequence

from study_app.protocol.pages.page import (
    Description,
    Fields,
    Form,
    Journey,
    PageKind,
    Rows,
    SimulatedPerson,
    answer_fields,
    point_of,
)
from study_app.protocol.steps import Slot, Step
from study_app.protocol.summary import FinisherSummary
from study_app.settings.survey import Scale
from study_app.tidy.measures import outcome_name


class ScalePage(PageKind):
    template = "scale.html"
    label = "Scale"
    table = "survey"

    def seconds(self, step: Step) -> float:
        return 8 * len(self._scale(step).statements)

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        return {"scale": self._scale(step)}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        scale = self._scale(step)
        points = [
            point_of(form, field, len(scale.labels)) if scale.required or form.get(field) else None
            for field in answer_fields(len(scale.statements))
        ]
        return step._replace(slots=tuple(Slot(value=point) for point in points))

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        scale = self._scale(step)
        opinion = person.random.gauss(0, 1)  # one for all statements, so that they hang together as a real scale's do
        answers = {}
        for number, field in enumerate(answer_fields(len(scale.statements)), 1):
            overlooks_reversal = not person.attentive
            leaning = -opinion if number in scale.reversed and not overlooks_reversal else opinion
            answers[field] = str(person.point(len(scale.labels), leaning))
        return answers

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        for step in steps:
            scale = self._scale(step)
            if (score := scale.score([slot.value for slot in step.slots])) is not None:
                summary.scores[outcome_name(scale.id)] = score

    def rows(self, step: Step, arm: str) -> Rows:
        scale = self._scale(step)
        for name, statement, slot in zip(scale.statement_ids, scale.statements, step.slots, strict=True):
            label = scale.labels[slot.value - 1] if slot.value else None
            yield scale.when, name, "scale", statement, label, slot.value

    def name(self, step: Step) -> str:
        return f"{self.label} “{self._scale(step).id}”"

    def describe(self, step: Step, arm: str) -> Description:
        answer = ", ".join(str(slot.value or "skipped") for slot in step.slots)
        return Description(shown=" / ".join(self._scale(step).statements), answer=answer)

    def _scale(self, step: Step) -> Scale:
        return self.settings.scales[step.position - 1]
