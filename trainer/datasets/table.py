"""Ratings in one table, a row each: MovieLens, and a researcher's own file."""

import logging
import re
from datetime import UTC, datetime
from functools import partial

import numpy as np
from numpy.typing import NDArray

from trainer.datasets.ids import ITEM_HEADINGS, USER_HEADINGS, index_ids
from trainer.datasets.ratings import Events
from trainer.options.data import RatingsOptions
from trainer.sheets import read_sheet
from trainer.sheets.files import File
from trainer.sheets.header import find_header
from trainer.sheets.reading import is_parquet, read_rows
from trainer.sheets.sheet import Lines, number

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
        if named and "time" not in named:  # columns in another order: the fourth could be anything
            del positions["time"]
    stars = partial(to_stars, options=options)

    def times(lines: Lines, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        wanted = rows + lines.start if isinstance(lines, range) else lines[rows]
        sheet = read_sheet(file, headings, optional={"time"} - named.keys(), positions=positions, only_lines=wanted)
        return sheet.convert("time", _moment, np.float64) if any(sheet.text("time")) else np.zeros(len(rows))

    required = {column: headings[column] for column in ("user", "item", "rating")}
    header = None if is_parquet(file) else find_header(file, required, (), positions)
    if header and not header.named and not named and file.name not in ("u.data", "ratings.dat"):
        log.warning("%s has no header, so its columns are taken to be user, item, rating and time.", file)
    sheet = read_rows(file, header) if header else read_sheet(file, required)
    rated = sheet.convert("rating", stars, np.float32)
    return Events(*index_ids(sheet, "user"), *index_ids(sheet, "item"), rated, partial(times, sheet.lines))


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
