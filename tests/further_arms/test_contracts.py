"""The further arms and the example keep the contract, also on awkward ratings."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Arm, Training, find_method
from trainer.arms.contract import ArmContract, interview, synthetic_ratings

METHODS = ["gslim-plus", "gslim-dynamic", "trainer.arms.ease:Ease"]


class TestPlus(ArmContract):
    method = "gslim-plus"


class TestDynamic(ArmContract):
    method = "gslim-dynamic"


class TestEase(ArmContract):
    method = "trainer.arms.ease:Ease"


RATINGS = synthetic_ratings(60, 30)
AWKWARD = {
    "one kind of rating": np.sign(RATINGS),
    "half stars": RATINGS - np.sign(RATINGS) / 2,
    "everybody knows everything": np.maximum(RATINGS, 1),
    "identical users": np.tile(RATINGS[0], (20, 1)),
    "three users": RATINGS[:3],
    "one rating each": 4 * np.eye(30, dtype=np.float32),
    "fewer items than a list": RATINGS[:, :9],
}


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("ratings", AWKWARD.values(), ids=AWKWARD)
def test_awkward_ratings_give_finite_scores_even_past_the_planned_questions(name, ratings):
    method, training = find_method(name), Training(csr_array(ratings), questions=5, control=2)
    arrays = method.fit(training, {key: parameter.grid[0] for key, parameter in method.space.items()})
    arm = Arm(method(arrays), training.popularity, training.control)
    answers = interview(arm, RATINGS[:, : ratings.shape[1]], 7)
    assert training.askable[arm.method.questions(answers)].all()
    assert np.isfinite(arm.method.scores(answers)).all()
