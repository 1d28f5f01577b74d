"""What every kind of page can do."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

from werkzeug.datastructures import MultiDict

from study_app.protocol.steps import Step
from study_app.protocol.summary import FinisherSummary
from study_app.settings import Settings
from trainer.bundle import Bundle
from trainer.items import Item
from trainer.onboarding import Onboarding

Form = MultiDict[str, str]
Fields = Mapping[str, str | list[str]]  # a form to send
Rows = Iterable[tuple[object, ...]]


class NotAnswered(Exception):
    """The form holds no answer, so the page is shown again. Its template words the `problem`, if there is one."""

    def __init__(self, problem: str | None) -> None:
        self.problem = problem


@dataclass(frozen=True)
class Journey:
    """One participant's way so far."""

    arm: str
    seed: int
    steps: Sequence[Step]
    answers: list[dict[str, Any]]  # to the arm's questions, as `onboarding` takes them
    onboarding: Onboarding
    bundle: Bundle

    def of_kind(self, kind: str) -> list[Step]:
        return [step for step in self.steps if step.kind == kind]


@dataclass(frozen=True)
class Description:
    """A step as the study's staff see it."""

    shown: str = ""
    items: tuple[tuple[Item, bool], ...] = ()  # each with whether it was chosen
    sources: tuple[tuple[str, int, bool], ...] = ()  # the lists that hold the item: name, rank and fallback
    answer: str = ""


@dataclass(frozen=True)
class SimulatedPerson:
    stars: Mapping[str, float]  # of the items that they know, by id
    expected: Mapping[str, float]  # the stars that they would expect to give any item
    attentive: bool
    random: Random

    def point(self, points: int, leaning: float) -> int:
        """Return a point from 1 to `points`, for someone who leans so many standard deviations to the high end."""
        spread = (points - 1) / 5  # so that the ends of the scale are rare, and do occur
        drawn = (points + 1) / 2 + spread * self.random.gauss(leaning, 0.6)
        return min(points, max(1, round(drawn)))


class PageKind:
    """A kind of page. As it stands here, it shows its template and takes no answer."""

    template: ClassVar[str]  # in templates/participant
    label: ClassVar[str]  # for the staff
    table: ClassVar[str | None] = None  # the tidy table that its answers go to
    is_outcome: ClassVar[bool] = True  # if so, the staff do not see it while outcomes are hidden

    def __init__(self, settings: Settings, items: Mapping[str, Item]) -> None:
        self.settings = settings
        self.items = items

    def load(self, bundle: Bundle) -> None:
        """Get ready to be served. This runs once, and only if an arm has such a page."""

    def seconds(self, step: Step) -> float:
        """Return the time that an unhurried participant is told to allow for the page."""
        return 15

    def prepare(self, step: Step, journey: Journey) -> list[Step]:
        """Return the step with what it will show. Return none to leave it out, or more to fix later ones with it."""
        return [step]

    def view(self, step: Step, journey: Journey, form: Form) -> dict[str, object]:
        """Return the template's values. They must not give away the arm, or the list that an item came from."""
        return {}

    def read(self, step: Step, journey: Journey, form: Form) -> Step:
        """Return the step with the form's answer, or raise `NotAnswered`."""
        return step

    def tells_the_arm(self, step: Step) -> dict[str, Any] | None:
        """Return the answer as `Onboarding` takes it, if this is one of the arm's questions."""
        return None

    def simulate(self, step: Step, journey: Journey, person: SimulatedPerson) -> Fields:
        return {}

    def tally(self, steps: Sequence[Step], journey: Journey, summary: FinisherSummary) -> None:
        """Add a finisher's steps of this kind to their summary."""

    def rows(self, step: Step, arm: str) -> Rows:
        """Return an answered step's rows in `table`: the cells between the arm and the answer's time."""
        return ()

    def name(self, step: Step) -> str:
        return f"{self.label} {step.position}"

    def describe(self, step: Step, arm: str) -> Description:
        return Description()


def one_of(form: Form, field: str, allowed: Collection[str]) -> str:
    if form.get(field) not in allowed:
        raise NotAnswered("missing")
    return form[field]


def point_of(form: Form, field: str, points: int) -> int:
    """Return the field's number, which must be from 1 to `points`."""
    return int(one_of(form, field, [str(point) for point in range(1, points + 1)]))


def answer_fields(count: int) -> list[str]:
    """Name the fields of a page that asks several things."""
    return [f"answer_{number}" for number in range(1, count + 1)]
