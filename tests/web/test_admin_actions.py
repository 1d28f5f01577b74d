"""What an admin does, and what the pages, the log and the files then say."""

import json
import re

import pytest
from sqlalchemy import update

from study_app.simulation import simulate
from study_app.storage.tables import participants
from study_app.web import start_app
from tests.support.actors import Person, Staff, read_csv

BY_ID = {"platform": "generic"}
PROLIFIC = {"platform": "prolific", "completion_code": "C1A2B3C4"}
NOTE = [{"id": "note", "kind": "text", "text": "Notes?"}]


def change_everybody(app, **values):
    with app.extensions["site"].study.database.write() as connection:
        connection.execute(update(participants).values(values))


def an_hour_passes(app):
    change_everybody(app, active_at=participants.c.active_at - 3600)


def page_of(admin, status):
    code = next(row["participant_id"] for row in admin.table("participants") if row["status"] == status)
    return f"/admin/participants/{code}"


def listed(admin, query):
    return re.findall(r"<code>(p\w+)</code>", admin.get(f"/admin/participants?{query}").text)


def actions(admin):
    """The log's actions, the oldest first, without logins and downloads."""
    found = re.findall(r"<td>admin</td><td>([a-z ]*?) (?:p[0-9a-f]{14})?</td>", admin.get("/admin/log").text)
    return [action for action in reversed(found) if action not in ("logged in", "downloaded")]


def manifest(admin):
    return json.loads(admin.files()["manifest.json"])


def payments(admin):
    return read_csv(admin.get("/admin/payments.csv").data)


def test_the_simulated_export_holds_nothing_that_a_person_gave(launch):
    admin = Staff(app := launch(after=NOTE)).log_in()
    Person(app).consent().finish(answer="typed by a participant")
    Person(app, admin.post("/admin/preview", arm="gslim").location).consent().finish(answer="typed in a preview")
    simulate(app, 2, seed=0)
    assert all(row["status"].startswith("simulated") for row in admin.table("participants", "?view=simulated"))
    assert b"typed" not in b"".join(admin.files("?view=simulated")[name] for name in ("survey.csv", "participants.csv"))


@pytest.mark.parametrize("tidying_up", ["test", "erase"])
def test_a_rehearsal_cannot_unblind_the_study(database, launch, tidying_up):
    admin = Staff(app := launch(dashboard={"hide_outcomes": True})).log_in()
    assert "Reveal the outcomes" not in admin.get("/admin/").text
    admin.post("/admin/reveal")

    Person(app).consent().finish()  # the link test
    admin.post("/admin/reveal")
    admin.post(page_of(admin, "completed") + f"/{tidying_up}", reason="Link test", confirm="on")

    Person(app).consent().finish()
    assert "ratings.csv" not in admin.files()
    assert manifest(admin)["outcomes"] == {"hidden_by_design": True, "revealed_at": None}
    admin.post("/admin/reveal")
    assert manifest(admin)["outcomes"]["revealed_at"] >= max(row["finished_at"] for row in admin.table("participants"))


def test_a_full_study_says_so_with_the_places_that_are_held(launch, base_settings):
    app = launch(arms={name: arm | {"target": 1} for name, arm in base_settings["arms"].items()})
    admin = Staff(app).log_in()
    Person(app).consent().finish()
    Person(app).consent().answer(2)
    page = admin.get("/admin/").text
    assert 'data-state="full"' in page
    assert "+ 1 held, of 1" in page
    an_hour_passes(app)
    assert 'data-state="open"' in admin.get("/admin/").text


def test_a_stale_form_does_not_undo_a_colleagues_closing(admin):
    for _ in range(2):
        admin.post("/admin/state", state="closed", seen="open")
    admin.post("/admin/state", state="paused", seen="open")
    page = admin.get("/admin/").text
    assert 'data-state="closed"' in page
    assert "someone else has closed the study" in page
    assert actions(admin) == ["closed"]


