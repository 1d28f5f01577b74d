"""Where abstracts and posters come from: Wikipedia with Wikidata, TMDB or a folder, with their HTTP and cache."""

from pathlib import Path

from trainer.catalogue.sources.folder import Folder
from trainer.catalogue.sources.tmdb import Tmdb
from trainer.catalogue.sources.wikipedia import Wikipedia
from trainer.options.data import DetailsOptions


def open_source(details: DetailsOptions, cache: Path, posters: Path) -> Wikipedia | Tmdb | Folder | None:
    """Each has `describe(entries)`, which adds what it knows and stores posters in `posters`, and `credits()`."""
    match details.source.lower():
        case "wikipedia":
            return Wikipedia(details, cache, posters)
        case "tmdb":
            return Tmdb(details, cache, posters)
        case "none":
            return None
    return Folder(Path(details.source).expanduser(), posters)
