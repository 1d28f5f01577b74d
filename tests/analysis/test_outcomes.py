"""Every outcome beyond the paper's, in a study of four formats, against pandas, SciPy and statsmodels."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tests.analysis.exports import FORMAT_ARMS, analyzed, manifest, of_formats, run, save, simulated, with_extras

OWN_OUTCOMES = ("seconds", "pages", "finished", "effort", "liking", "hours", "popularity", "diversity", "variety")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    tables, described = of_formats()
    folder = save(tmp_path_factory.mktemp("export"), tables, described)
    return analyzed(folder), {name: pd.read_csv(folder / f"{name}.csv") for name in tables}


def statements(frames):
    points = frames["survey"].pivot(index="participant_id", columns="question_id", values="value")
    return points.assign(effort_2=6 - points.effort_2)


def values(frames, outcome, recommender, arm):
    """Return each participant's value, worked out from the export's rows alone."""
    people = frames["participants"].set_index("participant_id").query("arm == @arm")
    if outcome == "finished":
        return 1.0 * people.finished
    pages = pd.concat([frames["ratings"], frames["choices"]]).drop_duplicates(["participant_id", "position"])
    pages = pages.groupby("participant_id").seconds
    entries = frames["feedback"].query("recommender == @recommender")
    entries = entries.assign(positive=entries.verdict.isin(["good", "very_good"])).groupby("participant_id")
    answers = statements(frames)
    every = {
        "seconds": np.log(pages.sum().combine_first(people.question_seconds)),
        "pages": pages.size().combine_first(people.question_pages),
        "effort": answers[["effort_1", "effort_2", "effort_3"]].mean(axis=1),
        "liking": answers.liking,
        "hours": answers.hours,
        "popularity": entries.popularity.mean(),
        "diversity": entries.diversity.mean(),
        "positive": entries.positive.mean(),
        "variety": frames["comparisons"].query("recommender == @recommender").set_index("participant_id").chosen,
    }
    return 1.0 * every[outcome][people.index[people.status == "completed"]]


@pytest.mark.filterwarnings("ignore:Precision loss")  # SciPy, on an arm whose length is fixed
@pytest.mark.parametrize("outcome", [*OWN_OUTCOMES, "positive"])
def test_each_contrast_is_welchs_or_the_paired_test(study, outcome):
    found, frames = study
    contrasts = [each for each in found["contrasts"] if each["outcome"] == outcome]
    assert len(contrasts) == {"popularity": 7, "diversity": 7, "variety": 9, "positive": 12}.get(outcome, 6)
    for each in contrasts:
        arms = [name.split("/")[0] for name in (each["first"], each["second"])]
        arms[1] = arms[0] if arms[1] == "gain" else arms[1]
        first, second = (
            values(frames, outcome, each[side], arm) for side, arm in zip(("first", "second"), arms, strict=True)
        )
        assert each["difference"] == pytest.approx(first.mean() - second.mean())
        assert each["paired"] == (arms[0] == arms[1])
        if first.nunique() == second.nunique() == 1:
            assert each["constant"] and each["p"] is None
            continue
        test = stats.ttest_rel(first, second) if each["paired"] else stats.ttest_ind(first, second, equal_var=False)
        assert (each["p"], each["df"]) == pytest.approx((test.pvalue, test.df))
        assert (each["low"], each["high"]) == pytest.approx(test.confidence_interval())
        if outcome == "seconds":
            assert (each["ratio_low"], each["ratio_high"]) == pytest.approx(np.exp(test.confidence_interval()))
            assert each["ratio"] == pytest.approx(each["first_value"] / each["second_value"])


def test_cells_are_means_with_t_intervals_and_times_geometric_ones(study):
    found, frames = study
    for outcome, natural in (("effort", float), ("popularity", float), ("seconds", np.exp)):
        cell, scores = found["cells"]["wall"][outcome], values(frames, outcome, "wall", "wall")
        expected = scores.mean(), *stats.ttest_1samp(scores, 0).confidence_interval()
        assert [cell["value"], cell["low"], cell["high"]] == pytest.approx([natural(each) for each in expected])
        assert (cell["sd"], cell["participants"]) == (pytest.approx(scores.std()), 17)


def test_holms_adjustment_runs_within_each_family(study):
    tested = pd.DataFrame(study[0]["contrasts"]).dropna(subset="p")
    assert {family: set(rows.outcome) for family, rows in tested.query("family != 'paper'").groupby("family")} == {
        "effort": {"seconds", "pages", "finished"},
        "questions": {"effort", "liking", "variety"},
        "lists": {"popularity", "diversity"},
        "sample": {"hours"},
    }
    for _, rows in tested.groupby("family"):
        assert rows.p_holm.tolist() == pytest.approx(multipletests(rows.p, method="holm")[1])


def test_cronbachs_alpha_follows_from_the_covariances(study):
    found, frames = study
    finishers = frames["participants"].query("status == 'completed'").participant_id
    covariances = statements(frames).loc[finishers, ["effort_1", "effort_2", "effort_3"]].cov().to_numpy()
    mean_covariance = covariances[~np.eye(3, dtype=bool)].mean()
    assert found["scales"]["effort"]["alpha"] == pytest.approx(mean_covariance / covariances.mean())
    assert found["scales"]["effort"]["participants"] == 68


def test_table_4_is_for_ratings_and_the_other_formats_have_their_own(study):
    found, frames = study
    assert list(found["table4"]) == ["stars"]
    assert list(found["table5"]) == ["stars", "stars/ease", "wall", "duel", "type", "gain"]
    finishers = frames["participants"].query("status == 'completed'").participant_id
    rows = frames["choices"][frames["choices"].participant_id.isin(finishers)]
    assert found["choices"]["wall"]["chosen"] == pytest.approx(rows.query("arm == 'wall'").chosen.sum() / 17)
    pairs = rows.query("arm == 'duel' and slot == 1").answer
    shares = [found["choices"]["duel"][key] for key in ("none", "equal")]
    assert shares == pytest.approx([(pairs == "neither").mean(), (pairs == "equal").mean()])
    assert found["choices"]["type"]["nobody"] == 17 - rows.query("arm == 'type'").participant_id.nunique() > 0
    assert found["warnings"] == []


def test_only_questionnaires_that_everybody_saw_alike_are_listed(study, tmp_path):
    listed = study[0]["questionnaires"]
    assert list(listed) == ["stars", "wall", "duel"]
    assert listed["wall"] == [[f"Book {n}" for n in range(4)], [f"Book {n}" for n in range(4, 8)]]
    tables, described = of_formats()
    tables["ratings"][-1]["item_id"] = 77
    assert "stars" not in analyzed(save(tmp_path, tables, described))["questionnaires"]


def test_the_sample_is_described_by_arm(study):
    found, frames = study
    age, sex = (each["arms"]["duel"] for each in found["demographics"])
    rows = frames["demographics"].merge(frames["participants"]).query("arm == 'duel' and status == 'completed'")
    assert age["mean"]["value"] == pytest.approx(rows.query("name == 'Age'").value.astype(int).mean())
    assert sex["counts"] == rows.query("name == 'Sex'").value.value_counts().to_dict()


@pytest.mark.parametrize("outcome", OWN_OUTCOMES)
def test_each_outcome_can_be_primary_and_watched(tmp_path, outcome):
    tables, described = of_formats(outcome=outcome, contrast=["duel", "type"])
    primary = analyzed(save(tmp_path, tables, described | {"state": "open"}))["contrasts"][0]
    assert (primary["outcome"], primary["primary"], primary["p"]) == (outcome, True, None)
    assert primary["low"] < primary["difference"] < primary["high"]


def test_a_choice_among_three_lists_is_not_set_against_one_among_two(tmp_path):
    found = analyzed(save(tmp_path, *of_formats(outcome="variety")))
    assert [found["contrasts"][0][side] for side in ("first", "second")] == ["stars", "stars/ease"]
    assert "for gain" in found["opening"]["sentences"][0] and "wall" not in found["opening"]["sentences"][0]
    refused = run("analyze", save(tmp_path, *of_formats(outcome="variety", contrast=["stars", "wall"])))
    assert "different numbers of lists" in refused.stderr


def test_without_a_manifest_the_rows_tell_the_design(study, tmp_path):
    found = analyzed(save(tmp_path, of_formats()[0]))
    for key in ("table4", "table5", "choices"):
        assert found[key] == study[0][key]
    assert set(found["flow"]) == set(FORMAT_ARMS) and found["warnings"] == []


def test_a_study_needs_no_control_list(tmp_path):
    tables, described = simulated(), manifest()
    with_control = analyzed(save(tmp_path, tables, described))
    tables["feedback"] = [row for row in tables["feedback"] if row["recommender"] != "gain"]
    described["settings"]["protocol"]["control"] = False
    found = analyzed(save(tmp_path, tables, described), "--out", tmp_path / "report.html")
    assert (list(found["table5"]), found["warnings"]) == (["gslim", "bandit"], [])
    assert found["contrasts"][0]["p"] == with_control["contrasts"][0]["p"]
    assert "non-personalised control" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_question_named_like_a_built_in_outcome_stays_apart(tmp_path):
    tables = with_extras(simulated())
    for row in tables["survey"]:
        row["question_id"] = row["question_id"].replace("taste", "positive")
    cells = analyzed(save(tmp_path, tables))["cells"]["gslim"]
    assert cells["positive"]["value"] < 1 and cells["positive_question"]["value"] == 2


def test_a_skipped_statement_leaves_no_score(study, tmp_path):
    tables, described = of_formats()
    [row for row in tables["survey"] if row["question_id"] == "effort_2"][-1].update({"answer": "", "value": ""})
    found = analyzed(save(tmp_path, tables, described))
    assert (found["cells"]["type"]["effort"]["participants"], found["scales"]["effort"]["participants"]) == (16, 67)


@pytest.mark.parametrize(
    ("table", "where", "change", "message"),
    [
        ("choices", {"arm": "wall", "slot": 2}, {"slot": 1}, "repeats line 2"),
        ("choices", {"arm": "wall", "slot": 2}, {"seconds": 1}, "seconds contradicts line 2"),
        ("choices", {"arm": "wall"}, {"format": "pair"}, "is not this arm's format"),
        ("choices", {"arm": "duel", "slot": 2, "answer": ""}, {"chosen": 1}, "is a second choice"),
        ("survey", {"question_id": "effort_1"}, {"value": 6}, "is outside 1 to 5"),
        ("survey", {"question_id": "liking"}, {"value": 2.5}, "is not a point"),
        ("feedback", {"recommender": "stars/ease"}, {"recommender": "stars/slim"}, "none of manifest.json's lists"),
        ("comparisons", {"arm": "wall"}, {"recommender": "stars/ease"}, "is not the participant's arm"),
    ],
)
def test_a_row_that_the_design_rules_out_is_named(tmp_path, table, where, change, message):
    tables, described = of_formats(size=5)
    next(row for row in tables[table] if where.items() <= row.items()).update(change)
    result = run("analyze", save(tmp_path, tables, described))
    assert result.exit_code == 1 and f"{table}.csv, line" in result.stderr and message in result.stderr


def test_the_order_and_letter_case_of_rows_change_nothing(study, tmp_path):
    tables, described = of_formats()
    for name, rows in tables.items():
        rows.reverse()
        for row in rows[::2]:
            keys = ("arm", "recommender", "format", "question_id", *(["answer"] if name == "choices" else []))
            row |= {key: str(row[key]).upper() for key in keys if key in row}
    tables["demographics"][0] |= {key: tables["demographics"][0][key].lower() for key in ("name", "value")}
    assert analyzed(save(tmp_path, tables, described)) == study[0]


def test_sorting_the_manifests_keys_changes_nothing(study, tmp_path):
    tables, described = of_formats()
    assert analyzed(save(tmp_path, tables, json.loads(json.dumps(described, sort_keys=True)))) == study[0]


@pytest.mark.parametrize("table", ["choices", "survey", "comparisons"])
def test_missing_rows_are_noticed(tmp_path, table):
    tables, described = of_formats(size=5)
    tables[table] = [row for row in tables[table] if row["participant_id"] != "p00010"]
    assert "missing from the export for p00010, who" in analyzed(save(tmp_path, tables, described))["warnings"][0]
