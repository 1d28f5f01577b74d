"""The filters with which the admin pages write numbers, times and flags."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from study_app.tidy import numbers

NO_DATA = "–"
FLAG_LABELS = {
    "speeding": "Speeding",
    "straight_lining": "Straight-lining",
    "failed_checks": "Failed checks",
    "knew_none": "Knew none",
    "second_browser": "Second browser",
}


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def written(value: float | None, write: Callable[[float], str]) -> str:
    """A table's cell has room for a dash, where a sentence says that there is not enough data."""
    return NO_DATA if value is None else write(value)


FILTERS = {
    "written": written,
    "percent": partial(written, write=numbers.percent),
    "decimal": partial(written, write=numbers.decimal),
    "duration": partial(written, write=numbers.duration),
    "moment": partial(written, write=moment),
    "column": lambda table, name: {row: cells[name] for row, cells in table.items()},
    "capitalised": numbers.capitalised,
    "thousands": "{:,}".format,
    "flag_label": FLAG_LABELS.get,
}
