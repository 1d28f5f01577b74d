"""Two items side by side. If neither of them is chosen, the step's text says why: "equal" or "neither"."""

from typing import Any

from study_app.protocol.pages.page import Fields, Form, Journey, SimulatedPerson, one_of
from study_app.protocol.pages.question import ChoicePage, chosen, shown, with_chosen
from study_app.protocol.steps import Step

NO_WINNER = ("equal", "neither")


class PairPage(ChoicePage):
    template = "pair.html"
    label = "Pair"

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        choice = one_of(form, "choice", [*shown(step), *NO_WINNER])
        if choice in NO_WINNER:
            return with_chosen(step, [])._replace(text=choice)
        return with_chosen(step, [choice])._replace(text=None)

    def tells_the_arm(self, step: Step) -> dict[str, Any]:
        return {"items": shown(step), "answer": step.text or chosen(step)[0]}

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {"choice": self.answer_as(person, journey)}
