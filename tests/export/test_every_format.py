"""A study with an arm of each format, from its plan to its package. Its participants are simulated."""

import json
import re
from collections import Counter
from contextlib import closing

import frictionless
import pytest
from click.testing import CliRunner

from study_app.cli import main
from study_app.settings.file import parse_settings
from study_app.settings.outcomes import AnalysisPlan
from study_app.simulation import simulate
from study_app.study import Study
from study_app.study.first_admin import create_first_admin
from study_app.study.preparing import prepare
from study_app.web import start_app
from tests.support.actors import PASSWORD, Staff, read_csv

SIMULATED = "?view=simulated"
EASE = {"recommender": "ease"}
DESIGN = {
    "protocol": {"questions": 4, "recommendations": 2},
    "arms": {
        "stars": {"method": "pop", "recommender": ["ease", "itemknn"], "until_known": 2},
        "wall": {"method": "pop", "format": "grid", "questions": 2, "grid_size": 4} | EASE,
        "duels": {"method": "pop", "format": "pair", "questions": 3} | EASE,
        "box": {"method": "search", "format": "search", "favourites": 3} | EASE,
    },
    "scales": [{"id": "effort", "when": "between", "statements": ["Tiring.", "Slow.", "Easy."], "reversed": [3]}],
    "after": [{"id": "hours", "kind": "number", "text": "Hours a week?", "min": 0, "max": 40, "decimals": 1}],
    "comparison": [{"id": "preferred", "text": "Which list do you prefer?"}],
    "analysis": {"outcome": "effort", "better": "lower", "contrast": ["wall", "stars"]},
}


def gslim(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def app(tmp_path_factory, base_settings):
    with closing(Study.create(tmp_path_factory.mktemp("formats"), parse_settings(base_settings | DESIGN))) as study:
        prepare(study)
        create_first_admin(study, PASSWORD)
        simulate(app := start_app(study), 40, seed=0)
        yield app


@pytest.fixture(scope="module")
def admin(app):
    return Staff(app).log_in()


@pytest.fixture(scope="module")
def export(admin):
    return {
        name.removesuffix(".csv"): read_csv(file) for name, file in admin.files(SIMULATED).items() if ".csv" in name
    }


def of_finishers(export, table):
    finishers = {row["participant_id"] for row in export["participants"] if row["status"] == "simulated"}
    return [row for row in export[table] if row["participant_id"] in finishers]


def test_choices_have_a_row_for_each_item_shown_or_named(export):
    choices = of_finishers(export, "choices")
    rows = Counter(row["participant_id"] for row in choices)
    chosen = Counter(row["participant_id"] for row in choices if row["chosen"] == "1")
    for person in of_finishers(export, "participants"):
        code = person["participant_id"]
        assert rows[code] == {"stars": 0, "wall": 8, "duels": 6, "box": chosen[code]}[person["arm"]]
        assert chosen[code] == int(person["picked"])
    assert {row["format"] for row in choices if row["chosen"] == "1"} == {"grid", "pair", "search"}
    assert {row["arm"] for row in export["ratings"]} == {"stars"}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")
def test_every_table_is_described_and_valid(admin, export, tmp_path):
    tables = set(export) - {"codebook"}
    assert tables > {"choices", "comparisons"}
    described = {(row["file"], row["column"]) for row in export["codebook"] if row["description"]}
    assert described == {(f"{table}.csv", column) for table in tables for column in export[table][0]}
    for name, file in admin.files(SIMULATED).items():
        (tmp_path / name).write_bytes(file)
    assert frictionless.validate(tmp_path / "datapackage.json").flatten(["type", "note"]) == []


def test_the_dashboard_shows_every_outcome_as_the_report_does(study, admin):
    results = json.loads(gslim("analyze", study.folder, "--simulated", "--json"))
    measures = AnalysisPlan.of(study.settings).measures
    reported = {
        f"{recommender}.{name}": measures[name].level(cell["value"])
        for recommender, cells in results["cells"].items()
        for name, cell in cells.items()
        if cell["value"] is not None
    }
    assert {key: value for key, value in admin.figures(SIMULATED).items() if "." in key and value != "–"} == reported
    assert {"wall.effort", "box.seconds", "duels.finished", "stars/itemknn.diversity", "gain.preferred"} < set(reported)
    assert f"Simulated: {results['opening']['headline']}" in admin.get(f"/admin/{SIMULATED}").text


def test_results_per_item_add_up_to_the_export(admin, export):
    for table, part, source in (("choices", "choices", "arm"), ("feedback", "recommendations", "recommender")):
        expected = Counter((row["item_id"], row[source]) for row in of_finishers(export, table))
        pages = "".join(admin.get(f"/admin/items{SIMULATED}&part={part}&page={number}").text for number in (1, 2, 3))
        counts = [count for (_, name), count in expected.items() if name != "filler"]
        assert sorted(map(int, re.findall(r"<td>(\d+)</td>", pages))) == sorted(counts)


def test_a_persons_page_shows_their_grids_with_their_picks(admin, export):
    people = [row for row in of_finishers(export, "participants") if row["arm"] == "wall"]
    person = max(people, key=lambda row: int(row["picked"]))
    page = admin.get(f"/admin/participants/{person['participant_id']}{SIMULATED}").text
    assert (page.count("<li>") + page.count('<li class="chosen">'), "Grid 2" in page) == (8, True)
    assert page.count('<li class="chosen">') == int(person["picked"]) > 0


def test_it_goes_from_its_plan_to_a_package(study, tmp_path, monkeypatch):
    monkeypatch.setattr("study_app.cli.share.write_report", lambda *_: None)  # slow, and tested with `share`
    gslim("plan", study.folder, "--effect", "0.5", "--out", tmp_path / "plan.md")
    assert "effort" in (tmp_path / "plan.md").read_text()
    gslim("share", study.folder, "--simulated", "--final", "--out", package := tmp_path / "package")
    rebuilt = json.loads(gslim("analyze", package / "export", "--simulated", "--final", "--json"))
    assert rebuilt == json.loads((package / "results.json").read_text())
    assert [each["outcome"] for each in rebuilt["contrasts"] if each["primary"] and each["p"]] == ["effort"]
    asked = Counter(row["arm"] for row in read_csv((package / "questionnaires.csv").read_bytes()))
    assert asked == {"stars": 4, "wall": 8, "duels": 6}
