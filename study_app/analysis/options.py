"""The analysis that a study declares in advance."""

from typing import Literal

from pydantic import Field

from trainer.options import Options

Outcome = Literal[
    "positive", "very_positive", "unknown", "positive_among_unknown", "serendipity", "known", "mean_rating"
]


class AnalysisOptions(Options):
    """The primary contrast, declared before any data exist."""

    outcome: Outcome = "positive"
    """The primary outcome."""

    contrast: tuple[str, str] | None = None
    """The two recommenders to compare, such as ["gslim", "bandit"]. By default, the first two arms."""

    planned_per_arm: int = Field(default=50, ge=2)
    """The number of participants per arm at which the live interval is made tightest."""
