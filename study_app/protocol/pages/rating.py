"""The paper's question: one item, rated from 1 to 5, or 0 for "don't know"."""

from collections.abc import Sequence
from typing import Any

from study_app.protocol.pages.page import Description, Fields, Form, Journey, Rows, SimulatedPerson, one_of
from study_app.protocol.pages.question import QuestionPage
from study_app.protocol.steps import Step
from study_app.protocol.summary import FinisherSummary
from study_app.tidy.tallies import RATING_COUNTS, count_ratings

RATINGS = ("0", "1", "2", "3", "4", "5")


class RatingPage(QuestionPage):
    template = "rating.html"
    label = "Question"
    table = "ratings"

    def with_items(self, step: Step, item_ids: Sequence[str]) -> Step:
        return step._replace(item_id=item_ids[0])

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        return super().view(step, journey, form) | {"item": self.items[str(step.item_id)]}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        return step._replace(rating=int(one_of(form, "rating", RATINGS)))

    def tells_the_arm(self, step: Step) -> dict[str, Any]:
        return {"items": [step.item_id], "answer": step.rating}

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {"rating": str(round(self.answer_as(person, journey)))}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        super().tally(steps, journey, summary)
        ratings = [step.rating or 0 for step in steps]
        summary.counts.update(dict(zip(RATING_COUNTS, count_ratings(ratings).sum(axis=0).tolist(), strict=True)))
        summary.watch_for_straight_line(ratings, dont_know=0)

    def rows(self, step: Step, arm: str) -> Rows:
        item = self.items[str(step.item_id)]
        return [(step.position, item.id, item.title, item.year, step.rating)]

    def describe(self, step: Step, arm: str) -> Description:
        answer = f"{step.rating} of 5" if step.rating else "Don't know"
        return Description(items=((self.items[str(step.item_id)], False),), answer=answer if step.answered else "")
