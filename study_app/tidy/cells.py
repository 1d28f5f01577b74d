"""CSV files that Excel, R and pandas all read as they were meant."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TextIO

import numpy as np

from study_app.tidy.columns import Column

ENCODING = "utf-8-sig"  # without the byte order mark, Excel garbles accents

_BATCH = 256  # rows that are formatted column by column; few, as no other thread runs meanwhile
_REMEMBERED = 16384  # cells; most repeat, and the csv module would go through each one again
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n'")  # with the guard itself, so that a reader can always take one off
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def guarded(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def utc(seconds: float) -> str:
    return _times([seconds])[0]


def write_csv(file: TextIO, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> None:
    file.write(",".join(column.name for column in columns) + "\r\n")
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        by_column = zip(columns, zip(*batch, strict=True), strict=True)
        cells = zip(*(_FORMATS[column.type](values) for column, values in by_column), strict=True)
        file.write("\r\n".join(map(",".join, cells)) + "\r\n")


@lru_cache(_REMEMBERED)
def _text(value: str | None) -> str:
    text = guarded(value or "")
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


@lru_cache(_REMEMBERED)
def _integer(value: int | None) -> str:
    return "" if value is None else str(int(value))


def _numbers(values: Sequence[float | None]) -> list[str]:
    return ["" if value is None else f"{value:.3f}" for value in values]


def _times(seconds: Sequence[float | None]) -> list[str]:
    moments = np.round(np.array(seconds, float) * 1e6).astype("datetime64[us]")
    return ["" if text == "NaT" else text for text in np.datetime_as_string(moments, "ms", "UTC").tolist()]


_FORMATS: dict[str, Callable[[Sequence[Any]], Iterable[str]]] = {
    "string": partial(map, _text),
    "integer": partial(map, _integer),
    "number": _numbers,
    "datetime": _times,
}
