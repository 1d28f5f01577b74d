"""`gslim check`. tests/server/test_proxy.py covers --url."""

import json

import pytest

from study_app.study.preparing import prepare
from study_app.web.readiness import findings
from tests.conftest import ARMS
from tests.support.programs import gslim

CONTACT = {"study": {"contact": "study@example.org"}}
TARGETS = {"arms": {name: arm | {"target": 40} for name, arm in ARMS.items()}}
PROLIFIC = {"platform": "prolific", "completion_code": "C1AB"}


def test_a_finished_study_has_no_finding_and_checking_it_stores_nothing(database, open_study, folder):
    study = open_study(
        study=CONTACT["study"] | {"title": "Films for you"},
        texts={"consent": "Our own words.", "debriefing": "Thank you."},
        recruitment=PROLIFIC | {"no_consent_code": "C2", "full_code": "C3"},
        analysis={"planned_per_arm": 40},
        **TARGETS,
    )
    assert findings(study) == []
    assert "Ready to launch" in gslim("check", folder)
    with study.database.read() as connection:
        for table in ("participants", "log", "consent_texts"):
            assert not connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def test_a_new_study_lacks_a_contact_and_gets_advice(folder):
    output = gslim("check", folder, "--json", status=1)
    result = json.loads(output[output.index("{") :])
    assert [each["blocks"] for each in result["findings"]] == [True, False, False, False, False]
    assert "contact under [study]" in result["findings"][0]["cure"]


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"protocol": {"questions": 3}}, "gslim prepare"),
        ({"texts": {"debriefing": "Write to TODO."}}, "texts.debriefing"),
        ({"texts": {"consent": "We set no cookies."}}, "one lets a browser continue"),
        ({"recruitment": PROLIFIC | {"no_consent_code": "C1AB"}}, "would be paid"),
        ({"recruitment": PROLIFIC | {"completion_code": "XXXXXX"}}, "recruitment.completion_code"),
        ({"analysis": {"planned_per_arm": 90}, **TARGETS}, "the plan needs 90"),
    ],
)
def test_what_blocks_a_launch(open_study, sections, words):
    first = findings(open_study(**CONTACT, **sections))[0]
    assert first.blocks
    assert words in f"{first.problem} {first.cure}"


@pytest.mark.parametrize(("pattern", "words"), [("study.db", "database is missing"), ("bundle/*/*.json", "damaged")])
def test_a_lost_file_is_named(open_study, folder, pattern, words):
    open_study(**CONTACT)
    next(folder.glob(pattern)).unlink()
    assert words in gslim("check", folder, status=1)


def test_a_copied_study_is_told_of_the_earlier_ones_code(open_study, folder, tmp_path):
    open_study(**CONTACT, recruitment=PROLIFIC)
    gslim("init", tmp_path / "main", "--from", folder)
    assert "still the earlier study's" in gslim("check", tmp_path / "main")
    settings = tmp_path / "main/study.toml"
    settings.write_text(settings.read_text().replace("C1AB", "C9XY"))
    assert "earlier study" not in gslim("check", tmp_path / "main")


def test_the_dry_run_names_an_arm_that_cannot_be_finished(open_study, folder, monkeypatch):
    (folder / "moody_arm.py").write_text(
        "import os\n"
        "import numpy as np\n"
        "from trainer.arms import Method\n"
        "class Moody(Method):\n"
        "    @classmethod\n"
        "    def fit(cls, training, parameters):\n"
        "        return {'questions': np.arange(training.questions), 'liking': np.ones(training.matrix.shape[1])}\n"
        "    def scores(self, answers):\n"
        "        assert 'MODEL_IS_GONE' not in os.environ\n"
        "        return np.tile(self.arrays['liking'], (len(answers), 1))\n"
    )
    prepare(open_study(**CONTACT, arms={"gslim": ARMS["gslim"] | {"weight": 20}, "own": {"method": "moody_arm:Moody"}}))
    monkeypatch.setenv("MODEL_IS_GONE", "1")
    output = gslim("check", folder, status=1)
    assert "The arm own cannot be finished" in output
    assert "arm gslim cannot" not in output
