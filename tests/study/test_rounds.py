"""A study is more than one launch: tests come before a pilot, and the pilot before the main study."""

import json

import pytest
import tomlkit

from study_app.study import Study, earlier
from study_app.study.first_admin import create_first_admin
from study_app.web import start_app
from tests.study.test_reconciling import gslim, prolific_export
from tests.support.actors import PASSWORD, Person, Staff, read_csv
from tests.web.visitors import (
    GENERIC,
    PROLIFIC,
    SUBMIT,
    Visitor,
    payments,
    prolific_id,
    prolific_link,
    statuses,
    submission_id,
    with_target,
)
from trainer.errors import InputError


@pytest.fixture
def next_round(tmp_path):
    """Make a study from another with `gslim init --from`, edit some of its sections, and serve it."""
    opened = []

    def make(old, name, before_serving=lambda: None, **sections):
        assert gslim("init", tmp_path / name, "--from", old).exit_code == 0
        file = tmp_path / name / "study.toml"
        file.write_text(tomlkit.dumps(tomlkit.parse(file.read_text()).unwrap() | sections))
        before_serving()
        opened.append(study := Study.open(tmp_path / name))
        create_first_admin(study, PASSWORD)
        return start_app(study)

    yield make
    for study in opened:
        study.close()


def mark(admin, code, kind="test"):
    return admin.post(f"/admin/participants/{code}/{kind}", reason="the link test")


def test_a_test_record_counts_nowhere_and_frees_its_id_and_its_place(database, launch):
    app = launch(recruitment=GENERIC, arms=with_target(1))
    tester, admin = Visitor(app, "/?id=me").consent().finish(), Staff(app).log_in()
    code = admin.table("participants")[0]["participant_id"]
    Person(app, "/?id=anna").consent().finish()
    assert "The study is full" in Person(app, "/?id=ben").page

    mark(admin, code)
    assert (statuses(admin), admin.figures()["completed"], len(payments(admin))) == (["completed"], "1", 1)
    assert 'name="consent"' in tester.open("/?id=me").page
    tester.consent().answer()
    assert mark(admin, code, "real").status_code == 409


def test_people_of_all_earlier_rounds_are_turned_away_and_their_ids_stay_behind(launch, folder, next_round, tmp_path):
    first = launch(recruitment=GENERIC)
    admin = Staff(first).log_in()
    Person(first, "/?id=tester").consent().answer()
    mark(admin, admin.table("participants")[0]["participant_id"])
    Person(first, "/?id=annabel").consent().answer()
    Person(first, "/?id=benedict").consent().answer().withdraw()
    Person(next_round(folder, "second"), "/?id=cleopatra").consent().answer()
    third = next_round(tmp_path / "second", "third")

    for name in ("Annabel", "benedict", "cleopatra"):
        assert "You have already taken part" in Person(third, f"/?id={name}").page
        assert name.lower() not in (tmp_path / "third" / earlier.FILE).read_text()
    assert Person(third, "/?id=tester").consent().item
    welcoming = next_round(folder, "welcoming", recruitment=GENERIC | {"admit_earlier": True})
    assert Person(welcoming, "/?id=annabel").consent().item


def test_from_link_test_to_pilot_to_main_study_to_payment(
    database, launch, folder, next_round, tmp_path, request, monkeypatch
):
    # The link test locks the design, until it is marked as a test.
    app = launch(recruitment=PROLIFIC)
    admin = Staff(app).log_in()
    assert f"{SUBMIT}DONE1" in Person(app, prolific_link(99)).consent().finish().page
    with_typo = {"recruitment": PROLIFIC, "texts": {"instructions": "Rate each flim."}}
    with pytest.raises(InputError, match="mark them as tests"):
        launch(**with_typo)
    mark(admin, admin.table("participants")[0]["participant_id"])

    pilot = launch(**with_typo)
    for number in (1, 2):
        Person(pilot, prolific_link(number)).consent().finish()
    admin = Staff(pilot).log_in()
    assert json.loads(admin.files()["manifest.json"])["test_records"] == 1
    assert admin.get("/admin/approvals.txt").text.split() == [submission_id(1), submission_id(2)]

    # The pilot's answers lock the typo in, and the message gives the way to the main study.
    with pytest.raises(InputError, match=r"gslim init \S+ --from"):
        launch(recruitment=PROLIFIC, texts={"instructions": "Rate each film."})

    def own_database():
        if database == "postgresql":
            monkeypatch.setenv("GSLIM_DATABASE_URL", request.getfixturevalue("postgresql").new_database())

    main = next_round(folder, "main", own_database, recruitment=PROLIFIC | {"completion_code": "DONE2"})
    admin = Staff(main).log_in()
    assert statuses(admin) == []
    assert f"{SUBMIT}FULL1" in Person(main, prolific_link(1)).page
    people = {number: Person(main, prolific_link(number)).consent() for number in range(3, 9)}
    assert "Rate each film." in people[3].page
    for person in people.values():
        assert f"{SUBMIT}DONE2" in person.finish().page
    people[8].withdraw()
    admin.post("/admin/state", state="closed")

    listed = dict.fromkeys(people, "AWAITING REVIEW") | {1: "RETURNED", 3: "RETURNED"}
    (tmp_path / "pilot.csv").write_text(prolific_export({1: "APPROVED", 2: "APPROVED"}))
    (tmp_path / "main.csv").write_text(prolific_export(listed, code="DONE2"))
    study = tmp_path / "main"
    assert gslim("reconcile", study, tmp_path / "pilot.csv", "--yes").exit_code == 1
    gslim("reconcile", study, tmp_path / "main.csv", "--yes", "--erase-returned", "--demographics", "Sex")

    gslim("export", study, "--payments", tmp_path / "pay.csv", "--approvals", tmp_path / "approve.txt")
    assert (tmp_path / "approve.txt").read_text().split() == [submission_id(number) for number in range(4, 9)]
    paid = [row["recruitment_id"] for row in read_csv((tmp_path / "pay.csv").read_bytes())]
    assert paid == [prolific_id(number) for number in range(4, 9)]
    assert statuses(admin) == ["completed"] * 4 + ["withdrawn"] * 2
    gslim("export", study, "--out", tmp_path / "export")
    gslim("analyze", tmp_path / "export", "--out", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert ("Female" in report, prolific_id(4) in report) == (True, False)
