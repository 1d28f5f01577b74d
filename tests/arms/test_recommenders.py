"""The item-to-item recommenders against their definitions, and which pairings are allowed."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Answers, Training, long_tail
from trainer.arms.contract import synthetic_ratings
from trainer.arms.pairing import Pairing
from trainer.arms.recommenders import ease, rows
from trainer.arms.recommenders.itemknn import ItemKnn
from trainer.arms.recommenders.slim import Slim
from trainer.errors import InputError
from trainer.models.slim import slim
from trainer.options.arms import ArmOptions

RATINGS = synthetic_ratings(200, 30).astype(float)
GRAM = RATINGS.T @ RATINGS


def weights(recommender, reach=None, **parameters):
    """Return items × items: the scores after giving one star to one item."""
    training = Training(csr_array(RATINGS, dtype=np.float32), questions=5, reach=reach)
    answers = Answers(np.arange(30)[:, None], np.ones((30, 1)), np.zeros(30, np.uint64))
    return recommender(recommender.fit(training, parameters)).scores(answers)


def plain_ease(items):
    inverse = np.linalg.inv(GRAM[np.ix_(items, items)] + 50 * np.eye(len(items)))
    return np.eye(len(items)) - inverse / inverse.diagonal()


@pytest.mark.parametrize("modelled", [20, 25, 30])
def test_ease_gives_an_item_outside_the_model_the_row_that_it_would_have_inside(monkeypatch, modelled):
    monkeypatch.setattr(ease, "MODELLED_ITEMS", modelled)
    order = np.argsort(-(RATINGS > 0).sum(axis=0), kind="stable")
    inside, found = order[:modelled], weights(ease.EaseRecommender, penalty=50)
    assert found[np.ix_(inside, inside)] == pytest.approx(plain_ease(inside), abs=1e-6)
    for item in order[modelled:]:
        assert found[item, inside] == pytest.approx(plain_ease([*inside, item])[-1, :-1], abs=1e-6)


def test_ease_recommends_from_the_long_tail_however_long_the_short_head(monkeypatch):
    monkeypatch.setattr(ease, "MODELLED_ITEMS", 4)
    tail = long_tail((RATINGS > 0).sum(axis=0))
    assert (~tail).sum() > 4
    assert weights(ease.EaseRecommender, penalty=50)[:, tail].any(axis=0).sum() == 2


def largest(values, count):
    """Keep each row's largest among all items, and its largest in the long tail."""
    sizes = [abs(values), abs(values) * long_tail((RATINGS > 0).sum(axis=0))]
    return values * np.any([each >= np.sort(each)[:, [-count]] for each in sizes], axis=0)


def test_itemknn_keeps_each_items_highest_cosines():
    cosines = GRAM / np.sqrt(np.outer(GRAM.diagonal(), GRAM.diagonal())) - np.eye(30)
    expected = largest(cosines, 4)
    assert weights(ItemKnn, neighbours=4, damping=1) == pytest.approx(expected, abs=1e-6)


def test_slim_stores_the_rows_of_the_items_that_can_be_asked_about():
    expected = slim(Training(csr_array(RATINGS), 5).gram, l1=1, lf=8).toarray()
    found = weights(Slim, reach=np.array([7, 2]), l1=1, lf=8)
    assert found[[2, 7]] == pytest.approx(expected[[2, 7]], abs=1e-6)
    assert not np.delete(found, [2, 7], axis=0).any()


def test_many_rows_keep_their_largest_weights(monkeypatch):
    whole = weights(ease.EaseRecommender, penalty=50)
    monkeypatch.setattr(rows, "STORED_WEIGHTS", 30 * 6)
    monkeypatch.setattr(rows, "LEAST_ROW", 1)
    assert np.array_equal(weights(ease.EaseRecommender, penalty=50), largest(whole, 6))


@pytest.mark.parametrize(
    ("options", "method", "classes"),
    [
        ({"method": "pop"}, "pop", ["Pop"]),
        ({"method": "pop", "recommender": "slim"}, "pop", ["MostRated", "Slim"]),
        ({"method": "pop", "format": "search"}, "search", ["NoQuestions", "EaseRecommender"]),
        ({"method": "bandit", "recommender": "bandit"}, "bandit", ["Bandit"]),
        ({"method": "pop", "recommender": ["ease", "slim"]}, "pop", ["MostRated", "EaseRecommender", "Slim"]),
        ({"method": "gslim", "recommender": ["gslim", "ease"]}, "gslim", ["GreedySlim", "EaseRecommender"]),
        ({"method": "bandit", "format": "search"}, "search", ["NoQuestions", "WeightedUsers"]),
        ({"method": "gslim", "format": "search", "recommender": "itemknn"}, "search", ["NoQuestions", "ItemKnn"]),
        ({"format": "search"}, "search", ["NoQuestions", "EaseRecommender"]),
    ],
)
def test_what_is_fitted_for_a_pairing(options, method, classes):
    pairing = Pairing.of("favourites", ArmOptions(**options))
    assert (pairing.method, [part.component.__name__ for part in pairing.parts]) == (method, classes)


def test_a_parameter_whose_name_is_taken_gets_its_recommenders():
    pairing = Pairing.of("gslim", ArmOptions(recommender=["slim", "ease"]))
    assert list(pairing.space) == ["l1", "lf", "slim_l1", "slim_lf", "penalty"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pop", "recommender": "gslim"}, "only its own questions.*ease, slim, itemknn, bandit, regression"),
        ({"method": "gslim", "format": "search"}, "only its own questions.*ease, slim"),
        ({"method": "pop", "recommender": "eaze"}, 'no recommender "eaze".*ease, slim'),
        ({"method": "pop", "recommender": "search"}, "not a subclass.*ease, slim"),
        ({"method": "search", "format": "grid"}, 'cannot ask in. Use the format "search", or.*pop'),
    ],
)
def test_a_pairing_that_cannot_work_names_those_that_can(options, message):
    with pytest.raises(InputError, match=message):
        Pairing.of("mine", ArmOptions(**options))
