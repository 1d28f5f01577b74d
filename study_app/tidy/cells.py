"""CSV files that Excel, R and pandas all read as they were meant."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from io import StringIO
from itertools import islice
from typing import Any, TextIO

import numpy as np

from study_app.tidy.columns import TidyColumn

ENCODING = "utf-8-sig"  # without the byte order mark, Excel garbles accents

_BATCH = 256  # rows that are formatted column by column, which is several times faster for times
_REMEMBERED = 4096  # cells of a column. Most values repeat
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n'")  # with the guard itself, so that a reader can always take one off
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def guarded(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def utc(seconds: float) -> str:
    return _times([seconds])[0]


def write_csv(file: TextIO, columns: Sequence[TidyColumn], rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file).writerow(column.name for column in columns)
    formatters, rows = [_formatter(column) for column in columns], iter(rows)
    while batch := list(islice(rows, _BATCH)):
        cells = (formatter(values) for formatter, values in zip(formatters, zip(*batch, strict=True), strict=True))
        csv.writer(text := StringIO()).writerows(zip(*cells, strict=True))
        file.write(text.getvalue())


def _formatter(column: TidyColumn) -> Callable[[Sequence[Any]], Iterable[str]]:
    """Return a function from some of the column's values to their cells."""
    if column.type == "datetime":
        return _times
    layout = "d" if column.type == "integer" else "z.15g" if column.decimals is None else f"z.{column.decimals}f"

    @lru_cache(_REMEMBERED)
    def cell(value: Any) -> str:
        if value is None:
            return ""
        return guarded(value) if column.type == "string" else format(value, layout)

    return partial(map, cell)


def _times(seconds: Sequence[float | None]) -> list[str]:
    moments = np.round(np.array(seconds, float) * 1e6).astype("datetime64[us]")
    return ["" if text == "NaT" else text for text in np.datetime_as_string(moments, "ms", "UTC").tolist()]
