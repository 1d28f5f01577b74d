"""A catalogue entry, as a participant sees it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    year: int | None = None
    abstract: str = ""
    poster: str | None = None  # a file name in the posters folder; it changes whenever the image does
    source_url: str | None = None  # where the abstract came from
    small_poster: str | None = None  # the poster at a size for grids and lists; bundles of 0.1.0 have none
    facts: dict[str, str] = field(default_factory=dict, hash=False)  # further columns, such as {"Author": "Ovid"}

    @property
    def thumbnail(self) -> str | None:
        """The image to show where several items share a page."""
        return self.small_poster or self.poster


@dataclass(frozen=True, slots=True)
class Credit:
    """A notice that a source requires wherever its material is shown."""

    text: str
    url: str | None = None
    logo: str | None = None  # a file name in the posters folder
