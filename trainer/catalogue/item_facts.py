"""Read what the titles, links and details tables say about each rated item."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from trainer.catalogue.catalogue import Entry
from trainer.catalogue.joining import MAYBE_ID, USUAL_HEADINGS, Join, may_hold_ids, thing_named
from trainer.catalogue.titles import parse_title, tidy
from trainer.datasets.ids import plain_imdb_id
from trainer.datasets.layout import NETFLIX, Layout
from trainer.errors import InputError
from trainer.sheets import Sheet
from trainer.sheets.files import File, read_text
from trainer.sheets.header import Header, MissingColumn, find_header, plain_heading
from trainer.sheets.reading import read_rows
from trainer.sheets.records import Frame, Table, has_records

MOST_SHORT_YEARS = 0.1  # as a share of the years. A few below 100 are ancient works; more have lost their century

_NOT_A_YEAR = 'is not a year in full, like 1995. Correct it, or leave the column unread by naming it as year = ""'
_BLANK = re.compile(r"|null|nan|n/a|#n/a|na|\\n|0|0\.0", re.I)
_NETFLIX_LINE = re.compile(r'(\d+),(\d{4}|NULL|),(?:"((?:[^"]|"")*)"|(.*?)),*', re.ASCII)


def _year(cell: str) -> int | None:
    """From a year, or from a date that gives its year in full. A word such as "unknown" gives none."""
    alone = re.fullmatch(r"(-?\d{1,4})(?:[.,]0+)?|((?:18|19|20)\d\d)[01]\d[0-3]\d", cell)
    if found := alone or re.search(r"(?<![\d,])(\d{4})(?!\d)", cell):
        return int(found[found.lastindex or 0])
    if re.search(r"\d", cell):
        raise ValueError(_NOT_A_YEAR)
    return None


def _tmdb_id(cell: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,10})(?:[.,]0+)?", cell)):
        raise ValueError("is not a TMDB id, like 862")
    return int(found[1])


def _url(cell: str) -> str:
    if not re.fullmatch(r"https?://[^\s/\[\]]+(/.*)?", cell, re.I):
        raise ValueError("is not a web address that starts with https://")
    return cell


# These help to find the header. Which column holds the ids is decided later, with their values.
_SURE_IDS = [heading for heading in USUAL_HEADINGS if heading.endswith(("id", "isbn", "asin"))]
_THINGS = ("movie", "film", "book", "item", "anime", "game", "product", "track", "song", "album")
_TITLES = (
    *("title", "movie_title", "book_title", "name"),
    *(f"{thing}_{word}" for thing in _THINGS for word in ("title", "name")),
    *("primary_title", "original_title"),
)
_AUTHORS = ("author", "authors", "book_author", "author_name", "artist", "artists", "artist_name", "creator")
_YEARS = (
    *("year", "release_year", "publication_year", "original_publication_year", "year_of_publication", "start_year"),
    *("year_published", "published_year", "year_of_release", "release_date", "date_released", "released"),
    *("publication_date", "publish_date", "published_date", "date_published", "first_air_date", "aired", "premiered"),
)
_FIELDS: dict[str, tuple[Sequence[str], Callable[[str], object]]] = {  # of Entry: its headings, and how to read a cell
    "title": (_TITLES, str),
    "year": (_YEARS, _year),
    "author": (_AUTHORS, tidy),
    "director": (("director", "directors"), tidy),
    "series": (("series", "franchise"), lambda cell: (tidy(cell),)),
    "imdb_id": (("imdb_id", "imdb"), plain_imdb_id),
    "tmdb_id": (("tmdb_id", "tmdb"), _tmdb_id),
    "abstract": (("abstract", "overview", "description", "summary", "synopsis", "plot"), str),
    "source_url": (("source_url",), _url),
}
_OF_A_WORK = ("title", "year", "author", "director", "series")


@dataclass(frozen=True)
class ItemTable:
    table: Table
    setting: str  # under which its columns can be named
    named: Mapping[Any, str]  # what that setting holds
    fields: Sequence[str]
    required: Sequence[str] = ()
    positions: Mapping[str, int] = field(default_factory=dict)  # of the columns, in a kind of file that has no header
    partial: bool = False  # whether it may well describe only some of the items


def links_table(layout: Layout) -> ItemTable | None:
    if not layout.links:
        return None
    return ItemTable(layout.links, "links_columns", layout.options.links_columns, ("imdb_id", "tmdb_id"), partial=True)


def details_table(file: File, named: Mapping[Any, str], *, need_abstract: bool) -> ItemTable:
    required = ["abstract"] if need_abstract else []
    return ItemTable(file, "columns", named, ("abstract", "source_url", *_OF_A_WORK), required, partial=True)


def titles_in_ratings(layout: Layout, item_heading: str) -> ItemTable | None:
    """The last resort, as a title there may be that of a review. A name may be the user's, and a year the rating's."""
    ratings = layout.ratings[0]
    if layout.titles or NETFLIX.fullmatch(ratings.name):
        return None
    wanted = {"title": [heading for heading in _TITLES if heading != "name"]}
    header = find_header(ratings, wanted, wanted.keys(), None)
    named: dict[Any, str] = {name: header.headings[place] for name, place in header.places.items()}
    named |= layout.options.titles_columns
    if "title" not in named:
        return None
    return ItemTable(ratings, "titles_columns", {"id": item_heading} | named, sorted(named.keys() - {"id"}), ["title"])


def titles_table(layout: Layout, item_heading: str) -> ItemTable | None:
    if not layout.titles:
        return None
    named = layout.options.titles_columns
    file = _likeliest(layout.titles, item_heading)
    table: Table = file
    positions = {"id": 0, "title": 1} if file.name.lower().endswith((".dat", ".item")) else {}
    if file.name.lower().startswith("movie_titles.") and not has_records(file):
        table, positions = _netflix_titles(file) or file, {"id": 0, "year": 1, "title": 2}
    return ItemTable(table, "titles_columns", named, (*_OF_A_WORK, "imdb_id", "tmdb_id"), ["title"], positions)


def _likeliest(files: Sequence[File], item_heading: str) -> File:
    """Of tables for different things, such as songs and artists, the one for the thing that is rated."""
    things = {file: thing_named(re.split(r"s?[._]", file.name.lower())[0] + "_id") for file in files}
    fitting = [file for file, thing in things.items() if thing in ("", thing_named(item_heading))]
    if not fitting and len(set(things.values())) > 1:
        raise InputError(f"{files[0]} and {files[-1].name} could both hold the titles. Name one with titles.")
    return (fitting or files)[0]


def _netflix_titles(file: File) -> Frame | None:
    """These have no header, and no quotes around a title's commas, unless a spreadsheet has saved them again."""
    lines = read_text(file).split("\n")
    if not _NETFLIX_LINE.fullmatch(lines[0]):
        return None
    rows = []
    for number, line in enumerate(lines, 1):
        if found := _NETFLIX_LINE.fullmatch(line.strip()):
            item, year, quoted, bare = found.groups()
            rows.append({"movie_id": item, "year": year, "title": quoted.replace('""', '"') if quoted else bare})
        elif line.strip(", "):
            raise InputError(f'{file}, line {number}: "{line[:80]}" is not "id,year,title".')
    return Frame(pa.Table.from_pylist(rows), str(file))


