"""What is measured, and how its values are written. A study adds its own questions: see settings/outcomes.py."""

from dataclasses import dataclass
from math import exp, inf
from typing import Literal

from study_app.tidy.numbers import NO_DATA, decimal, duration, percent, signed

Family = Literal["paper", "effort", "questions", "lists", "sample"]
Scope = Literal["rating arms", "arms", "personal lists", "all lists", "side by side"]  # what has a value
Direction = Literal["higher", "lower"]

LONGEST_LOG_TIME = 18  # two years. A live interval from a few people can be wider than `exp` can take

# Holm's adjustment runs within a family, so that adding an outcome of one changes no p-value of another.
FAMILIES: dict[Family, str] = {
    "paper": "the paper's measures",
    "effort": "effort",
    "questions": "the study's own questions",
    "lists": "the lists' properties",
    "sample": "the opening questions",
}


@dataclass(frozen=True)
class Measure:
    """An outcome. One of the kind "time" is averaged and compared as its logarithm, so differences are ratios."""

    name: str
    label: str
    definition: str
    family: Family = "paper"
    scope: Scope = "all lists"
    kind: Literal["share", "mean", "time"] = "share"
    bounds: tuple[float, float] = (0, 1)
    unit: str = "percentage points"  # of a difference
    places: int = 2  # decimals of a mean
    better: Direction | None = None  # None where that depends on the researcher's aim
    counts: tuple[str, str] | None = None  # the tallies above and below the line; None for a participant's score

    def natural(self, value: float | None) -> float | None:
        """Return a mean, or a difference of means, in the unit that people read."""
        return exp(value) if self.kind == "time" and value is not None else value

    def around(self, difference: float, margin: float) -> tuple[float, float]:
        """Return difference ± margin, cut to the differences that this measure allows."""
        reach = self.bounds[1] - self.bounds[0]
        return max(difference - margin, -reach), min(difference + margin, reach)

    def level(self, value: float | None) -> str:
        """Write a value in its natural unit."""
        if self.kind == "mean":
            return decimal(value, self.places)
        return percent(value) if self.kind == "share" else duration(value)

    def change(self, difference: float | None) -> str:
        """Write a difference without its unit: of shares in percentage points, and of times as a ratio."""
        if difference is None:
            return NO_DATA
        if self.kind == "time":
            return f"×{decimal(exp(difference))}"
        return signed(100 * difference, 1) if self.kind == "share" else signed(difference, self.places)

    def gap(self, difference: float) -> str:
        """Write a difference for a sentence."""
        if self.kind == "time":
            return f"a ratio of {decimal(exp(difference))}"
        return f"a difference of {self.change(difference)} {self.unit}".rstrip()


_BUILT_IN = (
    Measure(
        "positive", "Positive", "the share of recommendations judged good or very good",
        better="higher", counts=("positive", "shown"),
    ),
    Measure(
        "very_positive", "Very positive", "the share of recommendations judged very good",
        better="higher", counts=("very_positive", "shown"),
    ),
    Measure("unknown", "Unknown", "the share of recommendations that were not known", counts=("unknown", "shown")),
    Measure(
        "positive_among_unknown", "Positive among unknown",
        "the share of unknown recommendations judged good or very good",
        better="higher", counts=("positive_unknown", "unknown"),
    ),
    Measure(
        "serendipity", "Serendipity", "the share of recommendations that were both unknown and positive",
        better="higher", counts=("positive_unknown", "shown"),
    ),
    Measure(
        "known", "Known", "the share of questions answered with a rating",
        scope="rating arms", better="higher", counts=("known", "asked"),
    ),
    Measure(
        "mean_rating", "Mean rating", "the mean of the ratings given (1 to 5)",
        scope="rating arms", kind="mean", bounds=(1, 5), unit="stars", counts=("rating_sum", "known"),
    ),
    Measure(
        "seconds", "Time", "the typical time spent on the questionnaire (a geometric mean)",
        "effort", "arms", "time", (-LONGEST_LOG_TIME, LONGEST_LOG_TIME), unit="", better="lower",
    ),
    Measure(
        "pages", "Pages", "the mean number of the questionnaire's pages that were answered",
        "effort", "arms", "mean", (1, inf), unit="pages", better="lower",
    ),
    Measure("finished", "Finished", "the share of those assigned who finished", "effort", "arms", better="higher"),
    Measure(
        "popularity", "Popularity", "a list's popularity (the mean natural logarithm of its entries' rating counts)",
        "lists", "personal lists", "mean", (0, inf), unit="",
    ),
    Measure(
        "diversity", "Diversity", "a list's diversity (the mean cosine distance between the ratings of two entries)",
        "lists", "personal lists", "mean", (0, 1), unit="", places=3,
    ),
)  # fmt: skip
MEASURES = {measure.name: measure for measure in _BUILT_IN}
TABLE4_MEASURES = ("known", "mean_rating")
TABLE5_MEASURES = ("positive", "very_positive", "unknown", "positive_among_unknown")


def outcome_name(question_id: str) -> str:
    """Return the name of a question or a scale as an outcome: its id, unless a built-in outcome has that name."""
    return f"{question_id}_question" if question_id in MEASURES else question_id
