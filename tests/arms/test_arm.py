"""The rules around a method: ties, masks, the fallback, novelty, the long tail and randomness."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Answers, Arm, Method, Popularity, long_tail
from trainer.models.ranking import top


class Given(Method):
    @classmethod
    def fit(cls, training, parameters):
        return {}

    def scores(self, answers):
        return np.tile(self.arrays["scores"], (len(answers), 1))


# Item 0 is the short head. The long tail's gain order is 3, 2, 5, 1, 4.
POPULARITY = Popularity(counts=np.array([60, 9, 8, 7, 6, 1]), gains=np.array([99.0, 10, 30, 40, 10, 20]))
EVERYTHING = np.ones(6, bool)


def arm(scores=(0,) * 6, questions=(), control=0, **options):
    method = Given({"scores": np.array(scores), "questions": np.array(questions)})
    return Arm(method, method, POPULARITY, POPULARITY.by_gain("long_tail")[:control], **options)


def answered(*items):
    return Answers(np.array([items], int), np.full((1, len(items)), 3.0), np.zeros(1, np.uint64))


@pytest.mark.parametrize("seed", range(20))
def test_top_equals_a_stable_sort_of_the_positive_scores(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(-3, rng.choice([1, 3, 1000]), (7, rng.choice([1, 4, 50, 700]))).astype(np.float32)
    n = int(rng.integers(1, 12))
    for row, best in zip(scores, top(scores, n), strict=True):
        expected = [column for column in np.argsort(-row, kind="stable") if row[column] > 0]
        assert best.tolist() == (expected + [-1] * n)[:n]


def test_items_without_a_positive_score_follow_in_gain_order():
    ranking = arm([9, 0.5, 0, -np.inf, 0.5, 7]).recommend(answered(5), POPULARITY.long_tail, 4)
    assert ranking.items.tolist() == [[1, 4, 3, 2]]
    assert ranking.fallback.tolist() == [[False, False, True, True]]


@pytest.mark.parametrize("asked", [0, 2])
@pytest.mark.parametrize("shared", [True, False], ids=["one row for all", "a row each"])
def test_a_batch_is_ranked_as_its_users_are_alone(monkeypatch, asked, shared):
    monkeypatch.setattr("trainer.parallel.NUMBERS_IN_CACHE", 2 * 6)
    rng, ranker = np.random.default_rng(0), arm(novelty=0.5)
    scores = np.broadcast_to(rng.normal(size=(1 if shared else 5, 6)), (5, 6))
    items = np.array([rng.permutation(6)[:asked] for _ in range(5)])
    batch = ranker.rank(scores, Answers(items, np.ones(items.shape), np.zeros(5, np.uint64)), EVERYTHING, 3)
    for user in range(5):
        alone = ranker.rank(scores[[user]], answered(*items[user]), EVERYTHING, 3)
        assert batch.items[user].tolist() == alone.items[0].tolist()
        assert batch.fallback[user].tolist() == alone.fallback[0].tolist()


def test_a_pool_that_runs_out_is_padded():
    assert arm().recommend(answered(3, 2, 1), POPULARITY.long_tail, 4).items.tolist() == [[5, 4, -1, -1]]


def test_questions_skip_the_asked_and_the_control_list_and_then_go_by_popularity():
    asker = arm(questions=[3, 4, 2, 5], control=2)
    assert [asker.next_page(answered(*items))[0, 0] for items in [(), (4,), (4, 5), (4, 5, 0)]] == [4, 5, 0, 1]
    with pytest.raises(ValueError, match="Every item"):
        asker.next_page(answered(4, 5, 0, 1))


def test_novelty_moves_from_the_best_known_to_the_less_known_but_not_to_the_rarest():
    def best(novelty, scores):
        return arm(scores, novelty=novelty).recommend(answered(), EVERYTHING, 1).items[0, 0]

    assert [best(novelty, POPULARITY.counts) for novelty in (0, 1)] == [0, 1]
    assert [best(novelty, [0] * 6) for novelty in (0, 1)] == [0, 3]  # the fallback moves too


@pytest.mark.parametrize(
    ("counts", "head"),
    [([33, 33, 33, 1], [0]), ([32, 32, 32, 4], [0, 1]), ([1, 10, 0, 12, 10, 10, 10, 10], [1, 3]), ([5], [0])],
)
def test_the_short_head_is_the_fewest_items_with_33_percent(counts, head):
    assert np.flatnonzero(~long_tail(np.array(counts))).tolist() == head


def test_gain_sums_two_to_the_rating_less_one():
    popularity = Popularity.of(csr_array(np.array([[5, 1, 0], [0, 2, 0], [3, 1, 0]], np.float32)))
    assert popularity.gains.tolist() == [38, 5, 0]
    assert popularity.counts.tolist() == [2, 3, 0]


def test_random_numbers_are_uniform_and_unrelated_across_neighbouring_seeds_and_steps():
    answers = Answers.empty(np.arange(20_000, dtype=np.uint64))
    now = answers.uniform(2)
    later = answers.extended(np.zeros(20_000, int), np.zeros(20_000)).uniform(1)
    assert np.histogram(now, 10, (0, 1))[0] == pytest.approx([4000] * 10, rel=0.06)
    correlations = np.corrcoef([now[1:, 0], now[1:, 1], now[:-1, 0], now[:-1, 1], later[1:, 0]])
    assert correlations == pytest.approx(np.eye(5), abs=0.03)
