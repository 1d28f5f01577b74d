"""An export's columns as arrays, however a spreadsheet has saved them. What cannot be read is refused by line."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from study_app.tidy.arrays import Labels
from study_app.tidy.columns import FILLER
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Counts, Numbers
from trainer.sheets import Sheet
from trainer.sheets.sheet import number

Codes = NDArray[np.integer]

EMPTY = ("", "NA", "NaN")  # as spreadsheets, R and MATLAB write it
CORRECT_ONE = "Correct one row, or export again."
LAST_PLACE = 1000  # far beyond any protocol's positions and ranks


def refuse_repeats(sheet: Sheet, key: Mapping[str, Codes]) -> None:
    first = first_alike(list(key.values()))
    if len(repeats := np.flatnonzero(first != np.arange(len(first)))):
        row = int(repeats[0])
        named = ", ".join(f"{column} {sheet.text(column)[row]}" for column in key)
        others = f" There are {len(repeats):,} such rows." if len(repeats) > 1 else ""
        raise sheet.error(row, f"repeats line {sheet.lines[first[row]]} ({named}). Keep the right one.{others}")


def refuse_contradictions(sheet: Sheet, key: Sequence[Codes], columns: Mapping[str, NDArray[Any]], reason: str) -> None:
    """Rows with the same key stand for one answer, and must agree in these columns."""
    first = first_alike(key)
    for column, values in columns.items():
        if (differs := ~np.isclose(values, values[first], rtol=0, atol=0, equal_nan=True)).any():
            row = int(differs.argmax())
            said = reason.format_map({name: sheet.text(name)[row] for name in sheet.columns})
            raise sheet.error(row, f"{column} contradicts line {sheet.lines[first[row]]}. {said} {CORRECT_ONE}")


def first_alike(key: Sequence[Codes]) -> NDArray[np.intp]:
    """Return for each row the first row with the same key."""
    joined = np.ravel_multi_index(tuple(key), [column.max(initial=0) + 1 for column in key])
    _, first, group = np.unique(joined, return_index=True, return_inverse=True)
    return first[group]


def unguarded(cell: str) -> str:
    return normalize("NFC", cell.removeprefix("'").strip())


def decimal(cell: str) -> float:
    # The export writes three decimals and never groups thousands, so "312,480" has a decimal comma.
    return number(cell.replace(",", "."))


def seconds(cell: str) -> float:
    """Release 0.1.0 wrote a negative time where the server's clock had been set back. The true one is unknown."""
    return value if (value := decimal(cell)) >= 0 else np.nan


def _labels(sheet: Sheet, column: str, clean: Callable[[str], str]) -> Labels:
    values, codes = sheet.codes(column)
    names, recode = np.unique(np.array(list(map(clean, values)), str), return_inverse=True)
    return Labels(names, recode.astype(np.int32)[codes])


def texts(sheet: Sheet, column: str) -> Labels:
    """Return empty texts where the column is absent."""
    if column not in sheet:
        return Labels(np.array([""]), np.zeros(len(sheet), np.int32))
    return _labels(sheet, column, unguarded)


def lower_case(sheet: Sheet, column: str) -> Labels:
    """For names that the settings allow only in small letters. An absent column is empty."""
    return _labels(sheet, column, lambda cell: unguarded(cell).lower()) if column in sheet else texts(sheet, column)


def names(sheet: Sheet, column: str) -> Labels:
    found = texts(sheet, column)
    sheet.require(~found.among(""), column, "is no name")
    return found


def recommenders(sheet: Sheet, column: str, arms: Iterable[str]) -> Labels:
    found = spelled(sheet, column, [*arms, CONTROL, FILLER])
    sheet.require(~found.among(""), column, "is no name")
    return found


def spelled(sheet: Sheet, column: str, known: Iterable[str] = ()) -> Labels:
    """Whatever their letter case, texts are spelled as in `known`, or else in the column's most common way."""
    found = texts(sheet, column)
    by_frequency = found.names[np.argsort(np.bincount(found.codes), kind="stable")].tolist()
    spellings = {name.lower(): name for name in (*by_frequency, *known)}
    distinct, recode = np.unique(np.array([spellings[name.lower()] for name in found.names], str), return_inverse=True)
    return Labels(distinct, recode.astype(np.int32)[found.codes])


def choices(sheet: Sheet, column: str, allowed: Sequence[str]) -> Labels:
    chosen = _labels(sheet, column, lambda cell: cell.lower().replace(" ", "_"))
    sheet.require(chosen.among(*allowed), column, f"is none of {', '.join(allowed)}")
    return chosen


def places(sheet: Sheet, column: str) -> Counts:
    found = sheet.integers(column)
    sheet.require((found >= 0) & (found <= LAST_PLACE), column, f"is not a place up to {LAST_PLACE:,}")
    return found


def optional(sheet: Sheet, column: str, parse: Callable[[str], float]) -> Numbers:
    """Return NaN where the cell is empty or the column absent."""
    if column not in sheet:
        return np.full(len(sheet), np.nan)
    return sheet.convert(column, lambda cell: np.nan if cell in EMPTY else parse(cell), float)


def lookup(sheet: Sheet, key: str, label: str) -> dict[str, str]:
    if label not in sheet:
        return {}
    (keys, key_codes), (texts, text_codes) = sheet.codes(key), sheet.codes(label)
    found = np.unique(key_codes.astype(np.int64) * len(texts) + text_codes).tolist()
    pairs = sorted((keys[pair // len(texts)], texts[pair % len(texts)]) for pair in found)
    return {unguarded(name): unguarded(text) for name, text in pairs if text}
