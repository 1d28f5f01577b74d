"""The readers on real data sets, from the folder that GSLIM_DATA names."""

import os
from pathlib import Path

import pytest

from trainer.catalogue import build_catalogue, group_series, parse_title
from trainer.catalogue.item_facts import read_links, read_titles
from trainer.datasets import read_ratings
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


def titles_in(name):
    return [parse_title(fields["title"]) for _, _, fields in read_titles(DATA / name, None)]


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
    assert sum("imdb_id" in fields for _, _, fields in read_links(DATA / "formats/ml-25m/links.csv", None)) == 62_423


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
