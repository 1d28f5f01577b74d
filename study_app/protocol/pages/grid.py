"""A wall of items, of which the participant picks those that they like, or none."""

from typing import Any

from study_app.protocol.pages.page import Fields, Form, Journey, NotAnswered, SimulatedPerson
from study_app.protocol.pages.question import ChoicePage, chosen, shown, with_chosen
from study_app.protocol.steps import Step


class GridPage(ChoicePage):
    template = "grid.html"
    label = "Grid"

    def seconds(self, step: Step) -> float:
        return 35

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        picked = set(form.getlist("picked"))
        if not picked.issubset(shown(step)):
            raise NotAnswered("not_shown")
        return with_chosen(step, picked)

    def tells_the_arm(self, step: Step) -> dict[str, Any]:
        return {"items": shown(step), "answer": chosen(step)}

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {"picked": self.answer_as(person, journey)}
