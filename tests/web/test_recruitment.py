from collections import Counter

import pytest

from study_app.simulation import hidden_fields
from study_app.storage.tables import metadata
from tests.conftest import ARMS
from tests.support.actors import Person, Staff, attribute
from tests.web.visitors import (
    GENERIC,
    PROLIFIC,
    SONA,
    SUBMIT,
    Visitor,
    let_pass,
    payments,
    prolific_id,
    prolific_link,
    statuses,
    with_target,
)
from trainer.errors import InputError

ID, LINK = prolific_id(0), prolific_link(0)
CONNECT = {"platform": "connect", "completion_code": "AB12"}


@pytest.mark.parametrize(
    ("recruitment", "link", "way_back"),
    [
        (PROLIFIC, LINK, f"{SUBMIT}DONE1"),
        (
            {"platform": "SONA", "completion_url": "https://school.example/credit?survey_code={id}"},
            "/?survey_code=12345",
            "https://school.example/credit?survey_code=12345",
        ),
        (
            CONNECT,
            "/?participantId=0A1B2C3D4E5F60718293A4B5C6D7E8F9",
            "https://connect.cloudresearch.com/participant/project/AB12/complete",
        ),
        (
            {"platform": "generic", "id_parameter": "who", "completion_url": "https://panel.example/?u={id}"},
            "/?WHO=Ab%2Bc",
            "https://panel.example/?u=Ab%2Bc",
        ),
    ],
)
def test_a_finisher_is_sent_back_and_not_before(launch, recruitment, link, way_back):
    person = Person(launch(recruitment=recruitment), link).consent().answer(19)
    assert way_back not in person.page
    assert f'href="{way_back}"' in person.answer().page


@pytest.mark.parametrize(
    ("platform", "given"),
    [
        (PROLIFIC, "PROLIFIC_PID={{%25PROLIFIC_PID%25}}"),
        (PROLIFIC, "PROLIFIC_PID="),
        (PROLIFIC, ""),
        *(({"platform": "generic"}, f"id={text}") for text in ("%25SURVEY_CODE%25", "[id]", "ID", "undefined", "XXXX")),
    ],
)
def test_a_placeholder_is_not_an_id(launch, platform, given):
    page = Person(launch(recruitment=platform), f"/?{given}").page
    assert "enter the id here" in page
    assert 'name="consent"' not in page


def test_another_device_continues_the_record_but_can_neither_read_nor_erase_it(launch):
    app = launch(recruitment=PROLIFIC)
    first = Person(app, LINK).consent().answer(3, rating="5")
    second = Person(app, f"/?PROLIFIC_PID=+{ID.upper()}").consent()

    assert second.link != first.link
    assert second.item == first.item
    assert first.link not in second.page + second.client.get(f"{second.link}/withdraw").text
    assert "Your answers are left out" in second.withdraw().page
    assert "DONE1" in first.reload().finish().page
    assert statuses(Staff(app).log_in()) == ["withdrawal_requested"]


def test_tries_at_one_record_and_at_many_are_throttled(database, launch):
    app = launch(recruitment=PROLIFIC)
    owner, *_ = (Visitor(app, prolific_link(number)).consent() for number in range(7))
    tries = [Visitor(app, prolific_link(number)).carry_on().reply.status_code for number in range(7) for _ in range(6)]
    assert tries == ([200] * 5 + [429]) * 6 + [429] * 6
    assert owner.open(LINK).carry_on().answer().item


@pytest.mark.parametrize(
    ("recruitment", "parameter", "typed"),
    [(CONNECT, "participantId", "johnsmith"), (PROLIFIC, "PROLIFIC_PID", ID[:-1]), (SONA, "survey_code", "12a4")],
)
def test_a_mistyped_id_stays_in_the_form(launch, recruitment, parameter, typed):
    page = Person(launch(recruitment=recruitment), f"/?{parameter}={typed}").page
    assert f'name="{parameter}" value="{typed}"' in page
    assert "is not an id" in page