def test_staff_are_led_back_to_the_dashboard_and_never_to_the_consent_form(app, admin):
    preview = Person(app, admin.post("/admin/preview", arm="bandit").location)
    previewed = [preview.page, preview.consent().page, preview.finish().page]
    assert all("bandit" in page for page in previewed)
    for page in [*previewed, admin.get("/admin/participant").text, admin.get("/admin/participants/p0").text]:
        assert ('href="/admin/"' in page, 'href="/"' in page) == (True, False)


def test_the_simulated_view_cannot_pause_the_real_study(admin):
    assert "/admin/state" in admin.get("/admin/").text
    assert "/admin/state" not in admin.get("/admin/?view=simulated").text


def test_a_search_shows_the_exact_id_first(database, launch):
    admin = Staff(app := launch(recruitment=BY_ID)).log_in()
    for given in ("142", "42", "420"):
        Person(app, f"/?id={given}").consent()
    ids = re.findall(r"data-id>(\d+)<", admin.get("/admin/participants?q=42").text)
    assert ids == ["42", "420", "142"]


def test_those_who_went_idle_can_be_listed(database, app, admin):
    Person(app).consent().answer(2)
    an_hour_passes(app)
    Person(app).consent().answer(1)
    by_pages = {row["steps_done"]: row["participant_id"] for row in admin.table("participants")}
    assert (listed(admin, "show=idle"), listed(admin, "show=under_way")) == ([by_pages["2"]], [by_pages["1"]])
    assert all(text in admin.get("/admin/participants").text for text in ('idle">Idle<', "Last active"))


def test_an_action_that_is_repeated_is_done_and_logged_once(database, app, admin):
    Person(app).consent().finish()
    page = page_of(admin, "completed")
    for reason in ("First", "Second"):
        admin.post(f"{page}/exclude", reason=reason)
    assert admin.table("participants")[0]["exclusion_reason"] == "First"
    shown = admin.get(page).text
    assert "nothing was changed" in shown
    assert "counts in the results again" in shown
    for action in ("restore", "restore", "erase", "erase"):
        admin.post(f"{page}/{action}", reason="A mistake", confirm="on")
    assert admin.post(f"{page}/exclude", reason="Too late").status_code == 409
    assert actions(admin) == ["excluded", "restored", "erased"]


def test_the_tiles_add_up_whoever_is_excluded(database, app, admin):
    Person(app).consent().answer(3)
    an_hour_passes(app)
    admin.post(page_of(admin, "in_progress") + "/exclude", reason="Gone")
    for leaves in (True, False):
        person = Person(app).consent().finish()
        admin.post(page_of(admin, "completed") + "/exclude", reason="Too fast")
        if leaves:
            person.withdraw()
    Person(app).consent().finish()
    Person(app).consent()
    shown = admin.figures()
    tiles = {name: int(shown[name]) for name in ("completed", "under_way", "dropped", "excluded")}
    assert tiles == {"completed": 1, "under_way": 1, "dropped": 2, "excluded": 1}
    assert shown["assigned"] == "5"


def test_the_kept_totals_follow_every_change(database, launch):
    admin = Staff(app := launch()).log_in()
    pages = "/admin/live", "/admin/items", "/admin/items?part=recommendations"

    def agrees_with_a_new_worker():
        admin.get("/admin/log")  # takes the message about the last action
        fresh = Staff(start_app(app.extensions["site"].study))
        fresh.client.set_cookie(
            name := app.config["SESSION_COOKIE_NAME"], admin.client.get_cookie(name, path="/admin").value
        )
        shown = [[re.sub('value="[^"]*"', "", staff.get(page).text) for page in pages] for staff in (admin, fresh)]
        return shown[0] == shown[1]

    people = [Person(app).consent().finish(verdict="bad")]
    first = page_of(admin, "completed")
    admin.post(f"{first}/exclude", reason="For now")
    for rating in "25":
        people.append(Person(app).consent().finish(rating=rating))
        assert agrees_with_a_new_worker()
    admin.post(page_of(admin, "completed") + "/exclude", reason="In exchange")  # as many as before, but others
    admin.post(f"{first}/restore", reason="In exchange")
    assert agrees_with_a_new_worker()
    people[0].withdraw()
    assert agrees_with_a_new_worker()
    assert admin.figures()["completed"] == "1"


