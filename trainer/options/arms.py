"""What to train."""

from pydantic import Field

from trainer.options import Options


class ArmOptions(Options):
    """A questionnaire with its recommender."""

    method: str | None = None
    """A built-in method, an entry point's name or "module:Class". By default, the arm's own name."""

    parameters: dict[str, float] = Field(default_factory=dict)
    """Parameters to fix, such as { l1 = 4096, lf = 65536 }. All others are tuned."""

    novelty: float = Field(default=0, ge=0, le=1)
    """From 0 to 1: how much hit rate to trade for items that the participant is unlikely to know."""


class Plan(Options):
    """What a bundle is trained for."""

    arms: dict[str, ArmOptions]
    questions: int = 10
    recommendations: int = 5
    seed: int = 0
