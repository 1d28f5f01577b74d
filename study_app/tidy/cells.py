"""CSV files that Excel, R and pandas all read as they were meant."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, TextIO

import numpy as np

from study_app.tidy.columns import TidyColumn

ENCODING = "utf-8-sig"  # without the byte order mark, Excel garbles accents

_BATCH = 256  # rows that are formatted column by column, which is several times faster for times
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n'")  # with the guard itself, so that a reader can always take one off
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def guarded(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def utc(seconds: float) -> str:
    return _times([seconds])[0]


def write_csv(file: TextIO, columns: Sequence[TidyColumn], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(file)
    writer.writerow(column.name for column in columns)
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        by_column = zip(columns, zip(*batch, strict=True), strict=True)
        writer.writerows(zip(*(_cells(column, values) for column, values in by_column), strict=True))


def _cells(column: TidyColumn, values: Sequence[Any]) -> list[str]:
    if column.type == "string":
        return [guarded(value) if value else "" for value in values]
    if column.type == "datetime":
        return _times(values)
    layout = "d" if column.type == "integer" else ".15g" if column.decimals is None else f".{column.decimals}f"
    return ["" if value is None else format(value, layout) for value in values]


def _times(seconds: Sequence[float | None]) -> list[str]:
    moments = np.round(np.array(seconds, float) * 1e6).astype("datetime64[us]")
    return ["" if text == "NaT" else text for text in np.datetime_as_string(moments, "ms", "UTC").tolist()]
