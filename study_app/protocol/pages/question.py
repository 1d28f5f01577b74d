"""What the pages of the arm's questionnaire share. `Onboarding` chooses their items, and says when to stop."""

from collections.abc import Collection, Sequence
from typing import Any

from study_app.protocol.pages.page import Description, Form, Journey, PageKind, Rows, SimulatedPerson
from study_app.protocol.steps import Slot, Step
from study_app.protocol.summary import FinisherSummary


class QuestionPage(PageKind):
    def prepare(self, step: Step, journey: Journey) -> list[Step]:
        asked = journey.onboarding.ask(journey.answers, seed=journey.seed)
        return [self.with_items(step, asked.items)] if asked else []

    def with_items(self, step: Step, item_ids: Sequence[str]) -> Step:
        raise NotImplementedError

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        onboarding = journey.onboarding
        return {"total": onboarding.pages, "may_end_early": onboarding.until_known is not None}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        summary.question_seconds += [step.seconds or 0 for step in steps]

    def answer_as(self, person: SimulatedPerson, journey: Journey) -> Any:
        """Return the answer to the current page that the offline evaluation assumes for someone with this taste."""
        asked = journey.onboarding.ask(journey.answers, seed=journey.seed)
        assert asked is not None
        return journey.onboarding.answer_as(asked, person.stars, journey.seed)


class ChoicePage(QuestionPage):
    """A question that is answered by choosing items. Each has a slot, whose value is 1 if it was chosen, else 0."""

    table = "choices"

    def with_items(self, step: Step, item_ids: Sequence[str]) -> Step:
        return step._replace(slots=tuple(map(Slot, item_ids)))

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        return super().view(step, journey, form) | {"items": [self.items[item_id] for item_id in shown(step)]}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        super().tally(steps, journey, summary)
        summary.counts["picked"] += sum(len(chosen(step)) for step in steps)

    def rows(self, step: Step, arm: str) -> Rows:
        for number, (item_id, slot) in enumerate(zip(shown(step), step.slots, strict=True), 1):
            item = self.items[item_id]
            yield step.position, step.kind, number, item_id, item.title, item.year, slot.value, step.text

    def describe(self, step: Step, arm: str) -> Description:
        picks = chosen(step)
        items = tuple((self.items[item_id], item_id in picks) for item_id in shown(step))
        if not step.answered:
            return Description(items=items)
        titles = "; ".join(self.items[item_id].title for item_id in picks)
        return Description(items=items, answer=titles or (step.text or "none").capitalize())


def shown(step: Step) -> list[str]:
    return [str(slot.item_id) for slot in step.slots]


def chosen(step: Step) -> list[str]:
    return [str(slot.item_id) for slot in step.slots if slot.value]


def with_chosen(step: Step, item_ids: Collection[str]) -> Step:
    return step._replace(slots=tuple(slot._replace(value=int(slot.item_id in item_ids)) for slot in step.slots))
