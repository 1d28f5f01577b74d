"""Read, filter, describe and filter again, so that details are fetched only for items that could be kept."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trainer.catalogue.abstracts import make_abstract
from trainer.catalogue.catalogue import Catalogue, Entry
from trainer.catalogue.filters import Filters
from trainer.catalogue.item_facts import (
    ItemTable,
    add_facts,
    details_table,
    links_table,
    titles_in_ratings,
    titles_table,
)
from trainer.catalogue.posters import store_small_posters
from trainer.catalogue.sources import open_source
from trainer.catalogue.sources.folder import Folder
from trainer.catalogue.sources.wikipedia import TEXT_CREDIT, is_article
from trainer.datasets import Ratings
from trainer.datasets.layout import Layout, locate
from trainer.datasets.reading import read_layout
from trainer.errors import InputError
from trainer.items import Item
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions

log = logging.getLogger(__name__)

FILM = "film"
_WORDS_FOR_FILM = (FILM, "movie", "spielfilm", "kinofilm", "filme", "película")


def build_catalogue(
    ratings: RatingsOptions, details: DetailsOptions, options: CatalogueOptions, *, cache: Path, item: str = FILM
) -> Catalogue:
    """`cache` keeps fetched details and posters from one run to the next. `item` is the study's word for an item."""
    kind = item if details.kind == FILM else details.kind
    films = kind.casefold() in _WORDS_FOR_FILM
    details = details.model_copy(update={"kind": FILM if films else kind})
    posters = cache / "posters"
    posters.mkdir(parents=True, exist_ok=True)
    source = open_source(details, cache, posters)  # first, so that a missing key or contact is reported at once
    with locate(ratings) as layout:
        rated = read_layout(layout)
        table = None
        if isinstance(source, Folder) and (options.require_abstract or source.table.exists()):
            table = details_table(source.table, details.columns, need_abstract=options.require_abstract)
        entries = _with_facts(_entries(rated), layout, rated.item_heading, details.show, table)
    if not any(entry.title for entry in entries):
        raise InputError(
            f"No titles were found for {ratings.source}. Put a table of id and title beside the ratings as titles.csv, "
            "name one with the setting titles, or add a title column to details.csv."
        )
    _check_shown(entries, details.show)

    filters = Filters(entries, options)
    filters.before_details(users=len(rated.user_ids))
    if source:
        filters.entries = [_shortened(entry, details) for entry in source.describe(filters.entries)]
    described = filters.entries
    if source:
        filters.after_details()
    filters.one_per_work()
    series = filters.one_per_series(described, films=films)

    kept = filters.entries
    small = store_small_posters(posters, {entry.poster for entry in kept if entry.poster})
    credits = [TEXT_CREDIT] if any(is_article(entry.source_url) for entry in kept) else []
    return Catalogue(
        ratings=rated.keep_items(np.array([entry.column for entry in kept])),
        items=tuple(_item(entry, details.show, small.get(entry.poster or "")) for entry in kept),
        posters=posters,
        credits=(*credits, *(source.credits() if source else ())),
        dropped=filters.dropped,
        series=series,
    )


def plain_catalogue(source: object, *, show: Sequence[str] | Mapping[str, str] = (), **settings: Any) -> Catalogue:
    """Every rated item, with no filter and nothing fetched. An item whose title is not known goes by its id.

    The arguments are those of `read_ratings`, and `show` is the setting of that name under [details].
    """
    labels = DetailsOptions.model_validate({"show": show}).show
    with locate(source, **settings) as layout:
        rated = read_layout(layout)
        entries = _entries(rated)
        try:
            entries = _with_facts(entries, layout, rated.item_heading, labels)
        except InputError as error:
            if labels or layout.options.titles or layout.options.titles_columns:
                raise
            log.warning("The items go by their ids, as their titles could not be read. %s", error)
    _check_shown(entries, labels)
    return Catalogue(rated, tuple(_item(entry, labels) for entry in entries), posters=Path())


def _entries(rated: Ratings) -> list[Entry]:
    counted = zip(rated.item_ids.tolist(), rated.counts().tolist(), strict=True)
    return [Entry(str(item), column, count) for column, (item, count) in enumerate(counted)]


def _with_facts(
    entries: list[Entry], layout: Layout, item_heading: str, show: Mapping[str, str], details: ItemTable | None = None
) -> list[Entry]:
    """The links come first, as they can be what joins the titles."""
    for table in (links_table(layout), titles_table(layout, item_heading), details):
        if table:
            entries = add_facts(entries, table, item_heading, show)
    if not any(entry.title for entry in entries) and (table := titles_in_ratings(layout, item_heading)):
        entries = add_facts(entries, table, item_heading, show)
    return entries


def _check_shown(entries: Sequence[Entry], show: Mapping[str, str]) -> None:
    for label, heading in show.items():
        if not any(label in entry.facts for entry in entries):
            raise InputError(f'The setting show names "{heading}", but neither titles nor details fill such a column.')


def _shortened(entry: Entry, details: DetailsOptions) -> Entry:
    abstract = make_abstract(entry.abstract, details.abstract_length, drop_reception=details.drop_reception)
    return replace(entry, abstract=abstract)


def _item(entry: Entry, show: Mapping[str, str], small_poster: str | None = None) -> Item:
    return Item(
        id=entry.id,
        title=entry.title or entry.id,
        year=entry.year,
        abstract=entry.abstract,
        poster=entry.poster,
        source_url=entry.source_url,
        small_poster=small_poster,
        facts={label: entry.facts[label] for label in show if label in entry.facts},
    )