def add_facts(entries: Sequence[Entry], source: ItemTable, item_heading: str, show: Mapping[str, str]) -> list[Entry]:
    """Add a table's facts to the entries, in place of what was known. `show` maps labels to further headings."""
    header = _header(source, item_heading, show)
    sheet = read_rows(source.table, header)
    sheet, rows = Join(entries, item_heading, source.setting, source.partial).rows_in(sheet)
    fields = {name: _cells(sheet, name) for name in source.fields if name in sheet}
    further = {label: sheet.text(f"show {label}") for label in show if f"show {label}" in sheet}

    def described(entry: Entry, row: int) -> Entry:
        facts = {label: tidy(cells[row]) for label, cells in further.items() if not _is_blank("show", cells[row])}
        stated = _titled({name: cells[row] for name, cells in fields.items() if cells[row]})
        return replace(entry, **stated, facts=entry.facts | facts)

    return [described(entry, rows[entry.id]) if entry.id in rows else entry for entry in entries]


def _header(source: ItemTable, item_heading: str, show: Mapping[str, str]) -> Header:
    """With places for the fields, for each "show LABEL", and for "id" or else for each "maybe id PLACE"."""
    named = {name: heading for name, heading in source.named.items() if name != "id"}
    taken = set(map(plain_heading, named.values()))
    usual = {"id": _SURE_IDS} | {name: _FIELDS[name][0] for name in source.fields}
    wanted = {name: [each for each in headings if plain_heading(each) not in taken] for name, headings in usual.items()}
    wanted |= {name: [heading] for name, heading in named.items()}
    wanted = {name: headings for name, headings in wanted.items() if headings != [""]}  # so a column is left unread
    numbered = {name: int(place) - 1 for name, place in source.named.items() if place.isdecimal() and int(place)}
    positions = {**source.positions, **numbered}
    id_position = positions.pop("id", None)

    def how(name: str) -> str:
        return f'Name its columns in study.toml, as in {source.setting} = {{ {name} = "HEADING" }}.'

    try:
        header = find_header(source.table, wanted, wanted.keys() - {*source.required, *named}, positions)
    except MissingColumn as error:
        raise InputError(f"{error} {how([*source.required, 'id'][0])}") from error

    by_heading = {plain_heading(heading): place for place, heading in enumerate(header.headings)}
    ids: dict[str, int | None]
    if not header.named and id_position is not None and id_position < len(header.headings):
        ids = {"id": id_position}
    elif "id" in source.named:
        ids = {"id": by_heading.get(plain_heading(source.named["id"]))}
    else:
        ids = {f"{MAYBE_ID} {n}": n for n, heading in enumerate(header.headings) if may_hold_ids(heading, item_heading)}
    if not ids or None in ids.values():
        raise InputError(
            f'{source.table}: there is no column "{source.named.get("id", item_heading)}" for the items\' ids. '
            f"The header has: {', '.join(header.headings)[:300]}. {how('id')}"
        )
    further = {
        f"show {label}": by_heading.get(plain_heading(heading), header.places.get(heading.lower()))
        for label, heading in show.items()
    }
    places = {**header.places, "id": None, **ids, **further}
    return replace(header, places={name: place for name, place in places.items() if place is not None})


def _cells(sheet: Sheet, name: str) -> list[Any]:
    parse = _FIELDS[name][1]
    cells: list[Any] = sheet.convert(name, lambda cell: None if _is_blank(name, cell) else parse(cell), object).tolist()
    if name == "year":
        years = np.array([year or 0 for year in cells])
        short, dated = (years > 0) & (years < 100), np.count_nonzero(years)
        if short.sum() == dated or short.sum() > max(1, MOST_SHORT_YEARS * dated):
            sheet.require(~short, name, _NOT_A_YEAR)
    return cells


def _is_blank(name: str, cell: str) -> bool:
    if name == "title" or (name == "show" and cell.startswith("0")):
        return not cell
    return bool(_BLANK.fullmatch(cell))


def _titled(fields: dict[str, Any]) -> dict[str, Any]:
    """With the year and the series that a title holds, where no column gives them."""
    if "title" not in fields:
        return fields
    title = parse_title(fields["title"])
    implied = {"year": title.year, "series": title.series and (title.series,)}
    return {name: value for name, value in implied.items() if value} | fields | {"title": title.name}
