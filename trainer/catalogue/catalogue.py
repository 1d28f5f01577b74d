"""The catalogue, and what is known about an item on its way there."""

from dataclasses import dataclass, field
from pathlib import Path

from trainer.datasets import Ratings
from trainer.items import Credit, Item


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    column: int  # in the unfiltered ratings
    count: int  # of ratings
    title: str = ""
    year: int | None = None
    author: str = ""  # or artist
    director: str = ""
    imdb_id: str | None = None
    tmdb_id: int | None = None
    series: tuple[str, ...] = ()  # as the sources state them; Wikidata may name a trilogy and its franchise
    abstract: str = ""
    source_url: str | None = None
    poster: str | None = None
    facts: dict[str, str] = field(default_factory=dict)  # further columns to show, by label


@dataclass(frozen=True)
class Series:
    name: str
    kept: tuple[Entry, ...]  # one, unless the researcher includes several
    dropped: tuple[Entry, ...]


@dataclass(frozen=True)
class Catalogue:
    ratings: Ratings  # of the kept items, by the users who rated any
    items: tuple[Item, ...]  # one for each column of the ratings
    posters: Path  # the folder that holds each Item.poster and Credit.logo
    credits: tuple[Credit, ...] = ()
    dropped: dict[str, tuple[Entry, ...]] = field(default_factory=dict)  # by filter, in the order applied
    series: tuple[Series, ...] = ()

    @property
    def removed(self) -> dict[str, int]:
        """How many items each filter removed."""
        return {reason: len(entries) for reason, entries in self.dropped.items()}
