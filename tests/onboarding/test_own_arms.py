"""Own arms with item data, files and other libraries, and the trial that `prepare` gives them."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from textwrap import dedent, indent

import pytest

from tests.bundle.test_bundle import FIXED, build
from trainer.arms.contract import ArmContract
from trainer.bundle import load_bundle
from trainer.errors import InputError
from trainer.onboarding import Onboarding

needs_implicit = pytest.mark.skipif(not find_spec("implicit"), reason="implicit is not installed")

BY_TITLE = """
import json
import numpy as np
from trainer.arms import Method, Parameter

REMEMBERED = {}

class Mine(Method):
    space = {"word": Parameter(["Film 3", "Film 2"]), "fond": Parameter([True])}

    @classmethod
    def fit(cls, training, parameters):
        REMEMBERED["items"] = len(training.items)
        liked = [float((parameters["word"] in item.title) == parameters["fond"]) for item in training.items]
        return {"liked.json": json.dumps(liked).encode(), "ones": np.ones(len(liked))}

    def scores(self, answers):
        return np.tile(json.loads(self.files["liked.json"]), (len(answers), 1))
"""


@pytest.fixture(autouse=True)
def _forget_the_module(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)


def prepare(folder, change="", **parameters):
    (folder / "mine.py").write_text(BY_TITLE + indent(dedent(change), "    "))
    return build(folder, {"mine": {"method": "mine:Mine", "parameters": parameters}})


def test_titles_texts_switches_and_files_reach_an_own_arm_and_travel_with_it(tmp_path):
    (study := tmp_path / "study").mkdir()
    bundle = prepare(study, word="Film 3")
    assert bundle.manifest.arms["mine"].parameters == {"word": "Film 3", "fond": True}
    Onboarding.load(study).save(tmp_path / "winner")
    next((study / "bundle").rglob("liked.json")).write_text("[]")
    with pytest.raises(InputError, match=r"liked\.json has changed"):
        load_bundle(study / "bundle")
    shutil.rmtree(study)
    code = "from trainer.onboarding import Onboarding; print(*Onboarding.load('winner').recommend([], n=3))"
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "3 30 31\n", result.stderr


@pytest.mark.parametrize(("parameters", "message"), [({"word": 3}, "a text in quotes"), ({"fond": 1}, "true or false")])
def test_a_parameter_of_the_wrong_kind_is_refused(tmp_path, parameters, message):
    with pytest.raises(InputError, match=message):
        prepare(tmp_path, **parameters)


SCORES = "def scores(self, answers):\n    scores = np.ones((len(answers), 40))\n    {}\n    return scores"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (SCORES.format("self.arrays['ones'][0] = 2"), r"mine\.py, line 21.*read-only"),
        (SCORES.format("scores = -scores"), "no positive score"),
        (SCORES.format("REMEMBERED['items']"), r"mine\.py, line 21: KeyError"),
        (SCORES.format("scores[:, 0] = np.nan"), "NaN"),
        (SCORES.format("1 / 0"), r"mine\.py, line 21: ZeroDivisionError"),
        ("def questions(self, answers):\n    return np.random.default_rng().permutation(40)", "different questions"),
    ],
    ids=["writes", "negative", "remembers from its fit", "NaN", "fails", "ignores seeds"],
)
def test_an_arm_that_would_fail_its_participants_is_refused_and_the_earlier_bundle_stays(tmp_path, change, message):
    earlier = build(tmp_path, FIXED)
    with pytest.raises(InputError, match=message):
        prepare(tmp_path, change, word="Film")
    assert load_bundle(tmp_path / "bundle").hash == earlier.hash


@needs_implicit
class TestTheExampleOnImplicit(ArmContract):
    method = "pop"
    recommender = "trainer.arms.als:Als"
    format = "grid"


@needs_implicit
def test_a_copy_of_the_example_on_implicit_is_tuned_frozen_and_served(tmp_path):
    shutil.copy(find_spec("trainer.arms.als").origin, tmp_path / "mine.py")
    parameters = {"factors": 4, "leave_out": "Film 1"}
    bundle = build(tmp_path, {"als": {"format": "search", "recommender": "mine:Als", "parameters": parameters}})
    assert bundle.manifest.arms["als"].tuned == ("binary",)
    assert "arms/als/recommender1/files/model.npz" in bundle.manifest.files
    ranked = Onboarding.load(tmp_path).ranked([{"items": [], "answer": ["0", "3"]}], n=5)
    assert [(int(entry.item) % 3, entry.item[0] == "1", entry.fallback) for entry in ranked] == [(0, False, False)] * 5
