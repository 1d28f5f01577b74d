import csv
import json
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from study_app.cli import main
from trainer.arms.contract import synthetic_ratings
from trainer.bundle.load import read_manifest
from trainer.evaluation.experiment import Cell, DataSummary
from trainer.evaluation.paper import published_for
from trainer.reporting.result_tables import Table

FIXED = "--set gslim.l1=2 --set gslim.lf=16 --set bandit.rank=5 --set bandit.sigma=1"


def write_ratings(path, ratings):
    rows = [f"{user},{item},{ratings[user, item]}\n" for user, item in zip(*np.nonzero(ratings), strict=True)]
    path.write_text("userId,movieId,rating\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write_ratings(tmp_path_factory.mktemp("ratings") / "ratings.csv", synthetic_ratings(300, 60))


@pytest.fixture(autouse=True)
def _keep_the_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def run(source, options):
    return CliRunner().invoke(main, ["evaluate", str(source), *options.split()], catch_exceptions=False)


def values(records, *keys):
    keyed = {tuple(record[key] for key in keys): record["value"] for record in records}
    assert len(keyed) == len(records)
    return keyed


def test_json_has_table_3_and_repeats_with_its_seed(source):
    first, again, other = (run(source, f"{FIXED} --json --seed {seed}").stdout for seed in (0, 0, 1))
    assert first == again != other
    output = json.loads(first)
    results = values(output["results"], "arm", "questions", "pool", "metric")
    assert len(results) == (4 + 4 + 5) * 2 * 6
    gain = results["gain", 0, "long_tail", "ndcg@10"]
    assert results["gain", 20, "long_tail", "ndcg@10"] == gain < results["gslim", 10, "long_tail", "ndcg@10"]
    assert all(record["low"] <= record["value"] <= record["high"] for record in output["results"])
    aside = values(output["set_aside_results"], "arm", "questions", "pool", "metric")
    assert aside["gain", 0, "all", "precision@10"] < results["gain", 0, "all", "precision@10"] / 2
    difference = values(output["differences"], "protocol", "arm", "questions", "pool", "metric")
    assert difference["paper", "bandit", 5, "all", "ndcg@5"] == pytest.approx(
        results["bandit", 5, "all", "ndcg@5"] - results["gslim", 5, "all", "ndcg@5"]
    )
    assert output["data"] | {"users": 300, "items": 60} == output["data"]


def test_splits_are_the_following_seeds(source):
    one, two, both = (
        json.loads(run(source, f"--arms gain --questions 1 --json {options}").stdout)["results"][0]
        for options in ("--seed 3", "--seed 4", "--seed 3 --splits 2")
    )
    assert (both["value"], both["users"]) == (pytest.approx((one["value"] + two["value"]) / 2), 60)


def test_the_trade_off_shows_what_the_novelty_setting_gives(source):
    options = "--arms gslim,fresh=gslim --set fresh.novelty=0.6 --questions 10 --protocol paper --json"
    fixed = " ".join(f"--set {arm}.{name}=4" for arm in ("gslim", "fresh") for name in ("l1", "lf"))
    output = json.loads(run(source, f"{options} {fixed}").stdout)
    trade_off = values(output["novelty"], "arm", "pool", "metric", "novelty")
    results = values(output["results"], "arm", "pool", "metric")
    assert trade_off["gslim", "all", "ndcg@10", 0.6] == results["fresh", "all", "ndcg@10"]
    assert 1 > trade_off["gslim", "all", "popularity", 0] > trade_off["gslim", "all", "popularity", 1]


def test_tables_and_figures(source, tmp_path):
    options = "--arms gain,gslim,pop --set gslim.lf=16 --questions 1-2,5 --protocol paper --paper ml-25m"
    shown = " ".join(run(source, f"{options} --out {tmp_path}").stdout.split())
    assert "gslim (paper) 5 .3480 .3390 .3959 .3686 .0815 .1250" in shown
    with (tmp_path / "results.csv").open() as file:
        rows = {(row["arm"], row["questions"], row["pool"], row["metric"]): row for row in csv.DictReader(file)}
    ours = f"{float(rows['gslim', '5', 'all', 'ndcg@5']['value']):.4f}"[1:]
    assert f"gslim 5 {ours} ±" in shown
    assert f"gslim & 5 & {ours}$\\pm$" in (tmp_path / "table3.tex").read_text()
    assert rows["gslim", "5", "long_tail", "recall@10"]["paper"] == "0.0481"
    for name in ("figure1", "figure2", "novelty", "tuning-gslim"):
        assert ElementTree.parse(tmp_path / f"{name}.svg").getroot().tag.endswith("svg")
        with Image.open(tmp_path / f"{name}.png") as image:
            assert image.width >= 1000
    with Image.open(tmp_path / "tuning-gslim.png") as image:  # of one parameter, so a single row of cells
        left_half = np.asarray(image.convert("HSV"))[:, : image.width // 2]
        assert (left_half[..., 1] > 100).mean() > 0.02


def test_a_second_run_leaves_no_file_of_the_first_and_all_of_the_users(source, tmp_path):
    (tmp_path / "table1.tex").write_text("mine")
    options = f"--questions 1 --protocol paper --out {tmp_path}"
    assert "--force" in run(source, f"--arms gain {options}").stderr
    (tmp_path / "table1.tex").rename(tmp_path / "notes.tex")
    run(source, f"--arms gain,same=gain {options}")
    assert (tmp_path / "differences.tex").exists()
    run(source, f"--arms gain {options}")
    assert not (tmp_path / "differences.tex").exists()
    assert (tmp_path / "notes.tex").read_text() == "mine"


def test_users_with_nothing_to_find_are_counted_and_break_no_output(tmp_path):
    """Everybody has rated one item, and one user the others: the tenth who are tested find nothing in the tail."""
    ratings = np.zeros((20, 12))
    ratings[:, 0] = ratings[0] = 4
    options = f"--arms gain --questions 1 --protocol set-aside --out {tmp_path} --json"
    results = json.loads(run(write_ratings(tmp_path / "ratings.csv", ratings), options).stdout)["results"]
    assert {(r["value"], r["users"], r["left_out"]) for r in results if r["pool"] == "long_tail"} == {(None, 0, 2)}
    assert "gain & 0 & -- & --" in (tmp_path / "table3.tex").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--arms gslm", 'no method "gslm"'),
        ("--arms gain,gain", "occurs twice"),
        ("--arms gain,", "A name is empty"),
        ("--questions ten", "not a number of questions"),
        ("--questions 9-3", "not a number of questions"),
        ("--questions 60", "none is left to recommend"),
        ("--set l1=4", "ARM.NAME=VALUE"),
        ("--set pop.l1=4", "one of gain, gslim, bandit"),
        ("--set gslim.l1=much", 'has l1 = "much". Give a number'),
        ("--set gslim.l1=nan", "Give a number"),
        ("--set gslim.l1=-1", "at least 0"),
        ("--set gslim.novelty=2", "gslim.novelty"),
        ("--set gain.rank=2", "It takes none"),
        ("--set gslim.format=wall", "gslim.format: Input should be"),
        ("--set gslim.format=grid", "has asked about 240"),
        ("--set bandit.recommender=gslim", "one of ease, slim"),
        ("--set bandit.format=search --set bandit.questions=2", "a search has one page"),
    ],
)
def test_a_mistake_gets_one_message(source, options, message):
    result = run(source, options)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert not result.stdout