def test_a_large_studys_downloads_are_the_same_from_a_process_of_their_own(database, launch, folder, monkeypatch):
    admin = Staff(app := launch(recruitment=BY_ID, after=NOTE)).log_in()
    Person(app, "/?id=anna").consent().finish(answer="Grüße")

    def downloads():
        return {name: file for name, file in admin.files().items() if name.endswith(".csv")}, payments(admin)

    from_the_worker = downloads()
    monkeypatch.setattr("study_app.export.aside.FEW_PARTICIPANTS", 0)
    monkeypatch.setattr("study_app.export.aside._write", None)
    (folder / "study.toml").write_text("half edited")
    assert downloads() == from_the_worker


def test_hidden_outcomes_do_not_show_through_flags_or_times(launch):
    admin = Staff(app := launch(dashboard={"hide_outcomes": True})).log_in()
    Person(app).consent().finish(rating="3")
    (row,) = admin.table("participants")
    assert [row[name] for name in ("flag_straight_lining", "question_seconds", "question_pages")] == [""] * 3
    assert listed(admin, "show=straight_lining") == []
    assert payments(admin)[0]["flag_straight_lining"] == ""
    assert "Straight-lining" not in admin.get("/admin/participants").text + admin.get("/admin/").text
    admin.post("/admin/reveal")
    assert listed(admin, "show=straight_lining") == [row["participant_id"]]


def test_closing_names_those_who_can_still_finish(database, launch):
    admin = Staff(app := launch(recruitment=BY_ID)).log_in()
    Person(app, "/?id=gone").consent().answer(1)
    an_hour_passes(app)
    Person(app, "/?id=done").consent().finish()
    late = Person(app, "/?id=late").consent().answer(5)
    admin.post("/admin/state", state="closed")

    assert "data-not-final" in admin.get("/admin/").text
    assert sorted(row["under_way"] for row in admin.table("participants")) == ["0", "0", "1"]
    rows = [(row["recruitment_id"], row["status"], row["under_way"], bool(row["own_code"])) for row in payments(admin)]
    assert rows == [("done", "completed", "0", True), ("late", "in_progress", "1", False)]
    late.finish()
    assert "data-not-final" not in admin.get("/admin/").text
    assert [row["status"] for row in payments(admin)] == ["completed"] * 2


def test_a_clock_that_was_set_back_gives_no_negative_duration(database, app, admin):
    Person(app).consent().finish()
    change_everybody(app, finished_at=participants.c.finished_at - 3600)
    assert admin.table("participants")[0]["seconds"] == payments(admin)[0]["seconds"] == "0.000"


def test_the_payment_file_carries_the_flags(app, admin):
    Person(app).consent().finish(rating="3")
    (row,) = payments(admin)
    assert [name for name in row if row[name] == "1" and "flag" in name] == ["flag_speeding", "flag_straight_lining"]


@pytest.mark.parametrize(("recruitment", "flags"), [(PROLIFIC, ["0", "1"]), (BY_ID, ["1", "1"])])
def test_on_prolific_it_takes_two_failed_checks_to_be_flagged(launch, recruitment, flags):
    app = launch(recruitment=recruitment, protocol={"attention_checks": 2})
    for failures in (1, 2):
        given = str(failures) * 24
        Person(app, f"/?id={given}&PROLIFIC_PID={given}").consent().finish(rating="0")
    change_everybody(app, failed_checks=participants.c.id)
    assert [row["flag_failed_checks"] for row in payments(Staff(app).log_in())] == flags


def test_a_finisher_who_withdraws_stays_in_the_payment_file(database, app, admin):
    person = Person(app).consent().finish()
    (before,) = payments(admin)
    person.withdraw()
    (after,) = payments(admin)
    assert (after["own_code"], after["status"], after["finished_at"]) == (before["own_code"], "withdrawn", "")
    assert after["flag_speeding"] == "1"
    assert "finished, and then withdrew" in admin.get(f"/admin/participants?q={before['own_code'].lower()}").text


