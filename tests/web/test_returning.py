"""One person has one record, however they come back."""

import pytest

from study_app.simulation import hidden_fields
from study_app.storage import control
from study_app.study import erasure
from tests.support.actors import Person, Staff
from tests.web.visitors import GENERIC, PROLIFIC, SONA, Visitor, payments, prolific_link, statuses, with_target


def test_the_first_page_knows_the_browser_and_continues_its_record(database, app, admin):
    person = Visitor(app).consent().answer(6)
    link, item = person.link, person.item
    assert (person.open("/").carry_on().link, person.item) == (link, item)
    assert statuses(admin) == ["in_progress"]


def test_the_cookie_is_set_by_consent_alone_and_only_for_this_study(app):
    client = app.test_client()
    address = {"base_url": "https://localhost/films"}
    first = client.get("/", **address)
    assert "Set-Cookie" not in first.headers
    assert "Set-Cookie" not in client.get("/declined", **address).headers
    reply = client.post("/", data=hidden_fields(first.text) | {"consent": "yes"}, **address)
    (cookie,) = reply.headers.getlist("Set-Cookie")
    assert {"Secure", "HttpOnly", "Path=/films/", "SameSite=Lax"} <= set(cookie.split("; "))
    assert "One cookie" in first.text


def test_a_consent_form_left_open_in_another_tab_starts_no_second_record(app, admin):
    person = Visitor(app)
    other_tab = person.reply
    link = person.open("/").consent().answer().link
    person.reply = other_tab
    assert person.consent().link == link
    assert statuses(admin) == ["in_progress"]


def test_someone_else_can_start_at_a_shared_computer_but_only_once(app, admin):
    computer = Visitor(app).consent().finish()
    first_link = computer.link
    fresh_start = computer.open("/").click("I am someone else").reply.request.full_path
    assert "stored nothing" in computer.click("No, thank you").page
    second_link = computer.click("I have changed my mind").consent().answer().link

    assert second_link != first_link
    assert computer.open(fresh_start).carry_on().link == second_link  # as after Back
    assert statuses(admin) == ["completed", "in_progress"]


def test_a_link_with_another_id_is_another_person(launch):
    app = launch(recruitment=GENERIC)
    computer = Visitor(app, "/?id=anna").consent().answer()
    assert 'name="consent"' in computer.open("/?id=ben").page
    assert "Welcome back" in computer.open("/").page
    assert "enter the id here" in computer.click("I am someone else").page


@pytest.mark.parametrize("same_browser", [True, False])
def test_someone_with_a_record_is_never_told_that_nothing_is_stored(launch, same_browser):
    app = launch(recruitment=PROLIFIC)
    person = Visitor(app, prolific_link(1))
    before_consent = person.reply
    person.consent().answer(2)
    if not same_browser:
        person = Visitor(app)
    person.reply = before_consent
    assert "Welcome back" in person.click("No, thank you").page
    assert "NO1" not in person.page


def test_the_same_browser_keeps_its_place_and_its_right_to_erase(launch):
    app = launch(recruitment=GENERIC, arms=with_target(1))
    person = Visitor(app, "/?id=anna").consent().answer(2)
    admin = Staff(app).log_in()
    admin.post("/admin/state", state="paused")
    assert "Your answers are erased" in person.open("/?id=anna").carry_on().answer().withdraw().page
    assert statuses(admin) == ["withdrawn"]


def test_a_full_study_on_an_open_link_lets_its_own_browsers_continue(launch):
    app = launch(arms=with_target(1))
    person, _ = (Visitor(app).consent().answer() for _ in range(2))
    assert "The study is full" in Visitor(app).page
    assert person.open("/").carry_on().finish().finished


@pytest.mark.parametrize("ending", [".", ")", "/", "%20", ").", "%3E", "/."])
def test_a_personal_link_opens_with_what_a_mail_program_added(app, ending):
    person = Person(app).consent().answer()
    opened = Visitor(app, person.link + ending)
    assert (opened.reply.request.path, opened.item) == (person.link, person.item)


