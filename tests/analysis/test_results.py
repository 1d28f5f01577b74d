"""What `gslim analyze` finds in an export."""

import numpy as np
import pytest
from scipy import stats

from study_app.analysis import paper
from tests.analysis.exports import analyzed, manifest, paper_counts, run, save, simulated, with_extras


def leaves(value, key=None):
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, name)
    else:
        yield key, value


def papers(found):
    return [each for each in found["contrasts"] if each["family"] == "paper"]


def without(tables, ids):
    return {name: [row for row in rows if row["participant_id"] not in ids] for name, rows in tables.items()}


def test_the_papers_counts_give_its_tables_but_for_one_cell(tmp_path):
    found = analyzed(save(tmp_path, paper_counts()))
    differing = {
        (name, measure): round(found[key][name][measure], 3)
        for key, printed in (("table4", paper.TABLE4), ("table5", paper.TABLE5))
        for name, row in printed.items()
        for measure, value in row.items()
        if round(found[key][name][measure], 2 if measure == "mean_rating" else 3) != value
    }
    assert differing == {("gain", "unknown"): 0.544}  # no count out of 515 gives the printed 54.5%
    assert found["participants"] == paper.PARTICIPANTS
    assert [found["cells"]["gslim"]["positive"][part] for part in ("numerator", "denominator")] == [220, 285]
    assert found["cells"]["gain"]["serendipity"]["value"] == 84 / 515
    assert "77.2%" in run("analyze", tmp_path).stdout


def test_only_those_who_completed_count(tmp_path):
    tables = simulated()
    others = ["in_progress", "in_progress", "excluded", "withdrawn", "preview", "simulated", "simulated_in_progress"]
    for person, status in zip(tables["participants"], others, strict=False):
        person["status"] = status
    found = analyzed(save(tmp_path / "all", tables))
    left = without(tables, {person["participant_id"] for person in tables["participants"][:7]})
    expected = analyzed(save(tmp_path / "left", left))
    assert (found["table4"], papers(found), found["lists"]) == (expected["table4"], papers(expected), expected["lists"])
    assert found["cells"]["gslim"]["finished"]["value"] == 18 / 21
    statuses = "assigned", "in_progress", "excluded", "withdrawn", "completed"
    assert [found["flow"]["gslim"][status] for status in statuses] == [21, 2, 1, 1, 17]
    assert found["dropout_p"] == pytest.approx(stats.fisher_exact([[3, 18], [0, 21]]).pvalue)
    rehearsal = analyzed(tmp_path / "all", "--simulated")
    assert (rehearsal["simulated"], rehearsal["participants"], rehearsal["flow"]["gslim"]["assigned"]) == (True, 1, 2)


@pytest.mark.parametrize("state", ["open", "paused"])
def test_there_is_no_p_value_until_the_analysis_is_final(tmp_path, state):
    save(tmp_path, with_extras(simulated()), manifest(state=state))
    interim, final = analyzed(tmp_path), analyzed(tmp_path, "--final")
    assert interim["interim"] and not final["interim"]
    assert {value for key, value in leaves(interim) if key in ("p", "p_holm", "dropout_p")} == {None}
    assert None not in {value for key, value in leaves(papers(final)) if key in ("p", "p_holm")} | {final["dropout_p"]}
    for watched, ordinary in zip(papers(interim), papers(final), strict=True):
        assert watched["low"] < ordinary["low"] < ordinary["high"] < watched["high"]
    assert "Holm" not in run("analyze", tmp_path).stdout
    assert "Declared final" in run("analyze", tmp_path, "--final").stdout


@pytest.mark.parametrize(
    ("arms", "declared", "primary", "count"),
    [
        (["solo"], {}, ["positive", "solo", "gain", True], 5),
        (["x", "bandit", "gslim"], {}, ["positive", "gslim", "bandit", False], 36),
        (["c", "b", "a"], {"outcome": "known"}, ["known", "c", "b", False], 36),
        (["a", "b"], {"outcome": "serendipity", "contrast": ["gain", "b"]}, ["serendipity", "gain", "b", True], 17),
    ],
)
def test_the_primary_contrast_follows_the_settings(tmp_path, arms, declared, primary, count):
    tables = simulated(dict.fromkeys(arms, 8))
    tables["participants"][0]["status"] = "withdrawn"
    found = analyzed(save(tmp_path, tables, manifest(arms, **declared)))
    assert [found["contrasts"][0][key] for key in ("outcome", "first", "second", "paired")] == primary
    assert [each["primary"] for each in papers(found)] == [True] + [False] * (count - 1)
    assert list(found["table5"]) == [*arms, "gain"]
    assert (found["dropout_p"] is None) == (len(arms) == 1)