def test_a_platform_that_checks_codes_is_given_none_of_ours(launch):
    app = launch(recruitment={"platform": "prolific", "completion_url": f"{SUBMIT}DONE1"})
    page = Person(app, LINK).consent().finish().page
    assert f"{SUBMIT}DONE1" in page
    assert "data-code" not in page


def test_declining_shows_its_code_can_be_undone_and_stores_nothing(database, launch):
    app = launch(recruitment=PROLIFIC)
    person = Visitor(app, LINK).click("No, thank you")
    assert (person.code, f'href="{SUBMIT}NO1"' in person.page) == ("NO1", True)
    with app.extensions["site"].study.database.read() as connection:
        assert ID not in str([connection.execute(table.select()).all() for table in metadata.sorted_tables])
    person.click("I have changed my mind").consent().finish()
    assert payments(Staff(app).log_in())[0]["session_id"] == LINK[-24:]


@pytest.mark.parametrize(
    ("recruitment", "link", "finished", "unfinished"),
    [
        (
            {"platform": "prolific", "completion_code": "DONE1"},
            prolific_link,
            "tell Prolific that you have finished",
            "return your submission on Prolific",
        ),
        (SONA, "/?survey_code=100{}".format, "credit only when you press", "cancel your sign-up"),
        ({}, lambda _: "/", "Note it down", "You can close this page"),
    ],
)
def test_each_ending_says_what_to_do(launch, recruitment, link, finished, unfinished):
    app = launch(recruitment=recruitment)
    finisher, late = Visitor(app, link(1)).consent().finish(), Visitor(app, link(2)).consent()
    assert finished in finisher.page
    assert finished in finisher.withdraw().page
    assert unfinished in Visitor(app, link(3)).click("No, thank you").page
    assert unfinished in Visitor(app, link(4)).consent().answer().withdraw().page
    Staff(app).log_in().post("/admin/state", state="closed")
    let_pass(app, minutes=31)
    assert unfinished in Visitor(app, link(5)).page
    assert unfinished in late.reload().page


def test_the_platform_cannot_change_once_someone_has_answered(launch):
    person = Person(launch(recruitment=SONA), "/?survey_code=1004").consent().answer()
    with pytest.raises(InputError, match='platform was "sona"'):
        launch(recruitment=PROLIFIC)
    assert "survey_code=1004" in person.finish().page


@pytest.mark.parametrize(("recruitment", "flagged"), [(PROLIFIC, ["0", "1"]), (GENERIC, ["1", "1"])])
def test_on_prolific_it_takes_two_failed_checks_to_be_flagged(launch, recruitment, flagged):
    app = launch(recruitment=recruitment, protocol={"attention_checks": 2})
    for failures in (1, 2):
        person = Person(app, f"{prolific_link(failures)}&id=p{failures}").consent()
        while not person.finished:
            instructed = attribute(person.page, "data-instructed")
            if instructed and failures:
                instructed, failures = str(int(instructed) % 5 + 1), failures - 1
            person.answer(rating=instructed or "4")
    assert [row["flag_failed_checks"] for row in payments(Staff(app).log_in())] == flagged


def test_a_script_that_races_through_is_flagged_in_the_payment_file_even_if_it_withdraws(app, admin):
    Person(app).consent().finish()
    Person(app).consent().finish().withdraw()
    assert [(row["flag_speeding"], row["flag_straight_lining"]) for row in payments(admin)] == [("1", "1")] * 2


def test_recruitment_runs_to_the_target_despite_drop_out(database, launch):
    app = launch(arms=with_target(2))
    for _ in range(4):
        Person(app).consent().answer(2)
    assert "The study is full" in Person(app).page

    app = launch(arms=with_target(2), recruitment={"idle_minutes": 1e-9})
    while 'name="consent"' in (person := Person(app)).page:
        person.consent().finish()
    admin = Staff(app).log_in()
    outcome = Counter((row["arm"], row["status"]) for row in admin.table("participants"))
    assert outcome == {(arm, status): 2 for arm in ARMS for status in ("completed", "in_progress")}
    assert admin.figures()["dropped"] == "4"
    assert admin.get("/admin/").text.count("<td>50.0%</td>") == 2
    assert "Question 3" in admin.get("/admin/").text


