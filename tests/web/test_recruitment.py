from collections import Counter

import pytest

from study_app.simulation import hidden_fields
from study_app.storage.tables import metadata
from tests.conftest import ARMS
from tests.support.actors import Person, Staff, attribute, read_csv

pytestmark = pytest.mark.usefixtures("database")

PROLIFIC = {"platform": "prolific", "completion_code": "DONE1", "no_consent_code": "NO1", "full_code": "FULL1"}
ID = "5f1c0a9b8d7e6f5a4b3c2d1e"
LINK = f"/?PROLIFIC_PID={ID}&STUDY_ID=1&SESSION_ID=2"
SUBMIT = "https://app.prolific.com/submissions/complete?cc="


def with_target(target):
    return {name: arm | {"target": target} for name, arm in ARMS.items()}


def come_back(app, link):
    person = Person(app, link)
    person.link = "/"
    person.send()
    person.link = person.reply.request.path
    return person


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
            {"platform": "connect", "completion_code": "AB12"},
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
    assert second.withdraw().reply.status_code == 403
    assert "DONE1" in second.reload().finish().page
    assert "DONE1" in Person(app, LINK).consent().page
    assert [row["status"] for row in Staff(app).log_in().table("participants")] == ["completed"]


def test_tries_at_one_record_and_at_many_ids_are_throttled(launch):
    app = launch(recruitment=PROLIFIC)
    owner = Person(app, LINK).consent()
    assert [Person(app, LINK).consent().reply.status_code for _ in range(6)] == [200] * 5 + [429]

    Staff(app).log_in().post("/admin/state", state="closed")
    guesses = [come_back(app, f"/?PROLIFIC_PID={number:024x}").reply.status_code for number in range(30)]
    assert guesses == [409] * 25 + [429] * 5
    assert f"{SUBMIT}FULL1" in come_back(app, f"/?PROLIFIC_PID={'f' * 24}").page
    assert owner.answer().reply.status_code == 200


def test_a_platform_that_checks_codes_is_given_none_of_ours(launch):
    app = launch(recruitment={"platform": "prolific", "completion_url": f"{SUBMIT}DONE1"})
    page = Person(app, LINK).consent().finish().page
    assert f"{SUBMIT}DONE1" in page
    assert "data-code" not in page


def test_declining_redirects_and_stores_nothing(launch):
    app = launch(recruitment=PROLIFIC)
    person = Person(app, LINK)
    assert f'href="/declined?PROLIFIC_PID={ID}"' in person.page
    assert person.client.get(f"/declined?PROLIFIC_PID={ID}").location == f"{SUBMIT}NO1"
    with app.extensions["site"].study.database.read() as connection:
        assert ID not in str([connection.execute(table.select()).all() for table in metadata.sorted_tables])


def test_recruitment_runs_to_the_target_despite_drop_out(launch):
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


def test_a_full_study_sends_newcomers_back_and_lets_its_own_return(launch):
    app = launch(arms=with_target(1), recruitment=PROLIFIC)
    late = Person(app, f"/?PROLIFIC_PID={'c' * 24}")
    item = Person(app, LINK).consent().answer().item
    Person(app, f"/?PROLIFIC_PID={'b' * 24}").consent()

    assert f"{SUBMIT}FULL1" in late.consent().page
    assert come_back(app, LINK).item == item


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_people_under_way_finish_when_the_study_stops_admitting(app, admin, state):
    waiting, under_way = Person(app), Person(app).consent()
    admin.post("/admin/state", state=state)
    assert state in Person(app).page
    assert waiting.consent().reply.status_code == 409
    assert under_way.finish().finished
    admin.post("/admin/state", state="open")
    assert Person(app).consent().item


def test_recruitment_ids_leave_only_in_the_payment_file(launch):
    app = launch(recruitment=PROLIFIC)
    Person(app, LINK).consent().finish()
    Person(app, f"/?PROLIFIC_PID={'b' * 24}").consent().answer(19)
    admin = Staff(app).log_in()

    assert [row["recruitment_id"] for row in read_csv(admin.get("/admin/payments.csv").data)] == [ID]
    exported = b"".join(admin.files().values()) + admin.get("/admin/report.html").data
    assert ID.encode() not in exported
    assert b"DONE1" not in exported


def test_without_a_platform_each_finisher_has_a_code_that_the_payment_file_confirms(app, admin):
    pages = [Person(app).consent().finish().page for _ in range(2)]
    codes = [row["own_code"] for row in read_csv(admin.get("/admin/payments.csv").data)]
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
