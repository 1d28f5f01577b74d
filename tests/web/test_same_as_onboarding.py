"""For the same answers and seed, the pages and `Onboarding` give the same questions and lists."""

from random import Random

import pytest

from study_app.study.answering import locate
from tests.protocol.designs import shown_items, start
from tests.support.actors import Staff
from trainer.arms.registry import BUILT_IN, RECOMMENDERS, find_method
from trainer.onboarding import Onboarding

SIZES = {"rating": {"questions": 3}, "grid": {"questions": 2, "grid_size": 4}, "pair": {"questions": 2}, "search": {}}
FIELDS = {"rating": "rating", "grid": "picked", "pair": "choice", "search": "picked"}


def any_answer(page, catalogue, random):
    if page.format == "rating":
        return random.randint(0, 5)
    if page.format == "pair":
        return random.choice([*page.items, "equal", "neither"])
    return random.sample(page.items or list(catalogue), 2)


@pytest.mark.parametrize("format", SIZES)
def test_every_built_in_arm(design, format):
    methods = [name for name in BUILT_IN if format in find_method(name).formats]
    arms = {f"with-{name}": {"method": name, "format": format} | SIZES[format] for name in methods}
    arms["all-readers"] = arms["with-search" if format == "search" else "with-pop"] | {"recommender": [*RECOMMENDERS]}
    app, random, expected = design(arms=arms, protocol={"recommendations": 2}), Random(0), {}
    study = app.extensions["site"].study

    for arm in arms:
        person, onboarding, answers = start(app, arm), Onboarding.load(study.folder, arm), []
        seed = locate(study, person.link.rpartition("/")[2]).visit.seed
        while page := onboarding.ask(answers, seed=seed):
            assert shown_items(person.page) == page.items, arm
            answers.append({"items": page.items, "answer": any_answer(page, onboarding.items, random)})
            person.send(**{FIELDS[format]: answers[-1]["answer"]})
        assert "Recommendation 1 of" in person.page
        person.finish()
        for recommender in onboarding.recommenders:
            name = arm if recommender == onboarding.recommenders[0] else f"{arm}/{recommender}"
            expected[name] = onboarding.recommend(answers, n=2, pool="long_tail", recommender=recommender, seed=seed)

    lists = {}
    for row in sorted(Staff(app).log_in().table("feedback", "?view=simulated"), key=lambda row: row["rank"]):
        if row["recommender"] not in ("gain", "filler"):
            lists.setdefault(row["recommender"], []).append(row["item_id"])
    assert lists == expected
