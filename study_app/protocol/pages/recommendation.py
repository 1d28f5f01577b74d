"""Feedback on one recommended item. The lists are merged and shuffled, so nobody can tell which it came from.

The step holds the item's rank in the arm's own list, in the control list and among the fillers. Each further
recommender that lists the item adds a slot, with its name and the rank there.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from statistics import fmean

from study_app.protocol.lists import merge, rank_in
from study_app.protocol.pages.page import Description, Fields, Form, Journey, PageKind, Rows, SimulatedPerson, one_of
from study_app.protocol.steps import Slot, Step
from study_app.protocol.summary import FinisherSummary
from study_app.tidy.columns import FILLER, VERDICTS
from study_app.tidy.names import CONTROL, further, score_name
from study_app.tidy.tallies import FEEDBACK_COUNTS, count_feedback
from trainer.bundle import Bundle
from trainer.onboarding import Onboarding

# How simulated people turn stars into a verdict, and how often they will not judge an item that they do not know.
VERY_GOOD_STARS, GOOD_STARS = 4.5, 3.5
UNDECIDED_SHARE = 0.25


class RecommendationPage(PageKind):
    template = "recommendation.html"
    label = "Recommendation"
    table = "feedback"

    def load(self, bundle: Bundle) -> None:
        any_arm = next(iter(self.settings.arms))
        self._gain_order = Onboarding(bundle, any_arm).gain_order(self.settings.protocol.pool)

    def prepare(self, step: Step, journey: Journey) -> list[Step]:
        """Choose all of the participant's recommendations at once."""
        protocol, onboarding = self.settings.protocol, journey.onboarding
        length, pool = protocol.recommendations, protocol.pool
        # By list: whether each item is a fallback, in the order of the ranks.
        lists: dict[str, dict[str, bool]] = {}
        for recommender in (None, *onboarding.recommenders[1:]):
            ranked = onboarding.ranked(journey.answers, n=length, pool=pool, recommender=recommender, seed=journey.seed)
            name = further(journey.arm, recommender) if recommender else journey.arm
            lists[name] = {each.item: each.fallback for each in ranked}
        asked = onboarding.shown(journey.answers)
        spare = (item_id for item_id in self._gain_order if item_id not in asked)
        control = list(islice(spare, length if protocol.control else 0))
        shown, fillers = merge([*map(list, lists.values()), control], spare, Random(journey.seed))

        own = lists.pop(journey.arm)
        return [
            step._replace(
                position=position,
                item_id=item_id,
                own_rank=rank_in(list(own), item_id),
                control_rank=rank_in(control, item_id),
                filler_rank=rank_in(fillers, item_id),
                fallback=own.get(item_id, False),
                slots=tuple(
                    Slot(recommender=name, rank=rank_in(list(listed), item_id), fallback=listed[item_id])
                    for name, listed in lists.items()
                    if item_id in listed
                ),
            )
            for position, item_id in enumerate(shown, 1)
        ]

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        # The browser fetches the next poster early. A fixed questionnaire's next poster is known too, but fetching
        # that would tell its arm from an adaptive one.
        items = [self.items[str(each.item_id)] for each in journey.of_kind(step.kind)]
        next_poster = items[step.position].poster if step.position < len(items) else None
        return {"item": items[step.position - 1], "total": len(items), "next_poster": next_poster}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        return step._replace(known=one_of(form, "known", ("0", "1")) == "1", verdict=one_of(form, "verdict", VERDICTS))

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        item_id = str(step.item_id)
        known = item_id in person.stars
        stars = person.stars[item_id] if known else person.expected[item_id]
        if not person.attentive:
            verdict = person.random.choice(VERDICTS)
        elif not known and person.random.random() < UNDECIDED_SHARE:
            verdict = "dont_know"
        else:
            verdict = "very_good" if stars >= VERY_GOOD_STARS else "good" if stars >= GOOD_STARS else "bad"
        return {"known": "1" if known else "0", "verdict": verdict}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        summary.feedback_seconds += [step.seconds or 0 for step in steps]
        summary.watch_for_straight_line([step.verdict for step in steps], dont_know="dont_know")
        for name, listed in lists_in(steps, journey.arm).items():
            counted = count_feedback([bool(step.known) for step in listed], [str(step.verdict) for step in listed])
            counts = dict(zip(FEEDBACK_COUNTS, counted.sum(axis=0).tolist(), strict=True))
            if side := {journey.arm: "own", CONTROL: "control"}.get(name):
                summary.counts.update({f"{side}_{count}": total for count, total in counts.items()})
            else:
                summary.scores |= {score_name(count, name): total for count, total in counts.items()}
            properties = journey.bundle.list_properties([str(step.item_id) for step in listed])
            for outcome, values in zip(("popularity", "diversity"), properties, strict=True):
                if values is not None:
                    summary.scores[score_name(outcome, name)] = fmean(values)

    def rows(self, step: Step, arm: str) -> Rows:
        item = self.items[str(step.item_id)]
        judged = step.position, item.id, item.title, item.year, int(bool(step.known)), step.verdict
        return [(name, rank, *judged, int(fallback)) for name, rank, fallback in _sources(step, arm)]

    def describe(self, step: Step, arm: str) -> Description:
        verdict = str(step.verdict).replace("dont_", "don't ").replace("_", " ")
        return Description(
            items=((self.items[str(step.item_id)], False),),
            sources=tuple(_sources(step, arm)),
            answer=f"{'Known' if step.known else 'Unknown'}, {verdict}" if step.answered else "",
        )


def lists_in(steps: Sequence[Step], arm: str) -> dict[str, list[Step]]:
    """Sort recommendation steps back into their lists, by name and best first. Fillers are in none."""
    ranked = [(name, rank, step) for step in steps for name, rank, _ in _sources(step, arm) if name != FILLER]
    lists: dict[str, list[Step]] = {}
    for name, _, step in sorted(ranked, key=lambda entry: entry[:2]):
        lists.setdefault(name, []).append(step)
    return lists


def _sources(step: Step, arm: str) -> Iterator[tuple[str, int, bool]]:
    """Yield the name of each list that holds the step's item, its rank there, and whether it is a fallback."""
    candidates = (
        (arm, step.own_rank, step.fallback),
        *((str(slot.recommender), slot.rank, slot.fallback) for slot in step.slots),
        (CONTROL, step.control_rank, False),
        (FILLER, step.filler_rank, False),
    )
    return ((name, rank, fallback) for name, rank, fallback in candidates if rank)
