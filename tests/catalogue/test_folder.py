import re

import pytest
from PIL import Image

from tests.catalogue.shelf import build, ids, picture, write_films
from trainer.catalogue import build_catalogue, contact_sheet, posters, write_contact_sheet
from trainer.errors import InputError
from trainer.items import Credit, Item
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions

FILMS = {
    1: ("Boat, The (1999)", 4),
    2: ("Boat 2, The (2001)", 5),
    3: ("Old (1994)", 9),
    4: ("Rare (2000)", 1),
    5: ("Unseen (2000)", 3),
    6: ("Untold (2000)", 3),
    7: ("Undated", 3),
    10: ("<b>Bold</b> (1995)", 2),
}


@pytest.fixture
def details(tmp_path):
    write_films(tmp_path, FILMS)
    (folder := tmp_path / "details").joinpath("posters").mkdir(parents=True)
    rows = [f"{film},About {film}. It grossed a lot.\n" for film in FILMS if film != 6]
    (folder / "details.csv").write_text("id,abstract\n" + "".join(rows))
    for film in FILMS.keys() - {5}:
        (folder / f"posters/{film}.jpg").write_bytes(picture(20 * film))
    return folder


@pytest.fixture
def catalogue(details):
    return lambda **filters: build(details.parent, {"source": str(details)}, **{"min_ratings": 2} | filters)


def test_each_filter_reports_what_it_removed(catalogue):
    built = catalogue()
    poster = built.items[0].poster
    assert built.items[0] == Item("2", "The Boat 2", 2001, "About 2.", poster, small_poster=poster)
    assert (ids(built), built.ratings.item_ids.tolist()) == (["2", "10"], [2, 10])
    assert built.ratings.matrix.toarray().tolist() == [[5, 5]] * 2 + [[5, 0]] * 3
    assert [(reason, [entry.id for entry in entries]) for reason, entries in built.dropped.items()] == [
        ("no year", ["7"]),
        ("before 1995", ["3"]),
        ("fewer than 2 ratings", ["4"]),
        ("no poster", ["5"]),
        ("no abstract", ["6"]),
        ("another of its series is kept", ["1"]),
    ]
    assert sum(built.removed.values()) + len(built.items) == len(FILMS)


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"min_year": 0}, "2 3 7 10"),
        ({"min_ratings": None}, "2 4 10"),
        ({"require_poster": False}, "2 5 10"),
        ({"require_abstract": False}, "2 6 10"),
        ({"one_per_series": False}, "1 2 10"),
        ({"include": [1, 3]}, "1 3 10"),
        ({"exclude": [2]}, "1 10"),
        ({"series": {"2": "none"}}, "1 2 10"),
        ({"series": {"2": "Mine", "10": "Mine"}}, "2"),
        ({"series": {"10": "The Boat"}}, "2"),
    ],
)
def test_each_filter_is_a_setting(catalogue, filters, kept):
    assert ids(catalogue(**filters)) == kept.split()


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"exclude": [99]}, "exclude names 99"),
        ({"include": [1], "exclude": [1]}, "under exclude too"),
        ({"min_ratings": 50}, "leave no item.*fewer than 50 ratings: 6"),
    ],
)
def test_unusable_settings_are_refused(catalogue, filters, message):
    with pytest.raises(InputError, match=message):
        catalogue(**filters)


def test_a_sequel_with_no_poster_still_shows_that_there_is_a_series(catalogue, tmp_path):
    write_films(tmp_path, {1: ("Zoo (2005)", 4), 2: ("Zoo: Escape (2008)", 3), 5: ("Zoo 3 (2012)", 5)})
    assert ids(catalogue()) == ["1"]


def test_a_correction_that_joins_nothing_is_pointed_out(catalogue, caplog):
    catalogue(series={"10": "The Baot", "1": "None"})
    assert [record.args[1] for record in caplog.records] == ["The Baot"]


def test_a_poster_is_found_however_its_accents_are_stored(tmp_path):
    write_films(tmp_path, {"café": ("Café (2000)", 1)})
    (tmp_path / "posters").mkdir()
    (tmp_path / "posters/cafe\u0301.jpg").write_bytes(picture())
    assert build(tmp_path, {"source": str(tmp_path)}, require_abstract=False).items[0].poster


