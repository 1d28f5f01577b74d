import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainer.items import Item
from trainer.title_search import TitleSearch

COUNTS = {
    "The Matrix": 900,
    "The Matrix Reloaded": 500,
    "Amélie": 400,
    "Toy Story": 3,
    "Toy Story 2": 800,
    "The Amazing Spider-Man": 200,
    "Batman Begins": 300,
    "Interstellar": 350,
    "Die Hard": 600,
    "Hard": 1,
    "Up": 2,
    "Upside Down": 700,
    "Rocky II": 50,
    "Rocky": 60,
    "Ocean's Eleven": 80,
    "Fast & Furious": 90,
    "千と千尋の神隠し": 10,
    "Brødre": 5,
    "The Lord of the Rings: The Two Towers": 850,
}
ITEMS = [Item(title, title) for title in COUNTS]
SEARCH = TitleSearch(ITEMS, list(COUNTS.values()))


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        *((typed, "The Matrix") for typed in ["matrix", "Matrix, The", "teh matrix", "matirx", "the matrics", "matr"]),
        ("reloaded matrix", "The Matrix Reloaded"),
        ("AMELIE", "Amélie"),
        ("the amelie", "Amélie"),
        ("toy story", "Toy Story"),
        ("toystory 2", "Toy Story 2"),
        ("spiderman", "The Amazing Spider-Man"),
        ("bat man", "Batman Begins"),
        ("intersta", "Interstellar"),
        ("die hard", "Die Hard"),
        ("up", "Up"),
        ("rocky 2", "Rocky II"),
        ("oceans eleven", "Ocean's Eleven"),
        ("fast and furious", "Fast & Furious"),
        ("神隠し", "千と千尋の神隠し"),
        ("brodre", "Brødre"),
        ("lord of rigns", "The Lord of the Rings: The Two Towers"),
    ],
)
def test_the_meant_title_comes_first(typed, title):
    assert ITEMS[SEARCH.find(typed)[0]].title == title


@pytest.mark.parametrize("typed", ["", "  ", "?!", "zzzzqq", "the xylophone"])
def test_nothing_is_suggested_where_nothing_is_close(typed):
    assert SEARCH.find(typed) == []


def test_namesakes_are_told_apart_by_year_or_author_and_otherwise_ordered_by_popularity():
    items = [Item("1", "Emma", 1996), Item("2", "Emma", 2020), Item("3", "Emma", facts={"Author": "Jane Austen"})]
    search = TitleSearch(items, [5, 50, 1])
    assert search.find("emma") == [1, 0, 2] and search.find("emma", limit=1) == [1]
    assert search.find("emma 1996")[0] == 0
    assert search.find("austen") == [2]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text())
def test_any_text_can_be_searched_for(typed):
    found = SEARCH.find(typed, limit=3)
    assert len(set(found)) == len(found) <= 3


def test_the_search_needs_no_training_library():
    code = "import sys, trainer.title_search; print(*sys.modules)"
    assert {"scipy", "numba", "pyarrow"}.isdisjoint(
        subprocess.check_output([sys.executable, "-c", code]).decode().split()
    )
