"""A rehearsal fills every table."""

from collections import Counter, defaultdict
from random import Random
from statistics import correlation, median

from study_app.simulation import Tastes, simulate
from tests.protocol.designs import ARMS, COMPARISON, EFFORT
from tests.support.actors import Staff


def test_any_number_of_people_have_distinct_tastes_that_resemble_a_held_out_user(study):
    tastes, random = Tastes(study.bundle), Random(0)
    drawn = [tastes.draw(0, random)[0] for _ in range(200)]
    assert len({frozenset(stars.items()) for stars in drawn}) == 200

    source = {study.bundle.items[column].id: stars for column, stars in study.bundle.stand_ins.ratings(0).items()}
    pairs = [(source[item], stars[item]) for stars in drawn for item in stars.keys() & source.keys()]
    assert correlation(*zip(*pairs, strict=True)) > 0.7


def test_a_rehearsal_has_every_kind_of_answer_with_times_drop_outs_and_speeders(design):
    app = design(
        arms=ARMS | {"rating": ARMS["rating"] | {"questions": 3}},
        protocol={"recommendations": 3, "attention_checks": 1},
        before=[{"id": "age", "kind": "number", "text": "Age?", "min": 18, "max": 80}],
        scales=[EFFORT],
        comparison=COMPARISON,
    )
    assert simulate(app, 40, seed=1) == 38
    admin = Staff(app).log_in()
    names = "participants", "feedback", "survey", "choices", "comparisons"
    people, feedback, survey, choices, comparisons = (admin.table(name, "?view=simulated") for name in names)

    assert Counter(row["status"] for row in people) == {"simulated": 38, "simulated_in_progress": 2}
    finishers = [row for row in people if row["finished_at"]]
    assert 40 < median(float(row["seconds"]) for row in finishers) < 400
    assert Counter(row["flag_speeding"] for row in finishers)["1"] == 1
    assert {row["verdict"] for row in feedback if row["known"] == "0"} == {"bad", "good", "very_good", "dont_know"}
    assert {row["format"] for row in choices if row["chosen"] == "1"} == {"grid", "pair", "search"}
    assert {row["chosen"] for row in comparisons} == {"0", "1"}
    values = defaultdict(list)
    for row in survey:
        values[row["question_id"]].append(int(row["value"]))
    assert len(set(values["age"])) > 10
    assert correlation(values["effort_1"], values["effort_3"]) > 0.3
    assert correlation(values["effort_1"], values["effort_2"]) < -0.3
    assert admin.table("participants") == []