def test_a_study_of_books_from_a_spreadsheet(tmp_path):
    (tmp_path / "survey.csv").write_text("Reader;ISBN;Stars\nann;0141;4,5\nann;03X;3\nbo;03X;5\nbo;a/b;2\n")
    (folder := tmp_path / "books").joinpath("Posters").mkdir(parents=True)
    table = "My books\n\nISBN;Title;Series;Abstract\n141;Émile;;On school.\n03X;Sea;Tide;Wet.\na/b;Sand;tide;Dry.\n"
    (folder / "Details.CSV").write_bytes(table.encode("cp1252"))
    (folder / "credit.txt").write_text("Covers by the library https://example.org/terms\n\nTexts  by us\n")
    for name in ("0141.PNG", "03X.jpeg", "a%2Fb.jpg"):
        (folder / "Posters" / name).write_bytes(picture())
    sources = RatingsOptions(source=str(tmp_path / "survey.csv")), DetailsOptions(source=str(folder))
    built = build_catalogue(*sources, CatalogueOptions(), cache=tmp_path / "cache")
    assert [(item.id, item.title) for item in built.items] == [("0141", "Émile"), ("03X", "Sea")]
    assert built.removed["another of its series is kept"] == 1
    assert built.credits == (Credit("Covers by the library", "https://example.org/terms"), Credit("Texts by us"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.item", "2|Café, Bar (2001)|01-Jan-2001||http://example.org|0|1\n"),
        ("movies.dat", "2::Café, Bar (2001)::Drama|War\n"),
        ("movie_titles.txt", "2,2001,Café, Bar\n10,NULL,Undated\n"),
        ("movie_titles.csv", "1,1990,Old,,\n2,2001,Café, Bar,\n"),
        ("movie_titles.csv", "2;2001;Café, Bar\n10;NULL;Undated\n"),
    ],
)
def test_titles_in_the_older_layouts(catalogue, tmp_path, name, text):
    (tmp_path / "movies.csv").unlink()
    (tmp_path / name).write_bytes(text.encode("latin-1"))
    assert [(item.title, item.year) for item in catalogue(min_year=2000).items] == [("Café, Bar", 2001)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\n1,a\n", "line 1: there is no column 'abstract'"),
        ("id,abstract\n1,a\n1,b\n", "line 3: item 1 is on line 2 too"),
        ("id,abstract\nx,a\n", "describes none of the items"),
        ("id,abstract,year\n1,a,99\n", 'line 2: year "99" is not a year'),
        ("id,abstract,source_url\n1,a,javascript:go()\n", "line 2: source_url .* is not a web address"),
    ],
)
def test_faults_in_the_details_are_named(catalogue, details, text, message):
    (details / "details.csv").write_text(text)
    with pytest.raises(InputError, match=rf"details\.csv.*{message}"):
        catalogue()


def test_wikipedias_text_gets_its_credit(catalogue, details):
    assert catalogue().credits == ()
    (details / "details.csv").write_text("id,abstract,source_url\n2,Text.,https://de.wikipedia.org/wiki/Boot\n")
    assert "CC BY-SA 4.0" in catalogue().credits[0].text


def test_a_small_poster_is_kept_and_a_large_one_is_turned_and_shrunk(catalogue, details):
    small = catalogue()
    assert (small.posters / small.items[0].poster).read_bytes() == (details / "posters/2.jpg").read_bytes()
    (sideways := Image.Exif())[0x0112] = 6
    (details / "posters/2.jpg").write_bytes(picture(size=(1500, 1000), exif=sideways))
    large = catalogue()
    assert large.items[0].poster != small.items[0].poster
    with Image.open(large.posters / large.items[0].poster) as image:
        assert (image.size, dict(image.getexif())) == ((500, 750), {})


@pytest.mark.parametrize(
    ("content", "limit", "message"),
    [
        (b"<html>", {}, "is not an image"),
        (picture(size=(300, 400))[:-300], {}, "is damaged"),
        (picture(), {"MAX_PIXELS": 500}, "is over the limit .* pixels"),
        (picture(), {"MAX_BYTES": 500}, "is over the limit .* MB"),
    ],
    ids=["text", "cut", "pixels", "bytes"],
)
def test_an_unusable_poster_is_named(catalogue, details, monkeypatch, content, limit, message):
    for name, value in limit.items():
        monkeypatch.setattr(posters, name, value)
    (details / "posters/1.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"1\.jpg {message}"):
        catalogue()


def test_the_contact_sheet_shows_lists_series_and_dropped_items(catalogue, tmp_path):
    write_contact_sheet(tmp_path / "sheet.html", catalogue(), {"Questions": [1, 0]})
    page = (tmp_path / "sheet.html").read_text("utf-8")
    assert "1. &lt;b&gt;Bold&lt;/b&gt; (1995)" in page and "<b>" not in page
    assert "Old (1994)" in page and "The Boat (1999)" in page.partition('id="series"')[2]
    by_title = page.partition('id="titles"')[2].partition("<h2")[0]
    assert by_title.index("id 10 · 2 ratings") < by_title.index("The Boat 2 (2001) <small>id 2 · 5 ratings")


def test_the_contact_sheet_shows_every_item_with_the_likeliest_first(catalogue, tmp_path, monkeypatch):
    def cards(*arguments):
        write_contact_sheet(tmp_path / "sheet.html", built, *arguments)
        kept = (tmp_path / "sheet.html").read_text("utf-8").partition('id="kept"')[2].partition("<h2")[0]
        return re.findall(r'<img src="(\w+):.*?<p>About (\d+)', kept, re.S)

    built = catalogue(min_year=0)
    assert cards({}) == [("data", item) for item in ("3", "2", "7", "10")]
    assert [item for _, item in cards({"List": [3]}, {2: 0.1, 0: 0.5})] == ["2", "7", "10", "3"]
    monkeypatch.setattr(contact_sheet, "MOST_PREVIEWS", 3)
    assert [scheme for scheme, _ in cards({})] == ["data", "data", "data", "file"]
