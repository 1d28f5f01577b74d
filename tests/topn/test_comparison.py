import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.sparse import csr_array

from study_app.cli import main
from tests.models import direct
from tests.models.test_train_command import write_ratings
from tests.support.programs import skip
from trainer.errors import InputError
from trainer.topn.comparison import compare
from trainer.topn.leave_one_out import leave_one_out
from trainer.topn.models import MODELS, Axis
from trainer.topn.plan import ComparisonPlan

SMALL = {"rank": 6, "neighbours": 15, "l1": 1, "lf": 16, "alpha": 0.4, "penalty": 0.01, "confidence": 4}
SMALL |= {"rate": 0.03, "passes": 100}


@pytest.fixture(scope="module")
def x():
    """Six tastes of ten items each. Guessing hits one time in eleven at N = 5, and knowing the tastes nearly always."""
    rng = np.random.default_rng(0)
    chance = np.where(np.equal.outer(np.arange(180) % 6, np.arange(60) % 6), 0.7, 0.01)
    return (rng.random(chance.shape) < chance) * rng.integers(1, 6, chance.shape).astype(np.float32)


@pytest.fixture
def topn(tmp_path, x):
    source = write_ratings(tmp_path / "ratings.csv", x, range(1, 61))
    return lambda options: CliRunner().invoke(main, ["topn", source, *options.split()])


def require_model(name):
    if obstacle := MODELS[name].obstacle(items=1):
        skip(f"{name} cannot run: {obstacle}")


@pytest.mark.parametrize("name", MODELS)
def test_every_model_finds_planted_tastes_and_repeats_itself(x, name):
    require_model(name)
    plan = ComparisonPlan([name], ["binary", "ratings"], [5], {name: {key: [SMALL[key]] for key in MODELS[name].space}})
    first, again = compare(csr_array(x), plan), compare(csr_array(x), plan)
    assert len(first.runs) == (1 if name.startswith("bpr") else 2)
    for run, repeated in zip(first.runs, again.runs, strict=True):
        assert first.mean(name, run.input, "all", "hr", 5).value == run.test.hr > 0.6
        assert np.array_equal(run.ranks["all"], repeated.ranks["all"])


def test_the_figures_equal_those_of_a_plain_loop(topn, x):
    split = leave_one_out(csr_array(x), np.random.default_rng(4))
    train = direct.dense(split.matrix)
    scores = np.where(train > 0, 0, train @ direct.nearest(direct.cosines(train), 60))
    ranks = np.array([1 + (row > row[item]).sum() for row, item in zip(scores[split.users], split.items, strict=True)])
    run = topn("--models itemknn --input ratings --set itemknn.neighbours=60 --n 3 --seed 4 --json")
    results = json.loads(run.stdout)["results"]
    values = {(row["metric"], row["rating"]): row["value"] for row in results if row["pool"] == "all"}
    assert values["hr@3", None] == pytest.approx((ranks <= 3).mean())
    assert values["arhr@3", None] == pytest.approx(((ranks <= 3) / ranks).mean())
    assert values["rhr@3", 5] == pytest.approx((ranks[split.stars == 5] <= 3).mean())


def test_tuning_picks_the_best_trial_and_never_sees_the_hidden_ratings(x):
    split, altered = leave_one_out(csr_array(x), np.random.default_rng(0)), x.copy()
    altered[split.users, split.items] = 6 - split.stars
    plan = ComparisonPlan(["userknn"], ["ratings"], [3])
    run, other = (compare(csr_array(ratings), plan).runs[0] for ratings in (x, altered))
    assert [trial.hr for trial in run.tuning] == [trial.hr for trial in other.tuning]
    assert len(run.tuning) > 2
    assert run.test.parameters == max(run.tuning, key=lambda trial: trial.hr).parameters


def test_differences_are_paired_with_the_first_entrant(x):
    comparison = compare(csr_array(x), ComparisonPlan(["itemknn", "userknn"], n=[3]))
    first, second = (run.ranks["all"] <= 3 for run in comparison.runs)
    difference, gaps = comparison.difference("userknn", "binary", "all", "hr", 3), 1.0 * second - first
    assert difference.value == pytest.approx(gaps.mean())
    assert difference.high - difference.value == pytest.approx(1.973 * gaps.std(ddof=1) / 180**0.5, rel=1e-3)


