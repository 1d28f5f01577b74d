"""The bandit against its definition, with P formed whole."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chisquare

from trainer.arms import Answers, Arm, Training
from trainer.arms.contract import interview, synthetic_ratings
from trainer.arms.questionnaires import bandit as asking
from trainer.arms.questionnaires.bandit import Bandit
from trainer.arms.recommenders import bandit
from trainer.arms.sampling import draw

RATINGS = synthetic_ratings(150, 60)
RANK, SIGMA = 8, 1.5


def predictions(ratings, rank):
    vectors = np.linalg.svd(ratings.astype(float))[2][:rank]
    return ratings @ vectors.T @ vectors


def fitted(**training):
    training = Training(csr_array(RATINGS), questions=6, control=3, **training)
    return Arm.of(Bandit(Bandit.fit(training, {"rank": RANK, "sigma": SIGMA})), training)


def weights(items, ratings):
    weights = np.exp(-((ratings - predictions(RATINGS, RANK)[:, items]) ** 2).sum(axis=1) / (2 * SIGMA**2))
    return weights / weights.sum()


@pytest.mark.parametrize("questions", [0, 1, 6])
def test_scores_are_the_weighted_mean_of_the_predictions(questions):
    arm = fitted(grid={"rank": [RANK, 30]})
    answers = interview(arm, synthetic_ratings(5, 60, seed=1), questions)
    for items, ratings, scores in zip(answers.items, answers.ratings, arm.recommender.scores(answers), strict=True):
        assert scores == pytest.approx(weights(items, ratings) @ predictions(RATINGS, RANK), abs=2e-3)


def test_skipping_weightless_users_changes_no_score(monkeypatch):
    monkeypatch.setattr(bandit, "ROWS_AT_ONCE", 4)
    rng = np.random.default_rng(0)
    shares, rows = rng.dirichlet(np.full(400, 0.005), 1), rng.normal(size=(400, 5))
    assert 4 < (shares > bandit.NEGLIGIBLE / 400).sum() < 200
    assert bandit._weighted_means(shares, rows) == pytest.approx(shares @ rows, abs=1e-6)


def test_questions_are_thompson_samples():
    arm, people, items, ratings = fitted(), 20_000, np.array([0, 1]), np.array([5.0, 0])
    allowed = predictions(RATINGS, RANK)
    allowed[:, [*items, *arm.control_list]] = -np.inf
    expected = np.bincount(allowed.argmax(axis=1), weights(items, ratings), 60)
    answers = Answers(np.tile(items, (people, 1)), np.tile(ratings, (people, 1)), np.arange(people, dtype=np.uint64))
    assert np.bincount(arm.next_page(answers)[:, 0], minlength=60) / people == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("likely", [5, 200], ids=["mostly by race", "mostly by rejection"])
def test_draws_follow_the_weights(likely):
    rng, rows = np.random.default_rng(0), 10_000
    costs = np.full(200, 1e6, np.float32)
    columns = np.r_[rng.choice(199, likely - 1, replace=False), 199]
    costs[columns] = 500 + 4 * rng.random(likely)
    drawn = draw(np.tile(costs, (rows, 1)), 0.5, Answers.empty(np.arange(rows, dtype=np.uint64)).uniform)
    shares = np.exp(-0.5 * costs[columns].astype(float))
    assert chisquare(np.bincount(drawn)[columns], rows * shares / shares.sum()).pvalue > 0.001


def test_limits_on_what_is_worked_out_in_advance_change_nothing(monkeypatch):
    whole = fitted()
    monkeypatch.setattr(bandit, "MOST_COLUMN_BYTES", 2 * 4 * len(RATINGS))
    monkeypatch.setattr(asking, "FIRST_LOOK", 7)
    monkeypatch.setattr(asking, "USERS_AT_ONCE", 4)
    limited = fitted()
    assert len(limited.recommender.arrays["columns"]) == 2
    assert np.array_equal(limited.recommender.arrays["favourites"], whole.recommender.arrays["favourites"])
    ours, theirs = (interview(arm, synthetic_ratings(30, 60, seed=1), 6) for arm in (limited, whole))
    assert np.array_equal(ours.items, theirs.items)
    assert limited.recommender.scores(ours) == pytest.approx(whole.recommender.scores(theirs), abs=1e-4)


def test_answers_can_be_continued_in_two_ways():
    arm = fitted()
    start = interview(arm, RATINGS[:4], 2)
    items = arm.next_page(start)
    for stars in (5, 0):
        branch = start.extended(items, np.full(4, stars))
        afresh = Answers(branch.items, branch.ratings, branch.seeds)
        assert np.array_equal(arm.recommender.scores(branch), arm.recommender.scores(afresh))
