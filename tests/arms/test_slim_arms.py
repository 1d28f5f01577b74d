import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import entropy

from trainer.arms import Answers, Training, find_method
from trainer.arms.contract import synthetic_ratings
from trainer.models.slim import slim

RATINGS = synthetic_ratings(100, 30)
TRAINING = Training(csr_array(RATINGS), questions=6)


def fit(name, training=TRAINING):
    return find_method(name).fit(training, {"l1": 1, "lf": 1})


def test_pop_and_var_order_by_their_formulas():
    counts = (RATINGS > 0).sum(axis=0)
    spread = [entropy(np.unique(column[column > 0], return_counts=True)[1]) for column in RATINGS.T]
    assert fit("pop")["questions"].tolist() == np.argsort(-counts, kind="stable")[:6].tolist()
    assert fit("var")["questions"].tolist() == np.argsort(-(spread * np.log(counts)))[:6].tolist()


@pytest.mark.parametrize("name", ["pop", "var", "greedy"])
def test_scores_are_the_answers_times_the_whole_slim_matrix(name):
    arrays = fit(name)
    asked, stars = arrays["questions"][[2, 0, 1]], np.array([4.5, 0, 2])
    row = np.zeros(30)
    row[asked] = stars
    scores = find_method(name)(arrays).scores(Answers(asked[None], stars[None], np.zeros(1, np.uint64)))
    assert scores[0] == pytest.approx(row @ slim(TRAINING.gram, l1=1, lf=1).toarray(), abs=1e-6)


def test_gslim_passes_over_a_control_item_that_it_would_have_chosen():
    training = Training(csr_array(RATINGS), questions=6, control=8)
    control = set(training.control_list)
    assert control & set(fit("gslim")["questions"])
    assert len(set(fit("gslim", training)["questions"]) - control) == 6