def test_the_command_writes_tables_and_figures(topn, tmp_path):
    options = "--models slim,puresvd --input both --grid --set slim.l1=0,16 --set slim.lf=1,8,64 --splits 2"
    run = topn(f"{options} --out {tmp_path / 'out'}")
    assert "Top 10 by leave-one-out" in run.stdout
    figures = ("hr-by-n", "arhr-by-n", "by-rating", "times", "grid-binary", "grid-ratings")
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {
        *(f"{name}.{ending}" for name in figures for ending in ("svg", "png")),
        *(f"{name}.csv" for name in ("results", "differences", "fits", "tuning", "grid")),
        *(f"{name}.tex" for name in ("summary", "differences", "by-n", "by-rating", "grid")),
    }
    rows = list(csv.DictReader((tmp_path / "out" / "grid.csv").read_text().splitlines()))
    sizes = np.array([int(row["size"]) for row in rows]).reshape(4, 2, 3)  # runs × l1 × lf
    assert (sizes[:, 0] > sizes[:, 1]).all()
    assert topn(f"--models itemknn,userknn --out {tmp_path / 'out'}").exit_code == 0
    assert not list((tmp_path / "out").glob("grid*"))


def test_somebody_elses_results_are_kept_and_noticed_before_the_work(topn, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    run = topn(f"--models itemknn --out {tmp_path}")
    assert run.exit_code == 1 and "--force" in run.stderr and "Tuning" not in run.stderr
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_the_rank_that_is_reported_is_the_one_that_was_fitted(x):
    run = compare(csr_array(x), ComparisonPlan(["puresvd"], settings={"puresvd": {"rank": [500]}})).runs[0]
    assert run.test.parameters == {"rank": 60} and run.test.size == 60 * 60


def test_a_choice_at_the_end_of_the_default_values_is_pointed_out(topn, monkeypatch):
    assert "at an end" not in topn("--models puresvd --set puresvd.rank=1,4").stderr
    monkeypatch.setitem(MODELS, "puresvd", replace(MODELS["puresvd"], space={"rank": Axis((1, 4), 1)}))
    assert "chose rank = 4, at an end" in topn("--models puresvd").stderr


def test_a_model_that_cannot_run_is_left_out_unless_it_was_asked_for(monkeypatch, caplog, tmp_path):
    (tmp_path / "broken_package.py").write_text("raise ImportError('libgomp.so.1: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(MODELS, "wrmf", replace(MODELS["wrmf"], package="absent_package"))
    monkeypatch.setitem(MODELS, "bprmf", replace(MODELS["bprmf"], package="broken_package"))
    left_out = {"wrmf", "bprmf", "bprknn", "gslim"}  # the last runs only when it is named
    assert {name for name, _ in ComparisonPlan().entrants(30_000)} == set(MODELS) - left_out
    assert "pip install absent_package" in caplog.text and "libgomp.so.1" in caplog.text
    with pytest.raises(InputError, match="at most 20,000 items"):
        ComparisonPlan(["bprknn"]).entrants(30_000)


def test_too_few_ratings_are_refused():
    with pytest.raises(InputError, match="at least three ratings"):
        compare(csr_array(np.ones((9, 2), np.float32)), ComparisonPlan())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--models slim,knn", 'no model "knn"'),
        ("--n 5,0", "--n"),
        ("--set slim=3", "MODEL.NAME=VALUES"),
        ("--set slim.l1=few", "slim.l1=4"),
        ("--set slim.beta=3", "It has l1, lf"),
        ("--set slim.l1=nan", "from 0"),
        ("--set itemprob.alpha=400", "from 0 to 4,"),
        ("--set itemknn.neighbours=2.5", "whole number"),
        ("--models bprmf --set bprmf.rate=1000", "diverged"),
        ("--models bprknn --set bprknn.rate=1000", "diverges"),
        ("--models itemknn --grid", "slim, which is not compared"),
    ],
)
def test_mistakes_are_explained(topn, options, message):
    if "bprmf" in options:
        require_model("bprmf")
    run = topn(options)
    assert run.exit_code in (1, 2)
    assert message in run.stderr
