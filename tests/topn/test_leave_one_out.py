import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.models.direct import dense, random_ratings
from trainer.evaluation.search import best_first, search
from trainer.topn.fits import DenseProduct, SparseProduct
from trainer.topn.leave_one_out import Split, hit_ranks, leave_one_out, per_user


def test_one_rating_is_hidden_from_each_user_who_has_two():
    matrix = random_ratings(0, 60, 8)
    split = leave_one_out(matrix, np.random.default_rng(0))
    assert split.users.tolist() == np.flatnonzero((dense(matrix) > 0).sum(axis=1) > 1).tolist()
    assert split.matrix.nnz == matrix.nnz - len(split.users)
    restored = dense(split.matrix)
    restored[split.users, split.items] += split.stars
    assert np.array_equal(restored, dense(matrix))


def test_ranks_skip_rated_items_and_the_long_tail_skips_the_head():
    rated = csr_array(np.float32([[1, 0, 0, 0, 0], [1, 0, 1, 0, 0], [0, 1, 0, 0, 0], [0, 0, 0, 0, 1]]))
    split = Split(rated, np.arange(4), np.array([2, 3, 0, 3]), np.ones(4))
    by_number = DenseProduct(np.ones((4, 1), np.float32), -np.float32([[1, 2, 3, 4, 5]]), 5)  # the head is item 0
    assert hit_ranks(by_number, split, 3).tolist() == [2, 2, 1, np.inf]
    np.testing.assert_array_equal(hit_ranks(by_number, split, 3, "long_tail"), [2, 2, np.nan, 3])


@pytest.mark.parametrize("n", [1, 7, 100])
def test_ranks_equal_a_stable_sort_of_the_positive_scores(monkeypatch, n):
    monkeypatch.setattr("trainer.topn.leave_one_out.SCORES_PER_JOB", 300)
    split = leave_one_out(random_ratings(1, 80, 40, stars="binary"), np.random.default_rng(0))
    weights = random_ratings(2, 40, 40, density=0.1, stars="binary")  # many ties, and many scores of zero
    scores, expected = dense(split.matrix @ weights) * (dense(split.matrix) == 0), []
    for row, item in zip(scores[split.users], split.items, strict=True):
        listed = [other for other in np.argsort(-row, kind="stable")[:n] if row[other] > 0]
        expected.append(listed.index(item) + 1 if item in listed else np.inf)
    assert hit_ranks(SparseProduct(split.matrix, weights, 0), split, n).tolist() == expected


def test_scores_far_above_the_lowest_keep_their_order():
    split = Split(csr_array((1, 3), dtype=np.float32), np.array([0]), np.array([2]), np.ones(1))
    assert hit_ranks(DenseProduct(np.float32([[1]]), np.float32([[-100, 1e-6, 2e-6]]), 3), split, 3).tolist() == [1]


def test_hr_and_arhr_by_hand():
    ranks = np.array([1, 4, 6, np.inf, np.nan])
    assert np.nanmean(per_user(ranks, "hr", 5)) == 2 / 4
    assert np.nanmean(per_user(ranks, "arhr", 5)) == (1 + 1 / 4) / 4
    assert np.nanmean(per_user(ranks, "arhr", 6)) == pytest.approx((1 + 1 / 4 + 1 / 6) / 4)


def test_sparse_scores_are_the_product():
    left, right = random_ratings(1, 12, 9), random_ratings(2, 9, 7)
    assert np.array_equal(SparseProduct(left, right, 0).scores(slice(3, 8)), dense(left @ right)[3:8])


def test_climbing_follows_a_slanted_ridge_and_scores_no_point_twice():
    tried = []

    def score(point):
        tried.append(point)
        return -((point[0] - 6) ** 2) - (point[0] - point[1]) ** 2 / 4

    assert best_first(search((8, 8), score, start=(1, 1)))[0] == (6, 6)
    assert len(tried) == len(set(tried)) < 32


def test_climbing_crosses_level_ground():
    assert best_first(search((6,), lambda point: [1, 2, 0, 0, 0, 0][point[0]], start=(4,)))[0] == (1,)