def test_a_bare_consent_holds_a_place_only_briefly(database, launch):
    app = launch(arms=with_target(1))
    Person(app).consent()
    Person(app).consent().answer()
    assert "The study is full" in Person(app).page
    let_pass(app, minutes=3)
    Person(app).consent().answer()
    assert "The study is full" in Person(app).page


def test_with_a_platform_targets_steer_the_allocation_and_only_finishers_fill_the_study(database, launch):
    app = launch(arms=with_target(1), recruitment=PROLIFIC)
    admin, late = Staff(app).log_in(), Person(app, prolific_link(9))

    def arms():
        return Counter(row["arm"] for row in admin.table("participants"))

    first, second = (Person(app, prolific_link(number)).consent().answer() for number in range(2))
    assert arms() == dict.fromkeys(ARMS, 1)
    first.finish()
    replacements = [Person(app, prolific_link(number)).consent().answer() for number in range(2, 5)]
    assert sorted(arms().values()) == [1, 4]

    replacements[0].finish()
    assert f"{SUBMIT}FULL1" in late.consent().page
    assert second.finish().finished


def test_once_the_study_is_closed_an_idle_person_can_withdraw_but_not_answer(database, app, admin):
    idle = Person(app).consent().answer()
    form = hidden_fields(idle.page) | {"rating": "5"}
    let_pass(app, minutes=31)
    admin.post("/admin/state", state="paused")
    assert idle.reload().item
    admin.post("/admin/state", state="closed")

    assert "closed while you were away" in idle.send(**form).page
    assert len(admin.table("ratings")) == 1
    assert "Your answers are erased" in idle.withdraw().page


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_people_under_way_finish_when_the_study_stops_admitting(app, admin, state):
    waiting, under_way = Person(app), Person(app).consent()
    admin.post("/admin/state", state=state)
    assert state in Person(app).page
    assert waiting.consent().reply.status_code == 409
    assert under_way.finish().finished
    admin.post("/admin/state", state="open")
    assert Person(app).consent().item


def test_recruitment_ids_leave_only_in_the_payment_file(database, launch):
    app = launch(recruitment=PROLIFIC)
    Person(app, LINK).consent().finish()
    Person(app, f"/?PROLIFIC_PID={'b' * 24}").consent().answer(19)
    admin = Staff(app).log_in()

    assert [(row["recruitment_id"], row["finished"]) for row in payments(admin)] == [(ID, "1"), ("b" * 24, "0")]
    exported = b"".join(admin.files().values()) + admin.get("/admin/report.html").data
    assert ID.encode() not in exported
    assert LINK[-24:].encode() not in exported
    assert b"DONE1" not in exported


def test_without_a_platform_each_finisher_has_a_code_that_the_payment_file_confirms(app, admin):
    pages = [Person(app).consent().finish().page for _ in range(2)]
    codes = [row["own_code"] for row in payments(admin)]
    assert [[code in page for code in codes] for page in pages] == [[True, False], [False, True]]


def test_the_consent_version_is_the_one_that_was_read(launch):
    reading = Person(launch(texts={"consent": "**First** <script>"}))
    assert "<strong>First</strong> &lt;script&gt;" in reading.page
    app = launch(texts={"consent": "Second ![logo](https://elsewhere.example/logo.png)"})
    app.test_client().post("/", data=hidden_fields(reading.page) | {"consent": "yes"})
    assert attribute(Person(app).page, "img src") is None

    admin = Staff(app).log_in()
    (row,) = admin.table("participants")
    assert f'"{row["consent_version"]}": "**First** <script>"' in admin.files()["manifest.json"].decode()
