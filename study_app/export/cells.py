"""CSV files that Excel, R and pandas all read as they were meant."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TextIO

from study_app.export.columns import Column

ENCODING = "utf-8-sig"  # without the byte order mark, Excel garbles accents

_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n'")  # with the guard itself, so that a reader can always take one off
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


@lru_cache(maxsize=16384)
def guarded(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def utc(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


_FORMATS: dict[str, Callable[[Any], object]] = {
    "string": guarded,
    "integer": int,
    "number": "{:.3f}".format,
    "datetime": utc,
}


def write_csv(file: TextIO, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> None:
    formats = [_FORMATS[column.type] for column in columns]
    writer = csv.writer(file)
    writer.writerow(column.name for column in columns)
    writer.writerows(
        [None if value is None else show(value) for show, value in zip(formats, row, strict=True)] for row in rows
    )
