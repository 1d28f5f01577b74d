"""Find a table's separator, its header, and the wanted columns in it."""

import csv
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from trainer.errors import InputError
from trainer.sheets.files import File, blocks, encoding_of
from trainer.sheets.records import Frame, Table, has_records, record_headings

Wanted = Mapping[str, Sequence[str]]  # our name for a column -> the headings it may have, best first

SEPARATORS = ("::", "\t", ";", "|", ",", " ")  # a comma or a space is the likeliest to be part of a cell
LINES_SEARCHED = 50
_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")  # as in "item_id:token"


@dataclass(frozen=True)
class Header:
    separator: str
    lines: int  # how many come before the data
    headings: list[str]
    places: dict[str, int]
    encoding: str = ""
    named: bool = True  # False for a file with no header


class _Split(NamedTuple):
    line: int
    separator: str
    cells: list[str]


def find_header(table: Table, wanted: Wanted, optional: Collection[str], positions: Mapping[str, int] | None) -> Header:
    if isinstance(table, Frame) or has_records(table):
        headings = record_headings(table)
        return Header("", 0, headings, _place_columns(str(table), headings, wanted, optional))
    return _text_header(table, wanted, optional, positions)


def _text_header(file: File, wanted: Wanted, optional: Collection[str], positions: Mapping[str, int] | None) -> Header:
    """Of all the ways to split the first lines, the one that shows most of the wanted headings."""
    encoding = encoding_of(file)
    lines = next(blocks(file, encoding, 2**17), "").split("\n")[:LINES_SEARCHED]
    splits = [
        _Split(number, separator, _split(line, separator))
        for number, line in enumerate(lines, 1)
        if plain_heading(line)
        for separator in SEPARATORS
        if separator in line or separator == ","
    ]
    if not splits:
        raise InputError(f"{file} is empty.")
    required = set(wanted) - set(optional)

    def likeness(split: _Split) -> tuple[int, bool, int, int]:
        found = _matches(split.cells, wanted).keys()
        if split.separator == " " and not found >= required:  # as is any title above the header
            return 0, False, 0, 0
        return len(found & required), split.separator != " ", len(found), len(split.cells)

    best = max(splits, key=likeness)
    worded = {column: [name for name in names if not name.isdecimal()] for column, names in wanted.items()}
    if positions and not _matches(best.cells, worded).keys() >= required:  # a number names a place, not a heading
        width = max(positions.get(column, 0) for column in required) + 1
        first = next((split for split in splits if split.line == splits[0].line and len(split.cells) >= width), None)
        if first and _is_data(first, worded):
            headings = [f"column {place + 1}" for place in range(len(first.cells))]
            places = {
                column: place for column, place in positions.items() if column in wanted and place < len(headings)
            }
            return Header(first.separator, first.line - 1, headings, _apart(str(file), places), encoding, named=False)
    places = _place_columns(f"{file}, line {best.line}", best.cells, wanted, optional)
    return Header(best.separator, best.line, best.cells, places, encoding)


def _place_columns(where: str, headings: Sequence[str], wanted: Wanted, optional: Collection[str]) -> dict[str, int]:
    found = _matches(headings, wanted)
    for column, names in wanted.items():
        if column not in found and column not in optional:
            raise MissingColumn(
                f"{where}: there is no column {' or '.join(map(repr, names[:3]))}. "
                f"The header has: {', '.join(filter(None, headings))[:300]}."
                + ("" if found else " If that is a row of data, add a header.")
            )
        if len(found.get(column, ())) > 1:
            raise InputError(f'{where}: two columns are called "{headings[found[column][0]]}". Remove or rename one.')
    return _apart(where, {column: places[0] for column, places in found.items()})


def _apart(where: str, places: dict[str, int]) -> dict[str, int]:
    if shared := [column for column, place in places.items() if list(places.values()).count(place) > 1]:
        raise MissingColumn(f"{where}: one column cannot be both the {shared[0]} and the {shared[1]}.")
    return places


class MissingColumn(InputError):
    """A required column is absent. A caller that lets users name columns can add how."""


def _matches(headings: Sequence[str], wanted: Wanted) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, heading in enumerate(headings):
        places.setdefault(plain_heading(heading), []).append(place)
    found = {
        column: [places[key] for key in map(plain_heading, names) if key in places] for column, names in wanted.items()
    }
    return {column: matches[0] for column, matches in found.items() if matches}


def _is_data(split: _Split, wanted: Wanted) -> bool:
    numeric = [cell.replace(",", "").replace(".", "").lstrip("-").isdecimal() for cell in split.cells]
    numbered = split.cells == [str(place) for place in range(len(numeric))]  # the header that pandas invents
    return (all if split.separator == " " else any)(numeric) and not numbered and not _matches(split.cells, wanted)


@lru_cache(1000)
def plain_heading(heading: str) -> str:
    """The same for each way to type a heading."""
    heading = _RECBOLE_TYPE.sub("", heading)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


def _split(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    cells = (
        line.split("::") if separator == "::" else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    )
    return [cell.strip() for cell in cells]
