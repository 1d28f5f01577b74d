import io
import logging
import re
import time

import numpy as np
import pytest
from PIL import Image

from tests.catalogue.fakes import USUAL, FakeWikimedia
from tests.catalogue.shelf import build, ids, write_films
from tests.datasets.servers import Reply, serving
from trainer.catalogue.sources import service
from trainer.catalogue.sources.wikidata import API_URL, api_url
from trainer.errors import InputError
from trainer.options.data import DetailsOptions

FILMS = range(1, 31)
REFUSALS = [
    Reply(status=429, headers={"Retry-After": 1000}),
    Reply(status=403),
    Reply(status=503),
    Reply(b'{"results": {"bindings": ['),
    Reply({"results": {"bindings": []}}),
    None,
]
LAGGED = Reply({"error": {"code": "maxlag"}}, headers={"Retry-After": 7})


@pytest.fixture
def wiki(tmp_path, clock):
    write_films(tmp_path, {film: (f"Film{film} (2000)", film) for film in FILMS} | {99: ("Old (1950)", 1)})
    (tmp_path / "links.csv").write_text("movieId,imdbId\n" + "".join(f"{film},{film}\n" for film in [*FILMS, 99]))
    fake = FakeWikimedia()
    fake.articles = {f"tt{film:07}": [f"Café & {film}"] for film in FILMS}
    fake.pages = {f"Café & {film}": f"Film{film} is a 2000 film.\nCritics loved it." for film in FILMS}
    with serving(fake) as fake.url:
        yield fake


@pytest.fixture
def catalogue(tmp_path, wiki):
    return lambda **changes: build(tmp_path, wiki.settings | changes)


def test_details_are_fetched_once_in_batches_for_films_that_pass(catalogue, wiki):
    built = catalogue()
    assert [item.abstract for item in built.items] == [f"Film{film} is a 2000 film." for film in FILMS]
    assert built.items[0].source_url == "https://en.wikipedia.org/wiki/Caf%C3%A9_%26_1"
    assert all((built.posters / item.poster).is_file() for item in built.items)
    assert "CC BY-SA 4.0" in built.credits[0].text
    assert len(wiki.asked("/sparql")) == 4 and "tt0000099" not in str(wiki.requests)
    wiki.requests.clear()
    assert catalogue().items == built.items and not wiki.requests


def test_what_wikipedia_lacks_is_dropped_and_redirects_are_followed(catalogue, wiki):
    wiki.articles |= {"tt0000001": [], "tt0000004": ["old name"], "tt0000005": ["A novel", "Café & 5"]}
    wiki.redirects["Old name"] = "Café & 4"
    wiki.pages["A novel"] = "A novel is a 1980 novel."
    wiki.without_image.add("Café & 3")
    del wiki.pages["Café & 2"]
    built = catalogue()
    assert built.removed["no poster"] == 3
    assert [item.abstract for item in built.items[:2]] == ["Film4 is a 2000 film.", "Film5 is a 2000 film."]


def test_a_redirect_counts_only_if_it_leads_to_the_film(catalogue, wiki):
    wiki.articles |= {"tt0000001": ["Merged"], "tt0000002": ["moved twice"], "tt0000003": ["Circle"]}
    wiki.redirects = {
        "Merged": "Jo Doe",
        "Moved twice": "Once",
        "Once": "Café & 2",
        "Circle": "Round",
        "Round": "Circle",
    }
    wiki.pages |= {"Jo Doe": "Jo Doe is a film director, active since 2000.", "Café & 4": "Film4 is a cartoon."}
    assert [item.abstract for item in catalogue().items[:2]] == ["Film2 is a 2000 film.", "Film4 is a cartoon."]


@pytest.mark.parametrize("refusals", [[], [REFUSALS[0]], [USUAL, REFUSALS[0]]])
def test_series_come_from_wikidata_but_a_studios_output_is_none(catalogue, wiki, refusals):
    wiki.faults["/sparql"] = list(refusals)
    wiki.series = {f"Café & {film}": ["list of Pixar films"] for film in FILMS}
    wiki.series |= {f"Café & {film}": ["list of Pixar films", "Saga"] for film in (1, 2)}
    built = catalogue()
    assert [series.name for series in built.series] == ["Saga"] and ids(built) == [str(film) for film in FILMS[1:]]


