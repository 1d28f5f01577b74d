"""A study from each release still opens, serves and exports. make.py froze them."""

import json
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from study_app.analysis.results import analyze
from study_app.export.read import read_export
from study_app.study import Study
from study_app.study.restoring import restore
from study_app.web import create_app
from tests.support.actors import Person, Staff, read_csv

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text())


def test_its_study_goes_on_where_it_stopped(database, release, expected, tmp_path):
    if database == "sqlite":  # the folder as that release left it
        with ZipFile(release / "backup.zip") as backup:
            backup.extractall(tmp_path)
    else:
        restore(release / "backup.zip", tmp_path)
    with closing(Study.open(tmp_path)) as study, ZipFile(release / "export.zip") as export:
        app = create_app(study)
        admin = Staff(app).log_in()
        for name in ("participants", "ratings", "feedback", "survey"):
            then = read_csv(export.read(f"{name}.csv"))
            assert [{column: row[column] for column in then[0]} for row in admin.table(name)] == then

        returned = Person(app, expected["link"])
        returned.link = expected["link"]
        assert returned.item == expected["item"]
        returned.finish()
        for number in range(6):  # enough to meet both arms
            Person(app, f"/?id=newcomer{number}").consent().finish()
        assert [row["status"] for row in admin.table("participants")].count("completed") == 13


def test_its_export_gives_the_same_tables(release, expected):
    results = analyze(read_export(release / "export.zip"))
    for table in ("table4", "table5"):
        assert getattr(results, table) == {name: pytest.approx(row) for name, row in expected[table].items()}
