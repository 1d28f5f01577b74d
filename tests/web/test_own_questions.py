"""Scales, number questions, and comparisons of recommenders within a participant."""

import re
from collections import Counter

import pytest
from sqlalchemy import delete, select

from study_app.settings.file import parse_settings
from study_app.storage.tables import scores
from study_app.study.answering import add_missing_scores
from tests.protocol.designs import ARMS, COMPARISON, EFFORT, shown_items
from tests.support.actors import Person, Staff
from trainer.errors import InputError

HEIGHT = {"id": "height", "kind": "number", "text": "Your height?", "min": -1, "max": 2.5, "decimals": 2}
AGE = {"id": "age", "kind": "number", "text": "Your age?", "min": 18, "max": 120}
THREE_LISTS = {"both": ARMS["grid"] | {"questions": 1, "recommender": ["ease", "itemknn"]}}


def survey(app):
    rows = Staff(app).log_in().table("survey")
    return [(row["stage"], row["question_id"], row["kind"], row["answer"], row["value"]) for row in rows]


def stored_scores(app):
    with app.extensions["site"].study.database.read() as connection:
        return dict(connection.execute(select(scores.c.name, scores.c.value)).all())


def test_a_scale_follows_the_last_question_and_is_scored_after_reversing(database, launch):
    app = launch(scales=[EFFORT], between=[{"id": "fun", "kind": "likert", "text": "Fun?"}])
    person = Person(app).consent().answer(10)
    for incomplete in ({}, {"answer_3": "6"}, {"answer_3": "0"}):
        person.send(answer_1="5", answer_2="1", **incomplete)
        assert "an answer to every statement" in person.page
        assert re.findall(r'name="(\w+)" value="(\w+)"[^>]* checked', person.page) == [
            ("answer_1", "5"),
            ("answer_2", "1"),
        ]
    assert "Recommendation 1 of 10" in person.send(answer_1="5", answer_2="1", answer_3="2").send(answer="4").page
    person.finish()

    assert survey(app) == [
        ("between", "effort_1", "scale", "Strongly agree", "5"),
        ("between", "effort_2", "scale", "Strongly disagree", "1"),
        ("between", "effort_3", "scale", "Disagree", "2"),
        ("between", "fun", "likert", "Agree", "4"),
    ]
    assert stored_scores(app).items() >= {"effort": (5 + 5 + 2) / 3, "fun": 4}.items()


def test_skipping_a_statement_of_an_optional_scale_leaves_no_score(launch):
    app = launch(scales=[EFFORT | {"when": "before", "required": False}])
    Person(app).consent().send(answer_1="2", answer_2="").finish()
    assert [row[-1] for row in survey(app)] == ["2", "", ""]
    assert "effort" not in stored_scores(app)


def test_a_number_must_fit_its_bounds_and_its_decimal_places(database, launch):
    app = launch(before=[AGE, HEIGHT, HEIGHT | {"id": "zero"}, AGE | {"id": "skipped"}])
    person = Person(app).consent()
    for bad in ("17", "121", "30.5", "thirty", "nan", "inf", "1e999", "3_0", "1,000", "9" * 5000):
        assert "A whole number from 18 to 120" in person.send(answer=bad).page
        assert person.reply.status_code == 400
    assert person.send(answer=" 030.0 ").send(answer="1.755").reply.status_code == 400
    person.send(answer="1.75").send(answer="-0").send(answer="")
    assert [(row[3], row[4] and float(row[4])) for row in survey(app)] == [
        ("30", 30), ("1.75", 1.75), ("0.00", 0), ("", ""),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"before": [AGE | {"max": 18}]}, "a larger max"),
        ({"before": [AGE | {"min": 17.5}]}, "raise decimals"),
        ({"before": [AGE | {"kind": "text"}]}, "belong to a number question"),
        ({"scales": [EFFORT | {"reversed": [0]}]}, "from 1 to 3"),
        ({"scales": [EFFORT | {"reversed": [2, 2]}]}, "at most once"),
        ({"scales": [EFFORT], "after": [AGE | {"id": "effort_2"}]}, "effort_2"),
        ({"comparison": COMPARISON, "protocol": {"control": False}}, "comparison"),
    ],
)
def test_a_question_that_cannot_work_is_refused(sections, message):
    with pytest.raises(InputError, match=message):
        parse_settings({"ratings": {"source": "x"}} | sections)


def test_several_lists_are_judged_blind_and_then_side_by_side(database, design):
    app = design(arms=THREE_LISTS, comparison=COMPARISON)
    orders = set()
    for _ in range(20):
        person, judged = Person(app).consent(), []
        pages = [person.send(picked=shown_items(person.page)[:2]).page]
        for _ in range(15):
            judged.append(person.item)
            pages.append(person.answer().page)
        assert not re.search(r"\b(ease|itemknn|gain|filler)\b", "".join(pages))
        lists = [shown_items(section) for section in person.page.split("<section>")[1:]]
        assert "Please answer every question" in person.send(answer_1="2", answer_2="5").page
        assert person.send(answer_1="2", answer_2="4").finished

        admin = Staff(app).log_in()
        compared = admin.table("comparisons")[-6:]
        feedback = [row for row in admin.table("feedback") if row["participant_id"] == compared[0]["participant_id"]]
        feedback.sort(key=lambda row: int(row["rank"]))
        names = [row["recommender"] for row in compared[:3]]
        assert sorted(names) == ["both", "both/itemknn", "gain"]
        assert lists == [[row["item_id"] for row in feedback if row["recommender"] == name] for name in names]
        assert [len(items) for items in lists] == [5, 5, 5]
        assert len(set(judged)) == 15 and set(judged) == {row["item_id"] for row in feedback}
        assert [(row["question_id"], row["chosen"]) for row in compared] == [
            *(("variety", chosen) for chosen in "010"),
            *(("best", chosen) for chosen in "000"),
        ]
        orders.add(tuple(names))
        if len(orders) > 1:
            break
    assert len(orders) > 1


def test_without_a_control_and_the_long_tail_there_is_one_list_from_all_items(design):
    app = design(arms={"plain": ARMS["rating"] | {"questions": 1}}, protocol={"control": False, "long_tail": False})
    assert Person(app).consent().answer(6, rating="0").finished
    rows, bundle = Staff(app).log_in().table("feedback"), app.extensions["site"].study.bundle
    assert Counter(row["recommender"] for row in rows) == {"plain": 5}
    assert not all(bundle.long_tail[bundle.columns[row["item_id"]]] for row in rows)


def test_those_who_finished_before_scores_were_stored_get_theirs_once(database, launch):
    app = launch(after=[{"id": "fun", "kind": "likert", "text": "Fun?"}])
    Person(app).consent().finish(answer="3")
    study, expected = app.extensions["site"].study, stored_scores(app)
    with study.database.write() as connection:
        connection.execute(delete(scores))
    for _ in range(2):
        add_missing_scores(study)
    assert stored_scores(app) == expected
    assert expected.keys() >= {"fun", "popularity", "diversity"}
