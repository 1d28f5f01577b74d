"""The analysis that a study declares in advance."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from study_app.tidy.names import CONTROL
from trainer.errors import InputError
from trainer.options import Options

Outcome = Literal[
    "positive", "very_positive", "unknown", "positive_among_unknown", "serendipity", "known", "mean_rating"
]
QUESTION_OUTCOMES: tuple[Outcome, ...] = ("known", "mean_rating")


class AnalysisOptions(Options):
    """The primary contrast, declared before any data exist."""

    outcome: Outcome = "positive"
    """The primary outcome."""

    contrast: tuple[str, str] | None = None
    """The two recommenders to compare, such as ["gslim", "bandit"]. By default those two if the study has them,
    else its first two arms, or its only arm and gain."""

    planned_per_arm: int = Field(default=50, ge=2)
    """The number of participants per arm at which the live interval is made tightest."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if self.contrast and self.contrast[0] == self.contrast[1]:
            raise ValueError("contrast must name two different recommenders")
        if self.contrast and CONTROL in self.contrast and self.outcome in QUESTION_OUTCOMES:
            raise ValueError(f"{CONTROL} asks no questions, so it has no {self.outcome}: choose two arms as contrast")
        return self

    def pair(self, arms: Sequence[str]) -> tuple[str, str] | None:
        """Return the primary contrast's recommenders, or None if these arms leave nothing to compare."""
        choices = [*arms] if self.outcome in QUESTION_OUTCOMES else [*arms, CONTROL]
        if self.contrast:
            if strangers := [name for name in self.contrast if name not in choices]:
                raise InputError(f"analysis.contrast names “{strangers[0]}”. Choose from: {', '.join(choices)}.")
            return self.contrast
        if {"gslim", "bandit"} <= set(arms):
            return "gslim", "bandit"
        return (choices[0], choices[1]) if len(choices) > 1 else None
