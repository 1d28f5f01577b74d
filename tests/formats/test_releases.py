"""A study from each release still opens, serves and exports. make.py and every_arm.py froze them."""

import json
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from study_app.analysis.results import analyze
from study_app.export.read import read_export
from study_app.study import Study
from study_app.study.restoring import restore
from study_app.web import start_app
from tests.formats.every_arm import findings, finish_all
from tests.support.actors import Person, Staff, read_csv

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

CLOCK_COLUMNS = {
    "started_at",
    "finished_at",
    "answered_at",
    "seconds",
    "median_seconds",
    "question_seconds",
    "flag_speeding",
    "under_way",
}


def expected_of(frozen):
    return json.loads((frozen / "expected.json").read_text())


def reopened(frozen, database, folder):
    if database == "sqlite":  # the folder as that release left it
        with ZipFile(frozen / "backup.zip") as backup:
            backup.extractall(folder)
    else:
        restore(frozen / "backup.zip", folder)
    return closing(Study.open(folder))


def assert_same_tables(files, frozen, ignored=()):
    with ZipFile(frozen / "export.zip") as export:
        for name in {name for name in export.namelist() if name.endswith(".csv")} - {"codebook.csv"}:
            then, now = read_csv(export.read(name)), read_csv(files[name])
            columns = [column for column in then[0] if column not in ignored]
            assert [[row[column] for column in columns] for row in now] == [
                [row[column] for column in columns] for row in then
            ]


def assert_same_findings(now, then):
    for key in ("settings_hash", "bundle_hash"):
        assert now[key] == then[key]
    for table in ("table4", "table5"):
        assert now[table] == {name: pytest.approx(row) for name, row in then[table].items()}
    assert now["dropout_p"] == pytest.approx(then["dropout_p"])
    contrasts = {(each["outcome"], each["first"], each["second"]): each for each in now["contrasts"]}
    for each in then["contrasts"]:
        same = contrasts[each["outcome"], each["first"], each["second"]]
        assert {key: same[key] for key in each} == pytest.approx(each)


def test_its_study_goes_on_where_it_stopped(database, release, tmp_path):
    expected = expected_of(release)
    with reopened(release, database, tmp_path) as study, ZipFile(release / "export.zip") as export:
        app = start_app(study)
        admin = Staff(app).log_in()
        files = admin.files()
        assert_same_tables(files, release, ignored={"under_way"})  # people go idle
        now, then = json.loads(files["manifest.json"]), json.loads(export.read("manifest.json"))
        assert (now["settings_hash"], now["bundle_hash"]) == (then["settings_hash"], then["bundle_hash"])

        returned = Person(app, expected["link"])
        returned.link = expected["link"]
        assert returned.item == expected["item"]
        returned.finish()
        for number in range(6):  # enough to meet both arms
            Person(app, f"/?id=newcomer{number}").consent().finish()
        assert [row["status"] for row in admin.table("participants")].count("completed") == 13


def test_its_export_gives_the_same_tables(release):
    results, expected = analyze(read_export(release / "export.zip")), expected_of(release)
    for table in ("table4", "table5"):
        assert getattr(results, table) == {name: pytest.approx(row) for name, row in expected[table].items()}


def test_every_arm_goes_on_with_the_same_questions_lists_and_p_values(database, release, tmp_path, monkeypatch):
    frozen = release / "every-arm"
    expected = expected_of(frozen)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # the own arm is imported from this test's folder alone
    monkeypatch.delitem(sys.modules, "frozen_own_arm", raising=False)
    with reopened(frozen, database, tmp_path / "study") as study:
        app = start_app(study)
        assert finish_all(app, expected["links"]) == expected["shown"]
        admin = Staff(app).log_in()
        assert_same_tables(admin.files(), frozen, ignored=CLOCK_COLUMNS)
        (tmp_path / "export.zip").write_bytes(admin.get("/admin/export.zip").data)
    untimed = [each for each in expected["contrasts"] if each.get("family") != "effort"]  # the times are new ones
    assert_same_findings(findings(tmp_path / "export.zip"), expected | {"contrasts": untimed})


def test_its_closed_export_gives_the_same_p_values(release):
    expected = expected_of(release / "every-arm")
    assert sum(each["p"] is not None for each in expected["contrasts"]) > 100
    assert_same_findings(findings(release / "every-arm/export.zip"), expected)
