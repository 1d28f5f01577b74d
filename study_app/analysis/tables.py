"""Tables 4 and 5 for the dashboard, until it calls `live.live_results`."""

from collections.abc import Sequence

from study_app.analysis.stats.ratios import Cell, cell, ratio
from study_app.tidy.measures import MEASURES, TABLE4_MEASURES, TABLE5_MEASURES
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Tallies

LABELS = {name: measure.label for name, measure in MEASURES.items()}


def table4(tallies: Tallies, arms: Sequence[str]) -> dict[str, dict[str, Cell]]:
    return _table(tallies, arms, TABLE4_MEASURES)


def table5(tallies: Tallies, arms: Sequence[str]) -> dict[str, dict[str, Cell]]:
    return _table(tallies, [*arms, CONTROL], TABLE5_MEASURES)


def _table(tallies: Tallies, recommenders: Sequence[str], names: Sequence[str]) -> dict[str, dict[str, Cell]]:
    return {each: {n: cell(ratio(tallies, MEASURES[n], each), MEASURES[n]) for n in names} for each in recommenders}
