import numpy as np
import pytest
from scipy.sparse import csr_array, hstack

from tests.models import direct
from tests.models.direct import dense, random_ratings
from trainer.models.gram import Gram
from trainer.models.slim import greedy_order, slim, slim_loss
from trainer.models.slim_kernels import RATING_COST, fit_column


def assert_optimal(gram, l1, lf, neighbours=None):
    x = dense(gram.matrix)
    allowed = None if neighbours is None else direct.nearest(direct.cosines(x), neighbours) > 0
    expected, weights = direct.slim(x, l1, lf, allowed), slim(gram, l1=l1, lf=lf, neighbours=neighbours)
    assert (weights.data > 0).all() and not weights.diagonal().any()
    assert direct.loss(x, dense(weights), l1, lf) == pytest.approx(direct.loss(x, expected, l1, lf), rel=1e-8)
    assert slim_loss(gram, weights, l1=l1, lf=lf) == pytest.approx(direct.loss(x, dense(weights), l1, lf), rel=1e-11)
    np.testing.assert_allclose(dense(weights), expected, atol=1e-3)


@pytest.mark.parametrize(("l1", "lf"), [(1, 1), (0, 2000), (300, 10), (1e6, 1)])
@pytest.mark.parametrize("memory", [3000, 10**6])
def test_slim_reaches_the_optimum(l1, lf, memory):
    assert_optimal(Gram(random_ratings(0, 120, 100), memory=memory), l1, lf)


@pytest.mark.parametrize("columns", [0, 10, 60, 100])
@pytest.mark.parametrize(("l1", "lf"), [(1, 1), (40, 2000)])
def test_slim_reaches_it_however_many_columns_of_g_are_read(monkeypatch, columns, l1, lf):
    monkeypatch.setattr("trainer.models.slim.MANY_RATINGS", 0)
    monkeypatch.setattr("trainer.models.slim.COLUMN_MEMORY", columns * 100 * 4)
    assert_optimal(Gram(random_ratings(0, 120, 100), memory=3000), l1, lf)


@pytest.mark.parametrize("stars", ["binary", "any"])
def test_slim_reaches_it_with_more_items_than_users_and_with_identical_items(stars):
    half = random_ratings(1, 15, 30, stars=stars)
    assert_optimal(Gram(hstack([half, half], format="csr")), 0.5, 1)


@pytest.mark.parametrize(("l1", "neighbours"), [(1, 1), (1, 8), (300, 8), (1, 1000)])
@pytest.mark.parametrize("memory", [1000, 10**6])
def test_fsslim_reaches_the_optimum_among_the_nearest_items(l1, neighbours, memory):
    assert_optimal(Gram(random_ratings(2, 70, 40), memory=memory), l1, 2, neighbours)


def test_a_column_with_very_many_rare_members_reaches_the_optimum():
    gram = Gram(random_ratings(4, 30, 2500, density=0.6), memory=400)
    block, x = gram.above(0), dense(gram.matrix)
    inverse, target = np.float32(1 / (block.diagonal + 3000)), block.rows(np.array([0]))[0]
    head = block.rows(np.arange(len(block.items)))[:, :5].copy()
    weights, optimal = fit_column(0, target, 1.0, 3000.0, inverse, head, block.kept, block.border, block.rest)
    assert optimal and weights[0] == 0 and np.count_nonzero(weights) > RATING_COST * len(x)
    slack = x[:, block.items].T @ (x[:, block.items[0]] - x[:, block.items] @ weights) - 3000 * weights - 0.5
    assert np.abs(slack[weights > 0]).max() < 0.02 and slack[1:].max() < 0.02  # beside products of about 100


def test_without_penalties_an_item_that_is_the_sum_of_two_is_explained_fully():
    x = np.float32([[1, 0, 1], [0, 2, 2], [3, 1, 4]])
    assert dense(slim(Gram(csr_array(x)), l1=0, lf=0))[:, 2] == pytest.approx([1, 1, 0], abs=1e-4)


@pytest.mark.parametrize("l1", [1, 300])
def test_greedy_order_reveals_the_row_that_lowers_the_loss_most(l1):
    gram = Gram(random_ratings(3, 60, 30))
    weights, askable = slim(gram, l1=l1, lf=5), np.arange(30) % 4 > 0
    x, w, revealed, expected = dense(gram.matrix), dense(weights), np.zeros((30, 1), bool), []
    for _ in range(askable.sum()):
        losses = [direct.loss(x, w * (revealed | (np.arange(30) == item)[:, None]), l1, 5) for item in range(30)]
        expected.append(direct.best_of(-np.array(losses), np.flatnonzero(askable & ~revealed[:, 0])))
        revealed[expected[-1]] = True
    assert greedy_order(gram, weights, l1=l1, lf=5, rows=100, askable=askable).tolist() == expected
    assert len(greedy_order(gram, weights, l1=l1, lf=5, rows=4)) == 4
