"""Read, filter, describe and filter again, so that details are fetched only for items that could be kept."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from trainer.catalogue.abstracts import make_abstract
from trainer.catalogue.catalogue import Catalogue, Entry
from trainer.catalogue.filters import Filters
from trainer.catalogue.item_facts import merge, read_details, read_links, read_titles
from trainer.catalogue.sources.folder import Folder
from trainer.catalogue.sources.tmdb import Tmdb
from trainer.catalogue.sources.wikipedia import TEXT_CREDIT, Wikipedia, is_article
from trainer.datasets import Ratings, read_ratings
from trainer.datasets.layout import locate
from trainer.errors import InputError
from trainer.items import Item
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions


def build_catalogue(
    ratings: RatingsOptions, details: DetailsOptions, options: CatalogueOptions, *, cache: Path
) -> Catalogue:
    """`cache` keeps fetched details and resized posters from one run to the next."""
    posters = cache / "posters"
    posters.mkdir(parents=True, exist_ok=True)
    source = _source(details, cache, posters)  # first, so that a missing key or contact is reported at once
    rated = read_ratings(ratings)
    entries = _entries(rated, ratings)
    if isinstance(source, Folder) and (options.require_abstract or source.table.exists()):
        rows = read_details(source.table, ratings.item_column, need_abstract=options.require_abstract)
        entries = merge(entries, source.table, rows)
    if not any(entry.title for entry in entries):
        raise InputError(
            f"No titles were found for {ratings.source}. Put a table of id and title beside the ratings as titles.csv, "
            "name one with the setting titles, or add a title column to details.csv."
        )

    filters = Filters(entries, options)
    filters.before_details(users=len(rated.user_ids))
    filters.entries = described = [
        replace(
            entry,
            abstract=make_abstract(entry.abstract, details.abstract_length, drop_reception=details.drop_reception),
        )
        for entry in source.describe(filters.entries)
    ]
    filters.after_details()
    series = filters.one_per_series(described)

    kept = filters.entries
    credits = [TEXT_CREDIT] * any(is_article(entry.source_url) for entry in kept) + source.credits()
    return Catalogue(
        ratings=rated.keep_items(np.array([entry.column for entry in kept])),
        items=tuple(Item(e.id, e.title, e.year, e.abstract, e.poster, e.source_url) for e in kept),
        posters=posters,
        credits=tuple(credits),
        dropped=filters.dropped,
        series=series,
    )


def _source(details: DetailsOptions, cache: Path, posters: Path) -> Wikipedia | Tmdb | Folder:
    match details.source.lower():
        case "wikipedia":
            return Wikipedia(details, cache, posters)
        case "tmdb":
            return Tmdb(details, cache, posters)
    return Folder(Path(details.source).expanduser(), posters)


def _entries(rated: Ratings, options: RatingsOptions) -> list[Entry]:
    counted = zip(rated.item_ids.tolist(), rated.counts().tolist(), strict=True)
    entries = [Entry(str(item), column, count) for column, (item, count) in enumerate(counted)]
    with locate(options) as layout:
        for file, read in ((layout.titles, read_titles), (layout.links, read_links)):
            if file:
                entries = merge(entries, file, read(file, options.item_column))
    return entries
