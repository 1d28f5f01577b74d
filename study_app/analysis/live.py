"""The results that the dashboard shows. They may be watched, and need no SciPy."""

from collections.abc import Sequence
from dataclasses import dataclass

from study_app.analysis.opening import Opening, opening
from study_app.analysis.stats.inference import Contrast, Rule, contrasts, primary_pairs_contrast
from study_app.analysis.stats.ratios import Level, cell, ratio
from study_app.settings import Settings
from study_app.settings.outcomes import AnalysisPlan
from study_app.tidy.measures import TABLE4_MEASURES, TABLE5_MEASURES, Measure
from study_app.tidy.tallies import Tallies

Cells = dict[str, dict[str, Level]]  # by recommender, then outcome


@dataclass(frozen=True)
class LiveResults:
    opening: Opening
    measures: dict[str, Measure]  # all of the study's; each writes its values with `level` and `change`
    primary: Measure
    contrast: Contrast | None  # the primary one; None until it has a live interval
    table4: Cells  # of the arms that ask for ratings
    table5: Cells
    others: dict[str, dict[str, Level]]  # every further outcome that has data: by outcome, then recommender
    contrasts: dict[str, Contrast]  # the primary pair's contrast, for each outcome that has a live interval


def live_results(tallies: Tallies, settings: Settings) -> LiveResults:
    plan = AnalysisPlan.of(settings)
    rule = Rule(plan, interim=True)
    cells = {
        name: {each: cell(ratio(tallies, measure, each), measure) for each in plan.having(measure)}
        for name, measure in plan.measures.items()
    }
    others = {
        name: row
        for name, row in cells.items()
        if name not in TABLE4_MEASURES + TABLE5_MEASURES and any(each.value is not None for each in row.values())
    }
    of_pair = (primary_pairs_contrast(tallies, rule, measure) for measure in plan.measures.values())
    watched = {each.outcome: each for each in of_pair if each and each.low is not None}
    return LiveResults(
        opening(tallies, contrasts(tallies, rule, {plan.primary.name, "seconds"}), rule),
        plan.measures,
        plan.primary,
        watched.get(plan.primary.name),
        _by_recommender(cells, TABLE4_MEASURES),
        _by_recommender(cells, TABLE5_MEASURES),
        others,
        watched,
    )


def _by_recommender(cells: dict[str, dict[str, Level]], outcomes: Sequence[str]) -> Cells:
    return {name: {outcome: cells[outcome][name] for outcome in outcomes} for name in cells.get(outcomes[0], {})}
