"""The readers on real data sets, from the folder that GSLIM_DATA names."""

import json
import os
from pathlib import Path

import pytest

from trainer.catalogue import Title, build_catalogue, group_series
from trainer.catalogue.catalogue import Entry
from trainer.catalogue.item_facts import add_facts, links_table, titles_table
from trainer.datasets import read_ratings
from trainer.datasets.layout import Layout
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions

DATA = Path(os.environ["GSLIM_DATA"])
SERIES = {  # a word in the titles, and how many such films ML-25M has from 1995 on, at the least
    "Harry Potter and": 8,
    "The Lord of the Rings:": 3,
    "Star Wars": 6,
    "Toy Story": 4,
    "X-Men": 7,
    "Bourne": 5,
}


def described(name, ids):
    """The entries that the table in `name` gives, as if each of these ids had been rated."""
    file = DATA / name
    layout = Layout(RatingsOptions(source=name), [], [file], file)
    table = links_table(layout) if "links" in name else titles_table(layout, "movieId")
    return add_facts([Entry(str(item), 0, 1) for item in ids], table, "movieId", {})


def titles_in(name):
    return [Title(entry.title, entry.year) for entry in described(name, range(1, 210_000)) if entry.title]


def catalogue_of(source, tmp_path, filters=None, details="none", **settings):
    sources = RatingsOptions(source=str(DATA / source), **settings), DetailsOptions(source=details)
    built = build_catalogue(*sources, CatalogueOptions(**filters or {}), cache=tmp_path)
    return {item.id: item.title for item in built.items}


@pytest.mark.parametrize(
    ("source", "name", "shape", "count"),
    [
        ("ml-latest-small", "ml-latest-small", (610, 9724), 100_836),
        ("ml-1m", "ml-1m", (6040, 3706), 1_000_209),
        ("formats/netflix", None, (217, 5), 217),
    ],
)
def test_counts(source, name, shape, count):
    ratings = read_ratings(DATA / source)
    assert (ratings.name, ratings.matrix.shape, ratings.matrix.nnz) == (name, shape, count)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("formats/ml-25m/movies.csv", 62_423),
        ("formats/netflix/movie_titles.txt", 17_770),
        ("ml-1m/movies.dat", 3883),
        ("ml-latest-small/movies.csv", 9742),
    ],
)
def test_every_title_parses(name, count):
    titles = titles_in(name)
    assert len(titles) == count
    assert not [t for t in titles if not t.name or t.name.endswith((", The", ", A", ", An")) or "Ã©" in t.name]


def test_every_link_parses():
    assert sum(bool(entry.imdb_id) for entry in described("formats/ml-25m/links.csv", range(1, 210_000))) == 62_423


def test_well_known_series_are_whole_in_ml_25m():
    titles = [title for title in titles_in("formats/ml-25m/movies.csv") if (title.year or 0) >= 1995]
    groups = group_series(titles)
    for word, films in SERIES.items():
        found = [group for title, group in zip(titles, groups, strict=True) if word in title.name and group]
        assert max(map(found.count, found)) >= films, word


def test_well_known_series_keep_one_film(tmp_path):
    sources = RatingsOptions(source=str(DATA / "ml-latest-small")), DetailsOptions(source=str(DATA / "film-details"))
    for options in (CatalogueOptions(), CatalogueOptions(require_poster=False, require_abstract=False)):
        items = build_catalogue(*sources, options, cache=tmp_path).items
        assert {word: sum(word in item.title for item in items) for word in SERIES} == dict.fromkeys(SERIES, 1)
        assert [sum(item.title.startswith(word) for item in items) for word in ("Madagascar", "Resident Evil")] == [
            1,
            1,
        ]


def test_a_series_keeps_one_film_when_its_first_is_excluded_or_a_title_is_named(tmp_path):
    filters = {"exclude": [2571], "series": {"122892": "The Avengers"}}
    kept = catalogue_of("ml-latest-small", tmp_path, filters)
    assert sum("Matrix Re" in title for title in kept.values()) == 1
    assert "89745" in kept and "122892" not in kept


def test_the_small_inputs_with_the_quirks_of_public_files(tmp_path):
    def kept(name, **settings):
        return catalogue_of(f"faults/{name}", tmp_path, **settings)

    assert kept("row-number-id") == json.loads((DATA / "faults/row-number-id/right.json").read_text())
    assert kept("backslash-quotes", scale=(1, 10), unrated=0)["0100000005"] == 'A Boat Named "Tuesday" Sails'
    assert [len(kept(name)) for name in ("early-year", "few-years", "typed-headings")] == [59, 225, 60]
    editions = list(kept("editions").values())
    assert (len(editions), editions.count("The Quiet Orchard")) == (58, 1)
