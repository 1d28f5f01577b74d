import json
import re
import shutil
import sys

import frictionless
import pandas as pd
import pytest
from click.testing import CliRunner
from sqlalchemy import update

from study_app.cli import main
from study_app.export.write import write_export
from study_app.storage.tables import participants
from study_app.study.preparing import prepare
from study_app.tidy.cells import guarded
from study_app.tidy.columns import TABLES
from tests.support.actors import Person, Staff, read_csv
from trainer.arms.registry import find_method

TYPED = ['=HYPERLINK("x")', "-1", 'Amélie; “hi”,\n"there"', "@home"]


@pytest.fixture
def export(launch, tmp_path):
    app = launch(protocol={"attention_checks": 1}, after=[{"id": "note", "kind": "text", "text": "Notes?"}])
    for text in TYPED:
        Person(app).consent().finish(answer=text)
    Person(app).consent().answer(14)
    Person(app).consent().withdraw()
    write_export(app.extensions["site"].study, tmp_path / "export")
    return tmp_path / "export"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@x", "＝1", "\t=1", "\r=1", "'quoted"])
def test_what_could_run_as_a_formula_is_guarded(text):
    assert guarded(text) == f"'{text}"


def test_text_stays_text_and_numbers_stay_numbers(export):
    assert (export / "survey.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    survey, ratings = pd.read_csv(export / "survey.csv"), pd.read_csv(export / "ratings.csv")
    assert list(survey.answer[survey.kind == "text"]) == ['\'=HYPERLINK("x")', "-1", TYPED[2], "'@home"]
    assert ratings.title.str.endswith("& <Amélie>").all()
    assert (ratings.rating.dtype.kind, ratings.seconds.dtype.kind) == ("i", "f")
    assert str(pd.to_datetime(ratings.answered_at).dt.tz) == "UTC"


def test_the_codebook_has_every_column(export):
    described = {
        (row["file"], row["column"]) for row in read_csv((export / "codebook.csv").read_bytes()) if row["description"]
    }
    files = [f"{table.name}.csv" for table in TABLES]
    assert described == {(file, column) for file in files for column in pd.read_csv(export / file).columns}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_the_data_package_is_valid(export):
    report = frictionless.validate(export / "datapackage.json")
    assert report.flatten(["type", "note"]) == []
    assert all(task.stats["rows"] for task in report.tasks)
    assert {each["encoding"] for each in json.loads((export / "datapackage.json").read_text())["resources"]} == {
        "utf-8"
    }


def test_the_export_alone_rebuilds_the_analysis(export, folder):
    def analyze(path):
        return json.loads(CliRunner().invoke(main, ["analyze", str(path), "--json"]).stdout)

    of_the_study = analyze(folder)
    shutil.rmtree(folder)
    assert analyze(export) == of_the_study
    assert of_the_study["table5"]["gain"]["positive"] == 1


@pytest.mark.parametrize(("damaged", "has_titles"), [("arms/gslim/*.npy", True), ("catalogue.json", False)])
def test_the_answers_can_be_exported_from_a_damaged_bundle(export, folder, tmp_path, damaged, has_titles):
    file = next(folder.glob(f"bundle/*/{damaged}"))
    file.unlink()  # the running app has it mapped
    file.write_text("damaged")
    result = CliRunner().invoke(main, ["export", str(folder), "--out", str(tmp_path / "again")])
    assert (result.exit_code, "no titles" in result.stderr) == (0, not has_titles)
    for name in ("ratings.csv", "feedback.csv", "survey.csv"):
        before, after = (pd.read_csv(each / name) for each in (export, tmp_path / "again"))
        kept = [column for column in before if has_titles or column not in ("title", "year", "popularity")]
        assert after[kept].equals(before[kept])
    assert CliRunner().invoke(main, ["analyze", str(tmp_path / "again")]).exit_code == 0


def test_the_answers_can_be_exported_after_an_own_arm_has_broken(launch, open_study, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    arms = {"mine": {"method": "arm_that_breaks:Mine", "parameters": {"l1": 8, "lf": 256}}}
    base = find_method("gslim", folder)
    source = f"from {base.__module__} import {base.__name__} as Base\nclass Mine(Base): ..."
    (folder / "arm_that_breaks.py").write_text(source)
    prepare(open_study(arms=arms))
    Person(launch(arms=arms)).consent().finish()
    del sys.modules["arm_that_breaks"]
    (folder / "arm_that_breaks.py").write_text("raise SystemExit")
    assert CliRunner().invoke(main, ["export", str(folder), "--out", str(tmp_path / "export")]).exit_code == 0
    assert pd.read_csv(tmp_path / "export/ratings.csv").title.count() == 10


def test_demographics_are_exported_under_the_random_code(database, launch):
    app = launch(recruitment={"platform": "generic"})
    Person(app, "/?id=worker7").consent().finish()
    admin = Staff(app).log_in()
    assert "demographics.csv" not in admin.files()
    with app.extensions["site"].study.database.write() as connection:
        connection.execute(update(participants).values(demographics={"Age": "31", "Sex": "=Female"}, session_id="s77"))
    (person,) = admin.table("participants")
    rows = [(row["participant_id"], row["name"], row["value"]) for row in admin.table("demographics")]
    assert rows == [(person["participant_id"], "Age", "31"), (person["participant_id"], "Sex", "'=Female")]
    assert not re.search(b"worker7|s77", b"".join(admin.files().values()))


def test_the_export_names_no_folder_of_this_computer(export, data):
    assert str(data.parent) not in (export / "manifest.json").read_text()
