"""`Onboarding` as a product uses it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from trainer.arms import Answers
from trainer.arms.contract import synthetic_ratings
from trainer.arms.ease import Ease
from trainer.bundle import load_bundle
from trainer.errors import InputError
from trainer.onboarding import InvalidAnswer, Onboarding

RATINGS = synthetic_ratings(220, 70)
USERS, ITEMS = np.nonzero(RATINGS[:200])
FRAME = pd.DataFrame(
    {
        "user": [f"person-{user}" for user in USERS],
        "item": ITEMS + 100,
        "rating": RATINGS[USERS, ITEMS],
        "title": [f"<Film> {item}" for item in ITEMS],
    }
)
DESIGNS = {
    "rating": {"method": "bandit", "questions": 6, "parameters": {"rank": 5, "sigma": 1}},
    "grid": {"method": "pop", "format": "grid", "grid_size": 4, "questions": 3, "recommender": ["ease", "itemknn"]},
    "pair": {"method": "bandit", "format": "pair", "questions": 6, "until_known": 2, "parameters": {"rank": 5}},
    "search": {"format": "search", "favourites": 3},
}


@pytest.fixture(scope="module")
def fitted():
    return {format: Onboarding.fit(FRAME, **options) for format, options in DESIGNS.items()}


@pytest.fixture(autouse=True)
def _keep_the_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def go_through(onboarding, row, seed=0):
    stars, answers = {str(item + 100): rating for item, rating in enumerate(row)}, []
    while page := onboarding.ask(answers, seed=seed):
        answers.append({"items": page.items, "answer": onboarding.answer_as(page, stars, seed)})
    return json.loads(json.dumps(answers))


@pytest.mark.parametrize("format", DESIGNS)
def test_a_saved_one_serves_what_was_evaluated(fitted, format, tmp_path):
    fitted[format].save(str(tmp_path / "winner"))
    loaded, bundle = Onboarding.load(str(tmp_path / "winner")), load_bundle(tmp_path / "winner" / "bundle")
    (arm,) = bundle.arms.values()
    for seed, row in enumerate(RATINGS[200:]):
        answers = go_through(loaded, row, seed)
        assert answers == go_through(fitted[format], row, seed)
        replayed = Answers.empty(np.array([seed], np.uint64), arm.format)
        while replayed.pages < loaded.pages and not arm.knows_enough(replayed)[0]:
            replayed = arm.answer_next_page(replayed, csr_array(row[None]))
        assert loaded.shown(answers) == {str(item + 100) for item in replayed.items[0] if item >= 0}
        expected = arm.recommend(replayed, bundle.popularity.long_tail, 5).items[0] + 100
        assert loaded.recommend(answers, n=5, pool="long_tail") == list(map(str, expected))


def test_the_seed_shuffles_a_page_and_its_order_changes_nothing(fitted):
    grid = fitted["grid"]
    pages = [grid.ask([], seed=seed).items for seed in range(40)]
    assert len({frozenset(items) for items in pages}) == 1
    assert {items[0] for items in pages} == set(pages[0])
    assert len({tuple(grid.recommend([{"items": items, "answer": pages[0][:2]}])) for items in pages}) == 1


@pytest.mark.parametrize("format", DESIGNS)
def test_someone_who_knows_nothing_is_asked_to_the_end_and_gets_a_list(fitted, format):
    onboarding = fitted[format]
    answers = go_through(onboarding, np.zeros(70))
    assert len(answers) == onboarding.pages
    assert len(set(onboarding.recommend(answers)) - onboarding.shown(answers)) == 10
    assert len(onboarding.recommend(answers, n=10**9)) == 70 - len(onboarding.shown(answers))


def test_until_known_ends_the_questions(fitted):
    pair, answers = fitted["pair"], []
    for choice in ("equal", 0, "neither", 1):
        items = pair.ask(answers).items
        answers.append({"items": items, "answer": choice if isinstance(choice, str) else items[choice]})
    assert pair.ask(answers) is None


def test_each_recommender_has_its_own_ranks_and_fallbacks(fitted):
    grid = fitted["grid"]
    answers = go_through(grid, RATINGS[201])
    assert grid.recommenders == ("ease", "itemknn")
    assert grid.recommend(answers) == grid.recommend(answers, recommender="ease")
    assert grid.recommend(answers) != grid.recommend(answers, recommender="itemknn")
    assert [(entry.rank, entry.fallback) for entry in grid.ranked(answers, n=2)] == [(1, False), (2, False)]
    assert [(entry.item, entry.fallback) for entry in grid.ranked([], n=2)] == [
        (i, True) for i in grid.gain_order()[:2]
    ]


@pytest.mark.parametrize("recommenders", [["gslim", "itemknn"], ["itemknn", "gslim"], ["ease", "itemknn"]])
def test_a_further_list_that_won_is_loaded_and_saved_by_its_name_in_the_report(recommenders, tmp_path):
    both = Onboarding.fit(FRAME, recommender=recommenders, parameters={"l1": 1, "lf": 64, "damping": 1})
    both.save(tmp_path / "both")
    Onboarding.load(tmp_path / "both", f"gslim/{recommenders[1]}").save(tmp_path / "winner")
    winner, answers = Onboarding.load(tmp_path / "winner"), go_through(both, RATINGS[201])
    assert (winner.recommenders, go_through(winner, RATINGS[201])) == ((recommenders[1],), answers)
    assert winner.recommend(answers) == both.recommend(answers, recommender=recommenders[1]) != both.recommend(answers)


def test_an_answer_that_cannot_count_is_not_passed_over_in_silence(fitted):
    with pytest.warns(UserWarning, match="does not ask about"):
        fitted["grid"].recommend([{"items": ["166", "167", "168", "169"], "answer": ["169"]}])


FOUR = ["100", "101", "102", "103"]


@pytest.mark.parametrize(
    ("format", "answers", "field"),
    [
        ("rating", None, "answers"),
        ("rating", [5], "answers[0]"),
        ("rating", [{"items": ["100"]}], "answers[0]"),
        ("rating", [{"items": "100", "answer": 5}], "answers[0].items"),
        ("rating", [{"items": [100], "answer": 5}], "answers[0].items"),
        ("rating", [{"items": ["99"], "answer": 5}], "answers[0].items"),
        ("rating", [{"items": ["100"], "answer": 5}] * 2, "answers[1].items"),
        *(("rating", [{"items": ["100"], "answer": bad}], "answers[0].answer") for bad in (6, -1, True, "5", np.nan)),
        ("grid", [{"items": FOUR[:3], "answer": []}], "answers[0].items"),
        *(("grid", [{"items": FOUR, "answer": bad}], "answers[0].answer") for bad in ("100", ["104"], FOUR[:1] * 2)),
        *(("pair", [{"items": FOUR[:2], "answer": bad}], "answers[0].answer") for bad in ("102", ["100"], None)),
        *(("search", [{"items": [], "answer": bad}], "answers[0].answer") for bad in (FOUR, ["99"], [[]])),
        ("search", [{"items": [], "answer": []}] * 2, "answers"),
    ],
)
def test_a_bad_answer_names_its_field(fitted, format, answers, field):
    for call in (fitted[format].ask, fitted[format].recommend):
        with pytest.raises(InvalidAnswer, match=f"^{re.escape(field)}: "):
            call(answers)


@pytest.mark.parametrize("option", [{"n": 0}, {"n": 2.5}, {"pool": "tail"}, {"recommender": "slim"}, {"seed": "7"}])
def test_a_bad_option_names_itself(fitted, option):
    with pytest.raises(InvalidAnswer) as refusal:
        fitted["grid"].recommend([], **option)
    assert [refusal.value.field] == list(option)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"formt": "grid"}, "formt"), ({"format": "wall"}, "format.*'grid'"), ({"format": "grid"}, "too few items")],
)
def test_a_mistake_in_fitting_gets_one_message(options, message):
    with pytest.raises(InputError, match=message):
        Onboarding.fit(FRAME, "pop", **options)


class Negative(Ease):
    def scores(self, answers):
        return -1 - abs(super().scores(answers))


def test_an_own_arm_is_given_as_a_class_and_tried():
    assert Onboarding.fit(FRAME, Ease, parameters={"penalty": 64}).ask([]).items
    with pytest.raises(InputError, match="no positive score"):
        Onboarding.fit(FRAME, Negative, parameters={"penalty": 64})


def test_a_study_has_arms_to_choose_from_and_a_saved_one_holds_nothing_else(prepared, tmp_path):
    for arm in (None, "gslm"):
        with pytest.raises(InputError, match="Name one of gslim, bandit"):
            Onboarding.load(prepared, arm)
    with pytest.raises(InputError, match="neither a study"):
        Onboarding.load(tmp_path)
    for arm in ("bandit", "gslim"):  # the second takes the first one's place
        Onboarding.load(prepared, arm).save(tmp_path / "winner")
    files = [file for file in (tmp_path / "winner" / "bundle").rglob("*") if file.is_file()]
    names = {file.name for file in files if file.parent.name != "posters"}
    assert names == {"manifest.json", "catalogue.json", "counts.npy", "gains.npy", "questions.npy", "weights.npy"}
    assert Onboarding.load(tmp_path / "winner").ask([]) == Onboarding.load(prepared, "gslim").ask([])
    with pytest.raises(InputError, match="never written over"):
        Onboarding.load(tmp_path / "winner").save(prepared, force=True)


def test_a_saved_one_names_no_user_and_no_path(tmp_path):
    FRAME.to_csv(tmp_path / "ratings.csv", index=False)
    Onboarding.fit(tmp_path / "ratings.csv", **DESIGNS["rating"]).save(tmp_path / "winner")
    stored = b"".join(file.read_bytes() for file in (tmp_path / "winner").rglob("*") if file.is_file())
    assert b"person-" not in stored
    assert str(tmp_path).encode() not in stored


def test_loading_and_answering_import_no_web_or_training_library(fitted, tmp_path):
    for format, onboarding in fitted.items():
        onboarding.save(tmp_path / format)
    code = """
