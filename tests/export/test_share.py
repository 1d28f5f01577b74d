import json
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from study_app.cli import main
from study_app.settings import read_settings
from study_app.simulation import simulate
from tests.support.actors import Person, Staff, read_csv

DESIGN = {
    "study": {"contact": "someone@example.org"},
    "recruitment": {"platform": "generic", "completion_code": "PAYME123"},
    "texts": {"debriefing": "Your code is PAYME123."},
    "after": [{"id": "note", "kind": "text", "text": "Notes?"}],
}


def gslim(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.fixture
def app(launch):
    app = launch(**DESIGN)
    for number in range(7):
        Person(app, f"/?id=worker{number}").consent().finish(rating=str(number % 6), answer="I live at Elm Road")
    admin = Staff(app).log_in()
    admin.post(f"/admin/participants/{admin.table('participants')[0]['participant_id']}/exclude", reason="My cousin")
    admin.post("/admin/state", state="closed")
    return app


def test_a_package_gives_nothing_away_and_rebuilds_its_report(study, admin, data, tmp_path, monkeypatch):
    package = tmp_path / "package"
    assert gslim("share", study.folder, "--out", package).exit_code == 0
    files = contents(package)
    own_codes = [row["own_code"] for row in read_csv(admin.get("/admin/payments.csv").data)]
    private = [study.secret, "worker3", "PAYME123", "Elm Road", "cousin", "someone@", str(data), str(tmp_path)]
    assert [word for word in private + own_codes if any(word.encode() in file for file in files.values())] == []
    assert {Path(name).suffix for name in files} <= {
        ".csv",
        ".json",
        ".md",
        ".tex",
        ".svg",
        ".pdf",
        ".html",
        ".toml",
        ".txt",
    }

    asked = [row["item_id"] for row in admin.table("ratings") if row["arm"] == "gslim"][:10]
    listed = [(row["arm"], row["item_id"]) for row in read_csv(files["questionnaires.csv"])]
    assert listed == [("gslim", item) for item in asked]
    assert len(read_csv(files["catalogue.csv"])) == len(study.bundle.items)
    assert read_settings(package / "study.toml").plan == study.settings.plan
    of_the_study = json.loads(gslim("analyze", study.folder, "--json").stdout)

    study.close()
    shutil.rmtree(study.folder)
    monkeypatch.chdir(package)
    report, numbers = re.findall(r"^gslim (analyze [^>\n]*)", files["README.md"].decode(), re.MULTILINE)
    assert gslim(*report.split()).exit_code == 0
    assert contents(package / "rebuilt") == contents(package / "report")
    assert json.loads(gslim(*numbers.split()).stdout) == json.loads(files["results.json"]) == of_the_study


def test_typed_text_and_rehearsals_are_shared_on_request(app, study, tmp_path, monkeypatch):
    monkeypatch.setattr("study_app.cli.share.write_report", lambda *_: None)  # the slow part, which is tested above
    share = "share", study.folder, "--out", tmp_path / "package"
    assert "Run `gslim simulate` first" in gslim(*share, "--simulated").stderr
    assert not (tmp_path / "package").exists()

    assert gslim(*share, "--typed-text").exit_code == 0
    assert b"Elm Road" in contents(tmp_path / "package")["export/survey.csv"]
    simulate(app, 4, seed=0)
    assert gslim(*share, "--simulated", "--typed-text").exit_code == 0
    files = contents(tmp_path / "package")
    assert b"Elm Road" not in files["export/survey.csv"]
    assert b"The participants are simulated" in files["README.md"]
