"""The participant's lists side by side, unnamed and in random order, with the researcher's comparative questions.

The step's text names the lists from left to right. Each question has a slot, whose value is the place of the chosen
list, from 1, or `NO_DIFFERENCE`.
"""

from collections.abc import Sequence
from random import Random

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
from study_app.protocol.pages.recommendation import lists_in
from study_app.protocol.steps import Slot, Step
from study_app.protocol.summary import FinisherSummary
from study_app.tidy.measures import outcome_name
from study_app.tidy.names import score_name

NO_DIFFERENCE = 0


class ComparisonPage(PageKind):
    template = "comparison.html"
    label = "Lists side by side"
    table = "comparisons"

    def seconds(self, step: Step) -> float:
        return 20 + 12 * len(self.settings.comparison)

    def prepare(self, step: Step, journey: Journey) -> list[Step]:
        names = list(_lists(journey))
        Random(journey.seed + step.number).shuffle(names)
        return [step._replace(text=",".join(names))]

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        lists = _lists(journey)
        return {"lists": [[self.items[str(each.item_id)] for each in lists[name]] for name in _names(step)]}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        options = len(_names(step)) + 1  # the last is that there is no difference
        points = [point_of(form, field, options) for field in self._fields()]
        return step._replace(slots=tuple(Slot(value=NO_DIFFERENCE if point == options else point) for point in points))

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {field: str(person.random.randint(1, len(_names(step)) + 1)) for field in self._fields()}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        for question, slot in zip(self.settings.comparison, steps[0].slots, strict=True):
            for place, name in enumerate(_names(steps[0]), 1):
                summary.scores[score_name(outcome_name(question.id), name)] = int(slot.value == place)

    def rows(self, step: Step, arm: str) -> Rows:
        for question, slot in zip(self.settings.comparison, step.slots, strict=True):
            for place, name in enumerate(_names(step), 1):
                yield question.id, question.text, place, name, int(slot.value == place)

    def name(self, step: Step) -> str:
        return self.label

    def describe(self, step: Step, arm: str) -> Description:
        names = _names(step)
        answers = [
            f"{question.id}: {names[slot.value - 1] if slot.value else 'no difference'}"
            for question, slot in zip(self.settings.comparison, step.slots, strict=False)  # no slots until answered
        ]
        return Description(shown=", ".join(names), answer="; ".join(answers))

    def _fields(self) -> list[str]:
        return answer_fields(len(self.settings.comparison))


def _lists(journey: Journey) -> dict[str, list[Step]]:
    return lists_in(journey.of_kind("recommendation"), journey.arm)


def _names(step: Step) -> list[str]:
    return str(step.text).split(",")
