import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.sparse import load_npz

from study_app.cli import main
from tests.models import direct


def write_ratings(path, x, item_ids):
    lines = [f"{user + 1},{item_ids[item]},{x[user, item]}" for user, item in zip(*x.nonzero(), strict=True)]
    path.write_text("\n".join(["userId,movieId,rating", *lines]))
    return str(path)


@pytest.fixture
def x():
    x = direct.dense(direct.random_ratings(0, 100, 40))
    return x[:, x.any(axis=0)]


@pytest.fixture
def train(tmp_path, x):
    source = write_ratings(tmp_path / "ratings.csv", x, 10 * np.arange(1, 41))
    return lambda options: CliRunner().invoke(main, ["train", source, *options.split()])


def test_greedy_slim_reports_item_ids_and_the_loss(train, x):
    result = json.loads(train("--method gslim --l1 8 --lf 32 --rows 6 --json").stdout)
    questions, _, losses = direct.greedy_slim(x, 8, 32, 6)
    assert result["questions"] == [10 * (item + 1) for item in questions]
    assert result["loss"] == pytest.approx(losses[-1])
    assert result["seconds"] > 0


@pytest.mark.parametrize("method", ["gslim", "slim", "fsslim --neighbours 3"])
def test_the_saved_matrix_has_the_reported_loss(train, x, tmp_path, method):
    path = tmp_path / "new" / "model"
    result = json.loads(train(f"--method {method} --l1 2 --lf 5 --out {path} --json").stdout)
    assert direct.loss(x, load_npz(path).toarray(), 2, 5) == pytest.approx(result["loss"])
    with np.load(path) as saved:
        assert saved["item_ids"][:2].tolist() == [10, 20]
        assert saved.get("questions", np.empty(0)).tolist() == result.get("questions", [])


def test_a_penalty_that_is_not_given_is_tuned(train):
    run = train("--l1 3 --json")
    assert "Tuning gslim" in run.stderr
    assert json.loads(run.stdout)["l1"] == 3


def test_a_tiny_file_with_text_ids_trains_untuned_and_says_so(tmp_path):
    source = write_ratings(tmp_path / "tiny.csv", np.array([[5, 4, 0], [0, 5, 3]]), ["[b]a", "b", "c"])
    run = CliRunner().invoke(main, ["train", source, "--out", str(tmp_path / "w.npz")])
    assert "too few ratings to tune" in run.stderr
    assert "[b]a" in run.stdout


def test_a_penalty_that_leaves_no_row_is_explained(train, x):
    run = train("--l1 1e9 --lf 1 --json")
    assert "smaller --l1" in run.stderr
    assert json.loads(run.stdout)["loss"] == (x**2).sum()


@pytest.mark.parametrize("options", ["--l1 -1", "--lf nan", "--lf inf", "--rows 0", "--method slim --rows 5"])
def test_mistakes_name_the_option(train, options):
    run = train(options)
    assert run.exit_code == 2
    assert options.split()[-2] in run.stderr


def test_the_output_replaces_only_itself_unless_forced_and_never_the_ratings(train, tmp_path):
    def status(name, force=""):
        return train(f"--l1 1 --lf 1 --out {tmp_path / name} {force}").exit_code

    (tmp_path / "notes.txt").write_text("mine")
    before = (tmp_path / "ratings.csv").read_bytes()
    assert [status("w.npz"), status("w.npz"), status("notes.txt"), status("ratings.csv", "--force")] == [0, 0, 1, 1]
    assert (tmp_path / "notes.txt").read_text() == "mine" and (tmp_path / "ratings.csv").read_bytes() == before
    assert status("notes.txt", "--force") == 0


def test_a_user_with_too_many_ratings_is_named(train, x, monkeypatch):
    counts = (x > 0).sum(axis=1)
    monkeypatch.setattr("study_app.cli.train.MOST_PER_USER", counts.max() - 1)
    run = train("")
    assert run.exit_code == 1 and f"User {counts.argmax() + 1} has rated {counts.max()} items" in run.stderr
