"""What to train."""

import re
from typing import TypeVar

from pydantic import Field, field_validator

from trainer.options import Options

T = TypeVar("T")

RESERVED_NAMES = ("gain", "filler")  # the other sources of a recommendation in a study's tables


class ArmOptions(Options):
    """A questionnaire with its recommender."""

    method: str | None = None
    """A built-in method, an entry point's name or "module:Class". By default, the arm's own name."""

    parameters: dict[str, float] = Field(default_factory=dict)
    """Parameters to fix, such as { l1 = 4096, lf = 65536 }. All others are tuned."""

    novelty: float = Field(default=0, ge=0, le=1)
    """From 0 to 1: how much hit rate to trade for items that the participant is unlikely to know."""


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

    _names = field_validator("arms")(check_arm_names)
