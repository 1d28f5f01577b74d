"""What the further arms do for people, from replay to a study's report."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from study_app import demo
from study_app.settings.file import parse_settings
from study_app.simulation import simulate
from study_app.study import Study
from study_app.study.preparing import prepare
from study_app.web import start_app
from tests.analysis.exports import analyzed
from trainer.arms import Arm, Training, ease
from trainer.arms.contract import interview, synthetic_ratings
from trainer.arms.questionnaires.dynamic import Dynamic
from trainer.arms.recommenders import regression
from trainer.datasets import read_ratings
from trainer.evaluation.experiment import Cell, Experiment, evaluate
from trainer.options.arms import ArmOptions

RATINGS = synthetic_ratings(1200, 150)


def dynamic(**changes):
    training = Training(csr_array(RATINGS[:1000]), 8)
    parameters = {name: parameter.grid[0] for name, parameter in Dynamic.space.items()}
    return Arm.of(Dynamic(Dynamic.fit(training, parameters | changes)), training)


def test_on_the_demos_real_ratings_plus_beats_gslim_and_dynamic_asks_better_known_items():
    fixed = {"rank": 25, "sharpness": 0.3}
    parameters = {"gain": {}, "gslim": {"l1": 64, "lf": 1024}, "gslim-plus": fixed, "gslim-dynamic": fixed}
    arms = {name: ArmOptions(parameters=values) for name, values in parameters.items()}
    matrix = read_ratings(Path(demo.__file__).parent / "data/ratings.csv.gz").matrix
    evaluation = evaluate(matrix, Experiment(arms, [5], ["paper"], splits=3))

    def lead(arm, rival, metric):
        return evaluation.difference(*(Cell("paper", name, 5, "long_tail", metric) for name in (arm, rival))).low

    assert lead("gslim-plus", "gslim", "ndcg@10") > 0
    assert lead("gslim-dynamic", "gain", "ndcg@10") > 0
    assert lead("gslim-dynamic", "gslim-plus", "known") > 0


def test_dynamic_questions_follow_the_answers():
    answers = interview(dynamic(), RATINGS[1000:], 4)
    assert len(set(answers.items[:, 0])) == 1
    assert len(set(answers.items[:, 3])) > 3


def test_familiarity_raises_the_share_of_known_questions():
    low, high = ((interview(dynamic(familiarity=f), RATINGS[1000:], 8).ratings > 0).mean() for f in (0, 2))
    assert high > 1.1 * low


def test_larger_data_is_sampled_and_every_item_still_gets_a_score(monkeypatch):
    for name, value in {"PANEL_USERS": 400, "MODELLED_ITEMS": 60, "CANDIDATES": 5}.items():
        monkeypatch.setattr(regression, name, value)
    arm = dynamic()
    assert arm.recommender.arrays["chance"].shape == (5, 400)
    scores = arm.recommender.scores(interview(arm, RATINGS[1000:], 8))
    assert np.corrcoef(scores[:, 60:].ravel(), RATINGS[1000:, 60:].ravel())[0, 1] > 0.25


def test_answering_loads_no_training_library():
    code = "import sys; from trainer.arms.registry import *; [*map(find_method, BUILT_IN)]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "numba"} & set(loaded)


@pytest.fixture
def three_arms(tmp_path, base_settings, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    arms = {
        "gslim-plus": {"novelty": 0.3},
        "gslim-dynamic": {"parameters": {"rank": 5}},
        "mine": {"method": "copied_example:Ease"},
    }
    study = Study.create(tmp_path, parse_settings(base_settings | {"arms": arms}))
    (tmp_path / "copied_example.py").write_bytes(Path(ease.__file__).read_bytes())
    yield study
    study.database.close()


def test_a_study_with_both_arms_and_a_copy_of_the_example_runs_through_to_the_report(three_arms):
    prepare(three_arms)
    simulate(start_app(three_arms), 12, 0)
    found = analyzed(three_arms.folder, "--simulated")
    assert set(found["table4"]) == {"gslim-plus", "gslim-dynamic", "mine"}
    assert set(found["table5"]) == {"gain", *found["table4"]}
    assert all(row["positive"] is not None for row in found["table5"].values())
