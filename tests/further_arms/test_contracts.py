"""The further arms and the example keep the contract in each of their formats, also on awkward ratings."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from trainer.arms import Training
from trainer.arms.contract import ArmContract, interview, synthetic_ratings
from trainer.arms.pairing import Pairing
from trainer.options.arms import ArmOptions

SHOWN = ("rating", "grid", "pair")
ARMS = [
    *(("gslim-plus", format, None) for format in (*SHOWN, "search")),
    *(("gslim-dynamic", format, None) for format in ("rating", "grid")),
    *(("gslim", format, None) for format in ("grid", "pair")),
    *((method, format, None) for method, format in zip(("helf", "random", "maxvol"), SHOWN, strict=True)),
    *(("random", format, "regression") for format in SHOWN),
    *(("tree", "rating", recommender) for recommender in (None, "ease")),
    ("gslim-plus", "pair", "ease"),
    ("trainer.arms.ease:Ease", "rating", None),
]

for method, format, recommender in ARMS:
    name = f"Test_{method.rpartition(':')[2]}_{format}_{recommender or 'own'}"
    globals()[name] = type(name, (ArmContract,), {"method": method, "format": format, "recommender": recommender})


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


@pytest.mark.parametrize(("method", "format", "recommender"), [arm for arm in ARMS if arm[0] != "gslim"])
def test_awkward_ratings_give_finite_scores_even_past_the_planned_pages(method, format, recommender):
    pairing = Pairing.of(method, ArmOptions(format=format, recommender=recommender, grid_size=2))
    for name, ratings in AWKWARD.items():
        training = Training(csr_array(ratings), 2 * pairing.format.size, control=2, format=pairing.format)
        learned = pairing.fit(training, {key: parameter.grid[0] for key, parameter in pairing.space.items()})
        (arm,) = pairing.arms(learned, training.popularity, training.control_list).values()
        answers = interview(arm, RATINGS[:, : ratings.shape[1]], 1 if format == "search" else 3)
        assert np.isfinite(arm.recommender.scores(answers)).all(), name
