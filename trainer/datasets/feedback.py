"""What a row says, and how that becomes the stars that every arm learns from."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.errors import InputError
from trainer.options.data import RatingsOptions
from trainer.sheets import Sheet
from trainer.sheets.sheet import flag, number

STARS = (0.5, 5)
CLICK_STARS = 5
# For the fifths of a user's items, from the least used. None is below 3: to choose an item is no sign of dislike.
COUNT_STARS = np.array([3, 3.5, 4, 4.5, 5], np.float32)

_VERY_BAD = 1.5  # a rating below this rounds to one star
_FEWEST_TO_JUDGE = 20  # ratings, for telling that a scale squeezes them
_USE_COUNTS = 'If they count plays, views or purchases, set feedback = "counts" (--feedback counts)'


def read_values(sheet: Sheet, options: RatingsOptions) -> NDArray[np.float32]:
    """For each row its stars or its count, and 0 where it says "not rated". With no such column, a row counts 1."""
    if "rating" not in sheet:
        return np.ones(len(sheet), np.float32)
    _, codes = sheet.codes("rating")
    values = sheet.distinct("rating", _click if options.feedback == "clicks" else number, np.float64)
    rated = values != options.unrated
    if options.feedback != "stars":
        problem = 'is below 0. If it means "none", name it with unrated (--unrated)'
        sheet.require(((values >= 0) | ~rated)[codes], "rating", problem)
        return np.where(rated, values, 0).astype(np.float32)[codes]

    low, high = options.scale or STARS
    on_scale = ((low <= values) & (values <= high)) | ~rated
    if not on_scale.all():
        advice = _advice(values[rated], np.bincount(codes)[rated])
        sheet.require(on_scale[codes], "rating", f"is off the scale of {low:g} to {high:g}. {advice}")
    if options.scale:
        if _squeezes(low, high, values[rated], np.bincount(codes)[rated]):
            raise InputError(
                f'{sheet.name}: the scale of {low:g} to {high:g} would make most of the ratings one star, "very bad". '
                f'{_USE_COUNTS} in place of the scale. If the lowest value means "not rated", name it with unrated '
                "(--unrated), and start the scale above it."
            )
        values = _onto_stars(low, high, values)
    return np.where(rated, values, 0).astype(np.float32)[codes]


def stars_for_counts(counts: csr_array) -> NDArray[np.float32]:
    """For each stored count, the stars of its fifth among that user's counts. Equal counts share their middle rank."""
    sizes = np.diff(counts.indptr).astype(np.int64)
    users = np.repeat(np.arange(len(sizes)), sizes)
    distinct = np.unique(counts.data)
    keys = users * len(distinct) + np.searchsorted(distinct, counts.data)  # these sort by user, then by count
    ordered = np.sort(keys)
    below, up_to = (np.searchsorted(ordered, keys, side) - counts.indptr[users] for side in ("left", "right"))
    stars: NDArray[np.float32] = COUNT_STARS[len(COUNT_STARS) * (below + up_to) // (2 * sizes[users])]
    return stars


def _click(cell: str) -> float:
    return float(flag(cell)) if cell.isalpha() else number(cell)


def _onto_stars(low: float, high: float, values: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 + 4 * (values - low) / (high - low)


def _squeezes(low: float, high: float, values: NDArray[np.float64], rows: NDArray[np.intp]) -> bool:
    """Whether most rows would be very bad, as no real ratings are. `rows` says how many have each value.

    A scale on which only the two ends occur is thumbs down and up, and loses nothing.
    """
    if rows.sum() < _FEWEST_TO_JUDGE or set(values.tolist()) <= {low, high}:
        return False
    return bool(rows[_onto_stars(low, high, values) < _VERY_BAD].sum() > rows.sum() / 2)


def _advice(values: NDArray[np.float64], rows: NDArray[np.intp]) -> str:
    lowest, highest, positive = values.min(), values.max(), values > 0
    advice = f"The values run from {lowest:.10g} to {highest:.10g}."
    if positive.any() and _squeezes(values[positive].min(), highest, values[positive], rows[positive]):
        return f"{advice} {_USE_COUNTS}. Otherwise, correct it"
    unrated = f"{lowest:g}" if lowest <= 0 else "a value"
    return (
        f"{advice} Correct it, or state the scale (scale in study.toml, or --scale), or that {unrated} means "
        f'"not rated" (unrated, or --unrated). {_USE_COUNTS}'
    )
