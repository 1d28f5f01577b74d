"""Where ratings and details come from, and which items make the catalogue."""

from trainer.options import Options


class RatingsOptions(Options):
    """The ratings that the arms learn from."""

    source: str
    """A data set's name (such as "ml-25m"), a zip, a folder or one ratings file."""


class DetailsOptions(Options):
    """Posters and abstracts."""

    source: str = "wikipedia"
    """Either "wikipedia", "tmdb", or a folder that holds details.csv and posters/."""


class CatalogueOptions(Options):
    """Which items participants can see."""

    min_ratings: int | None = None
    """The fewest ratings an item needs. By default this is scaled to the data."""
