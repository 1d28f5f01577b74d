import pytest

from study_app.storage.tables import steps, tries
from tests.support.actors import Person, Staff, read_csv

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
    assert (b"private remark" in stored, b"leaver42" in stored, b"a kept remark" in stored) == (False, False, True)
    row = next(row for row in admin.table("participants") if row["participant_id"] == code)
    assert {name for name, value in row.items() if value} == {"participant_id", "arm", "status", "steps_done"}
    assert row["status"] == "withdrawn"
    assert not any(
        row["participant_id"] == code for name in ("ratings", "feedback", "survey") for row in admin.table(name)
    )
    assert [row["recruitment_id"] for row in read_csv(admin.get("/admin/payments.csv").data)] == ["stayer42"]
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
