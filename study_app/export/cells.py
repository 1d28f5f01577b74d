"""CSV files that Excel, R and pandas all read as they were meant."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from io import StringIO
from itertools import islice
from typing import Any, TextIO

import numpy as np

from study_app.export.columns import Column

ENCODING = "utf-8-sig"  # without the byte order mark, Excel garbles accents

_BATCH = 128  # rows that are formatted column by column; few, as no other thread runs meanwhile
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n'")  # with the guard itself, so that a reader can always take one off
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


@lru_cache(maxsize=16384)
def guarded(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def utc(seconds: float) -> str:
    return _times([seconds])[0]


def _times(seconds: Sequence[float]) -> list[str]:
    moments = np.round(np.array(seconds) * 1e6).astype("datetime64[us]")
    texts: list[str] = np.datetime_as_string(moments, "ms", "UTC").tolist()
    return texts


_FORMATS: dict[str, Callable[[Sequence[Any]], Iterable[object]]] = {
    "string": partial(map, guarded),
    "integer": partial(map, int),
    "number": partial(map, "{:.3f}".format),
    "datetime": _times,
}


def write_csv(file: TextIO, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file).writerow(column.name for column in columns)
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        by_column = zip(columns, zip(*batch, strict=True), strict=True)
        lines = StringIO(newline="")  # the encoder is slow to call
        csv.writer(lines).writerows(zip(*(_cells(column, values) for column, values in by_column), strict=True))
        file.write(lines.getvalue())


def _cells(column: Column, values: Sequence[Any]) -> Iterable[object]:
    if None not in values:
        return _FORMATS[column.type](values)
    shown = iter(_FORMATS[column.type]([value for value in values if value is not None]))
    return [None if value is None else next(shown) for value in values]
