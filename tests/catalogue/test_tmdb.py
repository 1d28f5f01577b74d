import logging
import os
import traceback

import pytest

from tests.catalogue.fakes import FakeTmdb
from tests.catalogue.shelf import build, ids, picture, write_films
from tests.datasets.servers import Reply, serving
from trainer.errors import InputError


@pytest.fixture
def tmdb(tmp_path, monkeypatch, clock):
    names = ["Plain", "Stale", "Television", "Unlinked", "Bare", "Gone", "Sequel"]
    write_films(tmp_path, {film: (f"{name} (2000)", 9 - film) for film, name in enumerate(names, 1)})
    (tmp_path / "links.csv").write_text("movieId,imdbId,tmdbId\n1,1,11\n2,2,99\n3,3,11\n5,5,15\n6,6,\n7,7,17\n")
    (tmp_path / "logo.png").write_bytes(picture(kind="PNG"))
    monkeypatch.setenv("TMDB_API_KEY", FakeTmdb.KEY)
    fake = FakeTmdb()
    fake.add(40, "tt0000040", "Unlinked", 1970, overview="An older namesake.")
    for film in (1, 2, 3, 4, 5, 7):
        fake.add(10 + film, f"tt{film:07}", names[film - 1])
    fake.films[15]["poster_path"] = None
    fake.films[11]["belongs_to_collection"] = fake.films[17]["belongs_to_collection"] = {"name": "Plain Collection"}
    with serving(fake) as fake.url:
        yield fake


@pytest.fixture
def catalogue(tmp_path, tmdb):
    settings = {"source": "tmdb", "tmdb_url": f"{tmdb.url}/3", "tmdb_logo": tmp_path / "logo.png"}
    settings |= dict.fromkeys(["wikipedia_url", "wikidata_url", "wikidata_api_url"], tmdb.url)
    return lambda **changes: build(tmp_path, settings | changes)


@pytest.mark.parametrize("key", [FakeTmdb.KEY, FakeTmdb.TOKEN])
def test_each_film_gets_its_own_details_with_tmdbs_notice(catalogue, tmdb, monkeypatch, caplog, key):
    monkeypatch.setenv("TMDB_API_KEY", key)
    built = catalogue()
    assert ids(built) == ["1", "2", "3", "4"]
    assert all(item.abstract == f"About {item.title}." for item in built.items)
    assert (built.removed["no poster"], built.series[0].name) == (2, "Plain Collection")
    assert "not endorsed" in built.credits[0].text and (built.posters / built.credits[0].logo).is_file()
    assert "non-commercial" in caplog.text
    assert key not in str(tmdb.asked("/images"))


@pytest.mark.parametrize("reply", [None, Reply({"status_code": 25}, 429), Reply(b"<html>", 404), Reply({})])
def test_an_outage_costs_no_film_and_never_shows_the_key(catalogue, tmdb, tmp_path, caplog, reply):
    caplog.set_level(logging.DEBUG)
    tmdb.faults["/3/movie"] = [reply] * 1000
    with pytest.raises(InputError, match="Could not ask") as error:
        catalogue()
    tmdb.faults.clear()
    assert len(catalogue().items) == 4
    assert tmdb.KEY not in caplog.text + "".join(traceback.format_exception(error.value))
    assert not any(tmdb.KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize(("key", "message", "requests"), [("", "Put your TMDB key", 0), ("bad", "refuses the key", 1)])
def test_a_missing_or_wrong_key_is_found_at_once(catalogue, tmdb, monkeypatch, key, message, requests):
    monkeypatch.setenv("TMDB_API_KEY", key)
    with pytest.raises(InputError, match=message):
        catalogue()
    assert len(tmdb.requests) == requests


def test_an_item_that_is_no_film_is_not_given_the_film_of_its_name(catalogue):
    assert ids(catalogue(kind="novel")) == ["1", "2", "3"]


def test_the_logo_is_required(catalogue):
    with pytest.raises(InputError, match="tmdb_logo"):
        catalogue(tmdb_logo=None)


def test_old_copies_are_fetched_anew(catalogue, tmdb, tmp_path):
    built, requests = catalogue(), len(tmdb.requests)
    for file in (tmp_path / "cache").rglob("*.*"):
        os.utime(file, (0, 0))
    assert catalogue().items == built.items and len(tmdb.requests) == 2 * requests
    assert all(file.stat().st_mtime for file in (tmp_path / "cache").rglob("*.*"))
