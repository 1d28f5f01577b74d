"""gslim plan"""

import json

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower, TTestPower

from study_app.tidy.measures import MEASURES
from tests.analysis.exports import analyzed, manifest, of_formats, run, save, simulated


def planned(*arguments):
    result = run("plan", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("options", "test", "variances"),
    [([], TTestIndPower(), 1), (["--contrast", "gslim,gain", "--correlation", 0.4], TTestPower(), 2 * (1 - 0.4))],
)
def test_the_size_agrees_with_statsmodels(options, test, variances):
    plan = planned("--effect", 0.1, "--baseline", 0.45, "--icc", 0.25, "--dropout", 0.2, *options)
    spread = (variances * 0.45 * 0.55 * (1 + 4 * 0.25) / 5) ** 0.5
    needed = test.solve_power(0.1 / spread, alpha=0.05, power=0.8)
    assert needed <= plan["completed_per_arm"] < needed + 1
    assert 0 <= plan["recruited_per_arm"] - plan["completed_per_arm"] / 0.8 < 1


@pytest.mark.parametrize("outcome", MEASURES)
def test_size_effect_and_power_are_consistent(outcome):
    size = planned("--outcome", outcome)
    effect = planned("--outcome", outcome, "--per-arm", size["recruited_per_arm"])["effect"]
    assert 0.95 * size["effect"] < effect <= size["effect"]
    both = planned("--outcome", outcome, "--per-arm", size["recruited_per_arm"], "--effect", effect)
    assert both["power"] == pytest.approx(0.8)


def test_a_pilot_gives_the_assumptions_unless_they_are_stated(tmp_path):
    tables = simulated({"a": 40, "b": 40, "c": 20})
    for person in tables["participants"][::4]:
        person["status"] = "in_progress"
    save(tmp_path, tables, manifest(["a", "b", "c"]))
    plan = planned("--pilot", tmp_path)
    assert (plan["contrast"], plan["recruited"]) == (["a", "b"], 3 * plan["recruited_per_arm"])
    assert plan["assumptions"]["baseline"] == analyzed(tmp_path)["table5"]["b"]["positive"]
    assert plan["assumptions"]["dropout"] == 0.25
    assert 0.05 < plan["assumptions"]["icc"] < 0.35
    assert planned("--pilot", tmp_path, "--icc", 0.6)["completed_per_arm"] > plan["completed_per_arm"]


def test_a_pilot_without_data_is_refused(tmp_path):
    assert "not enough data" in run("plan", "--pilot", save(tmp_path, simulated({"gslim": 1}), manifest())).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--effect 10", "ten points are 0.1"),
        ("--effect 0.6", "lies outside 0 to 1"),
        ("--effect 0", "Plan for a larger one"),
        ("--effect nan", "not a finite number"),
        ("--baseline 1", "must lie between"),
        ("--per-arm 2", "Fewer than two"),
        ("--per-arm 3", "no effect reaches 80% power"),
        ("--contrast gslim", "takes two different ones of gslim, bandit, gain"),
        ("--contrast gslim,gslim", "two different"),
        ("--contrast gslim,gain --outcome known", "asks no questions"),
        ("--correlation 0.5", "paired contrast"),
        ("--outcome effort", "Choose from: positive"),
        ("--outcome seconds --effect -1", "a fifth shorter"),
        ("--outcome seconds --icc 0.3", "do not apply"),
        ("--outcome finished --dropout 0.3", "as --baseline"),
        ("--out draft.md", "Name its folder"),
    ],
)
def test_an_impossible_plan_names_the_cause(options, message):
    result = run("plan", *options.split())
    assert result.exit_code in (1, 2) and message in result.stderr


@pytest.mark.parametrize(("outcome", "effect", "shift"), [("seconds", -0.2, -np.log(0.8)), ("popularity", 0.3, 0.3)])
def test_the_size_for_a_score_agrees_with_statsmodels(outcome, effect, shift):
    needed = TTestIndPower().solve_power(shift / 0.6, alpha=0.05, power=0.8)
    assert needed <= planned("--outcome", outcome, "--effect", effect, "--sd", 0.6)["completed_per_arm"] < needed + 1


def test_a_pilot_gives_the_spread_of_every_further_outcome(tmp_path):
    found = analyzed(save(tmp_path, *of_formats()))
    for outcome in ("effort", "liking", "hours", "seconds", "popularity", "diversity"):
        spreads = [found["cells"][arm][outcome]["sd"] for arm in ("stars", "wall")]
        assumed = planned("--pilot", tmp_path, "--outcome", outcome, "--per-arm", 200)["assumptions"]
        assert assumed["sd"] == pytest.approx(np.sqrt(np.mean(np.square(spreads))))
    finished = planned("--pilot", tmp_path, "--outcome", "finished", "--effect", -0.1)
    assert (finished["assumptions"]["baseline"], finished["recruited_per_arm"]) == (0.9, finished["completed_per_arm"])
    assert (
        planned("--pilot", tmp_path, "--outcome", "variety", "--contrast", "wall,gain")["assumptions"]["correlation"]
        < 0
    )
