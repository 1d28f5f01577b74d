"""The analysis that a study declares in advance."""

from typing import Self

from pydantic import Field, model_validator

from study_app.tidy.measures import Direction
from trainer.options import Options


class AnalysisOptions(Options):
    """The primary contrast, declared before any data exist."""

    outcome: str = "positive"
    """The primary outcome: "positive", "very_positive", "unknown", "positive_among_unknown", "serendipity", "known",
    "mean_rating", "seconds", "pages", "finished", "popularity", "diversity", or the id of a scale or of a Likert,
    number or comparison question."""

    contrast: tuple[str, str] | None = None
    """The two recommenders to compare, such as ["gslim", "bandit"]. An arm's further recommender is "ARM/NAME". By
    default those two if the study has them, else its first two arms, or the first two lists of its only arm."""

    better: Direction | None = None
    """Whether "higher" or "lower" values of the primary outcome are better. Where that is not obvious, as for your own
    questions, the results otherwise say which arm scored highest, and call none the best."""

    planned_per_arm: int = Field(default=50, ge=2)
    """The number of participants per arm at which the live interval is made tightest."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if self.contrast and self.contrast[0] == self.contrast[1]:
            raise ValueError("contrast must name two different recommenders")
        return self
