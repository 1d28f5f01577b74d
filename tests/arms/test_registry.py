import sys

import pytest

from trainer.arms import find_method
from trainer.arms.questionnaires.greedy_slim import GreedySlim
from trainer.arms.questionnaires.simple import Gain, Pop
from trainer.errors import InputError


def test_an_installed_package_adds_methods_but_cannot_replace_ours(tmp_path, monkeypatch):
    (package := tmp_path / "theirs-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[gslim.arms]\n"
        "theirs = trainer.arms.questionnaires.simple:Pop\ngslim = trainer.arms.ease:Ease\nstale = gone:Arm\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert (find_method("theirs"), find_method("gslim")) == (Pop, GreedySlim)
    with pytest.raises(InputError, match="No module named 'gone'"):
        find_method("stale")
    with pytest.raises(InputError, match=r"Use one of gain, gslim.*theirs"):
        find_method("their")


def test_a_class_is_found_by_its_module():
    assert find_method("trainer.arms.questionnaires.simple:Gain") is Gain


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere:Arm", "No module named 'nowhere'.*put its file in"),
        ("trainer.arms.questionnaires.simple:Pain", "has no attribute 'Pain'"),
        ("arms/mine.py:Arm", "Cannot load"),
        ("unfinished_arm:Arm", "unfinished_arm.py, line 1"),
        ("pathlib:Path", "subclass of trainer.arms.Method"),
        ("trainer.arms:Method", "has to define fit and scores"),
    ],
)
def test_a_wrong_reference_names_its_cause(tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "unfinished_arm.py").write_text("class Arm(")
    with pytest.raises(InputError, match=message):
        find_method(name, tmp_path)
