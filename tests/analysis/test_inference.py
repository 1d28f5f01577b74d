"""The statistics, against statsmodels and scipy, and in a short form of benchmarks/inference.py."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import integrate, stats
from statsmodels.stats.multitest import multipletests

from benchmarks import inference as simulation
from study_app.analysis.stats.estimates import ALPHA, Estimate, independent_difference
from study_app.analysis.stats.ratios import mean_of
from study_app.analysis.stats.sequential import live_margin, live_p
from tests.analysis.exports import analyzed, save, simulated


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    tables = simulated({"gslim": 57, "bandit": 46, "other": 50})
    found = analyzed(save(tmp_path_factory.mktemp("export"), tables))
    return [each for each in found["contrasts"] if each["family"] == "paper"], tables


def answers(tables, contrast):
    """Return one row per answer that the contrast counts, worked out from the export's rows alone."""
    pair = [contrast["first"], contrast["second"]]
    ratings, feedback = pd.DataFrame(tables["ratings"]), pd.DataFrame(tables["feedback"])
    ratings["recommender"] = ratings.arm
    good, unknown = feedback.verdict.isin(["good", "very_good"]), feedback.known == 0
    rows = {
        "known": ratings.assign(y=ratings.rating > 0),
        "mean_rating": ratings.assign(y=ratings.rating)[ratings.rating > 0],
        "positive": feedback.assign(y=good),
        "very_positive": feedback.assign(y=feedback.verdict == "very_good"),
        "unknown": feedback.assign(y=unknown),
        "positive_among_unknown": feedback.assign(y=good)[unknown],
        "serendipity": feedback.assign(y=good & unknown),
    }[contrast["outcome"]]
    rows = rows[rows.recommender.isin(pair) & rows.arm.isin(pair)]
    return pd.DataFrame({"who": rows.participant_id, "x": 1.0 * (rows.recommender == pair[0]), "y": 1.0 * rows.y})


def test_contrasts_agree_with_clustered_regression(study):
    contrasts, tables = study
    assert len(contrasts) == 36
    for each in contrasts:
        rows = answers(tables, each)
        fit = sm.OLS(rows.y, sm.add_constant(rows.x)).fit(
            cov_type="cluster", cov_kwds={"groups": pd.factorize(rows.who)[0]}, use_t=True
        )
        assert each["difference"] == pytest.approx(fit.params.x, abs=1e-12)
        assert each["standard_error"] == pytest.approx(fit.bse.x, rel=0.02)  # statsmodels' correction is CR1
        assert each["p"] == pytest.approx(fit.pvalues.x, abs=0.015)
        if not each["paired"]:  # here CR2 is HC2 on the participants' weighted means
            people = rows.groupby("who").agg(x=("x", "first"), y=("y", "mean"), n=("y", "size"))
            exact = sm.WLS(people.y, sm.add_constant(people.x), people.n).fit(cov_type="HC2")
            assert each["standard_error"] == pytest.approx(exact.bse.x)


def test_with_equally_many_answers_the_tests_are_welchs_and_the_paired_one(study):
    contrasts, tables = study
    for each in (each for each in contrasts if each["outcome"] == "positive"):
        second, first = (side.groupby("who").y.mean() for _, side in answers(tables, each).groupby("x"))
        if each["paired"]:
            test, spread = stats.ttest_rel(first, second), (first - second).std()
        else:
            test = stats.ttest_ind(first, second, equal_var=False)
            spread = np.sqrt(np.average([first.var(), second.var()], weights=[len(first) - 1, len(second) - 1]))
        assert (each["p"], each["df"]) == pytest.approx((test.pvalue, test.df))
        assert (each["low"], each["high"]) == pytest.approx(test.confidence_interval())
        assert each["effect_size"] == pytest.approx(each["difference"] / spread * (1 - 3 / (4 * test.df - 1)))


def test_holms_adjustment_agrees_with_statsmodels(study):
    contrasts, _ = study
    expected = multipletests([each["p"] for each in contrasts], method="holm")[1]
    assert [each["p_holm"] for each in contrasts] == pytest.approx(expected)


def test_the_live_interval_ends_where_the_mixed_likelihood_ratio_reaches_its_bound():
    t = live_margin(Estimate(0, error=1, df=19, participants=20, spread=1), planned_per_arm=20)
    mixed, _ = integrate.quad(lambda shift: stats.nct.pdf(t, 19, shift) * stats.norm.pdf(shift, 0, 8.21**0.5), -4, 14)
    assert mixed / stats.t.pdf(t, 19) == pytest.approx(1 / ALPHA, rel=1e-4)
    assert live_p(Estimate(t, error=1, df=19, participants=20, spread=1), 20) == pytest.approx(ALPHA)
    assert live_margin(Estimate(0, error=1, df=2, participants=2, spread=1), planned_per_arm=50) is None


def test_the_dashboards_statistics_load_no_heavy_library():
    code = "import sys, study_app.analysis.live; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "pyarrow", "matplotlib", "flask", "sqlalchemy"} & set(loaded)


# With few studies a single rate is noisy, so the promised bounds are put on the mean and wider ones on each rate.


@pytest.mark.parametrize("size", [20, 50])
def test_intervals_cover_the_truth(size):
    covered = list(simulation.coverage(np.random.default_rng(0), size, studies=200, population=30_000).values())
    assert 0.93 <= np.mean(covered) <= 0.97
    assert min(covered) > 0.89


def test_tests_keep_their_level_where_a_test_per_answer_does_not():
    rejected = simulation.level(np.random.default_rng(0), 20, studies=300)
    assert rejected.pop("per answer") > 0.1
    assert np.mean(list(rejected.values())) <= 0.06
    assert max(rejected.values()) < 0.1


def test_the_live_interval_may_be_watched():
    seen = simulation.live(np.random.default_rng(0), 20, studies=100)
    assert seen["wrong"] <= 0.05 < seen["ordinary"]
    assert seen["width"] < 2


def test_skewed_times_and_other_scores_keep_their_coverage_and_level():
    rng, draw = np.random.default_rng(0), simulation.study_of_scores
    covered = list(simulation.coverage(rng, 50, 200, 30_000, draw, simulation.SCORES).values())
    assert 0.93 <= np.mean(covered) <= 0.97 and min(covered) > 0.89
    rejected = list(simulation.level_of_scores(rng, 50, studies=200).values())
    assert np.mean(rejected) <= 0.06 and max(rejected) < 0.1
    assert max(simulation.live_scores(rng, 50, studies=2000).values()) <= 0.06


def test_the_simulations_running_estimate_is_the_analysis_own():
    first, second = np.random.default_rng(0).gamma(2, size=(2, 1, 9))
    running, ours = (
        simulation.running_estimates(first, second),
        independent_difference(*map(mean_of, (*first, *second))),
    )
    assert live_p(running, 20)[0, -1] == pytest.approx(live_p(ours, 20))


def test_planned_power_is_reached():
    for planned, found in simulation.stated_power(np.random.default_rng(0), 20, studies=1000).values():
        assert found == pytest.approx(planned, abs=0.05)
    gaps = [a - b for a, b in simulation.pilot_power(np.random.default_rng(0), 20, 300, population=30_000).values()]
    assert np.abs(gaps).mean() < 0.05
