"""Exports as spreadsheets save them, and exports that cannot be right."""

import csv
import shutil

import pytest

from tests.analysis.exports import analyzed, manifest, run, save, simulated, with_extras


@pytest.fixture
def tables():
    return with_extras(simulated({"gslim": 5, "bandit": 5}))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_an_export_sorted_and_saved_by_excel_gives_the_same(tmp_path, tables, encoding):
    def as_excel(column, value):
        if column in ("known", "fallback") or column.startswith("flag_"):
            return "TRUE" if value else "FALSE"
        return value.replace(".", ",") if column == "seconds" else value

    expected = analyzed(save(tmp_path, tables, manifest()))
    for name, rows in tables.items():
        with (tmp_path / f"{name}.csv").open("w", encoding=encoding, newline="") as file:
            cells = [[as_excel(*cell) for cell in row.items()] for row in reversed(rows)]
            csv.writer(file, delimiter=";").writerows([list(rows[0]), *cells, [""] * len(rows[0])])
    assert analyzed(tmp_path) == expected
    assert expected["flow"]["gslim"]["median_minutes"] == 242.125 / 60


@pytest.mark.parametrize("described", [True, False])
def test_letter_case_changes_nothing(tmp_path, tables, described):
    expected = analyzed(save(tmp_path, tables, manifest() if described else None))
    for rows in tables.values():
        for row in rows[::2]:
            row |= {key: row[key].upper() for key in ("arm", "recommender", "status", "verdict") if key in row}
    assert analyzed(save(tmp_path, tables)) == expected


@pytest.mark.parametrize("inside", [".", "export"])
def test_a_zip_reads_like_its_folder(tmp_path, tables, inside):
    save(tmp_path / "zipped" / inside, tables, manifest())
    archive = shutil.make_archive(tmp_path / "download", "zip", tmp_path / "zipped")
    assert analyzed(archive) == analyzed(tmp_path / "zipped" / inside)


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("participants", {"status": "done"}, 'line 3: status "done" is none of'),
        ("participants", {"participant_id": "p00001"}, "line 3: repeats line 2 (participant_id p00001)"),
        ("participants", {"arm": "third"}, "none of manifest.json's arms"),
        ("participants", {"arm": "gain"}, "cannot be an arm"),
        ("participants", {"flag_speeding": "maybe"}, 'line 3: flag_speeding "maybe"'),
        ("ratings", {"position": 1}, "line 3: repeats line 2 (participant_id p00001, position 1)"),
        ("ratings", {"item_id": 1}, "line 3: repeats line 2 (participant_id p00001, item_id 1)"),
        ("ratings", {"rating": 6}, 'line 3: rating "6"'),
        ("ratings", {"rating": 3.5}, 'line 3: rating "3.5"'),
        ("ratings", {"rating": ""}, "line 3: rating is empty"),
        ("ratings", {"arm": "bandit"}, 'line 3: arm "bandit" contradicts'),
        ("ratings", {"participant_id": "nobody"}, '"nobody" is not in participants.csv'),
        ("feedback", {"rank": 1}, "line 3: repeats line 2"),
        ("feedback", {"recommender": "bandit"}, "is not the participant's arm"),
        ("feedback", {"verdict": "great"}, 'line 3: verdict "great"'),
        ("feedback", {"known": 2}, 'line 3: known "2"'),
        ("survey", {"question_id": "often"}, "line 3: repeats line 2"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, tables, table, change, message):
    tables[table][1] |= change
    result = run("analyze", save(tmp_path, tables, manifest()))
    assert result.exit_code == 1 and not result.stdout
    assert f"{table}.csv" in result.stderr and message in result.stderr


def test_two_answers_about_one_item_are_named(tmp_path, tables):
    own, control = tables["feedback"][0], tables["feedback"][5]
    own |= {"item_id": control["item_id"], "known": 1 - control["known"]}
    assert "line 7: known contradicts line 2. Participant p00001" in run("analyze", save(tmp_path, tables)).stderr


def test_missing_and_unusable_files_are_named(tmp_path, tables):
    assert "is not an export" in run("analyze", tmp_path).stderr
    save(tmp_path, tables, manifest() | {"format": 99})
    assert "manifest.json cannot be used (format" in run("analyze", tmp_path).stderr
    save(tmp_path, tables, manifest())
    assert "is not an export" in run("analyze", tmp_path / "ratings.csv").stderr
    (tmp_path / "feedback.csv").unlink()
    assert "feedback.csv is missing" in run("analyze", tmp_path).stderr
