"""Grids, pairs, search and arms of different lengths, through the pages."""

import re

import pytest

from study_app.study.answering import locate
from tests.protocol.designs import ARMS, COMPARISON, shown_items, start
from tests.support.actors import Person, Staff


@pytest.fixture
def run(design):
    """Launch a study of these arms, and start a participant."""

    def launch_arm(name, **sections):
        app = design(arms={name: ARMS[name]}, **sections)
        return app, Person(app).consent()

    return launch_arm


def choices(app):
    rows = Staff(app).log_in().table("choices")
    return [(row["position"], row["slot"], row["item_id"], row["chosen"], row["answer"]) for row in rows]


def test_a_grid_is_stored_in_the_order_shown_with_its_picks(database, run):
    app, person = run("grid")
    first = shown_items(person.page)
    second = shown_items(person.send(picked=[first[3], first[0], first[3]]).page)
    recommended = shown_items(person.send().page)
    while not person.answer().finished:
        recommended += shown_items(person.page)

    assert len(first) == len(second) == 6
    assert choices(app) == [
        (str(position), str(slot), item, "1" if item in (first[0], first[3]) else "0", "")
        for position, page in ((1, first), (2, second))
        for slot, item in enumerate(page, 1)
    ]
    assert len({*first, *second, *recommended}) == 22
    (row,) = Staff(app).log_in().table("participants")
    assert (row["picked"], row["question_pages"], row["flag_knew_none"]) == ("2", "2", "0")


def test_the_order_of_a_page_differs_between_people_and_not_between_reloads(run):
    app, person = run("grid")
    orders = [shown_items(Person(app).consent().page) for _ in range(5)]
    assert len({tuple(order) for order in orders}) > 1
    assert len({frozenset(order) for order in orders}) == 1
    assert shown_items(person.page) == shown_items(person.reload().page)


def test_a_pick_that_was_not_on_the_page_is_refused_and_the_others_kept(run):
    app, person = run("grid")
    items = shown_items(person.page)
    stranger = next(item for item in app.extensions["site"].study.path.items if item not in items)
    for bad in (stranger, "", "\0"):
        person.send(picked=[items[1], bad])
        assert (person.reply.status_code, shown_items(person.page)) == (400, items)
        assert "only among those on this page" in person.page
        assert re.findall(r'value="(\w+)" checked', person.page) == [items[1]]
    assert choices(app) == []


def test_a_pair_takes_either_item_equal_or_neither(database, run):
    app, person = run("pair")
    for bad in ({}, {"choice": "both"}):
        assert "Please choose one of the answers" in person.send(**bad).page
    pairs = [shown_items(person.page)]
    pairs.append(shown_items(person.send(choice=pairs[0][1]).page))
    assert person.send(choice=pairs[0][0]).reply.status_code == 400
    pairs.append(shown_items(person.send(choice="equal").page))
    person.send(choice="neither")

    assert [row[2] for row in choices(app)] == [item for pair in pairs for item in pair]
    assert [row[3:] for row in choices(app)] == [("0", ""), ("1", ""), *[("0", "equal")] * 2, *[("0", "neither")] * 2]


def test_searching_stores_nothing_until_the_picks_are_sent(database, run):
    app, person = run("search")
    one, other = app.extensions["site"].study.bundle.items[40:42]
    assert shown_items(person.send(q=one.title.split()[0].upper()).page)[0] == one.id
    person.send(q=other.title.split()[0][:-1] + "x", picked=one.id, search="1")
    assert (person.reply.status_code, shown_items(person.page)[0]) == (200, other.id)
    assert re.findall(r'value="(\w+)" checked', person.page) == [one.id]
    assert choices(app) == []

    person.send(q="left in the box", picked=[other.id, one.id], done="1").finish()
    assert choices(app) == [("1", "1", other.id, "1", ""), ("1", "2", one.id, "1", "")]
    assert not {one.id, other.id} & {row["item_id"] for row in Staff(app).log_in().table("feedback")}


