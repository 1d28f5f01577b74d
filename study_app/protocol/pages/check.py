"""An attention check, which tells the participant which rating to choose."""

from collections.abc import Sequence
from random import Random

from study_app.protocol.pages.page import Description, Fields, Form, Journey, PageKind, Rows, SimulatedPerson, one_of
from study_app.protocol.pages.rating import RATINGS
from study_app.protocol.steps import Step
from study_app.protocol.summary import FinisherSummary


class CheckPage(PageKind):
    template = "check.html"
    label = "Attention check"
    table = "survey"
    is_outcome = False

    def seconds(self, step: Step) -> float:
        return 8

    def prepare(self, step: Step, journey: Journey) -> list[Step]:
        return [step._replace(instructed=Random(journey.seed + step.number).randint(1, 5))]

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        return {"instructed": step.instructed}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        return step._replace(rating=int(one_of(form, "rating", RATINGS)))

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {"rating": str(step.instructed) if person.attentive else person.random.choice(RATINGS)}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        summary.counts["failed_checks"] = sum(step.rating != step.instructed for step in steps)

    def rows(self, step: Step, arm: str) -> Rows:
        passed = int(step.rating == step.instructed)
        return [("check", f"check_{step.position}", "check", f"Choose {step.instructed}.", str(step.rating), passed)]

    def describe(self, step: Step, arm: str) -> Description:
        answer = f"{step.rating} ({'passed' if step.rating == step.instructed else 'failed'})"
        return Description(shown=f"Choose {step.instructed}", answer=answer if step.answered else "")
