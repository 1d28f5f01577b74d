"""Which outcomes a study has, which of its lists have each, and which of those are compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import inf
from typing import Self

from pydantic import BaseModel

from study_app.settings.analysis import AnalysisOptions
from study_app.settings.survey import PRESET_AFTER, PRESET_BEFORE, ComparisonQuestion, Scale, Stage, SurveyQuestion
from study_app.tidy.manifest import Design
from study_app.tidy.measures import MEASURES, Direction, Family, Measure, outcome_name
from study_app.tidy.names import CONTROL, PAPER_ARMS, arm_of, further

Sides = tuple[str, str]  # of a contrast, which is the first minus the second


@dataclass(frozen=True)
class AnalysisPlan:
    design: Design
    options: AnalysisOptions
    questions: dict[Stage, tuple[SurveyQuestion, ...]]
    scales: tuple[Scale, ...]
    comparisons: tuple[ComparisonQuestion, ...]

    @classmethod
    def of(cls, settings: BaseModel) -> Self:
        """Take a study's settings, or the `Design` in an export's manifest."""
        design = Design.model_validate(settings.model_dump(mode="json"))
        before, between, after = (
            tuple(map(SurveyQuestion.model_validate, blocks))
            for blocks in (design.before, design.between, design.after)
        )
        if design.protocol.survey_preset:
            before, after = PRESET_BEFORE + before, PRESET_AFTER + after
        return cls(
            design,
            AnalysisOptions.model_validate(design.analysis),
            {"before": before, "between": between, "after": after},
            tuple(map(Scale.model_validate, design.scales)),
            tuple(map(ComparisonQuestion.model_validate, design.comparison)),
        )

    def check(self) -> None:
        """Raise a ValueError unless the study has the declared outcome and contrast."""
        outcome, contrast = self.options.outcome, self.options.contrast
        if outcome not in self.measures:
            reason = ', as no arm has the format "rating"' if outcome in MEASURES else ""
            choices = ", ".join(self.measures)
            raise ValueError(f'analysis.outcome: the study has no "{outcome}"{reason}. Choose from: {choices}')
        having = self.having(self.primary)
        for name in contrast or ():
            if name not in self.recommenders:
                raise ValueError(f"analysis.contrast: name two different ones of {', '.join(having)}")
            if name not in having:
                reason = " asks no questions and" if name == CONTROL else ""
                raise ValueError(f"analysis.contrast: {name}{reason} has no {outcome}. Name two of {', '.join(having)}")
        if contrast and not self.are_alike(self.primary, contrast):
            raise ValueError(
                f"analysis.contrast: {' and '.join(contrast)} are chosen from different numbers of lists, so their "
                f"{outcome} cannot be compared. Name two lists of one arm"
            )

    @property
    def arms(self) -> list[str]:
        return list(self.design.arms)

    @cached_property
    def recommenders(self) -> list[str]:
        """Every list by its name in the export: each arm's own and its further ones, then the control."""
        names = []
        for name, arm in self.design.arms.items():
            names += [name, *(further(name, each) for each in arm.recommenders[1:])]
        return [*names, CONTROL] if self.design.protocol.control else names

    @cached_property
    def measures(self) -> dict[str, Measure]:
        every = [*MEASURES.values(), *self._own_measures()]
        return {each.name: each for each in every if each.scope != "rating arms" or self.having(each)}

    def having(self, measure: Measure) -> list[str]:
        """Return the recommenders that have a value of this outcome."""
        return {
            "rating arms": [name for name, arm in self.design.arms.items() if arm.format == "rating"],
            "arms": self.arms,
            "personal lists": [name for name in self.recommenders if name != CONTROL],
            "all lists": self.recommenders,
            "side by side": self.recommenders,
        }[measure.scope]

    @property
    def primary(self) -> Measure:
        return self.measures[self.options.outcome]

    @property
    def better(self) -> Direction | None:
        return self.options.better or self.primary.better

    @cached_property
    def pair(self) -> Sides | None:
        """The primary contrast's recommenders, or None if the study has nothing to compare."""
        if self.options.contrast:
            return self.options.contrast
        choices = sorted(self.having(self.primary), key=lambda name: name not in self.design.arms)
        if set(PAPER_ARMS) <= set(choices) and self.are_alike(self.primary, PAPER_ARMS):
            return PAPER_ARMS
        return next((pair for pair in combinations(choices, 2) if self.are_alike(self.primary, pair)), None)

    @cached_property
    def pairs(self) -> list[Sides]:
        """Every two recommenders: the primary pair first, and those with the control last."""
        others = [pair for pair in combinations(self.recommenders, 2) if set(pair) != set(self.pair or ())]
        others.sort(key=lambda pair: CONTROL in pair)
        return [self.pair, *others] if self.pair else others

    def compares(self, measure: Measure, pair: Sides) -> bool:
        """Whether this contrast is made. A further list meets other arms' lists only where the declaration asks."""
        if not set(pair) <= set(self.having(measure)) or not self.are_alike(measure, pair):
            return False
        return set(pair) <= set(self.arms) or is_paired(pair) or pair == self.pair or measure == self.primary

    def are_alike(self, measure: Measure, pair: Sides) -> bool:
        """To be chosen from two lists is easier than from three, so such shares cannot be compared."""
        if measure.scope != "side by side" or is_paired(pair):
            return True
        first, second = (max(1, len(self.design.arms[str(arm_of(name))].recommenders)) for name in pair)
        return first == second

    def _own_measures(self) -> Iterator[Measure]:
        for scale in self.scales:
            definition = f"the score on the scale {scale.id} (1 to {len(scale.labels)})"
            yield _answer(scale.id, definition, scale.when, (1, len(scale.labels)), "points")
        for stage, questions in self.questions.items():
            for question in (each for each in questions if each.kind in ("likert", "number")):
                low, high = bounds(question)
                definition = f"the mean answer to “{question.text}”" + (f" ({low:g} to {high:g})" if high < inf else "")
                yield _answer(question.id, definition, stage, (low, high), "points" if question.labels else "")
        for each in self.comparisons:
            definition = f"the share of participants who chose a list when asked “{each.text}”"
            yield Measure(outcome_name(each.id), outcome_name(each.id), definition, "questions", "side by side")


def is_paired(pair: Sides) -> bool:
    """Whether the same participants judge both lists."""
    return CONTROL in pair or arm_of(pair[0]) == arm_of(pair[1])


def bounds(question: SurveyQuestion) -> tuple[float, float]:
    """Return the least and the greatest value of a Likert or number question."""
    low = 1 if question.min is None else question.min
    return low, len(question.labels) if question.max is None else question.max


def _answer(question_id: str, definition: str, stage: Stage, limits: tuple[float, float], unit: str) -> Measure:
    # What is asked before the questionnaire describes the sample, and must not weaken the tests of what follows it.
    family: Family = "sample" if stage == "before" else "questions"
    name = outcome_name(question_id)
    return Measure(name, name, definition, family, "arms", "mean", limits, unit)
