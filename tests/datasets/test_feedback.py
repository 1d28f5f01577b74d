import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import rankdata

from tests.datasets.test_reading import EXPECTED, ROWS, cells
from trainer.datasets import read_ratings
from trainer.errors import InputError

PLAYS = "user,item,{}\n" + "".join(f"1,{item},{item**3}\n" for item in range(1, 31)) + "2,1,99000\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="mine.csv", **settings):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_ratings(tmp_path / name, **settings)

    return read


def test_counts_become_stars_by_their_fifth_among_the_users_own(read):
    rows = ["1,1,1", "1,2,2", "1,3,30", "1,4,400", "1,5,90000", "2,1,7", "2,2,7", "3,1,0", "3,6,0", "3,2,1"]
    assert cells(read("user,item,plays\n" + "\n".join(rows), feedback="counts")) == {
        **{(1, 1): 3, (1, 2): 3.5, (1, 3): 4, (1, 4): 4.5, (1, 5): 5},
        **{(2, 1): 4, (2, 2): 4, (3, 2): 4},
    }


def test_counts_agree_with_ranking_each_user_apart():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": rng.integers(30, size=2000), "item": rng.zipf(1.3, 2000) % 50})
    expected = {}
    for user, plays in log.groupby("user")["item"]:
        counts = plays.value_counts()
        fifths = 5 * (2 * rankdata(counts) - 1) // (2 * len(counts))
        expected |= {(user, item): 3 + fifth / 2 for item, fifth in zip(counts.index, fifths, strict=True)}
    assert cells(read_ratings(log, feedback="counts")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n1,7\n1,7\n2,8\n",
        "1,7\n2,8\n",
        "user,item,timestamp\n1,7,2024-01-01\n2,8,2024-01-02\n",
        "user,item,clicked\n1,7,TRUE\n1,9,FALSE\n2,8,1\n2,7,0\n",
        "user,item,plays\n1,7,900\n2,8,1\n",
    ],
)
def test_a_click_is_five_stars_however_often(read, text):
    assert cells(read(text, feedback="clicks")) == {(1, 7): 5, (2, 8): 5}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (PLAYS.format("rating"), {"scale": (1, 99000)}, "one star.*--feedback counts"),
        (PLAYS.format("plays"), {}, "--feedback"),
        (PLAYS.format("listened"), {"feedback": "counts"}, "--rating-column"),
        (PLAYS.format("plays"), {"feedback": "counts", "scale": (1, 5)}, "counts have no scale"),
        (PLAYS.format("plays"), {"feedback": "likes"}, "feedback: .*'clicks'"),
        ("user,artist,title,plays\n1,A,Home,2\n1,B,Home,3\n", {"feedback": "counts"}, '"Home" .* another artist'),
        ("user,item,plays\n1,1,-1\n", {"feedback": "counts"}, 'line 2: plays "-1" is below 0'),
        ("user,item,rating\n1,1,9\n1,2,-1\n", {}, 'from -1 to 9.*--scale.*-1 means "not rated" \\(unrated'),
        ("user,item,rating\n1,1,9\n1,2,-1\n", {"scale": (1, 10)}, 'line 3.*-1 means "not rated" \\(unrated'),
    ],
)
def test_feedback_that_does_not_fit_is_refused_with_the_right_hint(read, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(text, **settings)


def test_counts_read_as_stars_are_not_sent_to_a_scale(read):
    with pytest.raises(InputError, match="--feedback counts") as error:
        read(PLAYS.format("rating"))
    assert "--scale" not in str(error.value)


def test_thumbs_may_be_mostly_down(read):
    text = "user,item,rating\n1,0,1\n" + "".join(f"1,{item},0\n" for item in range(1, 30))
    assert sorted(set(read(text, scale=(0, 1)).matrix.data)) == [1, 5]


RECORDS = [{"reviewerID": user, "asin": item, "overall": stars, "time": time} for user, item, stars, time in ROWS]


@pytest.mark.parametrize("name", ["mine.jsonl", "mine.ndjson", "reviews.json.gz"])
def test_json_lines(read, name):
    older = {"style": {"size": [1]}, "overall": 1.0, "asin": "2", "reviewerID": 9, "time": 1}
    text = "\n".join(map(json.dumps, [*RECORDS, older])).replace("\n", "\r\n\n").encode()
    assert cells(read(gzip.compress(text) if name.endswith(".gz") else text, name)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(RECORDS), "line 1: this is not one JSON object"),
        (json.dumps(RECORDS[0]) + '\n\n{"asin": ', "line 3: this is not one JSON object"),
        (json.dumps(RECORDS[0]) + '\n{"asin": 1, "reviewerID": 1}', "line 2: overall is empty"),
    ],
)
def test_faults_in_json_lines_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "mine.jsonl")


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: frame,
        lambda frame: frame.astype({"asin": "category", "reviewerID": float}),
        lambda frame: frame.set_index("reviewerID"),
        lambda frame: frame.to_dict("list"),
        pa.Table.from_pandas,
        lambda frame: {
            **frame,
            "asin": pa.array(frame["asin"].map(str).tolist(), pa.string_view()).dictionary_encode(),
        },
    ],
)
def test_data_frames(shape):
    assert cells(read_ratings(shape(pd.DataFrame(RECORDS)))) == EXPECTED


def test_faults_in_data_frames_are_named():
    with pytest.raises(InputError, match="data frame, row 2: rating is empty"):
        read_ratings(pd.DataFrame({"user": [1, 2], "item": [1, 2], "rating": [4, np.nan]}))
    with pytest.raises(InputError, match="This int cannot be read as a table"):
        read_ratings(7)