def test_the_papers_data_sets_are_known_by_their_size():
    netflix = published_for(DataSummary(480_189, 17_770, 100_480_507, 0.01, 1))
    assert netflix.value(Cell("paper", "bandit", 20, "long_tail", "ndcg@10")) == 0.1700
    assert netflix.value(Cell("set-aside", "bandit", 20, "long_tail", "ndcg@10")) is None
    assert published_for(DataSummary(6040, 3706, 1_000_209, 0.04, 1)) is None


def test_a_table_that_would_run_off_the_page_is_continued():
    latex = Table("Long", ["k"], [[str(row)] for row in range(100)]).latex()
    assert re.findall(r"caption{(.*)}", latex) == ["Long", "Long (continued)", "Long (continued)"]
    assert re.findall(r"^(\d+) ", latex, re.MULTILINE) == [str(row) for row in range(100)]


def test_names_stay_text_in_latex():
    latex = Table("Table 1. 50% & more", ["a"], [[r"[my_arm]\input{x}"]]).latex()
    assert r"\caption{50\% \& more}" in latex
    assert r"{[}my\_arm{]}\textbackslash{}input\{x\} \\" in latex


def test_formats_lengths_and_further_recommenders_are_set_for_each_arm(source, tmp_path):
    settings = (
        "gslim.l1=2 gslim.lf=16 grid.format=grid grid.grid_size=4 grid.questions=3 grid.recommender=ease,itemknn "
        "pairs.format=pair pairs.until_known=2 search.format=search search.favourites=3"
    )
    options = "--arms gslim,grid=pop,pairs=pop,search --questions 1,10 --protocol paper --json"
    output = json.loads(run(source, f"{options} --out {tmp_path} --set {' --set '.join(settings.split())}").stdout)
    results = values(output["results"], "arm", "questions", "pool", "metric")
    lengths = {"gslim": [1, 10], "grid": [1, 3], "grid/itemknn": [1, 3], "pairs": [1, 10], "search": [1]}
    assert {key[:2] for key in results} == {(arm, pages) for arm in lengths for pages in lengths[arm]}
    assert results["grid", 3, "all", "ndcg@10"] != results["grid/itemknn", 3, "all", "ndcg@10"]
    differences = values(output["differences"], "arm", "questions", "baseline_questions", "pool", "metric")
    assert differences["grid", 1, 10, "all", "ndcg@10"] == pytest.approx(
        results["grid", 1, "all", "ndcg@10"] - results["gslim", 10, "all", "ndcg@10"], abs=0.01
    )
    assert 2 <= values(output["answers"], "arm", "questions", "pool", "metric")["pairs", 10, "all", "pages"] < 10
    assert ElementTree.parse(tmp_path / "formats.svg").getroot().tag.endswith("svg")


def test_a_study_is_evaluated_as_it_was_prepared(prepared):
    output = json.loads(run(prepared, "--protocol paper --json").stdout)
    results, manifest = (
        values(output["results"], "arm", "questions", "pool", "metric"),
        read_manifest(prepared / "bundle"),
    )
    for name, record in manifest.arms.items():
        assert results[name, 10, "long_tail", "ndcg@5"] == pytest.approx(record.offline[name].ndcg)
    assert results["gain", 0, "long_tail", "ndcg@5"] == pytest.approx(manifest.offline_control.ndcg)

    output = json.loads(run(prepared, "--arms gslim,pop --set gslim.questions=4 --questions 2 --json").stdout)
    assert {(row["arm"], row["questions"]) for row in output["results"]} == {("gslim", 2), ("gslim", 4), ("pop", 2)}
    assert "study.toml" in run(prepared, "--unrated 0").stderr
