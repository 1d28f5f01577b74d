"""Find a table's separator, its header, and the wanted columns in it."""

import csv
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from trainer.errors import InputError

Wanted = Mapping[str, Sequence[str]]  # our name for a column -> the headings it may have, best first

SEPARATORS = ("::", "\t", ";", "|", ",", " ")  # a comma or a space is the likeliest to be part of a cell
LINES_SEARCHED = 50


@dataclass(frozen=True)
class Header:
    separator: str
    lines: int  # how many come before the data
    headings: list[str]
    places: dict[str, int]


def find_header(
    name: str, start: str, wanted: Wanted, optional: Collection[str], positions: Mapping[str, int] | None
) -> Header:
    lines = start.split("\n", LINES_SEARCHED)[:LINES_SEARCHED]
    required = [column for column in wanted if column not in optional]
    rows = [
        (number, separator, _split(line, separator)) for number, line in enumerate(lines) for separator in SEPARATORS
    ]
    filled = [row for row in rows if any(map(_plain, _split(lines[row[0]], ",")))]
    if not filled:
        raise InputError(f"{name} is empty.")

    def likeness(row: tuple[int, str, list[str]]) -> tuple[int, bool, int]:
        found = _matches(row[2], wanted)
        spaced = row[1] == " "  # as is any title above the header
        return (
            0 if spaced and not all(map(found.get, required)) else sum(map(found.__contains__, required)),
            not spaced,
            len(found),
        )

    number, separator, cells = best = max(filled, key=likeness)
    if positions and likeness(best)[0] < len(required):
        width = max(positions[column] for column in required) + 1
        first = next((row for row in filled if row[0] == filled[0][0] and len(row[2]) >= width), None)
        if first and _is_data(first[2], first[1], wanted):
            places = {column: place for column, place in positions.items() if place < len(first[2])}
            return Header(first[1], first[0], [f"column {n + 1}" for n in range(len(first[2]))], places)
    if not likeness(best)[0]:
        number, separator, cells = max((row for row in filled if row[1] != " "), key=lambda row: len(row[2]))
    return Header(separator, number + 1, cells, place_columns(f"{name}, line {number + 1}", cells, wanted, optional))


def place_columns(where: str, headings: Sequence[str], wanted: Wanted, optional: Collection[str]) -> dict[str, int]:
    found = _matches(headings, wanted)
    for column, names in wanted.items():
        if column not in found and column not in optional:
            raise MissingColumn(
                f"{where}: there is no column {' or '.join(map(repr, names[:3]))}. "
                f"The header has: {', '.join(filter(None, headings))[:300]}."
            )
        if len(found.get(column, ())) > 1:
            raise InputError(f'{where}: two columns are called "{headings[found[column][0]]}". Remove or rename one.')
    return {column: places[0] for column, places in found.items()}


class MissingColumn(InputError):
    """A required column is absent. A caller that lets users name columns can add how."""


def _matches(headings: Sequence[str], wanted: Wanted) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, heading in enumerate(headings):
        places.setdefault(_plain(heading), []).append(place)
    found = {column: [places[key] for key in map(_plain, names) if key in places] for column, names in wanted.items()}
    return {column: matches[0] for column, matches in found.items() if matches}


def _is_data(cells: list[str], separator: str, wanted: Wanted) -> bool:
    numeric = [cell.replace(",", "").replace(".", "").lstrip("-").isdecimal() for cell in cells]
    numbered = cells == [str(place) for place in range(len(cells))]  # the header that pandas invents
    return (all(numeric) if separator == " " else any(numeric)) and not numbered and not _matches(cells, wanted)


def _plain(heading: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


def _split(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    cells = line.split("::") if separator == "::" else next(csv.reader([line], delimiter=separator), [])
    return [cell.strip() for cell in cells]
