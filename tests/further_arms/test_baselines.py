"""The classic questionnaires against their descriptions."""

from collections import Counter
from itertools import product
from math import log2

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.stats import chisquare

from trainer.arms import Answers, Arm, Training
from trainer.arms.contract import interview, synthetic_ratings
from trainer.arms.questionnaires.baselines import Helf, MaxVol, Random
from trainer.arms.questionnaires.tree import FEWEST_USERS, Tree
from trainer.formats import Pair

RATINGS = synthetic_ratings(300, 30)


def test_random_draws_every_series_of_askable_items_equally_often():
    training = Training(csr_array(RATINGS[:, :6]), 4, control=1, format=Pair())
    questionnaire, answers = Random(Random.fit(training, {})), Answers.empty(np.arange(6000, dtype=np.uint64), Pair())
    for _ in range(2):
        answers = answers.extended(questionnaire.questions(answers), np.zeros((6000, 2)))
    series = Counter(map(tuple, answers.items.tolist()))
    assert training.askable[answers.items].all() and all(len(set(items)) == 4 for items in series)
    assert len(series) == 5 * 4 * 3 * 2 and chisquare(list(series.values())).pvalue > 0.01


def test_helf_is_the_harmonic_mean_of_normalised_entropy_and_log_frequency():
    def helf(item):
        stars = RATINGS[RATINGS[:, item] > 0, item]
        entropy = -sum(count / len(stars) * log2(count / len(stars)) for count in Counter(stars).values()) / log2(5)
        return 2 / (1 / entropy + log2(300) / log2(len(stars)))

    asked = Helf.fit(Training(csr_array(RATINGS), 30), {})["questions"]
    assert asked.tolist() == sorted(range(30), key=helf, reverse=True)


@pytest.mark.parametrize("count", [1, 4, 9])
def test_no_exchange_enlarges_the_volume_of_maxvols_items(count):
    training = Training(csr_array(RATINGS), count, control=3)
    vectors, asked = np.linalg.svd(RATINGS)[2][:count].T, MaxVol.fit(training, {})["questions"]
    assert len(set(asked)) == count and training.askable[asked].all()
    for place, item in product(range(count), np.flatnonzero(training.askable)):
        other = np.where(np.arange(count) == place, item, asked)
        assert abs(np.linalg.det(vectors[other])) < 1.011 * abs(np.linalg.det(vectors[asked]))


@pytest.mark.parametrize("unrated_as_zero", [True, False])
def test_the_tree_takes_the_split_of_least_squared_error_and_shrinks_towards_the_parent(unrated_as_zero):
    training = Training(csr_array(RATINGS), 3)
    arm = Arm.of(Tree(Tree.fit(training, {"unrated_as_zero": unrated_as_zero, "shrinkage": 20})), training)
    stars = np.ma.masked_array(RATINGS.astype(float), (RATINGS == 0) & (not unrated_as_zero))
    branches = np.digitize(RATINGS, [0.1, 4])  # unknown, dislike, like

    def error(users, item):
        groups = (stars[users & (branches[:, item] == branch)] for branch in range(3))
        return sum(((group - group.mean(axis=0)) ** 2).sum() for group in groups if len(group))

    def shrunk(users, prior):
        return (stars[users].sum(axis=0).filled(0) + 20 * prior) / (stars[users].count(axis=0) + 20)

    answers = interview(arm, RATINGS[:6], 3)
    for user, (items, scores) in enumerate(zip(answers.items, arm.recommender.scores(answers), strict=True)):
        users = np.ones(300, bool)
        means = shrunk(users, stars.mean())
        for item in items:
            if users.sum() >= FEWEST_USERS:
                assert item == np.argmin([error(users, other) for other in range(30)])
                users = users & (branches[:, item] == branches[user, item])
                means = shrunk(users, means)
        assert_allclose(scores, means, rtol=1e-5)