import sys
from trainer.onboarding import Onboarding
for folder in sys.argv[1:]:
    onboarding = Onboarding.load(folder)
    page = onboarding.ask([])
    answer = onboarding.answer_as(page, dict.fromkeys(onboarding.items, 5))
    onboarding.recommend([{"items": page.items, "answer": answer}])
print(sorted(sys.modules.keys() & {"flask", "sqlalchemy", "scipy", "numba", "pyarrow", "pandas", "matplotlib", "PIL"}))
"""
    result = subprocess.run([sys.executable, "-c", code, *tmp_path.iterdir()], capture_output=True, text=True)
    assert result.stdout == "[]\n", result.stderr


def test_a_notebook_shows_the_design_and_the_titles_as_text(fitted):
    html = fitted["grid"]._repr_html_()
    assert "grid of 4" in html
    assert html.count("&lt;Film&gt;") == 4


def test_the_ten_lines_of_the_docs_run(tmp_path, monkeypatch, capsys):
    code = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/onboarding.md").read_text(), re.DOTALL)[
        1
    ]
    FRAME.to_csv(tmp_path / "ratings.csv", index=False)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert len([line for line in code.splitlines() if line]) <= 10
    assert capsys.readouterr().out.count("<Film>") == 5
    assert Onboarding.load("winner").format == "grid"
