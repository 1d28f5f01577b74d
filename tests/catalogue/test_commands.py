"""From `gslim init` to a bundle, for data that is not the usual."""

import csv
import json
import shutil

import pytest
import tomlkit
from click.testing import CliRunner

from study_app.cli import main
from tests.catalogue.fakes import USUAL, FakeWikimedia
from tests.datasets.servers import Reply, serving
from tests.support.data import ITEMS
from trainer.onboarding import Onboarding


def gslim(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def edit(study, **sections):
    settings = tomlkit.parse((study / "study.toml").read_text("utf-8"))
    for name, values in sections.items():
        settings[name].update(values)
    (study / "study.toml").write_text(tomlkit.dumps(settings), "utf-8")


def test_a_default_study_is_prepared_unattended_though_wikimedia_refuses_and_pauses(tmp_path, data, clock):
    ratings, films = shutil.copytree(data / "ratings", tmp_path / "ratings"), range(1, ITEMS + 1)
    (ratings / "links.csv").write_text("movieId,imdbId\n" + "".join(f"{film},{film}\n" for film in films))
    wiki, pause = FakeWikimedia(), Reply(status=429, headers={"Retry-After": 600})
    wiki.articles = {f"tt{film:07}": [f"Film {film}"] for film in films}
    wiki.pages = {f"Film {film}": f"Film {film} is a 2001 film." for film in films}
    wiki.widths = {f"Film {film}": 220 for film in films[::3]}
    wiki.faults = {
        "/sparql": [Reply(status=429, headers={"Retry-After": 1000})] * 100,
        "/api": [*[USUAL] * 9, pause] * 3,
        "/images": [*[USUAL] * 25, pause] * 3,
    }
    gslim("init", study := tmp_path / "study", "--ratings", ratings, "--contact", "me@example.org")
    with serving(wiki) as wiki.url:
        edit(study, details=wiki.settings)
        output = gslim("prepare", study)
    assert all(words in output for words in ("API is asked instead", "will take about", "Going on in 9 minutes"))
    assert len(Onboarding.load(study, "gslim").items) == ITEMS
    assert wiki.most_at_once["api"] == 1 and wiki.most_at_once["images"] <= 2


@pytest.mark.parametrize("feedback", ["counts", "clicks"])
def test_counts_and_clicks_go_through_train_evaluate_and_a_study(tmp_path, data, feedback):
    with (data / "ratings/ratings.csv").open() as file:
        rows = [(row["userId"], row["movieId"], int(4 ** float(row["rating"]))) for row in csv.DictReader(file)]
    records = [{"user": user, "song": song, "plays": plays, "title": f"Song{song}"} for user, song, plays in rows]
    (plays := tmp_path / "plays.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    gslim("train", plays, "--feedback", feedback, "--out", tmp_path / "weights.csv")
    assert "gslim" in gslim("evaluate", plays, "--feedback", feedback, "--arms", "gslim", "--questions", 2)
    gslim("init", study := tmp_path / "study", "--ratings", plays, "--feedback", feedback, "--details", "none")
    gslim("prepare", study)
    for arm in ("gslim", "bandit"):
        onboarding = Onboarding.load(study, arm)
        answers = [{"items": onboarding.ask([]).items, "answer": 5}]
        assert [entry.fallback for entry in onboarding.ranked(answers, n=3)] == [False] * 3
    assert (onboarding.items["7"].title, onboarding.items["7"].poster) == ("Song7", None)
