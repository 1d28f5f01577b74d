"""A catalogue entry, as a participant sees it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    year: int | None = None
    abstract: str = ""
    poster: str | None = None  # a file name in the posters folder; it changes whenever the image does
    source_url: str | None = None  # where the abstract came from


@dataclass(frozen=True, slots=True)
class Credit:
    """A notice that a source requires wherever its material is shown."""

    text: str
    url: str | None = None
    logo: str | None = None  # a file name in the posters folder