def test_results_without_flagged_people_are_those_of_an_export_without_them(tmp_path):
    tables = with_extras(simulated())
    found = analyzed(save(tmp_path / "all", tables))
    flagged = {person["participant_id"] for person in tables["participants"] if person["flag_speeding"]}
    expected = analyzed(save(tmp_path / "rest", without(tables, flagged)))
    assert found["participants"] == 45
    rest = found["without_flagged"]
    for arm in ("gslim", "bandit"):
        assert rest["cells"][arm].pop("finished") == found["cells"][arm]["finished"]
        del expected["cells"][arm]["finished"]
    assert (rest["participants"], rest["cells"], papers(rest)) == (36, expected["cells"], papers(expected))
    assert found["flow"]["gslim"]["flags"] == {"speeding": 5, "knew_none": 0}


def test_overlap_counts_for_both_lists_and_fillers_for_none(tmp_path):
    tables = with_extras(simulated({"gslim": 4, "bandit": 4}))
    own, control = tables["feedback"][0], tables["feedback"][5]
    filler = own | {"recommender": "filler", "item_id": 999, "verdict": "very_good"}
    own |= {key: control[key] for key in ("item_id", "position", "known", "verdict")}
    expected = analyzed(save(tmp_path / "bare", tables, manifest()))
    tables["feedback"].append(filler)
    found = analyzed(save(tmp_path / "filled", tables, manifest()))
    assert found == expected
    lists = found["lists"]
    assert [lists[arm]["overlap"]["value"] for arm in ("gslim", "bandit")] == [1 / 20, 0]
    assert (lists["gslim"]["fallback"]["value"], lists["gain"]["coverage"]) == (1 / 5, 5 / 400)
    assert sum(cell["denominator"] for cell in found["positions"]["positive_by_position"].values()) == 79


def test_tiring_participants_show_as_a_trend(tmp_path):
    tables = simulated()
    for row in tables["feedback"]:
        if row["position"] > 7:
            row["verdict"] = "bad"
    trend = analyzed(save(tmp_path, tables))["positions"]["trend"]
    points = np.array([(row["position"], "good" in row["verdict"]) for row in tables["feedback"]]).reshape(-1, 10, 2)
    slopes = [stats.linregress(*person.T).slope for person in points]
    assert trend["slope"] == pytest.approx(np.mean(slopes))
    assert (trend["low"], trend["high"]) == pytest.approx(stats.ttest_1samp(slopes, 0).confidence_interval())
    assert trend["high"] < 0


def test_optional_questions_are_summarised_and_texts_are_not_quoted(tmp_path):
    found = analyzed(save(tmp_path, with_extras(simulated()), manifest()))
    replies = {each["question_id"]: each["arms"]["gslim"] for each in found["survey"]}
    assert list(replies["often"]["counts"].items()) == [("Weekly", 8), ("Monthly", 8), ("Never", 0)]
    assert (replies["often"]["answered"], replies["often"]["shown"]) == (16, 24)
    assert (list(replies["taste"]["counts"]), replies["taste"]["mean"]["value"]) == (["No", "+/-", "Yes"], 2)
    assert replies["check_1"]["counts"] == {"Passed": 20, "Failed": 4}
    assert replies["note"]["answered"] == 12
    assert "Zo" not in str(found)


def test_an_empty_arm_and_a_single_participant_have_not_enough_data(tmp_path):
    found = analyzed(save(tmp_path, simulated({"gslim": 1}), manifest()))
    assert set(found["table4"]["bandit"].values()) == set(found["table5"]["bandit"].values()) == {None}
    assert found["table5"]["gslim"]["positive"] is not None
    assert {value for key, value in leaves(found) if key in ("low", "high", "p", "difference", "effect_size")} == {None}


def test_no_unknown_items_and_no_variation_give_no_invented_numbers(tmp_path):
    tables = simulated()
    for row in tables["feedback"]:
        row |= {"known": 1, "verdict": "good"}
    found = analyzed(save(tmp_path, tables))
    assert {row["positive_among_unknown"] for row in found["table5"].values()} == {None}
    cell, primary = found["cells"]["gslim"]["positive"], found["contrasts"][0]
    assert 0.8 < cell["low"] < 0.9 and cell["high"] == cell["value"] == 1
    assert (primary["difference"], primary["low"], primary["p"]) == (0, None, None)


def test_a_finisher_with_missing_rows_is_named(tmp_path):
    tables = simulated()
    del tables["feedback"][-3:], tables["ratings"][0]
    result = run("analyze", save(tmp_path, tables), "--json")
    assert "Rows are missing" in result.stderr and "p00001 and p00045" in result.stderr
    tables["ratings"] = [row for row in tables["ratings"] if row["position"] < 10]
    assert "p00005 and 40 more" in analyzed(save(tmp_path, tables, manifest()))["warnings"][0]