@pytest.mark.parametrize(
    ("recruitment", "first", "again"),
    [
        (GENERIC, "id=anna17", "id=Anna17."),
        (GENERIC, "id=anna17)", "id=anna17%20"),
        (GENERIC, "id=007", "id=7"),
        (SONA, "survey_code=01004", "survey_code=1004"),
    ],
)
def test_two_spellings_of_an_id_are_one_record(database, launch, recruitment, first, again):
    app = launch(recruitment=recruitment)
    item = Person(app, f"/?{first}").consent().answer().item
    assert Visitor(app, f"/?{again}").carry_on().item == item
    assert len(payments(Staff(app).log_in())) == 1


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_finisher_sees_their_own_code_whatever_strangers_try(launch, state):
    app = launch(recruitment=PROLIFIC, arms=with_target(1))
    for number in range(2):
        Person(app, prolific_link(number)).consent().finish()
    Staff(app).log_in().post("/admin/state", state=state)
    for number in range(2, 40):
        assert "FULL1" in Person(app, prolific_link(number)).page
    assert Visitor(app, prolific_link(1)).carry_on().finished

    tries = [Visitor(app, prolific_link(0)).carry_on() for _ in range(6)]
    assert tries[-1].reply.status_code == 429
    for page in (tries[-1].page, Visitor(app, prolific_link(0)).page):
        assert ("DONE1" in page, "FULL1" in page) == (True, False)


@pytest.mark.parametrize("who_asks", [0, 1])
def test_a_record_that_two_browsers_answered_is_left_out_until_an_admin_erases_it(database, launch, who_asks):
    app = launch(recruitment=GENERIC)
    admin = Staff(app).log_in()
    browsers = Visitor(app, "/?id=anna").consent().answer(3), Visitor(app, "/?id=anna").carry_on().finish()
    (row,) = admin.table("participants")
    assert row["flag_second_browser"] == payments(admin)[0]["flag_second_browser"] == "1"

    assert "Your answers are left out" in browsers[who_asks].withdraw().page
    assert (statuses(admin), admin.table("ratings"), admin.figures()["completed"]) == (
        ["withdrawal_requested"],
        [],
        "0",
    )
    assert erasure.dismiss_request(app.extensions["site"].study, row["participant_id"], by_account="a", reason="b")
    assert len(admin.table("ratings")) == 10

    browsers[who_asks].withdraw()
    admin.post(f"/admin/participants/{row['participant_id']}/erase", confirm="on")
    assert all("Your answers are erased" in browser.reload().page for browser in browsers)
    assert [(row["recruitment_id"], row["flag_second_browser"]) for row in payments(admin)] == [("anna", "1")]


def test_a_stranger_who_only_looked_neither_flags_the_record_nor_takes_the_right_to_erase(launch):
    app = launch(recruitment=GENERIC)
    owner = Visitor(app, "/?id=anna").consent().answer()
    Visitor(app, "/?id=anna").carry_on()
    assert Staff(app).log_in().table("participants")[0]["flag_second_browser"] == "0"
    assert "Your answers are erased" in owner.withdraw().page


def test_a_study_that_promised_no_cookies_keeps_its_text_and_its_promises(open_study, launch):
    with open_study(recruitment=GENERIC).database.write() as connection:
        control.change(connection, remembers=False)
    app = launch(recruitment=GENERIC)
    person = Visitor(app, "/?id=anna")
    assert "we set no cookies" in person.page
    person.consent()
    assert all("Set-Cookie" not in reply.headers for reply in person.reply.history)

    assert "claim it first" in person.finish().open(f"{person.link}/withdraw").page
    person.withdraw()
    assert erasure.Withdrawals.in_folder(app.extensions["site"].study.folder).id_hashes == set()
    assert payments(Staff(app).log_in()) == []
    assert 'name="consent"' in person.open("/?id=anna").page


def test_staff_on_the_public_link_are_offered_a_preview(app, admin):
    assert "Preview instead" not in Person(app).page
    assert 'href="/admin/#preview">Preview instead' in admin.get("/").text
    assert 'id="preview"' in admin.get("/admin/").text
    admin.post("/admin/logout")
    assert "Preview instead" not in admin.get("/").text


def test_a_preview_is_not_remembered_and_never_leads_to_the_real_consent_form(app, admin):
    preview = Visitor(app, admin.post("/admin/preview", arm="gslim").location)
    preview.click("No, thank you").click("I have changed my mind").consent().answer()
    assert statuses(admin) == []
    assert 'name="consent"' in preview.open("/").page
