"""`gslim-plus`: the same questions for everybody, chosen for the lists that they lead to."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import IntArray
from trainer.arms.method import Arrays, Parameter, Parameters
from trainer.arms.recommenders.regression import Lookalikes, answer_features, candidates_of, mean_ratings, panel_of
from trainer.arms.training import Training


class Plus(Lookalikes):
    """`tail_weight` is how much the long tail counts in an offline choice of questions, where all items count 1."""

    space: ClassVar[Mapping[str, Parameter]] = {
        "tail_weight": Parameter((0.7,)),
        **Lookalikes.space,
        "sharpness": Parameter((0.15, 0.4)),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        columns = training.shared(_questionnaire, parameters["tail_weight"])
        return {**cls.reader(training, parameters, columns), "questions": training.common(panel_of).columns[columns]}


def _questionnaire(training: Training, tail_weight: float) -> IntArray:
    """Return columns of the panel."""
    from trainer.models.question_search import choose_questions

    panel, candidates = training.common(panel_of), candidates_of(training)
    ratings = panel.ratings.T[candidates]
    long_tail = training.popularity.long_tail[panel.columns]
    features = answer_features(ratings, mean_ratings(ratings))
    # Only a study has a control list, and a study recommends from the long tail alone.
    pools = [(long_tail, 1.0)] if training.control else [(np.ones_like(long_tail), 1), (long_tail, tail_weight)]
    return candidates[choose_questions(features, candidates, panel.gains, pools, training.questions)]
