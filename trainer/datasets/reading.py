"""From any source to `Ratings`."""

import logging
from pathlib import Path

from trainer.datasets.layout import NETFLIX, locate
from trainer.datasets.netflix import read_netflix
from trainer.datasets.ratings import Ratings, to_ratings
from trainer.datasets.table import read_table
from trainer.errors import InputError
from trainer.options.data import RatingsOptions
from trainer.sheets.header import MissingColumn

log = logging.getLogger(__name__)


def read_ratings(source: str | Path | RatingsOptions) -> Ratings:
    """Read a data set's name, a zip, a folder or one file. A `Path` is never taken for a name."""
    if not isinstance(source, RatingsOptions):
        source = RatingsOptions(source=source if isinstance(source, str) else str(source.absolute()))
    with locate(source) as layout:
        first = layout.ratings[0]
        try:
            events = read_netflix(layout.ratings) if NETFLIX.fullmatch(first.name) else read_table(first, source)
        except MissingColumn as error:
            raise InputError(
                f"{error} Name the columns with user_column, item_column and rating_column in study.toml, "
                "or with --user-column, --item-column and --rating-column."
            ) from error
        if not events.stars.any():
            raise InputError(f"{first} holds no ratings.")
        ratings = to_ratings(events)
    if ratings.repeats:
        log.warning("Ratings that gave way to a later one for the same user and item: %s.", f"{ratings.repeats:,}")
    if not source.scale and (highest := ratings.matrix.data.max()) <= 4:
        log.warning("The highest rating is %g. If the scale does not run to 5, state it.", highest)
    return ratings
