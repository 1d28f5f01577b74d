"""From any source to `Ratings`. All but the Netflix Prize are one table with a row for each rating."""

import logging
import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trainer.datasets.feedback import read_values
from trainer.datasets.ids import ARTIST_HEADINGS, ITEM_HEADINGS, USER_HEADINGS, index_ids
from trainer.datasets.layout import NETFLIX, Layout, locate
from trainer.datasets.netflix import read_netflix
from trainer.datasets.ratings import Events, Ratings, to_ratings
from trainer.errors import InputError
from trainer.options.data import RatingsOptions
from trainer.sheets import Sheet, read_sheet
from trainer.sheets.files import File
from trainer.sheets.header import Header, MissingColumn, find_header, plain_heading
from trainer.sheets.reading import read_rows
from trainer.sheets.records import Table
from trainer.sheets.sheet import line_array

log = logging.getLogger(__name__)

_STARS = ("rating", "stars", "score", "ratings", "book_rating", "user_rating", "overall", "value")
_COUNTS = (
    *("count", "counts", "plays", "play_count", "listens", "listen_count", "weight", "views", "view_count"),
    *("purchases", "quantity", "hours", "minutes", "playtime", "clicks"),
)
_VALUE_HEADINGS = {
    "stars": _STARS,
    "counts": (*_COUNTS, *_STARS),
    "clicks": ("click", "clicked", "is_click", "label", *_COUNTS, *_STARS),
}
_NAMES = ("title", "song", "track", "album", "book")  # of an item's column that may hold names in place of ids
_MAKERS = ("artist", "artistname", "artists", "author", "authors")
_TIME_HEADINGS = ("timestamp", "time", "date", "datetime", "rated_at", "created_at", "unix_review_time")


def read_ratings(source: object, **settings: Any) -> Ratings:
    """Read a data set's name, a zip, a folder, one file, a data frame or the source of a `RatingsOptions`.

    `settings` are the keys under [ratings], such as feedback="counts". A `Path` is never taken for a name.
    """
    with locate(source, **settings) as layout:
        return read_layout(layout)


def read_layout(layout: Layout) -> Ratings:
    first, options = layout.ratings[0], layout.options
    try:
        if NETFLIX.fullmatch(first.name):
            events = read_netflix(cast(list[File], layout.ratings))
        else:
            events = _read_table(first, options)
    except MissingColumn as error:
        other_feedback = " For counts or clicks in place of ratings, set feedback (--feedback)."
        raise InputError(
            f"{error} Name the columns with user_column, item_column and rating_column in study.toml, "
            "or with --user-column, --item-column and --rating-column."
            + (other_feedback if options.feedback == "stars" else "")
        ) from error
    if not events.values.any():
        raise InputError(f"{first} holds no ratings.")
    all_once = options.feedback == "counts" and (events.values == 1).all()
    ratings = to_ratings(events, options.feedback)
    pa.default_memory_pool().release_unused()  # or training would come on top of what Arrow took for reading
    if all_once and ratings.matrix.nnz == len(events.values):
        raise InputError(
            f"{first} counts each user's items once each. Name the column of counts with rating_column "
            '(--rating-column), or, if there is none, set feedback = "clicks" (--feedback clicks).'
        )
    if ratings.repeats:
        log.warning("Ratings that gave way to a later one for the same user and item: %s.", f"{ratings.repeats:,}")
    if options.feedback == "stars" and not options.scale and (highest := ratings.matrix.data.max()) <= 4:
        log.warning(
            "The highest rating is %g. If the scale does not run to 5, state it; for counts or clicks, set feedback.",
            highest,
        )
    return ratings


def _read_table(table: Table, options: RatingsOptions) -> Events:
    usual = {  # in the order of a file with no header
        "user": USER_HEADINGS,
        "item": (*ITEM_HEADINGS, "title", *ARTIST_HEADINGS),
        "rating": _VALUE_HEADINGS[options.feedback],
        "time": _TIME_HEADINGS,
    }
    named = {column: name for column in usual if (name := getattr(options, f"{column}_column"))}
    headings = usual | {column: (name,) for column, name in named.items()}
    optional = ({"time"} if options.feedback == "stars" else {"time", "rating"}) - named.keys()
    positions = None
    if all(name.isdecimal() and int(name) for name in named.values()):
        positions = {column: int(named.get(column, place + 1)) - 1 for place, column in enumerate(usual)}
        if named:  # columns in another order: those that need not be there could be anything
            positions = {column: place for column, place in positions.items() if column not in optional}

    header = find_header(table, {name: headings[name] for name in ("user", "item", "rating")}, optional, positions)
    if not header.named and not named and table.name not in ("u.data", "ratings.dat"):
        log.warning("%s has no header, so its columns are taken to be user, item, rating and time.", table)
    sheet = read_rows(table, header if "item" in named else _with_maker(header))
    if "maker" in sheet:
        _refuse_namesakes(sheet)
    lines = sheet.lines

    def times(rows: NDArray[np.intp]) -> NDArray[np.float64]:
        repeats = read_sheet(
            table, headings, optional=optional, positions=positions, only_lines=line_array(lines)[rows]
        )
        return repeats.convert("time", _moment, np.float64) if any(repeats.text("time")) else np.zeros(len(rows))

    values = read_values(sheet, options)
    return Events(*index_ids(sheet, "user"), *index_ids(sheet, "item"), values, times, sheet.columns["item"].heading)


def _with_maker(header: Header) -> Header:
    """Where items go by their names, also read who made them, if the table says."""
    headings = list(map(plain_heading, header.headings))
    makers = [place for place, heading in enumerate(headings) if heading in _MAKERS]
    if makers and headings[header.places["item"]] in _NAMES:
        return replace(header, places=header.places | {"maker": makers[0]})
    return header


def _refuse_namesakes(sheet: Sheet) -> None:
    (names, items), (_, makers) = sheet.codes("item"), sheet.codes("maker")
    one_maker = np.empty(len(names), makers.dtype)
    one_maker[items] = makers
    sheet.require(
        makers == one_maker[items],
        "item",
        f"also occurs with another {sheet.columns['maker'].heading}, so it would join different items. Add a column "
        "item_id that tells them apart. If they are one item, name this column with item_column (--item-column)",
    )


def _moment(cell: str) -> float:
    if re.fullmatch(r"-?\d+([.,]\d+)?", cell):
        return float(cell.replace(",", "."))
    iso = re.sub(r"^(\d\d)\.(\d\d)\.(\d{4})", r"\3-\2-\1", cell).replace("/", "-")
    try:
        moment = datetime.fromisoformat(iso)
    except ValueError:
        raise ValueError("must say which repeated rating is the latest. Write it like 2024-01-31 14:05") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