def test_a_record_that_two_browsers_answered_is_flagged_and_its_erasure_confirmed(database, launch):
    admin = Staff(app := launch(recruitment=BY_ID)).log_in()
    first = Person(app, "/?id=anna").consent().answer(3)
    Person(app, "/?id=anna").consent().finish()
    assert admin.table("participants")[0]["flag_second_browser"] == payments(admin)[0]["flag_second_browser"] == "1"
    assert len(listed(admin, "show=second_browser")) == 1

    first.withdraw()
    page = page_of(admin, "withdrawal_requested")
    assert (admin.table("ratings"), admin.figures()["completed"], len(payments(admin))) == ([], "0", 1)
    assert "Requests for erasure: 1" in admin.get("/admin/").text
    admin.post(f"{page}/dismiss", reason="Asked by a stranger")
    assert len(admin.table("ratings")) == 10


def test_a_returned_submissions_answers_are_not_exported(database, app, admin):
    Person(app).consent().finish()
    page = page_of(admin, "completed")
    change_everybody(app, platform_status="returned", exclusion_reason="Returned", demographics={"Age": "31"})
    (row,) = admin.table("participants")
    assert (row["status"], row["flag_knew_none"], "demographics.csv" in admin.files()) == ("excluded", "", False)
    assert admin.table("ratings") == admin.table("feedback") == []
    admin.post(f"{page}/restore", reason="Returned by mistake, and asked to be counted")
    assert len(admin.table("ratings")) == 10


def test_a_test_record_counts_nowhere(database, app, admin):
    Person(app).consent().finish()
    page = page_of(admin, "completed")
    assert admin.post(f"{page}/test", reason="").status_code == 400
    for _ in range(2):
        admin.post(f"{page}/test", reason="Link test")
    assert admin.table("participants") == admin.table("ratings") == payments(admin) == []
    assert (admin.figures()["assigned"], admin.figures()["tests"], manifest(admin)["test_records"]) == ("0", "1", 1)
    assert (len(listed(admin, "show=test")), listed(admin, "show=completed")) == (1, [])
    admin.post(f"{page}/real", reason="A participant after all")
    assert admin.figures()["completed"] == "1"
    assert actions(admin) == ["marked as a test", "marked as real"]


def test_the_export_quotes_no_code(launch):
    recruitment = PROLIFIC | {"full_code": "FULL", "full_url": "https://example.org/back?token=s3cr3ttoken&n=12"}
    texts = {
        "debriefing": "Your code is **C1A2B3C4**, or _c1a2b3c4_.",
        "consent": "12 pages. Full? Use FULL or s3cr3ttoken.",
    }
    after = [{"id": "note", "kind": "text", "text": "Your code will be C1A2B3C4. Any comments?"}]
    app = launch(recruitment=recruitment, texts=texts, after=after)
    Person(app, "/?PROLIFIC_PID=" + "a" * 24).consent().finish()
    text = b"".join(Staff(app).log_in().files().values()).decode()
    assert "after,note,text,Your code will be [left out]. Any comments?" in text
    assert not re.search("c1a2b3c4|s3cr3ttoken", text, re.IGNORECASE)
    assert "Your code is **[left out]**" in text
    assert "12 pages. Full? Use [left out] or [left out]." in text


def test_the_pages_of_a_study_of_books_speak_of_no_film(launch):
    app = launch(study={"title": "Reading study", "item": "book", "items": "books"})
    admin = Staff(app).log_in()
    Person(app).consent().finish()
    for path in ("/admin/", "/admin/items?part=recommendations", "/admin/participants", page_of(admin, "completed")):
        words = re.sub(r"<(span class=\"item\".*?</span>|[^>]*)>", "", admin.get(path).text, flags=re.DOTALL)
        assert not re.findall(r"(?i)\b(films?|movies?|items?)\b(?! \d)", words), path
    assert "is the control: one list of well-rated books" in admin.get("/admin/").text
