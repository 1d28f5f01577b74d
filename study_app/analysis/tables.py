"""Tables 4 and 5, exactly as the paper defines them: answers pooled over participants."""

from collections.abc import Sequence
from dataclasses import dataclass

from study_app.analysis.measures import MEASURES, ratio
from study_app.analysis.stats.estimates import Ratio
from study_app.settings.analysis import QUESTION_OUTCOMES
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Tallies

TABLE4_MEASURES: tuple[str, ...] = QUESTION_OUTCOMES
TABLE5_MEASURES = ("positive", "very_positive", "unknown", "positive_among_unknown")
LABELS = {name: measure.label for name, measure in MEASURES.items()}


@dataclass(frozen=True)
class Cell:
    value: float | None
    numerator: int
    denominator: int


def cell(parts: Ratio) -> Cell:
    return Cell(parts.value, int(parts.numerator.sum()), int(parts.denominator.sum()))


def table4(tallies: Tallies, arms: Sequence[str]) -> dict[str, dict[str, Cell]]:
    """Return how each arm's questions were answered."""
    return _table(tallies, arms, TABLE4_MEASURES)


def table5(tallies: Tallies, arms: Sequence[str]) -> dict[str, dict[str, Cell]]:
    """Return the feedback on each arm's list, then on the control list."""
    return _table(tallies, [*arms, CONTROL], TABLE5_MEASURES)


def _table(tallies: Tallies, recommenders: Sequence[str], measures: Sequence[str]) -> dict[str, dict[str, Cell]]:
    return {name: {measure: cell(ratio(tallies, measure, name)) for measure in measures} for name in recommenders}
