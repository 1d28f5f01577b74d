"""Ratings in one table, a row each: MovieLens, and a researcher's own file."""

import logging
import re
from datetime import UTC, datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from trainer.datasets.events import Events
from trainer.datasets.ids import ITEM_HEADINGS, USER_HEADINGS, index_ids
from trainer.errors import InputError
from trainer.options.data import RatingsOptions
from trainer.sheets import read_sheet
from trainer.sheets.files import File
from trainer.sheets.header import MissingColumn
from trainer.sheets.sheet import number

log = logging.getLogger(__name__)

_HEADINGS = {  # in the order of a file with no header
    "user": USER_HEADINGS,
    "item": (*ITEM_HEADINGS, "title"),
    "rating": ("rating", "stars", "score", "ratings", "book_rating", "user_rating", "overall", "value"),
    "time": ("timestamp", "time", "date", "datetime", "rated_at", "created_at", "unix_review_time"),
}


def read_table(file: File, options: RatingsOptions) -> Events:
    named = {column: name for column in _HEADINGS if (name := getattr(options, f"{column}_column"))}
    headings = _HEADINGS | {column: (name,) for column, name in named.items()}
    positions = None
    if all(name.isdecimal() and int(name) for name in named.values()):
        positions = {column: int(named.get(column, place + 1)) - 1 for place, column in enumerate(_HEADINGS)}
    read = partial(read_sheet, file, positions=positions)
    try:
        sheet = read({column: headings[column] for column in ("user", "item", "rating")})
    except MissingColumn as error:
        raise InputError(
            f"{error} Name the columns with user_column, item_column and rating_column in study.toml, "
            "or with --user-column, --item-column and --rating-column."
        ) from error
    if len({column.heading for column in sheet.columns.values()}) < 3:
        raise InputError(f"{file}: the user, the item and the rating need a column each. Check the column settings.")
    if not sheet.has_header and not named and file.name not in ("u.data", "ratings.dat"):
        log.warning("%s has no header, so its columns are taken to be user, item, rating and time.", file)
    lines = sheet.lines

    def times(rows: NDArray[np.intp]) -> NDArray[np.float64]:
        wanted = rows + lines.start if isinstance(lines, range) else lines[rows]
        again = read(headings, optional={"time"} - named.keys(), only_lines=wanted)
        return again.convert("time", _moment, np.float64) if "time" in again else np.zeros(len(rows))

    stars = sheet.convert("rating", partial(to_stars, options=options), np.float32)
    return Events(*index_ids(sheet, "user"), *index_ids(sheet, "item"), stars, times)


def to_stars(cell: str, options: RatingsOptions) -> float:
    value = number(cell)
    if value == options.unrated:
        return 0
    low, high = options.scale or (0.5, 5)
    if not low <= value <= high:
        raise ValueError(
            f"is off the scale of {low:g} to {high:g}. Correct it, or state the scale (scale in study.toml, or --scale)"
            + (', or that 0 means "not rated" (unrated, or --unrated)' if value == 0 else "")
        )
    return 1 + 4 * (value - low) / (high - low) if options.scale else value


def _moment(cell: str) -> float:
    if re.fullmatch(r"-?\d+([.,]\d+)?", cell):
        return float(cell.replace(",", "."))
    iso = re.sub(r"^(\d\d)\.(\d\d)\.(\d{4})", r"\3-\2-\1", cell).replace("/", "-")
    try:
        moment = datetime.fromisoformat(iso)
    except ValueError:
        raise ValueError("must say which repeated rating is the latest. Write it like 2024-01-31 14:05") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
