import pytest

from tests.catalogue.fakes import FakeWikimedia
from tests.catalogue.shelf import build, ids, write_films
from tests.datasets.servers import Reply, serving
from trainer.catalogue.sources import wikidata
from trainer.errors import InputError

FILMS = range(1, 31)
LAGGED = Reply({"error": {"code": "maxlag"}}, headers={"Retry-After": 7})


@pytest.fixture
def wiki(tmp_path, pauses):
    write_films(tmp_path, {film: (f"Film{film} (2000)", film) for film in FILMS} | {99: ("Old (1950)", 1)})
    (tmp_path / "links.csv").write_text("movieId,imdbId\n" + "".join(f"{film},{film}\n" for film in [*FILMS, 99]))
    fake = FakeWikimedia()
    fake.articles = {f"tt{film:07}": [f"Café & {film}"] for film in FILMS}
    fake.pages = {f"Café & {film}": f"Film{film} is a 2000 film.\nCritics loved it." for film in FILMS}
    with serving(fake) as fake.url:
        yield fake


@pytest.fixture
def catalogue(tmp_path, wiki):
    settings = {"wikidata_url": f"{wiki.url}/sparql", "wikipedia_url": f"{wiki.url}/api", "contact": "me@example.org"}
    return lambda **changes: build(tmp_path, settings | {"requests_per_second": 1e6} | changes)


def test_details_are_fetched_once_in_batches_for_films_that_pass(catalogue, wiki):
    built = catalogue()
    assert [item.abstract for item in built.items] == [f"Film{film} is a 2000 film." for film in FILMS]
    assert built.items[0].source_url == "https://en.wikipedia.org/wiki/Caf%C3%A9_%26_1"
    assert all((built.posters / item.poster).is_file() for item in built.items)
    assert "CC BY-SA 4.0" in built.credits[0].text
    assert len(wiki.asked("/sparql")) == 2 and "tt0000099" not in wiki.requests[0].values["query"]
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


def test_series_come_from_wikidata_but_a_studios_output_is_none(catalogue, wiki):
    wiki.series = {f"Café & {film}": ["list of Pixar films", *["Saga"] * (film < 3)] for film in FILMS}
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
        ("/sparql", Reply(status=429, headers={"Retry-After": 9}), 9),
        ("/images", Reply(status=503), 5),
        ("/api", None, 5),
    ],
)
def test_a_passing_fault_is_waited_out(catalogue, wiki, pauses, path, reply, pause):
    wiki.faults[path] = [reply]
    assert len(catalogue().items) == len(FILMS) and max(pauses) == pause


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/sparql", Reply(status=403)),
        ("/sparql", Reply(b'{"results": {"bindings": [')),
        ("/sparql", Reply(status=429, headers={"Retry-After": 3600})),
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
    wiki.faults["/images/Caf%C3%A9%20%26%2020"] = [Reply(status=403)]
    with pytest.raises(InputError, match=r"2020\.jpg: it answers with HTTP 403"):
        catalogue()
    earlier = len(wiki.asked("/api"))
    catalogue()
    assert (len(wiki.asked("/api")), len(wiki.asked("/images"))) == (earlier, len(FILMS) + 1)


@pytest.mark.parametrize(("reply", "message"), [(Reply(b"junk"), "is not an image"), (Reply(status=400), "HTTP 400")])
def test_one_broken_poster_is_reported_and_tried_again(catalogue, wiki, caplog, reply, message):
    wiki.faults["/images"] = [reply]
    assert catalogue().removed["no poster"] == 1 and message in caplog.text
    assert catalogue().removed["no poster"] == 0


def test_requests_are_spaced(catalogue, wiki, pauses):
    catalogue(requests_per_second=None)
    assert len(pauses) == len(wiki.requests) and max(pauses) == pytest.approx(1 / 3, abs=0.02)


def test_a_contact_is_required(catalogue, wiki):
    with pytest.raises(InputError, match="Set contact"):
        catalogue(contact=None)
    assert not wiki.requests


def test_a_query_service_that_knows_nothing_is_out_of_order(catalogue, wiki, monkeypatch):
    monkeypatch.setattr(wikidata, "BATCH", len(FILMS))
    wiki.faults["/sparql"] = [Reply({"results": {"bindings": []}})]
    with pytest.raises(InputError, match="knows none of 30"):
        catalogue()
