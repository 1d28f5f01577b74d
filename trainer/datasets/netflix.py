"""The Netflix Prize's ratings: a line "film:" precedes that film's lines "user,stars,date"."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from trainer.datasets.ratings import Events
from trainer.errors import InputError
from trainer.progress import track
from trainer.sheets.files import File, blocks

_COLUMNS = {"id": pa.int32(), "stars": pa.int8(), "day": pa.date32()}
_LINE = re.compile(r"|\d{1,7}:|\d{1,7},[1-5],\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")
_HIGHEST_ID = 9_999_999


def read_netflix(files: Sequence[File]) -> Events:
    parts = [part for file in track(files, "Reading the Netflix Prize") for part in _read(file)]
    if not parts:
        raise InputError(f"{files[0]} is empty.")
    columns = [list(column) for column in zip(*parts, strict=True)]
    parts.clear()
    users, items, stars, days = (np.concatenate(columns.pop(0)) for _ in range(4))
    return Events(*_renumber(users), *_renumber(items), stars.astype(np.float32), days.__getitem__, "movie_id")


def _renumber(ids: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The ascending distinct ids, and each row's place among them, without sorting a hundred million rows."""
    used = np.zeros(_HIGHEST_ID + 1, bool)
    used[ids] = True
    return np.flatnonzero(used), (used.cumsum(dtype=np.int32) - 1)[ids]


def _read(file: File) -> Iterator[tuple[NDArray[Any], ...]]:
    film = 0
    for text in blocks(file, "latin-1"):
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text.replace(":", ",-1,1970-01-01").encode()),  # a film's line becomes a row of -1 stars
                pyarrow.csv.ReadOptions(column_names=list(_COLUMNS)),
                convert_options=pyarrow.csv.ConvertOptions(column_types=_COLUMNS, null_values=[]),
            )
        except pa.ArrowInvalid:
            raise _first_fault(file) from None
        ids, stars, days = table["id"].to_numpy(), table["stars"].to_numpy(), table["day"].cast("int32").to_numpy()
        rated = (stars >= 1) & (stars <= 5)
        starts = np.flatnonzero(~rated)
        films = np.repeat(np.r_[np.int32(film), ids[starts]], np.diff(np.r_[0, starts, len(ids)]))
        if len(starts) != text.count(":") or not films.all() or ((ids < 0) | (ids > _HIGHEST_ID)).any():
            raise _first_fault(file)
        film = films[-1] if len(films) else film
        yield ids[rated], films[rated], stars[rated], days[rated]


def _first_fault(file: File) -> InputError:
    lines = (line for text in blocks(file, "latin-1") for line in text[:-1].split("\n"))
    for number, line in enumerate(lines, 1):
        if not _LINE.fullmatch(line) or (number == 1 and not line.endswith(":")):
            expected = 'a film, like "1:"' if number == 1 else '"film:" or "user,stars from 1 to 5,date"'
            return InputError(f'{file}, line {number}: "{line[:80]}" is not {expected}.')
    return InputError(f"{file} holds an impossible date or film. Download or copy it again.")
