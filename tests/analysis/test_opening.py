"""The plain words with which the report and the dashboard open."""

from dataclasses import replace

import numpy as np
import pytest

from study_app.analysis.live import live_results
from study_app.analysis.opening import opening
from study_app.analysis.results import analyze
from study_app.analysis.stats.inference import Rule, contrasts
from study_app.analysis.tallying import plan_of, tallies_of
from study_app.export.read import read_export
from study_app.settings.outcomes import AnalysisPlan
from study_app.tidy.manifest import Design
from study_app.tidy.tallies import Tallies
from tests.analysis.exports import of_formats, save

SPREAD = np.resize([-1.0, 1.0], 40)


def said(means, *, interim=False, seconds=None, spread=SPREAD, **analysis):
    """Return the opening for arms whose answers to one question lie around these means. None is an empty arm."""
    question = {"id": "joy", "kind": "number", "text": "How was it?", "min": -10, "max": 10}
    analysis = {"outcome": "joy", "better": "higher"} | analysis
    design = Design(arms={arm: {} for arm in means}, after=[question], analysis=analysis)
    filled = {arm: mean for arm, mean in means.items() if mean is not None}
    scores = {"joy": np.concatenate([mean + spread for mean in filled.values()])}
    if seconds:
        scores["seconds"] = np.concatenate([each * np.exp(spread / 4) for each in seconds])
    nothing = np.zeros((len(scores["joy"]), 5), int)
    tallies = Tallies(np.repeat(list(filled), len(spread)), nothing, nothing, nothing, scores)
    rule = Rule(AnalysisPlan.of(design), interim)
    return opening(tallies, contrasts(tallies, rule), rule)


def test_the_winner_is_named_also_outside_the_declared_contrast():
    found = said({"a": 0, "b": 0.1, "c": 2}, seconds=[30, 30, 60])
    assert (found.winner, found.headline) == ("c", "c did best on “joy”.")
    text = " ".join(found.sentences)
    assert "was 2.00 for c, 0.10 for b and 0.00 for a" in text
    assert "c was 1.90 above b (95% interval +1.45 to +2.35; Holm p < 0.001)" in text
    assert "c ahead of a and b." in text
    assert "primary contrast, a was 0.10 below b" in text and "no clear difference" in text
    assert "1 min 00 s with c" in text and "c took 2.00 times as long as b" in text


@pytest.mark.parametrize(
    ("means", "headline"),
    [
        ({"a": 0, "b": 0.3}, "The data show no clear difference"),
        ({"a": 0, "b": 2, "c": 2.1}, "There are differences on “joy”, but none is clearly ahead"),
        ({"a": 0, "b": 0, "c": 0, "d": 0.5}, "The data show no clear difference"),  # p = 0.03 before the adjustment
        ({"a": 0, "b": 2, "c": None}, "There are differences"),
        ({"a": 2, "b": None}, "There is not enough data"),
    ],
)
def test_no_winner_is_claimed_that_the_data_do_not_show(means, headline):
    found = said(means)
    assert found.winner is None and found.headline.startswith(headline)


def test_the_declared_contrast_needs_no_adjustment():
    assert said({"a": 0, "b": 0.5, "c": -2, "d": -2}).winner == "b"
    assert said({"a": 0, "b": 0.5, "c": -2, "d": -2}, contrast=["a", "c"]).winner is None


def test_the_direction_is_the_researchers():
    assert said({"a": 0, "b": 2}, better="lower").headline == "a did best on “joy”."
    assert said({"a": 0, "b": 2}, better=None).headline == "b scored highest on “joy”."
    assert said({"a": 0, "b": 0}, seconds=[60, 30], outcome="seconds", better=None).winner == "b"


def test_watching_takes_more_evidence_and_shows_no_p_value():
    assert said({"a": 0, "b": 0.5}, interim=True).winner is None
    found = said({"a": 0, "b": 0, "c": 2}, interim=True)
    assert found.headline == "So far, c did best on “joy”."
    assert "live interval" in found.sentences[1] and "p <" not in " ".join(found.sentences)


def test_the_dashboard_has_the_reports_words_and_live_intervals(tmp_path):
    tables, described = of_formats()
    export = read_export(save(tmp_path, tables, described | {"state": "open"}))
    results, plan = analyze(export), plan_of(export)
    finishers = tallies_of(export, plan).only(export.participants.progress == "completed")
    live = live_results(replace(finishers, flows=results.flow), plan.design)
    assert live.opening == results.opening
    reported = [each for each in results.outcomes.contrasts if (each.first, each.second) == plan.pair and each.low]
    assert {name: each.high for name, each in live.contrasts.items()} == {each.outcome: each.high for each in reported}
    assert {"positive", "seconds", "effort"} < set(live.contrasts)


def test_with_too_few_for_an_interval_it_stops_after_the_values():
    found = said({"a": 0, "b": 1, "c": 2}, spread=SPREAD[:2], interim=True)
    assert "not enough data" in found.headline and len(found.sentences) == 1


def test_values_that_never_vary_are_not_called_alike():
    found = said({"a": 1, "b": 5}, spread=np.zeros(9))
    assert found.winner is None and found.headline.startswith("No test is possible")


@pytest.mark.parametrize("interim", [False, True])
def test_equal_arms_rarely_get_a_winner(interim):
    rng = np.random.default_rng(0)
    centred = SPREAD / SPREAD.std(ddof=1)
    draws = rng.normal(0, len(SPREAD) ** -0.5, (100, 3))
    winners = [said(dict(zip("abc", means, strict=True)), spread=centred, interim=interim).winner for means in draws]
    assert sum(map(bool, winners)) <= 5
