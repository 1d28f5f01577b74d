"""What is measured: each outcome as a ratio of two tallies."""

from dataclasses import dataclass

from study_app.analysis.stats.estimates import Estimate, Ratio, independent_difference, paired_difference
from study_app.settings.analysis import QUESTION_OUTCOMES
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Tallies


@dataclass(frozen=True)
class Measure:
    label: str
    definition: str
    numerator: str
    denominator: str
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def is_share(self) -> bool:
        return self.bounds == (0, 1)

    def around(self, difference: float, margin: float) -> tuple[float, float]:
        """Return difference ± margin, cut to the differences that this measure allows."""
        reach = self.bounds[1] - self.bounds[0]
        return max(difference - margin, -reach), min(difference + margin, reach)


MEASURES = {
    "positive": Measure("Positive", "the share of recommendations judged good or very good", "positive", "shown"),
    "very_positive": Measure(
        "Very positive", "the share of recommendations judged very good", "very_positive", "shown"
    ),
    "unknown": Measure("Unknown", "the share of recommendations that were not known", "unknown", "shown"),
    "positive_among_unknown": Measure(
        "Positive among unknown",
        "the share of unknown recommendations judged good or very good",
        "positive_unknown",
        "unknown",
    ),
    "serendipity": Measure(
        "Serendipity", "the share of recommendations that were both unknown and positive", "positive_unknown", "shown"
    ),
    "known": Measure("Known", "the share of questions answered with a rating", "known", "asked"),
    "mean_rating": Measure(
        "Mean rating", "the mean of the ratings given, from 1 to 5", "rating_sum", "known", (1.0, 5.0)
    ),
}


def outcomes_of(*recommenders: str) -> list[str]:
    """Return the outcomes that all these recommenders have. The control asks no questions."""
    return [name for name in MEASURES if CONTROL not in recommenders or name not in QUESTION_OUTCOMES]


def ratio(tallies: Tallies, outcome: str, recommender: str, *, among: str | None = None) -> Ratio:
    """Return a recommender's outcome. The control's is over everybody, or `among` one arm's participants."""
    if recommender == CONTROL:
        counts = tallies.control if among is None else tallies.control[tallies.arm == among]
    else:
        counts = (tallies.ratings if outcome in QUESTION_OUTCOMES else tallies.own)[tallies.arm == recommender]
    names = RATING_COUNTS if outcome in QUESTION_OUTCOMES else FEEDBACK_COUNTS
    measure = MEASURES[outcome]
    return Ratio(counts[:, names.index(measure.numerator)], counts[:, names.index(measure.denominator)])


def sides(tallies: Tallies, outcome: str, first: str, second: str) -> tuple[Ratio, Ratio]:
    """Return the two figures of a contrast. An arm meets the control within its own participants."""
    return ratio(tallies, outcome, first, among=second), ratio(tallies, outcome, second, among=first)


def difference(tallies: Tallies, outcome: str, first: str, second: str) -> Estimate | None:
    subtract = paired_difference if CONTROL in (first, second) else independent_difference
    return subtract(*sides(tallies, outcome, first, second))
