"""A table that has been read: its cells as text, numbers or flags, and errors that name the line."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from trainer.errors import InputError

Lines = range | NDArray[np.int64]
Part = tuple[Lines, list[pa.ChunkedArray]]  # some rows: their lines, and their cells by column, as TEXT

TEXT = pa.dictionary(pa.int32(), pa.string())

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "wahr", "vrai", "verdadero"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "falsch", "faux", "falso"), False)


@dataclass(frozen=True)
class Column:
    heading: str  # as the file spells it
    values: list[str]  # distinct, trimmed, and each used by some row
    codes: NDArray[np.int32]  # for each row, its place in `values`

    def select(self, rows: NDArray[Any]) -> "Column":
        codes = self.codes[rows]
        used = np.zeros(len(self.values), bool)
        used[codes] = True
        values = [self.values[code] for code in np.flatnonzero(used)]
        return Column(self.heading, values, (used.cumsum(dtype=np.int32) - 1)[codes])


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, Column]
    lines: Lines  # each row's line in the file, from 1
    unit: str = "line"  # what a message calls those

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def codes(self, column: str) -> tuple[Sequence[str], NDArray[np.int32]]:
        """The distinct values, and each row's place among them. The quick way through millions of rows."""
        return self.columns[column].values, self.columns[column].codes

    def text(self, column: str) -> list[str]:
        """Trimmed cells. An optional column that is absent reads as empty."""
        return self.convert(column, str, object).tolist() if column in self else [""] * len(self)

    def numbers(self, column: str, *, blank: float | None = None) -> NDArray[np.float64]:
        """Finite numbers. An empty cell is an error unless `blank` stands for it."""
        return self.convert(column, lambda cell: number(cell) if cell or blank is None else blank, np.float64)

    def integers(self, column: str, *, blank: int | None = None) -> NDArray[np.int64]:
        return self.convert(column, lambda cell: integer(cell) if cell or blank is None else blank, np.int64)

    def flags(self, column: str) -> NDArray[np.bool_]:
        return self.convert(column, flag, np.bool_)

    def convert(self, column: str, parse: Callable[[str], object], dtype: DTypeLike) -> NDArray[Any]:
        """Apply `parse` once to each distinct value. Its ValueError, worded like "is not a date", gains the line."""
        return self.distinct(column, parse, dtype)[self.columns[column].codes]

    def distinct(self, column: str, parse: Callable[[str], object], dtype: DTypeLike) -> NDArray[Any]:
        """Like `convert`, with one result for each of the values that `codes` lists."""
        values, codes = self.codes(column)
        parsed = np.empty(len(values), dtype)
        for code, value in enumerate(values):
            try:
                parsed[code] = parse(value)
            except ValueError as problem:
                self.require(codes != code, column, str(problem))
        return parsed

    def select(self, rows: NDArray[Any]) -> "Sheet":
        """Only these rows, given by number or by mask."""
        columns = {name: column.select(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=line_array(self.lines)[rows])

    def require(self, ok: NDArray[np.bool_], column: str, problem: str) -> None:
        """Refuse the first row that is not `ok`, as in: ratings.csv, line 7: rating "9" <problem>."""
        if not ok.all():
            row, cells = int(ok.argmin()), self.columns[column]
            value = cells.values[cells.codes[row]][:80]
            raise self.error(row, f'{cells.heading} "{value}" {problem}.' if value else f"{cells.heading} is empty.")

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {self.lines[row]}: {message}")


def line_array(lines: Lines) -> NDArray[np.int64]:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines


def number(cell: str) -> float:
    if _THOUSANDS_OR_DECIMALS.fullmatch(cell):
        raise ValueError("could have decimals or thousands. Save numbers without a thousands separator")
    if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise ValueError("is not a number")
    return value


def integer(cell: str) -> int:
    value = number(cell)
    if not value.is_integer() or abs(value) > 2**53 or re.fullmatch(r"[1-9]\d{0,2}\.000", cell):
        raise ValueError("is not a plain whole number")
    return int(value)


def flag(cell: str) -> bool:
    if cell.casefold() not in _FLAGS:
        raise ValueError("is not 1, 0, TRUE or FALSE")
    return _FLAGS[cell.casefold()]
