"""User and item ids: the headings they go by, and their spelling."""

import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trainer.sheets import Sheet


def _headings(*nouns: str) -> tuple[str, ...]:
    return (*(f"{noun}_id" for noun in nouns), *nouns)


USER_HEADINGS = (
    *_headings("user", "customer", "reviewer", "reader", "member", "person", "participant", "cust"),
    *("uid", *_headings("listener", "visitor", "player"), "username"),
)
ITEM_HEADINGS = (
    *_headings("item", "movie", "film", "book", "product", "anime", "game", "song", "track", "album", "business"),
    *("isbn", "asin", "parent_asin", "iid"),
)
ARTIST_HEADINGS = (*_headings("artist", "artists"), "artist_name")  # the item only where a table names nothing finer

_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_WHOLE = re.compile(rf"({_PLAIN_WHOLE.pattern})(?:[.,]00?)?")
_REFORMATTED = re.compile(r"\d([.,]\d+)?E[+-]\d+|\d[.,]\d+e[+-]?\d+|[1-9]\d{0,2}([,.'\s]\d{3})+([.,]\d+)?")
_MISSING = re.compile(r"|n/a|NA|nan|null|None|#[A-Z/0]+[!?]|#N/A", re.I)


def plain_id(cell: str) -> str:
    """One spelling for an id, such as 7 for the 7.0 that a data frame writes."""
    cell = " ".join(cell.replace("\0", "").split())  # what nobody can see must not split one person in two
    if whole := _WHOLE.fullmatch(cell):
        return whole[1]
    if _MISSING.fullmatch(cell):
        raise ValueError("marks a missing value, where an id is needed")
    if _REFORMATTED.fullmatch(cell):
        raise ValueError("is an id that a spreadsheet has reformatted. Format the column as text, and save it again")
    return unicodedata.normalize("NFC", cell)


def plain_imdb_id(cell: str) -> str:
    if not (found := re.fullmatch(r"(?:tt)?(\d{1,10})(?:[.,]0+)?", cell, re.I)):
        raise ValueError("is not an IMDb id, like tt0114709")
    return f"tt{int(found[1]):07}"


def index_ids(sheet: Sheet, column: str) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The ascending distinct ids, and each row's place among them."""
    cells, codes = sheet.codes(column)
    if all(map(_PLAIN_WHOLE.fullmatch, cells)):  # as in published files, where respelling each id would be wasted
        ids: NDArray[Any] = np.fromiter(map(int, cells), np.int64)
    else:
        ids = sheet.distinct(column, plain_id, object)
        if all(map(_PLAIN_WHOLE.fullmatch, ids)):
            ids = ids.astype(np.int64)
    distinct, places = np.unique(ids, return_inverse=True)
    return distinct.astype(str) if distinct.dtype == object else distinct, places.astype(np.int32)[codes]
