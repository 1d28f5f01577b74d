import json
import shutil

import frictionless
import pandas as pd
import pytest
from click.testing import CliRunner

from study_app.cli import main
from study_app.export.write import write_export
from study_app.tidy.cells import guarded
from study_app.tidy.columns import TABLES
from tests.support.actors import Person, read_csv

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


def test_the_export_names_no_folder_of_this_computer(export, data):
    assert str(data.parent) not in (export / "manifest.json").read_text()
