"""Invented data with the quirks of public data sets: Book-Crossing, goodbooks-10k, anime, Last.fm, RecBole, Kaggle."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.catalogue.shelf import write_films
from trainer.catalogue import build_catalogue, plain_catalogue
from trainer.errors import InputError
from trainer.options.data import CatalogueOptions, DetailsOptions, RatingsOptions

IDS = range(1, 21)
RIGHT = {str(item): f"Work {chr(64 + item) * 3}" for item in IDS}


def rows(header, row, ids=IDS):
    return header + "\n" + "".join(row.format(n=n, before=n - 1, title=f"Work {chr(64 + n) * 3}") + "\n" for n in ids)


def ratings(header="user_id,movie_id,rating", row="1,{n},5"):
    return rows(header, row)


@pytest.fixture
def catalogue(tmp_path):
    def catalogue(files, item="film", details=None, filters=None, **settings):
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        sources = (
            RatingsOptions(source=str(tmp_path), **settings),
            DetailsOptions(**{"source": "none"} | (details or {})),
        )
        return build_catalogue(*sources, CatalogueOptions(**filters or {}), cache=tmp_path / "cache", item=item)

    return catalogue


def titles(catalogue):
    return {item.id: item.title for item in catalogue.items}


@pytest.mark.parametrize(
    ("heading", "table"),
    [
        ("movie_id", rows("id,movie_id,title", "{before},{n},{title}")),
        ("item_id", rows("id,movie_id,title", "{before},{n},{title}")),
        ("movie_id", rows(",id,tmdb_id,title", "{before},{n},9{n},{title}")),
        ("anime_id", rows("MAL_ID,Name", "{n},{title}")),
        ("item_id", rows("id,genre_id,title", "{n},3,{title}")),
        ("item_id", rows("id,movie_id,title", "{n},{n},{title}")),
    ],
)
def test_titles_are_joined_on_the_column_that_holds_the_ratings_ids(catalogue, heading, table):
    assert titles(catalogue({"ratings.csv": ratings(f"user,{heading},rating"), "titles.csv": table})) == RIGHT


@pytest.mark.parametrize(
    ("heading", "table", "named"),
    [
        ("movie_id", rows("id,title", "{before},{title}"), ["id"]),
        ("movie_id", rows("id,title", "{n}0,{title}"), ["id"]),
        ("movie_id", rows("id,title", "{n},{title}", IDS[:8]), ["id"]),
        ("movie_id", rows("book_id,title", "{n},{title}"), ["book_id"]),
        ("book_id", rows("id,book_id,title", "{n},{n}0,{title}"), ["id", "book_id"]),
        ("item_id", "id,work_id,title\n" + "".join(f"{n},{21 - n},T{n}\n" for n in IDS), ["id", "work_id"]),
    ],
    ids=["row numbers", "another site's", "few found", "another thing's", "the heading misleads", "two fit"],
)
def test_a_doubtful_join_stops_and_names_the_columns(catalogue, heading, table, named):
    with pytest.raises(InputError, match="titles_columns") as error:
        catalogue({"ratings.csv": ratings(f"user,{heading},rating"), "titles.csv": table})
    assert all(f'"{column}"' in str(error.value) for column in [heading, *named])


def test_details_are_not_joined_on_row_numbers_either(catalogue, tmp_path):
    files = {"ratings.csv": ratings(), "details.csv": rows("id,title,abstract", "{before},{title},Text.")}
    with pytest.raises(InputError, match=r"details\.csv: it is not certain"):
        catalogue(files, details={"source": str(tmp_path)})


def test_every_column_of_every_table_can_be_named(catalogue, tmp_path):
    files = {
        "ratings.csv": ratings("user,book_id,rating"),
        "books.csv": rows("key,book_id,label,when,title", "{n},{n}0,{title},2001,Dr"),
        "links.csv": rows("key,there", "{n},{n}"),
        "details.csv": rows("key,blurb", "{n},On {n}."),
    }
    built = catalogue(
        files,
        titles_columns={"id": "key", "title": "label", "year": "when"},
        links_columns={"id": "key", "imdb_id": "there"},
        details={"source": str(tmp_path), "columns": {"id": "key", "abstract": "blurb"}},
        filters={"require_poster": False},
    )
    assert titles(built) == RIGHT and (built.items[2].year, built.items[2].abstract) == (2001, "On 3.")
    with pytest.raises(InputError, match=r'titles_columns = \{ title = "HEADING" \}'):
        catalogue(files | {"books.csv": rows("book_id,label", "{n},{title}")}, links_columns={"id": "key"})


def test_columns_of_a_file_with_no_header_are_named_by_number(catalogue):
    files = {"ratings.csv": ratings(), "titles.csv": rows("", "{title},x,{n}")}
    assert titles(catalogue(files, titles_columns={"id": 3, "title": 1})) == RIGHT


def test_kaggles_metadata_is_joined_through_imdb_ids_and_its_broken_rows_do_no_harm(catalogue):
    metadata = rows("id,imdb_id,release_date,title", "{before},tt00000{n},2001-05-04,{title}")
    files = {
        "ratings.csv": ratings("userId,movieId,rating"),
        "links.csv": rows("movieId,imdbId,tmdbId", "{n},{n},{before}"),
        "movies_metadata.csv": metadata + "1997-08-20,0,1,\n77,,22,No IMDb id\n",
    }
    built = catalogue(files)
    assert titles(built) == RIGHT and {item.year for item in built.items} == {2001}


def test_book_crossing(catalogue):
    books = rows(
        '"ISBN";"Book-Title";"Book-Author";"Year-Of-Publication"', '"0{n:02}X";"{title}";"Ink &amp; Co";"2001"'
    )
    files = {
        "BX-Book-Ratings.csv": ratings('"User-ID";"ISBN";"Book-Rating"', '"1";"0{n:02}X";"8"'),
        "BX-Books.csv": books.replace("Work AAA", r"A Boat Named \"Tuesday\" Sails"),
    }
    first = catalogue(files, scale=(1, 10), details={"show": {"Author": "Book-Author"}}).items[0]
    assert (first.title, first.facts) == ('A Boat Named "Tuesday" Sails', {"Author": "Ink & Co"})
    assert catalogue(files, scale=(1, 10), details={"show": ["Author"]}).items[0] == first
    with pytest.raises(InputError, match='show names "Pages"'):
        catalogue(files, scale=(1, 10), details={"show": ["Pages"]})


def test_recboles_atomic_files(catalogue):
    files = {
        "toy.inter": ratings("user_id:token\titem_id:token\trating:float", "1\t{n}\t5"),
        "toy.item": rows("item_id:token\tmovie_title:token_seq\trelease_year:token", "{n}\t{title}\t2001"),
        "toy.user": "user_id:token\n1\n",
    }
    assert titles(catalogue(files)) == RIGHT


def test_last_fm(catalogue):
    files = {
        "user_artists.dat": ratings("userID\tartistID\tweight", "1\t{n}\t{n}00"),
        "artists.dat": rows("id\tname\turl", "{n}\t{title}\tx").replace("Work AAA", '"Odd Al" Smith'),
        "tags.dat": "tagID\ttagValue\n",
    }
    assert titles(catalogue(files, feedback="counts")) == RIGHT | {"1": '"Odd Al" Smith'}


def test_of_two_tables_the_one_for_the_rated_thing_gives_the_titles(catalogue):
    files = {"artists.csv": rows("id,name", "{n},Band"), "songs.csv": rows("id,name", "{n},{title}")}
    assert titles(catalogue(files | {"ratings.csv": ratings("user,track_id,rating")})) == RIGHT
    with pytest.raises(InputError, match="could both hold the titles"):
        catalogue({"ratings.csv": ratings("user,item,rating")})


def test_titles_may_stand_in_the_ratings(catalogue):
    assert titles(catalogue({"ratings.csv": ratings("user,item,title,rating", "1,{n},{title},5")})) == RIGHT
    by_title = catalogue({"ratings.csv": ratings("user,title,rating", "1,{title},5")})
    assert list(titles(by_title).values()) == list(RIGHT.values())


def test_the_titles_of_reviews_do_not_get_in_the_way(catalogue, tmp_path):
    reviews = ratings("user,item,title,rating", "1,{n},Great!,5") + "2,1,Dull.,1\n"
    files = {"ratings.csv": reviews, "details.csv": rows("id,title,abstract", "{n},{title},Text.")}
    assert titles(catalogue(files, details={"source": str(tmp_path)}, filters={"require_poster": False})) == RIGHT
    with pytest.raises(InputError, match="item 1 is on line 2 too"):
        catalogue({})


def test_a_column_can_be_left_unread_and_an_item_may_have_a_row_for_each_author(catalogue):
    table = rows("movie_id,title,author,release_date", "{n},{title},Ann,1/2/03") + "1,Work AAA,Bo,1/2/03\n"
    with pytest.raises(InputError, match='"1/2/03" is not a year in full'):
        catalogue({"ratings.csv": ratings(), "movies.csv": table})
    assert titles(catalogue({}, titles_columns={"year": ""})) == RIGHT


@pytest.mark.parametrize(
    ("heading", "cell", "year"),
    [
        ("original_publication_year", "8.0", 8),
        ("original_publication_year", "-720.0", -720),
        ("release_date", "1999-03-31", 1999),
        ("Release Date", "31-Mar-1999", 1999),
        ("publication_date", "3/31/1999", 1999),
        ("Aired", '"Apr 3, 1998 to Apr 24, 1999"', 1998),
        ("release_year", "unknown", None),
        ("year", "0", None),
    ],
)
def test_years_as_tables_give_them(catalogue, heading, cell, year):
    table = rows(f"movie_id,title,{heading}", "{n},{title},2001", IDS[1:]) + f"1,First,{cell}\n"
    assert catalogue({"ratings.csv": ratings(), "movies.csv": table}, filters={"min_year": 0}).items[0].year == year


def test_the_default_year_filter_needs_nearly_all_items_to_have_a_year(catalogue):
    table = rows("movie_id,title", "{n},{title}", IDS[2:]) + "1,Old (1960)\n2,New (2011)\n"
    files = {"ratings.csv": ratings(), "movies.csv": table}
    assert len(catalogue(files).items) == len(IDS)
    assert titles(catalogue(files, filters={"min_year": 2000})) == {"2": "New"}


@pytest.mark.parametrize("one_per_series", [True, False])
def test_one_copy_of_a_work_is_kept_and_namesakes_stay(catalogue, one_per_series):
    books = [
        "The Orchard,J. K. Doe,2001",
        "THE ORCHARD (Pocket Classics),J.K. Doe,2002",
        'The Orchard: A Novel,"Doe, J. K.",2003',
        "The Orchard,Ann Other,2001",
        "Saga (Book 1),Ann Other,2001",
        "Saga (Book 2),Ann Other,2002",
        "Crash,,1996",
        "Crash,,2004",
        "Crash,,2004",
        "Crash!,,2004",
    ]
    files = {
        "ratings.csv": rows("user,book_id,rating", "1,{n},5", range(1, 11)) + "2,2,4\n",
        "books.csv": "book_id,title,author,year\n" + "".join(f"{n},{book}\n" for n, book in enumerate(books, 1)),
    }
    built = catalogue(files, filters={"one_per_series": one_per_series})
    assert (
        list(titles(built)) == ["2", "4", "5", "6", "7", "8", "10"] and built.removed["another copy of it is kept"] == 3
    )


def test_films_of_one_title_and_year_stay_apart_if_their_links_differ(catalogue, tmp_path):
    write_films(tmp_path, dict.fromkeys([1, 2, 3], ("Emma (1996)", 1)))
    assert list(titles(catalogue({"links.csv": "movieId,imdbId\n1,7\n2,8\n3,7\n"}))) == ["1", "2"]


@pytest.mark.parametrize("filters", [{"exclude": [1]}, {"min_year": 2000}, {"min_ratings": 2}])
def test_sequels_stay_one_series_when_a_filter_removes_the_original(catalogue, tmp_path, filters):
    films = {1: ("Web, The (1999)", 1), 2: ("Web Reloaded, The (2003)", 3), 3: ("Web Revolutions, The (2003)", 2)}
    write_films(tmp_path, films)
    assert list(titles(catalogue({}, filters=filters))) == ["2"]


@pytest.mark.parametrize(
    ("name", "kept"), [("The Guards", "1 2"), ("guards, The", "1 2"), ("The Guards (1998)", "2 3")]
)
def test_a_correction_that_names_a_kept_title_joins_it(catalogue, tmp_path, name, kept):
    write_films(tmp_path, {1: ("Guards, The (1998)", 1), 2: ("Guards, The (2012)", 5), 3: ("Age of Tin (2015)", 3)})
    assert list(titles(catalogue({}, filters={"series": {"3": name}}))) == kept.split()


@pytest.mark.parametrize(("item", "kept"), [("film", 1), ("Movie", 1), ("book", 2)])
def test_only_films_are_joined_by_the_list_of_film_series(catalogue, tmp_path, item, kept):
    write_films(tmp_path, {1: ("Hannibal (1999)", 2), 2: ("Red Dragon (2000)", 1)})
    assert len(catalogue({}, item=item).items) == kept


def test_twelve_small_posters_leave_room_for_the_page(catalogue, tmp_path):
    (tmp_path / "posters").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (750, 500, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "posters/1.jpg")
    Image.new("RGB", (200, 300)).save(tmp_path / "posters/2.jpg")
    files = {"ratings.csv": ratings(), "movies.csv": rows("movie_id,title", "{n},{title}")}
    built = catalogue(files, details={"source": str(tmp_path)}, filters={"require_abstract": False})
    heavy, light = built.items
    assert 12 * (built.posters / heavy.thumbnail).stat().st_size < 300_000 and light.thumbnail == light.poster
    with Image.open(built.posters / heavy.thumbnail) as image:
        assert image.size == (240, 360)


def test_a_data_frame_gives_a_catalogue_of_every_item():
    frame = pd.DataFrame({"user": [1, 1, 2], "item": [7, 8, 7], "title": ["Up (2009)", None, "Up (2009)"], "by": "Jo"})
    built = plain_catalogue(frame, feedback="clicks", show=["By"])
    assert [(item.id, item.title, item.year, item.facts) for item in built.items] == [
        ("7", "Up", 2009, {"By": "Jo"}),
        ("8", "8", None, {"By": "Jo"}),
    ]


def test_without_filters_doubtful_titles_are_left_out_and_json_lines_are_read(tmp_path, caplog):
    (tmp_path / "ratings.csv").write_text(ratings())
    (tmp_path / "movies.jsonl").write_text("".join(json.dumps({"id": n - 1, "title": "A"}) + "\n" for n in IDS))
    assert titles(plain_catalogue(tmp_path)) == {item: item for item in RIGHT} and "not certain" in caplog.text
    assert titles(plain_catalogue(tmp_path, titles_columns={"id": "id"}))["1"] == "A"
