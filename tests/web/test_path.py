"""A participant's way through the pages, with the faults that users of other platforms have reported."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from study_app.simulation import hidden_fields
from tests.support.actors import Person, Staff

pytestmark = pytest.mark.usefixtures("database")

EARLIER_STANDS = "The earlier answer stands"


def test_every_answer_is_stored_as_given_with_what_was_shown(app, admin):
    person, ratings, feedback = Person(app).consent(), [], []
    for number in range(10):
        ratings.append((person.item, str(number % 6)))
        person.answer(rating=ratings[-1][1])
    for number in range(10):
        feedback.append((person.item, str(number % 2), ["bad", "good", "very_good", "dont_know"][number % 4]))
        person.answer(known=feedback[-1][1], verdict=feedback[-1][2])

    assert person.finished
    assert [(row["item_id"], row["rating"]) for row in admin.table("ratings")] == ratings
    rows = admin.table("feedback")
    assert list(dict.fromkeys((row["item_id"], row["known"], row["verdict"]) for row in rows)) == feedback
    assert len({item for item, *_ in ratings + feedback}) == 20
    assert all(float(row["seconds"]) > 0 for row in rows)


def test_both_arms_get_five_of_their_own_and_the_same_control_list(app, admin, study):
    for _ in range(6):
        Person(app).consent().finish()
    rows = admin.table("feedback")
    control = [study.bundle.items[column].id for column in study.bundle.gain_order[:5]]

    assert {row["arm"] for row in rows} == {"gslim", "bandit"}
    assert {(int(row["rank"]), row["item_id"]) for row in rows if row["recommender"] == "gain"} == set(
        enumerate(control, 1)
    )
    lengths = Counter((row["participant_id"], row["recommender"]) for row in rows if row["recommender"] != "filler")
    assert list(lengths.values()) == [5] * 12
    long_tail = {item.id for item, is_in in zip(study.bundle.items, study.bundle.long_tail, strict=True) if is_in}
    assert {row["item_id"] for row in rows} <= long_tail
    assert not set(control) & {row["item_id"] for row in admin.table("ratings")}


def test_someone_who_knows_no_film_finishes_with_fallbacks_and_fillers(app, admin):
    for _ in range(6):
        assert Person(app).consent().finish(rating="0").finished
    rows = [row for row in admin.table("feedback") if row["arm"] == "gslim"]

    assert {(row["recommender"], row["fallback"]) for row in rows} == {("gslim", "1"), ("gain", "0"), ("filler", "0")}
    assert {row["position"] for row in rows} == {str(number) for number in range(1, 11)}
    assert {row["flag_knew_none"] for row in admin.table("participants")} == {"1"}


@pytest.mark.parametrize("rating", ["", "6", "-1", "3.5", "three"])
def test_an_invalid_rating_shows_the_same_step_with_a_message(app, admin, rating):
    person = Person(app).consent()
    item = person.item
    person.send(rating=rating)
    assert (person.reply.status_code, person.item) == (400, item)
    assert "Please choose one of the answers" in person.page
    assert admin.table("ratings") == []


def test_half_a_feedback_is_refused_and_its_other_half_kept(app):
    person = Person(app).consent().answer(10).send(known="1")
    assert "Please answer both questions" in person.page
    assert re.findall(r'name="(\w+)" value="(\w+)"[^>]* checked', person.page) == [("known", "1")]


def test_an_unknown_token_gets_a_helpful_404(app):
    reply = app.test_client().get("/s/0123")
    assert reply.status_code == 404
    assert "the link may have been cut short" in reply.text


def test_starting_needs_consent_and_the_first_page(app, admin):
    client = app.test_client()
    form = hidden_fields(client.get("/").text)
    assert client.post("/", data=form).status_code == 400
    assert client.post("/", data=form | {"consent": "no"}).status_code == 400
    assert client.post("/", data=form | {"returning": "1"}).status_code == 409
    assert client.post("/", data={"consent": "yes", "invitation": "x" + form["invitation"]}).status_code == 400
    assert "stored nothing" in client.get("/declined").text
    assert admin.table("participants") == []


def test_a_link_preview_changes_nothing(app, study):
    link = Person(app).consent().answer(9).link
    statements = []
    event.listen(study.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    Person(app, link)
    assert any("FROM steps" in statement for statement in statements)  # no statement gets past the listener
    for path in ("/", "/declined", link, f"{link}/withdraw", "/healthz"):
        assert app.test_client().get(path).status_code == app.test_client().head(path).status_code == 200
    assert {statement.split()[0] for statement in statements} == {"SELECT"}


def test_a_double_consent_makes_one_participant(app, admin):
    form = hidden_fields(Person(app).page) | {"consent": "yes"}
    with ThreadPoolExecutor(8) as pool:
        links = set(pool.map(lambda _: app.test_client().post("/", data=form).location, range(8)))
    assert len(links) == len(admin.table("participants")) == 1


def test_of_simultaneous_answers_to_one_step_exactly_one_stands(app, admin):
    person = Person(app).consent()
    for step in range(20):
        forms = [{"step": step, "rating": rating, "known": "1", "verdict": "bad"} for rating in range(6)]
        with ThreadPoolExecutor(6) as pool:
            replies = list(pool.map(lambda form: app.test_client().post(person.link, data=form), forms))
        assert {reply.status_code for reply in replies} == {303}
    assert person.reload().finished
    ratings = admin.table("ratings")
    assert [row["position"] for row in ratings] == [str(number) for number in range(1, 11)]
    known = sum(row["rating"] != "0" for row in ratings)
    assert admin.figures()[f"{ratings[0]['arm']}.known"] == f"{known / 10:.1%}"


def test_a_stale_tab_changes_no_answer(app, admin):
    person = Person(app).consent().answer(rating="5")
    second = person.item
    assert person.send(step="0", rating="1").item == second
    assert EARLIER_STANDS in person.page
    for harmless in ({"step": "0", "rating": "5"}, {"step": "7", "rating": "1"}):
        assert person.send(**harmless).item == second
        assert EARLIER_STANDS not in person.page
    assert [row["rating"] for row in admin.table("ratings")] == ["5"]


def test_a_changed_last_answer_is_told_that_the_first_stands(launch):
    app = launch(after=[{"id": "note", "kind": "text", "text": "Notes?"}])
    person = Person(app).consent().answer(20).send(answer="First")
    assert EARLIER_STANDS not in person.send(step="20", answer="First").page
    assert EARLIER_STANDS in person.send(step="20", answer="Second").page
    assert person.finished
    assert [row["answer"] for row in Staff(app).log_in().table("survey")] == ["First"]


def test_a_clock_that_is_set_back_gives_no_negative_time(app, admin, monkeypatch):
    clock = time.time()
    monkeypatch.setattr(time, "time", lambda: clock)
    person = Person(app).consent()
    for step in range(20):
        clock += -3600 if step == 5 else 10
        person.answer()
    monkeypatch.undo()
    assert [float(row["seconds"]) for row in admin.table("ratings")] == [10] * 5 + [0] + [10] * 4
    (row,) = admin.table("participants")
    assert (float(row["seconds"]), float(row["median_seconds"])) == (190, 10)


def test_a_reload_or_restart_shows_the_same_film(app, launch):
    for pages in (0, 3, 3, 12, 12):
        person = Person(app).consent().answer(pages)
        assert Person(app, person.link).page == Person(launch(), person.link).page == person.page


def test_pages_left_open_for_days_still_submit(app, admin, monkeypatch):
    waiting, under_way = Person(app), Person(app).consent()
    later = time.time() + 3 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert waiting.consent().finish().finished
    assert under_way.finish().finished
    assert max(float(row["seconds"]) for row in Staff(app).log_in().table("ratings")) > 2 * 24 * 3600


def test_no_completion_code_before_the_last_answer_is_committed(app, admin, study):
    person = Person(app).consent().answer(19)

    def fail(connection):
        raise OSError(28, "No space left on device")

    event.listen(study.database.engine, "commit", fail)
    person.send(known="0", verdict="very_good")
    event.remove(study.database.engine, "commit", fail)

    assert person.reply.status_code == 503
    assert "data-code" not in person.page
    assert not Person(app, person.link).finished
    assert "data-code" in person.send().page  # the page offers the same answer again
    assert admin.table("feedback")[-1]["verdict"] == "very_good"


def test_the_next_poster_is_fetched_ahead_only_where_that_reveals_no_arm(app):
    for _ in range(4):
        person = Person(app).consent()
        pages = [person.page, *(person.answer().page for _ in range(19))]
        posters = [re.findall(r'src="(/posters/[^"]*)"', page) for page in pages]
        assert [len(each) for each in posters] == [1] * 10 + [2] * 9 + [1]
        assert [each[1] for each in posters[10:19]] == [each[0] for each in posters[11:]]


def test_the_script_gets_the_next_card_in_the_reply(app):
    person = Person(app).consent()
    reply = person.client.post(person.link, data={"step": 0, "rating": 3}, headers={"X-Requested-With": "fetch"})
    assert reply.text == person.reload().page
    assert "Question 2 of 10" in reply.text


def test_an_error_page_leads_back_to_the_participants_own_place(app):
    person = Person(app).consent().send(answer="x" * 100_000)
    assert person.reply.status_code == 413
    assert f'href="{person.link}"' in person.page and 'href="/"' not in person.page


def test_a_page_that_loads_during_a_withdrawal_says_that_the_answers_are_erased(app, study):
    person = Person(app).consent().answer()
    pending = [person.withdraw]

    def withdraw_before_the_steps_are_read(*call):
        if "FROM steps" in call[2] and pending:
            pending.pop()()

    event.listen(study.database.engine, "before_cursor_execute", withdraw_before_the_steps_are_read)
    assert "erased" in Person(app, person.link).page
    assert not pending
