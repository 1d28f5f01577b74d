"""Read what the titles, links and details tables say about each item."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from trainer.catalogue.catalogue import Entry
from trainer.catalogue.titles import parse_title, tidy
from trainer.datasets.ids import ITEM_HEADINGS, plain_id
from trainer.errors import InputError
from trainer.sheets import read_sheet
from trainer.sheets.files import File, read_text
from trainer.sheets.reading import is_parquet

Row = tuple[int, str, dict[str, Any]]  # a line, its item's id, and the fields of Entry that it gives

_BLANK = re.compile(r"|null|nan|n/a|#n/a|na|\\n|0|0\.0", re.I)
_NETFLIX_LINE = re.compile(r'(\d+),(\d{4}|NULL|),(?:"((?:[^"]|"")*)"|(.*?)),*', re.ASCII)


def _year(cell: str) -> int:
    if found := re.fullmatch(r"(-?\d{1,4})(?:[.,]0)?|(\d{4})[-/]\d\d?[-/]\d.*|\d\d?[-/.]\w+[-/.](\d{4})", cell):
        year = int(found[found.lastindex or 0])
        if not 0 < year < 100:
            return year
    raise ValueError("is not a year in full, like 1995")


def _imdb_id(cell: str) -> str:
    if not (found := re.fullmatch(r"(?:tt)?(\d{1,10})(?:[.,]0)?", cell, re.I)):
        raise ValueError("is not an IMDb id, like tt0114709")
    return f"tt{int(found[1]):07}"


def _tmdb_id(cell: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,10})(?:[.,]0)?", cell)):
        raise ValueError("is not a TMDB id, like 862")
    return int(found[1])


def _url(cell: str) -> str:
    if not re.fullmatch(r"https?://[^\s/\[\]]+(/.*)?", cell, re.I):
        raise ValueError("is not a web address that starts with https://")
    return cell


_FIELDS: dict[str, tuple[Sequence[str], Callable[[str], object]]] = {  # its headings, and how to read a cell
    "title": (("title", "movie_title", "book_title", "name"), str),
    "year": (("year", "release_year", "publication_year", "original_publication_year", "year_of_publication"), _year),
    "series": (("series", "franchise"), lambda cell: (tidy(cell),)),
    "imdb_id": (("imdb_id", "imdb"), _imdb_id),
    "tmdb_id": (("tmdb_id", "tmdb"), _tmdb_id),
    "abstract": (("abstract", "overview", "description", "summary", "synopsis", "plot"), str),
    "source_url": (("source_url",), _url),
}


def read_titles(file: File, id_heading: str | None) -> Iterator[Row]:
    name = file.name.lower()
    positions = {"id": 0, "title": 1} if name.endswith((".dat", ".item")) else None
    if name.startswith("movie_titles.") and not is_parquet(file):
        lines = read_text(file).split("\n")
        if _NETFLIX_LINE.fullmatch(lines[0]):
            return _netflix_titles(file, lines)
        positions = {"id": 0, "year": 1, "title": 2}  # as a spreadsheet saves them again
    return _read(file, id_heading, ["title"], ["year", "series", "imdb_id", "tmdb_id"], positions)


def read_links(file: File, id_heading: str | None) -> Iterator[Row]:
    return _read(file, id_heading, [], ["imdb_id", "tmdb_id"])


def read_details(file: File, id_heading: str | None, *, need_abstract: bool) -> Iterator[Row]:
    fields = ["abstract", "source_url", "series", "title", "year"]
    return _read(file, id_heading, fields[:need_abstract], fields[need_abstract:])


def _read(
    file: File,
    id_heading: str | None,
    required: list[str],
    optional: list[str],
    positions: dict[str, int] | None = None,
) -> Iterator[Row]:
    fields = required + optional
    ids = (*filter(None, [id_heading]), ITEM_HEADINGS[0], "id", *ITEM_HEADINGS[1:])
    headings = {"id": ids} | {field: _FIELDS[field][0] for field in fields}
    sheet = read_sheet(file, headings, optional=optional, positions=positions)

    def column(field: str) -> list[Any]:
        parse = _FIELDS[field][1]
        return list(sheet.convert(field, lambda cell: None if _is_blank(field, cell) else parse(cell), object))

    columns = {field: column(field) for field in fields if field in sheet}
    for row, item in enumerate(sheet.convert("id", plain_id, object)):
        yield int(sheet.lines[row]), item, {field: cells[row] for field, cells in columns.items() if cells[row]}


def _is_blank(field: str, cell: str) -> bool:
    return not cell if field == "title" else bool(_BLANK.fullmatch(cell))


def _netflix_titles(file: File, lines: list[str]) -> Iterator[Row]:
    """These have no header, and no quotes around a title's commas."""
    for number, line in enumerate(lines, 1):
        if found := _NETFLIX_LINE.fullmatch(line.strip()):
            item, year, quoted, bare = found.groups()
            title = quoted.replace('""', '"') if quoted else bare
            yield number, item, {"title": title} | ({"year": int(year)} if year.isdecimal() else {})
        elif line.strip(", "):
            raise InputError(f'{file}, line {number}: "{line[:80]}" is not "id,year,title".')


def merge(entries: Sequence[Entry], file: File, rows: Iterator[Row]) -> list[Entry]:
    """Add a table's facts to the entries, in place of what was known."""
    facts: dict[str, dict[str, Any]] = {}
    lines: dict[str, int] = {}
    for line, item, fields in rows:
        if facts.setdefault(item, fields) != fields:
            raise InputError(f"{file}, line {line}: item {item} is on line {lines[item]} too. Keep one of them.")
        lines[item] = line
    matched = match_ids([entry.id for entry in entries], facts)
    if not matched:
        found = (
            f"Its ids are like {next(iter(facts))}, and theirs like {entries[0].id}." if facts else "It has no rows."
        )
        raise InputError(f"{file} describes none of the items in the ratings. {found}")
    return [replace(entry, **_titled(matched[entry.id])) if entry.id in matched else entry for entry in entries]


def match_ids(ids: Sequence[str], by_id: Mapping[str, Any]) -> dict[str, Any]:
    """Look ids up, also where a spreadsheet has dropped the leading zeros on one side."""
    exact = set(ids)
    loose = {item.lstrip("0"): value for item, value in by_id.items() if item.isdecimal() and item not in exact}
    found = {item: by_id.get(item, loose.get(item.lstrip("0"))) for item in ids}
    return {item: value for item, value in found.items() if value is not None}


def _titled(fields: dict[str, Any]) -> dict[str, Any]:
    if "title" not in fields:
        return fields
    title = parse_title(fields["title"])
    implied = {"year": title.year, "series": title.series and (title.series,)}
    return {field: value for field, value in implied.items() if value} | fields | {"title": title.name}
