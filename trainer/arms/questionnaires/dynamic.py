"""`gslim-dynamic`: each question is the one expected to tell most about this user's taste, given their answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters
from trainer.arms.popularity import descending
from trainer.arms.recommenders.regression import Regression, candidates_of, panel_of
from trainer.arms.training import Training
from trainer.formats import Format

TASTE_RANK = 24
DRAWS = 400  # panel users that stand in for the participant
OPENING_DRAWS = 2_000  # for the first two questions, while the weights are still spread widely


class Dynamic(Regression, Method):
    """Further arrays: `candidates`, with the `variances` of their ratings; and a row per panel user in `tastes`, a
    short summary of their gains, and in `outlook`, their expected `answer_features` for every candidate.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        **Regression.space,
        "familiarity": Parameter((0.45,)),
        "forgetting": Parameter((0.2,)),
    }
    formats = ("rating",)
    recommender = "regression"

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        candidates = training.common(panel_of).columns[candidates_of(training)]
        arrays = super().fit(replace(training, reach=candidates), parameters)
        chance, deviations = arrays["chance"], arrays["stars"] - arrays["means"][:, None]
        return {
            **arrays,
            "candidates": candidates,
            "tastes": training.common(_tastes),
            "variances": np.average(deviations**2, axis=1, weights=chance) + arrays["noise"] ** 2,
            "outlook": np.ascontiguousarray(np.vstack([chance, chance * deviations]).T),
        }

    def questions(self, answers: Answers) -> IntArray:
        merits, history = self.per_history(self._merits, answers)
        questions: IntArray = self.arrays["candidates"][descending(merits)][history]
        return questions

    def reach(self) -> IntArray:
        return self.arrays["candidates"]

    def _merits(self, format: Format, items: IntArray, ratings: FloatArray) -> FloatArray:
        """Return the variance of taste that each candidate's answer would explain, times P(known)^familiarity."""
        drawn, weights = _thin(self.weights(format, items, ratings, 1), OPENING_DRAWS if len(items) < 2 else DRAWS)
        tastes = self.arrays["tastes"][drawn]
        moments = np.vstack([weights, (tastes - weights @ tastes).T * weights]) @ self.arrays["outlook"][drawn]
        # The two features' means, and their covariances with taste.
        (known, liking), (with_known, with_liking) = np.hsplit(moments[0], 2), np.hsplit(moments[1:], 2)
        by_knowing = (with_known**2).sum(axis=0) / (known * (1 - known))
        by_rating = ((with_liking - with_known * liking / known) ** 2).sum(axis=0) / (known * self.arrays["variances"])
        merits: FloatArray = (by_knowing + by_rating) * known ** self.arrays["familiarity"]
        return merits


def _thin(weights: FloatArray, draws: int) -> tuple[IntArray, FloatArray]:
    """Return the users at evenly spaced quantiles of the weights, and the share of the draws that each one got."""
    total = np.cumsum(weights)
    drawn, times = np.unique(np.searchsorted(total, (np.arange(draws) + 0.5) / draws * total[-1]), return_counts=True)
    return drawn, (times / draws).astype(np.float32)


def _tastes(training: Training) -> FloatArray:
    """The leading components of the expected gains. Heavy raters are scaled down, or they would set every question."""
    from trainer.models.panel import leading
    from trainer.parallel import one_blas_thread

    panel = training.common(panel_of)
    gains = panel.chance * (np.exp2(panel.stars) - 1)
    gains /= np.sqrt(np.linalg.norm(gains, axis=1, keepdims=True)) + 1e-9
    with one_blas_thread():
        tastes: FloatArray = gains @ leading(gains, TASTE_RANK)
    return tastes
