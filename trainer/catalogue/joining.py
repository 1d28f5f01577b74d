"""Join a table of items to the ratings, on the column that holds their ids.

Small numbers match by chance: joined on a row number or on another site's id, most items would get a title, and the
wrong one. So a column counts only if its heading and its values agree, and no other column fits as well.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from trainer.catalogue.catalogue import Entry
from trainer.datasets.ids import ARTIST_HEADINGS, ITEM_HEADINGS, plain_id, plain_imdb_id
from trainer.errors import InputError
from trainer.sheets.header import plain_heading
from trainer.sheets.sheet import Column, Sheet

T = TypeVar("T")

LEAST_OVERLAP = 0.5  # of the rated items or of the table's rows, whichever are fewer
LEAST_FOUND = 0.9  # of the rated items, where nothing but the numbers speaks for a column

MAYBE_ID = "maybe id"  # starts our name for each column that could hold the ids
USUAL_HEADINGS = ("id", *ITEM_HEADINGS, *ARTIST_HEADINGS)
_USUAL = set(map(plain_heading, USUAL_HEADINGS))
_ENDS_IN_ID = re.compile(r"(\b|_)[iI][dD](:token)?$|[a-z](Id|ID)$")
_SAME_THING = {"film": "movie", "track": "song", "artists": "artist", "item": "", "i": "", "product": ""}


def may_hold_ids(heading: str, item_heading: str) -> bool:
    return plain_heading(heading) in {*_USUAL, plain_heading(item_heading)} or bool(_ENDS_IN_ID.search(heading))


def thing_named(heading: str) -> str:
    """Such as "movie" for movieId. It is empty where the heading would suit any item."""
    plain = plain_heading(heading)
    thing = plain.removesuffix("id") if plain in _USUAL and plain.endswith("id") else ""
    return _SAME_THING.get(thing, thing)


def match_ids(ids: Collection[str], by_id: Mapping[str, T]) -> dict[str, T]:
    """Look ids up, also where a spreadsheet has dropped the leading zeros on one side."""
    exact = set(ids)
    loose = {item.lstrip("0"): value for item, value in by_id.items() if item.isdecimal() and item not in exact}
    found = {item: by_id.get(item, loose.get(item.lstrip("0"))) for item in ids}
    return {item: value for item, value in found.items() if value is not None}


@dataclass(frozen=True)
class _Candidate:
    """A column, with what joining on it would find."""

    name: str  # in the sheet
    column: Column
    ids: set[str]
    found: int  # of the rated items

    def numbers_the_rows(self) -> bool:
        return any(self.ids == set(map(str, range(first, first + len(self.ids)))) for first in (0, 1))

    def is_like(self, other: "_Candidate") -> bool:
        return self.column.values == other.column.values and np.array_equal(self.column.codes, other.column.codes)


@dataclass(frozen=True)
class Join:
    entries: Sequence[Entry]
    item_heading: str  # in the ratings
    setting: str  # under which the researcher can name the table's columns
    partial: bool  # whether the table may well describe only some of the items

    def rows_in(self, sheet: Sheet) -> tuple[Sheet, dict[str, int]]:
        """The rows that describe rated items, and each such item's row. What the other rows hold does not matter."""
        name = "id" if "id" in sheet else self._choose(sheet)
        if name == "imdb_id":
            keys = {entry.id: entry.imdb_id for entry in self.entries if entry.imdb_id}
            ids = np.array([_spelled(plain_imdb_id, cell) for cell in sheet.codes(name)[0]], object)
        else:
            keys, ids = {entry.id: entry.id for entry in self.entries}, sheet.distinct(name, plain_id, object)
        distinct, places = np.unique(ids, return_inverse=True)
        codes = places[sheet.codes(name)[1]]
        _, first_rows = np.unique(codes, return_index=True)
        found = match_ids(keys.values(), dict(zip(distinct.tolist(), first_rows.tolist(), strict=True)))
        if not found:
            its = f'Its "{sheet.columns[name].heading}" is like {ids[0]}' if len(ids) else "It has no rows"
            raise InputError(
                f"{sheet.name} describes none of the items in the ratings. {its}, "
                f'and their "{self.item_heading}" is like {self.entries[0].id}.'
            )
        used = np.unique(list(found.values()))
        _refuse_conflicts(sheet, name, first_rows[codes], used)
        among_used = {row: place for place, row in enumerate(used.tolist())}
        return sheet.select(used), {item: among_used[found[key]] for item, key in keys.items() if key in found}

    def _choose(self, sheet: Sheet) -> str:
        candidates = [self._candidate(name, sheet) for name in sheet.columns if name.startswith(MAYBE_ID)]
        candidates.sort(key=lambda each: (not self._has_same_heading(each), -each.found))
        first, fitting = candidates[0], list(filter(self._fits, candidates))
        if self._has_same_heading(first):
            is_outdone = not self.partial and any(first.found < each.found / 2 for each in candidates)
            if fitting and fitting[0] is first and not is_outdone:
                return first.name
        elif self._is_linked(sheet):
            return "imdb_id"
        elif fitting and all(each.is_like(fitting[0]) for each in fitting):
            return fitting[0].name
        if not any(each.found for each in candidates):
            return first.name  # there is no doubt: the table describes no item, which is reported next
        findings = ", ".join(f'"{each.column.heading}" finds {each.found:,}' for each in candidates[:4])
        raise InputError(
            f'{sheet.name}: it is not certain which column holds the ids of the ratings\' "{self.item_heading}", and a '
            f"wrong one would mix the items up. Of the {len(self.entries):,} rated items, {findings}. Look up a few of "
            f'them. If a column is right, name it in study.toml: {self.setting} = {{ id = "HEADING" }}.'
        )

    def _candidate(self, name: str, sheet: Sheet) -> _Candidate:
        ids = {_spelled(plain_id, cell) for cell in sheet.codes(name)[0]} - {""}
        found = match_ids([entry.id for entry in self.entries], dict.fromkeys(ids, True))
        return _Candidate(name, sheet.columns[name], ids, len(found))

    def _has_same_heading(self, candidate: _Candidate) -> bool:
        return plain_heading(candidate.column.heading) == plain_heading(self.item_heading)

    def _fits(self, candidate: _Candidate) -> bool:
        rated, rows, found = len(self.entries), len(candidate.ids), candidate.found
        if not found or found < LEAST_OVERLAP * min(rated, rows):
            return False
        if self._has_same_heading(candidate) or not all(entry.id.isdecimal() for entry in self.entries):
            return True
        heading = candidate.column.heading
        things = {thing_named(heading), thing_named(self.item_heading)} - {""}
        is_shared = plain_heading(heading) not in _USUAL and rows < LEAST_FOUND * len(candidate.column.codes)
        is_out_of_step = found < min(rated, rows) and candidate.numbers_the_rows()
        if len(things) > 1 or is_shared or is_out_of_step:  # a book's id for a film's, an author's id, a row number
            return False
        return self.partial or found >= LEAST_FOUND * rated

    def _is_linked(self, sheet: Sheet) -> bool:
        """Whether IMDb ids join the table exactly, as they do Kaggle's movies_metadata.csv, whose "id" is TMDB's."""
        if "imdb_id" not in sheet:
            return False
        listed = {_spelled(plain_imdb_id, cell) for cell in sheet.codes("imdb_id")[0]}
        return sum(entry.imdb_id in listed for entry in self.entries) >= LEAST_FOUND * len(self.entries)


def _spelled(spell: Callable[[str], str], cell: str) -> str:
    """Empty for a cell that holds no id."""
    try:
        return spell(cell)
    except ValueError:
        return ""


def _refuse_conflicts(sheet: Sheet, id_name: str, first_rows: NDArray[np.intp], used: NDArray[np.intp]) -> None:
    """An item may have several rows if they say the same, but for the people who made it.

    `first_rows` gives, for each row, its item's first.
    """
    differs = np.zeros(len(sheet), bool)
    for name, column in sheet.columns.items():
        if name not in (id_name, "author", "director") and not name.startswith(MAYBE_ID):
            differs |= column.codes != column.codes[first_rows]
    differs &= np.isin(first_rows, used)
    if differs.any():
        row, (ids, codes) = int(differs.argmax()), sheet.codes(id_name)
        earlier = f"{sheet.unit} {sheet.lines[first_rows[row]]}"
        raise sheet.error(row, f"item {ids[codes[row]]} is on {earlier} too, with other facts. Keep one of them.")
