"""The designs in the docs run as they are printed."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from study_app.cli import main
from study_app.settings.file import parse_settings
from study_app.simulation import simulate
from tests.protocol.designs import shown_items, start

DOCS = Path(__file__).parents[2] / "docs"


def toml_blocks(text):
    return [tomllib.loads(block) for block in re.findall(r"```toml\n(.*?)```", text, re.DOTALL)]


RECIPES = {
    section.partition("\n")[0]: block
    for section in (DOCS / "recipes.md").read_text(encoding="utf-8").split("\n## ")
    for block in toml_blocks(section)
}


@pytest.fixture
def _books(folder, data):
    rows = [line.rpartition(",")[0] for line in (data / "ratings/ratings.csv").read_text().splitlines()[1:]]
    (folder / "ratings.csv").write_text("\n".join(["user,item,rating", *rows]))
    books = [f"{item},The Tale of {item * 7919},Ann & <Bo> {item}" for item in range(1, 91)]
    (folder / "books.csv").write_text("\n".join(["item,title,author", *books]))


@pytest.mark.usefixtures("_books")
@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_runs_from_prepare_to_its_primary_contrast(design, folder, name):
    simulate(design(**RECIPES[name]), 8, seed=0)
    results = json.loads(CliRunner().invoke(main, ["analyze", str(folder), "--simulated", "--json"]).stdout)
    declared = RECIPES[name].get("analysis", {"outcome": "positive", "contrast": [*RECIPES[name]["arms"]]})
    (primary,) = (contrast for contrast in results["contrasts"] if contrast["primary"])
    assert [primary["outcome"], primary["first"], primary["second"]] == [declared["outcome"], *declared["contrast"]]


@pytest.mark.usefixtures("_books")
def test_books_are_shown_with_their_authors_and_without_pictures(design):
    app = design(**RECIPES["Books"])
    grid, search = start(app, "grid"), start(app, "search")
    for page in (grid.page, search.send(q="tale").page, grid.answer(2).page):
        assert shown_items(page)
        assert all(f"Ann &amp; &lt;Bo&gt; {item}<" in page for item in shown_items(page))
        assert not re.search("<img|poster|film|<details", page, re.IGNORECASE)


def test_the_examples_of_designs_are_valid_settings():
    blocks = toml_blocks((DOCS / "designing-a-study.md").read_text(encoding="utf-8"))
    assert len([parse_settings({"ratings": {"source": "x"}} | block) for block in blocks]) == 5
