import subprocess
import sys
import zipfile

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from click.testing import CliRunner

from study_app.cli.source import source_argument
from trainer.datasets import read_ratings
from trainer.errors import InputError
from trainer.options.data import RatingsOptions
from trainer.sheets import files

ROWS = [(10, 2, 4, 500), (9, 30, 3, 600), (9, 2, 5, 700)]
EXPECTED = {(9, 2): 5, (9, 30): 3, (10, 2): 4}
HEADER = "userId,movieId,rating,timestamp\n"


def joined(separator, rows=ROWS):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def cells(ratings):
    found = ratings.matrix.tocoo()
    pairs = zip(ratings.user_ids[found.row].tolist(), ratings.item_ids[found.col].tolist(), strict=True)
    return dict(zip(pairs, found.data.tolist(), strict=True))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "mine.csv").write_bytes(text.encode())
        return read_ratings(RatingsOptions(source=str(tmp_path / "mine.csv"), **options))

    return read


LAYOUTS = {
    "100k": {"ml-100k/u.data": joined("\t"), "ml-100k/u1.base": ""},
    "10m": {"ml-10M100K/ratings.dat": joined("::"), "ml-10M100K/tags.dat": ""},
    "25m": {"ml-25m/ratings.csv": HEADER + joined(","), "ml-25m/tags.csv": "", "__MACOSX/ml-25m/._ratings.csv": ""},
    "own": {"survey.tsv": "User\tBook\tStars\tDate\n" + joined("\t"), "books.csv": ""},
    "netflix": {
        "training_set/mv_0000002.txt": "2:\n10,4,2005-09-06\n9,5,2005-05-13\n",
        "training_set/mv_0000030.txt": "30:\r\n9,3,2004-01-02",
    },
    "kaggle": {
        "combined_data_1.txt": "2:\n10,4,2005-09-06\n9,5,2005-05-13\n9,1,2005-05-12\n7:\n",
        "combined_data_2.txt": "30:\n9,3,2004-01-02\n",
        "probe.txt": "2:\n10\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_reads_as_a_zip_and_as_a_folder(tmp_path, layout):
    with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in LAYOUTS[layout].items():
            archive.writestr(name, text)
        archive.extractall(tmp_path / "folder")
    for source in ("data.zip", "folder"):
        ratings = read_ratings(tmp_path / source)
        assert cells(ratings) == EXPECTED
        assert (ratings.user_ids.tolist(), ratings.item_ids.tolist()) == ([9, 10], [2, 30])
        assert ratings.matrix.dtype == np.float32 and ratings.matrix.has_canonical_format


@pytest.mark.parametrize(
    "text",
    [
        HEADER + joined(","),
        (HEADER + joined(",")).replace("\n", "\r\n"),
        (HEADER + joined(",")).replace("\n", "\r", 1),
        "My ratings\n\n" + HEADER + joined(",") + ",,,\n",
        *map(joined, [",", "::", " ", "|"]),
        "\ufeffRating;Item ID;User ID\n4,0;2;10\n3;30;9\n5,00;2.0;9\n",
        ",user_id,item_id,rating\n0,10,2,4.0\n1,9,30,3.0\n2,9,2,5.0",
    ],
)
def test_a_file_of_ones_own(read, text):
    assert cells(read(text)) == EXPECTED


def test_reading_a_file_loads_no_library_that_it_does_not_need(tmp_path):
    (tmp_path / "ratings.csv").write_text("user,item,rating\nann,1,5\n")
    code = "import sys; from trainer.datasets import *; read_ratings(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert {"numba", "pandas", "requests"}.isdisjoint(loaded)


def test_parquet(tmp_path):
    columns = {"user": [10, 9, 9, 9], "item": [2.0, 30.0, 2.0, 2.0], "rating": [4, 3, 5, 1]}
    columns["time"] = pa.array([1, 1, 9, 2], pa.timestamp("s", "UTC"))
    pyarrow.parquet.write_table(pa.table(columns), file := tmp_path / "mine.parquet")
    assert cells(read_ratings(file)) == EXPECTED
    file.write_bytes(file.read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_ratings(file)


def test_text_ids_keep_their_zeros(read):
    assert cells(read("user,isbn,rating\n1,007,3\n1,7,4\n")) == {(1, "007"): 3, (1, "7"): 4}


def test_unseen_characters_do_not_split_a_user(read):
    ratings = read("user,item,rating\nAnn Lee,1,3\nAnn\xa0Lee,2,4\nAnn  Lee\0,3,5\n")
    assert ratings.user_ids.tolist() == ["Ann Lee"]


def test_columns_by_name_and_by_number(read):
    assert cells(read("a,b,c,d\n" + joined(","), user_column="A", item_column="b", rating_column="c")) == EXPECTED
    assert cells(read("4,2,10\n", user_column="3", rating_column="1")) == {(10, 2): 4}


def test_a_stated_scale_maps_onto_one_to_five(read):
    ratings = read(HEADER + "1,1,1,0\n1,2,5.5,0\n1,3,10,0\n2,4,0,0\n", scale=(1, 10), unrated=0)
    assert cells(ratings) == {(1, 1): 1, (1, 2): 3, (1, 3): 5}
    assert ratings.matrix.shape == (1, 3)
    assert cells(read(HEADER + "1,1,0,0\n1,2,-10,0\n", scale=(-10, 10))) == {(1, 1): 3, (1, 2): 1}


def test_a_file_in_order_gives_the_same_matrix(read):
    ratings = read(HEADER + joined(",", [(8, 2, 0, 1), *sorted(ROWS), (10, 7, 0, 1)]), unrated=0)
    assert (cells(ratings), ratings.matrix.shape) == (EXPECTED, (2, 2))


def test_a_short_scale_is_pointed_out(read, caplog):
    read(HEADER + "1,1,3,0\n")
    assert "highest rating is 3" in caplog.text


@pytest.mark.parametrize(
    "times",
    [(9, 10, 2), ("2024-01-31", "2024-02-01 08:00", "2023-12-31"), ("31.01.2024", "01.02.2024", "31.12.2023")],
)
def test_the_latest_of_repeated_ratings_stands(read, times, caplog):
    ratings = read(HEADER + "1,1,1,{}\n1,2,5,junk\n1,1,2,{}\n1,1,3,{}\n".format(*times))
    assert (cells(ratings), ratings.repeats) == ({(1, 1): 2, (1, 2): 5}, 2)
    assert "same user and item: 2." in caplog.text


def test_without_times_the_last_line_stands(read):
    assert cells(read("user,item,rating\n1,1,4\n\n1,1,2\n")) == {(1, 1): 2}


@pytest.mark.parametrize("in_order", [True, False])
def test_many_rows_give_what_a_dictionary_gives(read, in_order):
    rng = np.random.default_rng(0)
    rows = [(*rng.integers(0, [60, 40]).tolist(), rng.integers(1, 11) / 2, rng.integers(5)) for _ in range(1500)]
    rows = sorted(rows, key=lambda row: row[0]) if in_order else rows
    expected = {(user, item): stars for user, item, stars, _ in sorted(rows, key=lambda row: row[3])}
    ratings = read(HEADER + joined(",", rows))
    assert (cells(ratings), ratings.repeats) == (expected, len(rows) - len(expected))
    assert ratings.matrix.has_canonical_format


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,1,4,0\n1,2,7,0\n", 'line 3: rating "7" is off the scale of 0.5 to 5'),
        (HEADER + "1,1,0,0\n", "--unrated"),
        (HEADER + "1,1,4,0\n1,2", "line 3: rating is empty"),
        (HEADER + "1,1,3,5,0\n", "line 2: there are 5 cells"),
        (HEADER + "1,,4,0\n", "line 2: movieId is empty"),
        (HEADER + "1,#N/A,4,0\n", "marks a missing value"),
        (HEADER + "1,9.78044E+12,4,0\n", "a spreadsheet has reformatted"),
        (HEADER + "1,1,4,01/02/2024\n1,1,5,02/01/2024\n", 'line 2: timestamp "01/02/2024" must say which'),
        (HEADER, "holds no ratings"),
        ("who,what,rating\n1,1,4\n", "--user-column"),
        ("0,1,2\n1,1,4\n", "--user-column"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=r"mine\.csv") as error:
        read(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("1:\n5,6,2005-01-01\n", 2),
        ("5,3,2005-01-01\n", 1),
        ("1:\n5,3,2005-01-01\n6,3,20", 3),
        ("1:\n5,0,1970-01-01", 2),
    ],
)
def test_faults_in_netflix_files_are_named(tmp_path, text, line):
    (tmp_path / "mv_0000001.txt").write_text(text)
    with pytest.raises(InputError, match=rf"mv_0000001\.txt, line {line}"):
        read_ratings(tmp_path)


def test_bad_zips_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(file := tmp_path / "data.zip", "w") as archive:
        archive.writestr("ratings.csv", HEADER + joined(","))
    sound = file.read_bytes()
    for content, message in [(sound[:-30], "cut short"), (sound.replace(b"9,30,3", b"9,30,4"), "damaged")]:
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_ratings(file)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read_ratings(file)


def test_an_unclear_source_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"does not exist.*ml-25m"):
        read_ratings(tmp_path / "ml-26m")
    (tmp_path / "train.csv").touch()
    (tmp_path / "test.csv").touch()
    with pytest.raises(InputError, match="several files"):
        read_ratings(tmp_path)


def test_commands_get_their_source_as_options():
    seen = []
    command = click.command("c")(source_argument(click.option("--seed")(lambda source, seed: seen.append(source))))
    CliRunner().invoke(command, ["a.csv", "--scale", "1", "10", "--user-column", "who", "--seed", "1"])
    assert seen == [RatingsOptions(source="a.csv", scale=(1, 10), user_column="who")]
    refused = CliRunner().invoke(command, ["a.csv", "--scale", "10", "1"])
    assert refused.exit_code == 2 and "lowest rating first" in refused.output
