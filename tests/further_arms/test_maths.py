"""The fast calculations against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from trainer.arms import Answers, Training, Unsuitable
from trainer.arms.contract import synthetic_ratings
from trainer.arms.ease import Ease
from trainer.arms.features import answer_features, mean_ratings
from trainer.arms.questionnaires.plus import Plus
from trainer.formats import RATING
from trainer.models import question_search
from trainer.models.panel import fit_panel

RATINGS = synthetic_ratings(300, 45)
PLAIN = {"tail_weight": 1, "rank": 200, "sharpness": 0, "shrinkage": 20, "forgetting": 0}


def one_user(items, ratings):
    return Answers(np.array([items]), np.array([ratings], np.float32), np.zeros(1, np.uint64))


def ridge(inputs, outputs, weights, penalty, at):
    """A weighted ridge regression with a free intercept."""
    design = np.column_stack([np.ones(len(inputs)), inputs])
    penalties = np.diag([0] + [penalty] * inputs.shape[1])
    return np.r_[1, at] @ np.linalg.solve(design.T * weights @ design + penalties, design.T * weights @ outputs)


def test_the_panel_finds_the_tastes_behind_the_ratings():
    ratings = synthetic_ratings(2000, 90)
    groups = ratings.reshape(2000, -1, 3).sum(axis=1).argmax(axis=1)
    suits = groups[:, None] == np.arange(90) % 3
    truth = np.where(suits, 0.9, 0.15) * (1 + np.arange(90) / 15) ** -0.5
    panel = fit_panel(csr_array(ratings), np.arange(90))
    assert np.mean((panel.chance - truth) ** 2) < np.mean((truth.mean(axis=0) - truth) ** 2) / 2
    assert panel.stars[suits].mean() - panel.stars[~suits].mean() > 1


def test_an_item_does_not_predict_itself():
    """Here nothing can be predicted, though the principal components hold each item almost whole."""
    known = np.random.default_rng(0).random((3000, 40)) < 0.3
    chance = fit_panel(csr_array(np.float32(4) * known), np.arange(40)).chance
    assert chance[known].mean() - chance[~known].mean() < 0.1


def test_the_factors_keep_the_mean_gain_of_modelled_and_other_items():
    panel = fit_panel(csr_array(RATINGS), np.arange(35))
    found, true = (panel.users @ panel.items.T).mean(axis=0), (2**RATINGS - 1).mean(axis=0)
    assert_allclose(found[:35], true[:35], rtol=1e-3)
    assert_allclose(found[35:], true[35:], rtol=0.15)


@pytest.mark.parametrize("sharpness", [0, 0.5])
def test_scores_are_a_ridge_regression_weighted_by_likelihood(sharpness):
    arrays = Plus.fit(Training(csr_array(RATINGS), 3), PLAIN | {"sharpness": sharpness})
    given, chance, stars = np.array([5, 0, 2.5]), arrays["chance"].T, arrays["stars"].T
    likelihood = np.where(given > 0, chance * np.exp(-(((given - stars) / arrays["noise"]) ** 2) / 2), 1 - chance)
    weights = likelihood.prod(axis=1) ** sharpness
    weights *= weights.sum() / (weights @ weights)  # they sum to the effective number of users

    def features(ratings):
        return np.hstack([ratings > 0, (ratings > 0) * (ratings - arrays["means"])])

    gains = arrays["users"] @ arrays["items"].T
    expected = ridge(features(arrays["ratings"].T), gains, weights, PLAIN["shrinkage"], features(given))
    assert_allclose(Plus(arrays).scores(one_user(np.argsort(arrays["slots"])[-3:], given))[0], expected, atol=1e-3)


def test_forgetting_everything_is_refused():
    with pytest.raises(Unsuitable, match="less than 1"):
        Plus.fit(Training(csr_array(RATINGS), 3), PLAIN | {"forgetting": 1})


@pytest.mark.parametrize("seed", range(3))
def test_a_single_question_is_the_best_by_leave_one_out_ndcg(seed):
    ratings = synthetic_ratings(80, 24, seed)
    gains, pool = 2**ratings - 1, np.arange(24) > 3
    features = answer_features(RATING, ratings.T, mean_ratings(ratings.T))
    discount = 1 / np.log2(np.arange(10) + 2)

    def ndcg(question):
        inputs, allowed, values = features[question].T, gains[:, pool & (np.arange(24) != question)], []
        for user in np.flatnonzero(allowed.any(axis=1)):
            scores = ridge(inputs, allowed, np.arange(80) != user, question_search.PENALTY, inputs[user])
            values.append(
                allowed[user, np.argsort(-scores)[:10]] @ discount / (-np.sort(-allowed[user])[:10] @ discount)
            )
        return np.mean(values)

    chosen = question_search.choose_questions(lambda _: features, np.arange(24), gains, [(pool, 1)], 1, stage=5)
    assert chosen.tolist() == [np.argmax([ndcg(question) for question in range(24)])]


def test_a_copy_of_a_question_is_not_asked_as_well():
    ratings = np.hstack([RATINGS, RATINGS])
    features = answer_features(RATING, ratings.T, mean_ratings(ratings.T))
    pools = [(np.arange(90) % 45 > 11, 1)]
    candidates = np.r_[:12, 45:57]
    chosen = question_search.choose_questions(
        lambda _: features[candidates], candidates, 2**ratings - 1, pools, 4, stage=5
    )
    assert len(set(candidates[chosen] % 45)) == 4


def test_ease_regresses_each_item_on_all_others():
    arrays = Ease.fit(Training(csr_array(RATINGS), 4), {"penalty": 100})
    ratings, weights = RATINGS.astype(float), np.zeros((45, 45))
    for item in range(45):
        others = np.arange(45) != item
        inputs = ratings[:, others]
        weights[others, item] = np.linalg.solve(inputs.T @ inputs + 100 * np.eye(44), inputs.T @ ratings[:, item])
    asked = arrays["questions"][[2, 0]]
    assert_allclose(Ease(arrays).scores(one_user(asked, [5, 3]))[0], [5, 3] @ weights[asked], atol=1e-5)
