import pytest

from study_app.storage.tables import metadata, steps, tries
from study_app.study.backups import back_up
from study_app.study.restoring import restore
from tests.support.actors import Person, Staff
from tests.web.visitors import SONA, Visitor, payments, statuses

SECTIONS = {"recruitment": {"platform": "generic"}, "before": [{"id": "note", "kind": "text", "text": "Notes?"}]}


def stored_bytes(study, request):
    if study.database.is_sqlite:
        return b"".join(path.read_bytes() for path in study.folder.glob("study.db*"))
    with study.database.read() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        number = connection.exec_driver_sql("SELECT oid FROM pg_database WHERE datname = current_database()").scalar()
    files = request.getfixturevalue("postgresql").folder / "data/base" / str(number)
    return b"".join(path.read_bytes() for path in files.iterdir())


@pytest.mark.parametrize("pages", [3, 20])
def test_withdrawal_leaves_only_an_anonymous_count(database, launch, request, pages):
    app = launch(**SECTIONS)
    study, admin = app.extensions["site"].study, Staff(app).log_in()
    person = Person(app, "/?id=leaver42").consent().send(answer="my private remark").answer(pages)
    code = admin.table("participants")[0]["participant_id"]
    admin.post(f"/admin/participants/{code}/exclude", reason="wrote a private remark")
    Person(app, "/?id=stayer42").consent().send(answer="a kept remark").finish()
    assert b"my private remark" in stored_bytes(study, request)

    assert "Your answers are erased" in person.withdraw().page
    stored = stored_bytes(study, request)
    assert (b"private remark" in stored, b"a kept remark" in stored) == (False, True)
    receipts = ["leaver42"] if pages == 20 else []
    assert (b"leaver42" in stored) == bool(receipts)
    row = next(row for row in admin.table("participants") if row["participant_id"] == code)
    assert {name for name, value in row.items() if value.strip("0")} == {
        "participant_id",
        "arm",
        "status",
        "steps_done",
    }
    assert row["status"] == "withdrawn"
    assert not any(
        row["participant_id"] == code for name in ("ratings", "feedback", "survey") for row in admin.table(name)
    )
    assert [row["recruitment_id"] for row in payments(admin)] == ["stayer42", *receipts]
    assert "Your answers are erased" in person.send(step=str(pages + 1), rating="3").page


def test_an_erasure_during_an_export_is_scrubbed_when_the_export_ends(database, launch, request):
    app = launch(**SECTIONS)
    study = app.extensions["site"].study
    person = Person(app, "/?id=leaver42").consent().send(answer="my private remark")
    with study.database.snapshot() as connection:
        before = connection.execute(steps.select()).all()
        person.withdraw()
        assert connection.execute(steps.select()).all() == before
    assert b"private remark" not in stored_bytes(study, request)


def test_withdrawal_forgets_when_someone_came_back(database, launch):
    app = launch(**SECTIONS)
    person, _ = (Person(app, "/?id=leaver42").consent() for _ in range(2))
    person.withdraw()
    with app.extensions["site"].study.database.read() as connection:
        assert [row.key for row in connection.execute(tries.select())] == ["returns"]


def test_an_admin_erases_after_confirming(app, admin):
    person = Person(app).consent().finish()
    page = f"/admin/participants/{admin.table('participants')[0]['participant_id']}"
    assert admin.post(f"{page}/erase").status_code == 400
    assert admin.table("ratings")
    admin.post(f"{page}/erase", confirm="on")
    assert admin.table("ratings") == []
    assert "erased" in person.reload().page
    assert "The answers are erased" in admin.get(page).text
    assert "<td>admin</td><td>erased" in admin.get("/admin/log").text


def test_a_finisher_who_withdraws_keeps_their_code_and_nothing_ties_it_to_their_record(database, app, study, admin):
    person = Visitor(app).consent().finish()
    code = person.code
    assert "You keep any payment" in person.open(f"{person.link}/withdraw").page
    assert person.withdraw().code == code
    (row,) = payments(admin)
    assert (row["own_code"], row["status"], row["finished_at"], row["seconds"]) == (code, "withdrawn", "", "")
    with study.database.read() as connection:
        holders = [table for table in metadata.sorted_tables if code in str(connection.execute(table.select()).all())]
    assert [(table.name, table.foreign_keys) for table in holders] == [("receipts", set())]


@pytest.mark.parametrize("pages", [3, 20])
def test_withdrawing_gives_no_second_turn_and_no_second_credit(database, launch, pages):
    app = launch(recruitment=SONA)
    before = Person(app, "/?survey_code=1004")
    Person(app, "/?survey_code=1004").consent().answer(pages).withdraw()
    for again in (Person(app, "/?survey_code=01004"), before.consent()):
        assert "Your answers are erased" in again.page
        assert ("credit?survey_code=1004" in again.page) == (pages == 20)
    admin = Staff(app).log_in()
    assert statuses(admin) == ["withdrawn"]
    assert len(payments(admin)) == (1 if pages == 20 else 0)


@pytest.mark.parametrize("lost", ["study.db*", "withdraw*"])
def test_a_restore_revives_nobody_and_keeps_every_receipt(launch, folder, tmp_path, lost):
    app = launch(recruitment=SONA)
    study = app.extensions["site"].study
    halfway, leaver, _ = (Person(app, f"/?survey_code={number}").consent().answer(3) for number in (11, 12, 13))
    back_up(study, tmp_path / "backup.zip")
    halfway.finish().withdraw()
    leaver.withdraw()
    Visitor(app, "/?survey_code=13").carry_on().withdraw()
    Person(app, "/?survey_code=14").consent().finish().withdraw()
    study.close()
    for file in folder.glob(lost):
        file.unlink()

    restore(tmp_path / "backup.zip", folder, replace=True)
    app = launch(recruitment=SONA)
    admin = Staff(app).log_in()
    assert (statuses(admin), admin.table("ratings")) == (["withdrawal_requested", "withdrawn", "withdrawn"], [])
    assert sorted(row["recruitment_id"] for row in payments(admin) if row["finished"] == "1") == ["11", "14"]
    assert "Your answers are erased" in Person(app, "/?survey_code=12").page
