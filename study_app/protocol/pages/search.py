"""A search box, with which the participant names favourites. Only those are stored, and nothing that was typed.

The page's one form does two things. Searching shows the page again, with the results and the picks so far. The other
button sends the picks as the answer.
"""

from typing import Any

from study_app.protocol.pages.page import Fields, Form, Journey, NotAnswered, SimulatedPerson
from study_app.protocol.pages.question import ChoicePage, chosen, with_chosen
from study_app.protocol.steps import Step
from trainer.bundle import Bundle
from trainer.title_search import TitleSearch

RESULTS = 8
LONGEST_QUERY = 200


class SearchPage(ChoicePage):
    template = "search.html"
    label = "Search"

    def load(self, bundle: Bundle) -> None:
        self._titles = TitleSearch(bundle.items, bundle.popularity.counts)

    def seconds(self, step: Step) -> float:
        return 90

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        query = form.get("q", "").strip()[:LONGEST_QUERY]
        found = [journey.bundle.items[column] for column in self._titles.find(query, RESULTS)]
        picks = [self.items[item_id] for item_id in _picked(form) if item_id in self.items]
        return {
            "query": query,
            "longest_query": LONGEST_QUERY,
            "found": len(found),
            "results": [item for item in found if item not in picks],
            "picks": picks,
            "most": journey.onboarding.page_size,
        }

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        picked, typed = _picked(form), form.get("q", "").strip()
        if "done" in form:
            if typed and not picked:  # they may think that typing a title is enough
                raise NotAnswered("only_typed")
        elif typed:
            raise NotAnswered(None)
        elif "search" in form or ("q" in form and not picked):
            raise NotAnswered("empty")
        if any(item_id not in self.items for item_id in picked):
            raise NotAnswered("not_shown")
        if len(picked) > journey.onboarding.page_size:
            raise NotAnswered("too_many")
        return with_chosen(self.with_items(step, picked), picked)

    def tells_the_arm(self, step: Step) -> dict[str, Any]:
        return {"items": [], "answer": chosen(step)}

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {"picked": self.answer_as(person, journey), "done": "1"}


def _picked(form: Form) -> list[str]:
    return list(dict.fromkeys(form.getlist("picked")))
