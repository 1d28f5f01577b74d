"""Greedy SLIM and SLIM on real ratings. GSLIM_DATA holds ml-1m/, ml-latest-small/ and gslim-expected.json."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from study_app.cli import main

DATA = Path(os.environ["GSLIM_DATA"])
EXPECTED = json.loads((DATA / "gslim-expected.json").read_text())


def train(data, options):
    return json.loads(CliRunner().invoke(main, ["train", str(DATA / data), "--json", *options.split()]).stdout)


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: f"{case['data']}-{case['l1']}")
def test_greedy_slim_gives_the_questions_and_losses_of_a_direct_computation(case):
    result = train(case["data"], f"--method gslim --l1 {case['l1']} --lf {case['lf']} --rows 20")
    assert result["questions"] == case["questions"]
    assert result["losses"] == pytest.approx(case["loss"], abs=0.001)


def test_slim_reaches_the_lowest_loss_known_on_ml_1m():
    assert 6_793_346 < train("ml-1m", "--method slim --l1 1 --lf 1")["loss"] < 6_793_346.5
