"""What is worked out once, when a participant finishes, so that the dashboard need not read every answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

SHORTEST_STRAIGHT_LINE = 5  # fewer equal answers in a row are too likely by chance


@dataclass
class FinisherSummary:
    """Each kind of page adds its part."""

    counts: Counter[str] = field(default_factory=Counter)  # by column of the participants' table
    scores: dict[str, float] = field(default_factory=dict)  # further outcomes, by name
    question_seconds: list[float] = field(default_factory=list)
    feedback_seconds: list[float] = field(default_factory=list)
    straight_lining: bool = False

    def watch_for_straight_line(self, answers: Sequence[object], dont_know: object) -> None:
        """Note if these are one opinion throughout. Knowing nothing is honest, and has a flag of its own."""
        if len(answers) >= SHORTEST_STRAIGHT_LINE and len(set(answers)) == 1 and answers[0] != dont_know:
            self.straight_lining = True
