from math import log2

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import ttest_1samp

from trainer.evaluation.intervals import MeanWithInterval, estimate
from trainer.evaluation.metrics import accuracy


def test_a_case_worked_out_on_paper():
    """Item 0 is outside the pool and item 1 was asked, so the ideal list is 4, 3 and 1 stars."""
    targets = csr_array(np.array([[5, 5, 3, 0, 4, 1, 0], [5, 4, 0, 0, 0, 0, 0]], np.float32))
    result = accuracy(targets, np.array([[1], [1]]), np.arange(7) > 0, np.array([[2, 3, 4], [2, 3, 4]]), [1, 3])
    assert {name: values[0] for name, values in result.items()} == pytest.approx(
        {
            "ndcg@1": 7 / 15,
            "ndcg@3": 14.5 / 19.916508,  # (7 + 0 + 15/2) / (15 + 7/log2(3) + 1/2)
            "precision@1": 1,
            "precision@3": 2 / 3,
            "recall@1": 1 / 5,
            "recall@3": 2 / 5,
        }
    )
    assert all(np.isnan(values[1]) for values in result.values())  # the second user has nothing to find


def plainly(ratings, allowed, recommended, n):
    best = sorted((ratings[item] for item in allowed), reverse=True)[:n]
    if not any(best):
        return [np.nan] * 3
    found = [ratings[item] for item in recommended[:n] if item >= 0]
    dcg, ideal = (sum((2**r - 1) / log2(rank + 1) for rank, r in enumerate(stars, 1)) for stars in (found, best))
    return [dcg / ideal, np.count_nonzero(found) / n, np.count_nonzero(found) / np.count_nonzero(ratings)]


@pytest.mark.parametrize("seed", range(10))
def test_equals_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    ratings = rng.integers(1, 11, (30, 20)) / 2 * (rng.random((30, 20)) < rng.random((30, 1)))
    pool, asked = rng.random(20) < 0.7, np.array([rng.permutation(20)[:seed] for _ in range(30)])
    allowed = [np.setdiff1d(np.flatnonzero(pool), items) for items in asked]
    lists = np.array([[*rng.permutation(items), *[-1] * 10][:10] for items in allowed])
    result = accuracy(csr_array(ratings.astype(np.float32)), asked, pool, lists, [5, 10])
    for n in (5, 10):
        expected = np.array([plainly(*user, n) for user in zip(ratings, allowed, lists, strict=True)])
        ours = np.column_stack([result[f"{name}@{n}"] for name in ("ndcg", "precision", "recall")])
        assert ours == pytest.approx(expected, nan_ok=True)


def test_the_interval_is_students_and_repeating_the_same_users_does_not_narrow_it():
    values = np.r_[np.random.default_rng(0).random(12), np.nan]
    expected = pytest.approx(tuple(ttest_1samp(values[:12], 0).confidence_interval()))
    for splits in (1, 3):
        mean = estimate(np.tile(values, splits), np.tile(np.arange(13), splits))
        assert (mean.low, mean.high) == expected
        assert (mean.users, mean.left_out) == (12 * splits, splits)


def test_too_few_users_give_no_interval_or_no_value():
    assert estimate(np.array([0.5, np.nan]), np.arange(2)) == MeanWithInterval(0.5, None, None, 1, 1)
    assert estimate(np.array([np.nan]), np.arange(1)) == MeanWithInterval(None, None, None, 0, 1)