def test_without_links_an_article_must_name_the_kind_and_the_year(catalogue, wiki, tmp_path):
    (tmp_path / "links.csv").unlink()
    wiki.pages = {
        "Film1 (2000 film)": "Film1 is a 2000 film.",
        "Film1 (film)": "Film1 is a 1960 film.",
        "Film2": "Film2 is a 2001 drama film.",
        "Film3": "Film3 is a 1960 film, remade in 2000.",
        "Film4": "Film4 is a town founded in 2000.",
        "Film5": "Film5 may refer to: a 2000 film.",
        "Film6": "",
        "Film7": "Film7 is a film series that began in 2000.",
        "Film8": "Film8 is a 2000 video game based on the film of the same name.",
        "Film9": "Film9 is the soundtrack to the 2000 film.",
        "Film10": "Film10 is a group of filmmakers, founded in 2000.",
    }
    assert [item.abstract for item in catalogue().items] == ["Film1 is a 2000 film.", "Film2 is a 2001 drama film."]


@pytest.mark.parametrize(
    ("path", "reply", "pause"),
    [
        ("/api", LAGGED, 7),
        ("/api", Reply(status=429, headers={"Retry-After": 1000}), 1000),
        ("/sparql", Reply(status=429, headers={"Retry-After": 9}), 9),
        ("/images", Reply(status=429, headers={"Retry-After": 600}), 600),
        ("/images", Reply(status=503), 5),
        ("/api", None, 5),
    ],
)
def test_a_passing_fault_is_waited_out(catalogue, wiki, path, reply, pause):
    wiki.faults[path] = [reply]
    assert len(catalogue().items) == len(FILMS)
    assert wiki.times[-1] - wiki.times[0] == pytest.approx(pause + len(wiki.requests) / 3, abs=3)


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/api", Reply(status=503)),
        ("/api", LAGGED),
        ("/api", Reply({"errors": [{"code": "unknown_action"}]})),
        ("/api", Reply({"query": {"pages": []}})),
        ("/api", Reply({"query": {"pages": [{}]}})),
        ("/images", None),
        ("/images", Reply(status=404)),
        ("/images", Reply(b"<html>Log in", headers={"Content-Type": "text/html"})),
        ("/images", Reply(b"\xff\xd8", headers={"Content-Length": 900})),
    ],
)
def test_an_outage_stops_the_run_and_costs_no_film(catalogue, wiki, path, reply):
    wiki.faults[path] = [reply] * 1000
    with pytest.raises(InputError, match="Could not ask"):
        catalogue()
    wiki.faults.clear()
    assert len(catalogue().items) == len(FILMS)


def test_an_interrupted_run_resumes(catalogue, wiki):
    wiki.faults["/images"] = [USUAL] * 20 + [Reply(status=403)]
    with pytest.raises(InputError, match=r"\.jpg: it answers with HTTP 403"):
        catalogue()
    earlier = len(wiki.asked("/api"))
    catalogue()
    assert (len(wiki.asked("/api")), len(wiki.asked("/images"))) == (earlier, len(FILMS) + 1)


@pytest.mark.parametrize(("reply", "message"), [(Reply(b"junk"), "is not an image"), (Reply(status=400), "HTTP 400")])
def test_one_broken_poster_is_reported_and_tried_again(catalogue, wiki, caplog, reply, message):
    wiki.faults["/images"] = [reply]
    assert catalogue().removed["no poster"] == 1 and message in caplog.text
    assert catalogue().removed["no poster"] == 0


def test_a_fault_in_the_last_step_shows_before_the_long_fetch(catalogue, wiki):
    wiki.faults["/images"] = [Reply(status=403)] * 100
    with pytest.raises(InputError, match="HTTP 403"):
        catalogue()
    assert len(set(re.findall(r"tt\d+", str(wiki.requests)))) == 10


def test_the_time_that_is_announced_is_about_the_time_taken(catalogue, wiki, caplog):
    caplog.set_level(logging.INFO)
    catalogue(requests_per_second=1)
    announced = int(re.search(r"30 items will take about (\d+) seconds", caplog.text)[1])
    assert announced == pytest.approx(wiki.times[-1] - wiki.times[15], rel=0.2)


