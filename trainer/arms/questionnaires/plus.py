"""`gslim-plus`: the same questions for everybody, chosen for the lists that they lead to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from trainer.arms.answers import FloatArray, IntArray
from trainer.arms.features import answer_features, mean_ratings, pair_features
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Questionnaire
from trainer.arms.recommenders.regression import Regression, candidates_of, panel_of
from trainer.arms.training import Training
from trainer.formats import NONE, Grid, Pair

STAGE = 5  # ratings or pairs that are chosen with a view to each other. So are the items of a grid
WORK = 600_000  # panel users times items to choose. More than three grids are chosen on fewer users, to bound the time


class BestLists(Questionnaire):
    """`tail_weight` is how much the long tail counts where lists come from both pools, and all items count 1."""

    space: ClassVar[Mapping[str, Parameter]] = {"tail_weight": Parameter((0.7,))}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {"questions": training.shared(_questions, parameters["tail_weight"])}


class Plus(Regression, Method):
    space: ClassVar[Mapping[str, Parameter]] = {
        **BestLists.space,
        **Regression.space,
        "sharpness": Parameter((0.15, 0.4)),
    }
    recommender = "regression"
    questionnaire = BestLists

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        asked = BestLists.fit(training, parameters)
        return {**asked, **super().fit(replace(training, reach=asked["questions"]), parameters)}


def _questions(training: Training, tail_weight: float) -> IntArray:
    from trainer.models.question_search import choose_questions

    panel, candidates, format = training.common(panel_of), candidates_of(training), training.format
    users = slice(WORK // training.questions)
    weights = {"all": 1, "long_tail": tail_weight if "all" in training.pools else 1}
    ratings = panel.ratings[users].T[candidates]

    def features(partner: int) -> FloatArray:
        if isinstance(format, Pair):
            return pair_features(ratings, np.zeros_like(ratings[0]) if partner == NONE else ratings[partner])
        return answer_features(format, ratings, mean_ratings(ratings))

    chosen = choose_questions(
        features,
        candidates,
        panel.gains[users],
        [(training.popularity.pool(name)[panel.columns], weights[name]) for name in training.pools],
        training.questions,
        stage=format.size if isinstance(format, Grid) else STAGE * format.size,
        paired=isinstance(format, Pair),
    )
    questions: IntArray = panel.columns[candidates[chosen]]
    return questions
