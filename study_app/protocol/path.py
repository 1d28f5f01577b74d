"""What a participant sees next: a pure function of their arm, their seed and their pages so far."""

from collections.abc import Sequence

from study_app.protocol.outline import outline
from study_app.protocol.pages import Journey, pages_of
from study_app.protocol.steps import Step
from study_app.protocol.summary import FinisherSummary
from study_app.settings import Settings
from trainer.bundle import Bundle
from trainer.items import Item
from trainer.onboarding import Onboarding


class StudyPath:
    def __init__(self, settings: Settings, bundle: Bundle) -> None:
        self.bundle = bundle
        self.items = {item.id: item for item in bundle.items}
        self.pages = pages_of(settings, self.items)
        self._outlines = {arm: outline(settings, arm) for arm in settings.arms}
        self._onboardings = {arm: Onboarding(bundle, arm) for arm in settings.arms}
        self._places = {
            (arm, step.kind, step.position): step.number for arm, steps in self._outlines.items() for step in steps
        }
        for kind in {kind for _, kind, _ in self._places}:
            self.pages[kind].load(bundle)

    def item(self, item_id: str) -> Item:
        return self.items[item_id]

    def outline_of(self, arm: str) -> tuple[Step, ...]:
        return self._outlines[arm]

    def place(self, arm: str, step: Step) -> int:
        """Return the step's number in the arm's outline. That is ahead of its own number if questions were left out."""
        return self._places[arm, step.kind, step.position]

    def journey(self, arm: str, seed: int, steps: Sequence[Step]) -> Journey:
        told = (self.pages[step.kind].tells_the_arm(step) for step in steps if step.answered)
        answers = [answer for answer in told if answer]
        return Journey(arm, seed, steps, answers, self._onboardings[arm], self.bundle)

    def steps_to_add(self, arm: str, seed: int, steps: Sequence[Step]) -> list[Step]:
        """Return the steps to store so that the next one exists: none if it does already, or if the path has ended."""
        answered = [step for step in steps if step.answered]
        if any(step.number == len(answered) for step in steps):
            return []
        journey = self.journey(arm, seed, steps)
        start = self.place(arm, answered[-1]) + 1 if answered else 0
        for planned in self.outline_of(arm)[start:]:
            if new := self.pages[planned.kind].prepare(planned, journey):
                left_out = planned.number - len(answered)
                return [step._replace(number=self.place(arm, step) - left_out) for step in new]
        return []

    def summarise(self, arm: str, seed: int, steps: Sequence[Step]) -> FinisherSummary:
        journey, summary = self.journey(arm, seed, steps), FinisherSummary()
        for kind, page in self.pages.items():
            if of_kind := journey.of_kind(kind):
                page.tally(of_kind, journey, summary)
        return summary
