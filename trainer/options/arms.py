"""What to train."""

import re
from typing import Literal, Self, TypeVar

from pydantic import Field, field_validator, model_validator

from trainer.options import Options

T = TypeVar("T")

RESERVED_NAMES = ("gain", "filler")  # the other sources of a recommendation in a study's tables

FormatName = Literal["rating", "grid", "pair", "search"]
Pool = Literal["all", "long_tail"]
ParameterValue = float | bool | str


class ArmOptions(Options):
    """A format, a questionnaire, a recommender and a length."""

    method: str | None = None
    """The questionnaire: a built-in method, an entry point's name or "module:Class". By default, the arm's own name."""

    format: FormatName = "rating"
    """What a page asks for: the "rating" of one item, picks from a "grid", a choice within a "pair", or a "search"
    for favourites."""

    recommender: str | tuple[str, ...] | None = None
    """What reads the answers: "ease", "slim", "itemknn", "bandit", "regression" or "module:Class". By default, the
    method's own. Of a list, the first is the arm's own, and the others are judged beside it."""

    questions: int | None = Field(default=None, ge=1)
    """The number of pages. By default, the questions under [protocol]. A search has one page."""

    until_known: int | None = Field(default=None, ge=1)
    """Stop asking early, once so many items have been rated, picked or chosen."""

    grid_size: int = Field(default=12, ge=2, le=60)
    """The number of items in a grid."""

    favourites: int = Field(default=5, ge=1, le=50)
    """The most items that a participant may name in a search."""

    parameters: dict[str, ParameterValue] = Field(default_factory=dict)
    """Parameters to fix, such as { l1 = 4096, lf = 65536 }. All others are tuned."""

    novelty: float = Field(default=0, ge=0, le=1)
    """From 0 to 1: how much hit rate to trade for items that the participant is unlikely to know."""

    @field_validator("recommender")
    @classmethod
    def _distinct_recommenders(cls, names: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        if isinstance(names, tuple) and (not names or len(set(names)) < len(names)):
            raise ValueError("name at least one recommender, and none twice")
        return names

    @model_validator(mode="after")
    def _a_search_has_one_page(self) -> Self:
        if self.format == "search" and self.questions not in (None, 1):
            raise ValueError("a search has one page. Leave questions out, and set favourites for the number of items")
        return self

    @property
    def recommenders(self) -> tuple[str, ...]:
        """The recommenders that are named, the arm's own first. There are none if it uses its method's own."""
        return (self.recommender,) if isinstance(self.recommender, str) else self.recommender or ()

    @property
    def page_size(self) -> int:
        """How many items a page shows, or a search may name."""
        return {"rating": 1, "grid": self.grid_size, "pair": 2, "search": self.favourites}[self.format]

    def pages(self, default: int) -> int:
        """The most pages that the arm shows, where arms without a length of their own show `default`."""
        return 1 if self.format == "search" else self.questions or default


def check_arm_names(arms: dict[str, T]) -> dict[str, T]:
    """Validate the names of a study's arms, which become folder names and values in the export."""
    for name in arms:
        if name in RESERVED_NAMES:
            raise ValueError(
                f'"{name}" is reserved for the items that every participant sees. Choose another name for the arm; '
                'method = "gain" makes an arm that ignores the answers'
            )
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise ValueError(
                f'"{name}" cannot name an arm. Use up to 40 small letters, digits, "-" and "_", starting with a '
                'letter; a "module:Class" goes in the arm\'s method'
            )
    return arms


class Plan(Options):
    """What a bundle is trained for."""

    arms: dict[str, ArmOptions] = Field(min_length=1)
    questions: int = Field(default=10, ge=1)
    recommendations: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)
    control: bool = True  # is there a control list?
    pool: Pool = "long_tail"  # what all lists are taken from

    _names = field_validator("arms")(check_arm_names)

    @property
    def control_length(self) -> int:
        return self.recommendations if self.control else 0

    def pages(self, arm: str) -> int:
        return self.arms[arm].pages(self.questions)
