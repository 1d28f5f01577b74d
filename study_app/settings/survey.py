"""The researcher's own questions: single ones, scales, and those that compare lists."""

from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator

from study_app.settings.wording import N_
from study_app.tidy.tallies import Numbers
from trainer.options import Options

MAX_TEXT_LENGTH = 2000
AGREEMENT = (
    N_("Strongly disagree"),
    N_("Disagree"),
    N_("Neither agree nor disagree"),
    N_("Agree"),
    N_("Strongly agree"),
)

Stage = Literal["before", "between", "after"]
Points = TypeVar("Points", float, Numbers)  # one participant's, or everybody's


def _check_id(name: str) -> str:
    if name.startswith("check_"):
        raise ValueError("ids that start with check_ belong to the attention checks; choose another id")
    return name


def _check_labels(labels: Sequence[str]) -> None:
    if len(labels) < 2 or len(set(labels)) < len(labels):
        raise ValueError('give two or more options, all different, such as options = ["Yes", "No"]')


QuestionId = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$"), AfterValidator(_check_id)]
Wording = Annotated[str, Field(min_length=1)]


class SurveyQuestion(Options):
    """An optional question, on a page of its own. Repeat the block for each question."""

    id: QuestionId
    """Its name in the export: small letters, digits and underscores."""

    kind: Literal["choice", "likert", "number", "text"]
    """One of "choice", "likert", "number" and "text" (up to 2,000 characters)."""

    text: Wording
    """The wording."""

    options: tuple[str, ...] = ()
    """The answers to choose from. A Likert question has five points of agreement unless these replace them."""

    required: bool = False
    """Whether an answer is needed to go on."""

    min: float | None = None
    """The smallest answer to a number question."""

    max: float | None = None
    """The largest answer to a number question."""

    decimals: int = Field(default=0, ge=0, le=3)
    """How many decimal places the answer to a number question may have."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.options or (AGREEMENT if self.kind == "likert" else ())

    @property
    def bounds(self) -> tuple[float, float]:
        """A number question's min and max."""
        assert self.min is not None and self.max is not None
        return self.min, self.max

    def write(self, number: float) -> str:
        """Write a number with this question's decimal places."""
        return f"{number:z.{self.decimals}f}"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind in ("choice", "likert"):
            _check_labels(self.labels)
        elif self.options:
            raise ValueError(f'a {self.kind} question has no options; remove them, or set kind = "choice"')
        if self.kind == "number":
            if self.min is None or self.max is None or self.min >= self.max:
                raise ValueError("a number question needs a min and a larger max, such as min = 18 and max = 120")
            if any(round(bound, self.decimals) != bound for bound in (self.min, self.max)):
                raise ValueError(f"min and max have more than {self.decimals} decimal places; raise decimals")
        elif self.min is not None or self.max is not None or self.decimals:
            raise ValueError('min, max and decimals belong to a number question; remove them, or set kind = "number"')
        return self


class Scale(Options):
    """Several statements on one page, whose mean is a participant's score. Repeat the block for each scale."""

    id: QuestionId
    """The score's name as an outcome. In the export its statements are ID_1, ID_2 and so on."""

    when: Stage = "after"
    """Where it is asked: "before" the questions, "between" them and the recommendations, or "after" those."""

    text: Wording | None = None
    """The page's heading. By default it asks how much the participant agrees."""

    statements: tuple[Wording, ...] = Field(min_length=2, max_length=30)
    """The statements, in the order in which they are shown."""

    reversed: tuple[int, ...] = ()
    """The numbers, from 1, of the statements that are scored the other way round."""

    options: tuple[str, ...] = Field(default=(), max_length=11)
    """The points' labels, from the lowest to the highest. By default, five points of agreement."""

    required: bool = True
    """Whether every statement needs an answer to go on."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.options or AGREEMENT

    @property
    def statement_ids(self) -> tuple[str, ...]:
        return tuple(f"{self.id}_{number}" for number in range(1, len(self.statements) + 1))

    def keyed(self, number: int, point: Points) -> Points:
        """Return what the answer `point` to statement `number` counts in the score. Both are from 1."""
        return len(self.labels) + 1 - point if number in self.reversed else point

    def score(self, points: Sequence[float | None]) -> float | None:
        """Return the mean of one participant's answers after reversing, or None if they skipped a statement."""
        keyed = [self.keyed(number, point) for number, point in enumerate(points, 1) if point is not None]
        return fmean(keyed) if len(keyed) == len(self.statements) else None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_labels(self.labels)
        count = len(self.statements)
        if not all(1 <= number <= count for number in self.reversed) or len(set(self.reversed)) < len(self.reversed):
            raise ValueError(f"reversed takes the statements' numbers, from 1 to {count}, each at most once")
        return self


class ComparisonQuestion(Options):
    """A question on a page that shows the lists side by side, after their items. Repeat the block for each question."""

    id: QuestionId
    """Its name in the export: small letters, digits and underscores."""

    text: Wording
    """The wording, such as "Which list has more variety?". The answer is one list, or that there is no difference."""


PRESET_BEFORE = (
    SurveyQuestion(
        id="unvalidated_frequency",
        kind="choice",
        text=N_("How often do you follow a recommendation from an app or a website?"),
        options=(N_("Less than monthly"), N_("About monthly"), N_("About weekly"), N_("Several times a week")),
    ),
)
PRESET_AFTER = (
    SurveyQuestion(id="unvalidated_effort", kind="likert", text=N_("Giving my ratings took little effort.")),
    SurveyQuestion(id="unvalidated_taste", kind="likert", text=N_("The recommendations suited my taste.")),
    SurveyQuestion(id="unvalidated_discovery", kind="likert", text=N_("I found something new that I want to try.")),
    SurveyQuestion(id="unvalidated_comment", kind="text", text=N_("Is there anything that you would like to tell us?")),
)
