"""How held-out users answer, and how answers are coded."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Answers, Arm, Training
from trainer.arms.questionnaires.simple import Gain
from trainer.formats import NONE, RATING, Grid, Pair, Search


def answer(format, stars):
    coded = dict(zip("abcd", format.respond(np.array(stars, np.float32)).tolist(), strict=False))
    assert format is RATING or format.encode(list(coded), format.decode(coded)) == coded
    return format.decode(coded)


@pytest.mark.parametrize(
    ("stars", "choice"),
    [
        ((2, 1), "a"),
        ((4, 4.5), "b"),
        ((1, 1), "equal"),
        ((5, 5), "equal"),
        ((4, 0), "a"),
        ((0, 5), "b"),
        ((3.5, 0), "neither"),
        ((0, 0), "neither"),
    ],
)
def test_a_pair(stars, choice):
    assert answer(Pair(), stars) == choice


def test_a_grid_picks_four_stars_and_more():
    assert answer(Grid(4), (3.5, 4, 0, 5)) == ["b", "d"]


def test_a_page_offers_whole_stars():
    assert [answer(RATING, [stars]) for stars in (0, 0.5, 2.5, 5)] == [0, 1, 3, 5]


def searched(ratings, size):
    training = Training(csr_array(np.array(ratings, np.float32)), size, format=Search(size))
    arm = Arm.of(Gain(Gain.fit(training, {})), training)
    empty = Answers.empty(np.arange(len(ratings), dtype=np.uint64), arm.format)
    return arm, arm.answer_next_page(empty, training.matrix)


def test_a_search_names_the_highest_rated_and_draws_among_equals():
    items = searched([[3, 5, 3, 0, 3, 1]] * 3000, 2)[1].items
    assert np.bincount(items.ravel(), minlength=6) / 3000 == pytest.approx([1 / 3, 1, 1 / 3, 0, 1 / 3, 0], abs=0.03)


def test_a_search_with_few_favourites_bars_no_other_item():
    arm, answers = searched([[2, 0, 0], [0, 0, 0], [0, 1, 5]], 2)
    assert answers.items.tolist() == [[NONE, 0], [NONE, NONE], [1, 2]]
    ranking = arm.recommend(answers, np.ones(3, bool), 1)
    assert (ranking.items.tolist(), ranking.fallback.any()) == ([[2], [2], [0]], False)