def test_a_bad_search_shows_the_page_again_with_a_message(run):
    app, person = run("search")
    ids = list(app.extensions["site"].study.path.items)
    for form, status, message in (
        ({"q": " ", "search": "1", "picked": ids[0]}, 400, "Please type a title"),
        ({"q": ""}, 400, "Please type a title"),
        ({"q": "amelie", "done": "1"}, 400, "You have not picked anything"),
        ({"picked": ids[:4]}, 400, "no more than 3"),
        ({"picked": "no such id"}, 400, "only among those"),
        ({"q": "<zzzz\0qqqq>" * 100}, 200, "We found nothing for “&lt;zzzz"),
    ):
        assert person.send(**form).reply.status_code == status
        assert message in person.page
    assert choices(app) == []


@pytest.mark.parametrize(("arm", "nothing"), [("grid", {}), ("pair", {"choice": "neither"}), ("search", {"done": "1"})])
def test_someone_who_picks_nothing_still_gets_a_list(run, arm, nothing):
    app, person = run(arm)
    assert person.finish(**nothing).finished
    admin = Staff(app).log_in()
    assert [row["recommender"] for row in admin.table("feedback")].count(arm) == 5
    assert admin.table("participants")[0]["flag_knew_none"] == "1"


def test_a_changed_grid_from_a_stale_tab_is_told_that_the_first_answer_stands(run):
    app, person = run("grid")
    items = shown_items(person.page)
    person.send(picked=items[:2])
    assert "earlier answer stands" not in person.send(step="0", picked=items[1::-1]).page
    assert "earlier answer stands" in person.send(step="0", picked=items[:1]).page
    assert [row[2] for row in choices(app) if row[3] == "1"] == items[:2]


def progress(page):
    return tuple(map(int, re.search(r'<progress value="(\d+)" max="(\d+)"', page).groups()))


def test_until_known_leaves_out_questions_and_keeps_the_checks(database, design):
    arm = ARMS["rating"] | {"questions": 8, "until_known": 2}
    app = design(arms={"early": arm}, protocol={"attention_checks": 2, "recommendations": 4})
    person = Person(app).consent()
    assert "Question 1 of at most 8" in person.page
    bars = [progress(person.page), *(progress(person.answer(rating=rating).page) for rating in "305")]
    while not person.answer().finished:
        bars.append(progress(person.page))
        last = person.page

    assert bars == [(place, 18) for place in (0, 1, 2, 4, *range(9, 18))]
    assert ">Finish<" in last
    admin = Staff(app).log_in()
    (row,) = admin.table("participants")
    assert (row["status"], row["steps_done"], row["question_pages"]) == ("completed", "13", "3")
    assert len(admin.table("survey")) == 2
    Person(app).consent().finish(rating="0")
    assert len(admin.table("ratings")) == 3 + 8


def test_the_first_page_of_each_arm_names_its_own_length(design):
    app = design(arms={"five": ARMS["rating"] | {"questions": 5}, "ten": ARMS["rating"]})
    for arm, pages in (("five", 5), ("ten", 10)):
        person = start(app, arm)
        assert f"Question 1 of {pages}" in person.page
        assert progress(person.page) == (0, pages + 10)
        assert person.answer(pages + 10).finished


def test_nothing_that_reaches_a_participant_names_an_arm_a_method_or_a_list(design):
    arms = {f"secret-{name}": arm for name, arm in ARMS.items()}
    arms["secret-adaptive"] = {"method": "bandit", "parameters": {"rank": 10, "sigma": 1}}
    arms["secret-grid"] = ARMS["grid"] | {"recommender": ["ease", "itemknn"]}
    app, met = design(arms=arms, protocol={"questions": 2, "recommendations": 2}, comparison=COMPARISON), set()
    telling = re.compile(r"\b(secret|gslim|bandit|pop|ease|itemknn|gain|filler|fallback)\b", re.IGNORECASE)

    for _ in range(3 * len(arms)):  # the longest block of the allocation
        person = Person(app)
        replies = [person.reply, person.consent().reply]
        arm = locate(app.extensions["site"].study, person.link.rpartition("/")[2]).visit.arm
        while arm not in met and not person.finished:
            replies.append(person.answer(choice="equal", answer_1="1", answer_2="1").reply)
        met.add(arm)
        for reply in replies:
            assert not telling.search(reply.text + str(reply.headers)), arm
            assert "Set-Cookie" not in reply.headers
    assert met == set(arms)
