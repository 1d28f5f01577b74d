"""One module a format: what a page shows, what an answer is, and how a held-out user answers."""

from trainer.formats.format import LIKED, PICKED, Answer, Format, Misfit
from trainer.formats.grid import Grid
from trainer.formats.pair import EQUAL, Pair
from trainer.formats.rating import Rating
from trainer.formats.search import Search
from trainer.models.ranking import NONE
from trainer.options.arms import ArmOptions

RATING = Rating()

__all__ = [
    "EQUAL", "LIKED", "NONE", "PICKED", "RATING", "Answer", "Format", "Grid", "Misfit", "Pair", "Rating", "Search",
    "format_of",
]  # fmt: skip


def format_of(options: ArmOptions) -> Format:
    formats = RATING, Grid(options.grid_size), Pair(), Search(options.favourites)
    return next(each for each in formats if each.name == options.format)