def test_posters_are_the_widest_real_thumbnails(catalogue, wiki, caplog):
    caplog.set_level(logging.INFO)
    wiki.widths = {f"Café & {film}": width for film, width in enumerate([1000, 330, 259, 250, 220, 100], 1)}

    def widths(built):
        return [Image.open(io.BytesIO((built.posters / i.poster).read_bytes())).width for i in built.items[:6]]

    assert widths(catalogue()) == [330, 250, 250, 120, 120, 60] and "over 120 pixels: 3." in caplog.text
    assert all("/thumb/" in request.path for request in wiki.asked("/images"))
    wiki.throttles_originals = False
    assert widths(catalogue(narrow_originals=True)) == [330, 250, 250, 220, 220, 220]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_wikidatas_api_stands_in_for_its_query_service(catalogue, wiki, caplog, refusal):
    wiki.faults["/sparql"] = [refusal] * 100
    assert [item.abstract for item in catalogue().items] == [f"Film{film} is a 2000 film." for film in FILMS]
    assert caplog.text.count("Wikidata's API is asked instead") == 1
    assert len(wiki.asked("/sparql")) <= 2 and np.diff(wiki.times).max() < 10


def test_without_wikidata_titles_find_the_articles_until_it_is_back(catalogue, wiki, caplog):
    wiki.faults["/sparql"], wiki.has_wikidata_api = [REFUSALS[0]], False
    wiki.pages |= {"Film1": "Film1 is a 2000 film.", "Film2": "Film2 is a town."}
    assert ids(catalogue()) == ["1"]
    assert "found by title and year instead" in caplog.text and "by their titles alone" in caplog.text
    assert len(catalogue().items) == len(FILMS)


def test_the_robot_policy_is_kept_through_long_pauses(catalogue, wiki, caplog):
    caplog.set_level(logging.INFO)
    pause = Reply(status=429, headers={"Retry-After": 600})
    wiki.faults = {
        "/sparql": [REFUSALS[0]] * 9,
        "/api": [USUAL, USUAL, pause] * 3,
        "/images": [*[USUAL] * 9, pause] * 2,
    }
    wiki.delay = 0.005
    assert len(catalogue().items) == len(FILMS)
    assert (wiki.most_at_once["api"], wiki.most_at_once["images"]) == (1, 2)
    for kind in ("/api", "/images"):
        times = np.array([at for at, request in zip(wiki.times, wiki.requests, strict=True) if kind in request.path])
        assert (times[4:] - times[:-4]).min() >= 0.99  # under five a second
    assert wiki.times[-1] - wiki.times[0] > 5 * 600
    assert "a pause of 10 minutes" in caplog.text and "Going on in 3 minutes" in caplog.text


def test_a_slow_reply_is_followed_by_a_rest(catalogue, wiki, clock):
    answer = wiki.wikipedia
    wiki.wikipedia = lambda values: clock.sleep(1.5) or answer(values)
    catalogue()
    times = [at for at, request in zip(wiki.times, wiki.requests, strict=True) if request.path == "/api"]
    assert np.diff(times).min() >= 1.5 + 5


def test_a_failure_does_not_wait_for_another_requests_pause(catalogue, wiki, monkeypatch):
    monkeypatch.setattr(service, "time", time)
    wiki.faults["/images"], wiki.delay = [Reply(status=403), Reply(status=429, headers={"Retry-After": 6000})], 0.02
    with pytest.raises(InputError, match="HTTP 403"):
        catalogue(requests_per_second=1e6)


@pytest.mark.parametrize(
    ("wikipedia", "queries", "expected"),
    [
        ({}, {}, API_URL),
        ({}, {"wikidata_url": "https://mirror.example/sparql"}, API_URL),
        ({"wikipedia_url": "http://a.example/api"}, {"wikidata_url": "http://a.example/q"}, "http://a.example/api"),
        ({"wikipedia_url": "http://a.example/"}, {"wikidata_url": "http://b.example/q"}, "http://b.example/w/api.php"),
        ({}, {"wikidata_api_url": "http://c.example/api"}, "http://c.example/api"),
    ],
)
def test_wikidatas_api_follows_the_other_endpoints(wikipedia, queries, expected):
    assert api_url(DetailsOptions(**wikipedia, **queries)) == expected


def test_articles_are_guessed_by_the_studys_word_for_an_item(wiki, tmp_path):
    (tmp_path / "links.csv").unlink()
    (tmp_path / "movies.csv").write_text("movieId,title,year\n1,Film1,2000\n2,Film2 (Pocket Classics),2000\n")
    wiki.pages = {"Film1": "Film1 is a 2000 film.", "Film2 (novel)": "Film2 is a 2000 novel."}
    assert ids(build(tmp_path, wiki.settings, item="novel")) == ["2"]


def test_a_contact_is_required(catalogue, wiki):
    with pytest.raises(InputError, match="Set contact"):
        catalogue(contact=None)
    assert not wiki.requests
