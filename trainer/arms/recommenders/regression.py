"""The reader of `gslim-plus` and `gslim-dynamic`: a regression on the training users who would answer alike."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Unsuitable
from trainer.arms.popularity import descending
from trainer.arms.training import Training
from trainer.formats import NONE

if TYPE_CHECKING:
    from trainer.models.panel import Panel

PANEL_USERS = 16_000  # of more training users, a random sample
MODELLED_ITEMS = 2_000
CANDIDATES = 600  # questions come from the most rated askable items
LEAST_LOG_WEIGHT = -25  # adds nothing to any sum, and keeps the processor clear of slow subnormal numbers


def panel_of(training: Training) -> "Panel":
    """Model the most rated items, at least half of them from the long tail if it has that many."""
    from trainer.models.panel import fit_panel

    order = descending(training.popularity.counts)
    columns = order[training.popularity.long_tail[order] | (np.arange(len(order)) < MODELLED_ITEMS // 2)]
    rows = np.random.default_rng(training.seed).permutation(training.matrix.shape[0])[:PANEL_USERS]
    return fit_panel(training.matrix[rows], columns[:MODELLED_ITEMS])


def candidates_of(training: Training) -> IntArray:
    """Return the panel's columns that may be asked about."""
    return np.flatnonzero(training.askable[training.common(panel_of).columns])[:CANDIDATES]


def answer_features(ratings: FloatArray, means: FloatArray) -> FloatArray:
    """Turn questions × users into questions × 2 × users: "known", and the rating less the item's mean."""
    known = ratings > 0
    return np.stack([known, known * (ratings - means[:, None])], axis=1, dtype=np.float32)


def mean_ratings(ratings: FloatArray) -> FloatArray:
    means: FloatArray = ratings.sum(axis=1) / (ratings > 0).sum(axis=1, dtype=np.float32).clip(1)
    return means


class Lookalikes(Method):
    """Weight the panel's users by how likely they are to give these answers, then regress their gains on their own.

    Arrays: `ratings`, `chance` and `stars` (questions × panel users) and `means`, with each item's row in `slots`;
    `users` and `items`, the factors of the gains; `noise`; and the parameters.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "rank": Parameter((5, 25, 200), minimum=1, integer=True),  # factors of the gains; the panel has at most 200
        "sharpness": Parameter((0.3,)),  # the power of the likelihood
        "shrinkage": Parameter((50,), minimum=0.01),  # the ridge penalty, in users
        "forgetting": Parameter((0,)),  # the share of known items that get "don't know"
    }

    @staticmethod
    def reader(training: Training, parameters: Parameters, columns: IntArray) -> Arrays:
        """Return the arrays for reading answers about these columns of the panel."""
        if parameters["forgetting"] >= 1:
            raise Unsuitable(f"forgetting = {parameters['forgetting']:g} is not a share. Use less than 1.")
        panel, rank = training.common(panel_of), int(parameters["rank"])
        slots = np.full(training.matrix.shape[1], NONE)
        slots[panel.columns[columns]] = np.arange(len(columns))
        ratings = panel.ratings.T[columns]
        return {
            "slots": slots,
            "ratings": ratings,
            "means": mean_ratings(ratings),
            "chance": panel.chance.T[columns] * np.float32(1 - parameters["forgetting"]),
            "stars": panel.stars.T[columns],
            "users": np.ascontiguousarray(panel.users[:, :rank]),
            "items": np.ascontiguousarray(panel.items[:, :rank]),
            **{name: np.array(value, np.float32) for name, value in {**parameters, "noise": panel.noise}.items()},
        }

    def scores(self, answers: Answers) -> FloatArray:
        """The expected gain of each item."""
        shares, history = self.per_history(self._shares, answers)
        scores: FloatArray = (shares @ self.arrays["users"] @ self.arrays["items"].T)[history]
        return scores

    def per_history(
        self, function: Callable[[IntArray, FloatArray], NDArray[Any]], answers: Answers
    ) -> tuple[NDArray[Any], IntArray]:
        """Call `function(slots, ratings)` once per distinct series of answers. Return the results and each user's row.

        An answer about an item without a slot is passed over.
        """
        slots, ratings = self.arrays["slots"][answers.items], answers.ratings.astype(np.float32)
        _, firsts, history = np.unique(np.hstack([slots, ratings]), axis=0, return_index=True, return_inverse=True)
        read = slots != NONE
        return np.stack([function(slots[user, read[user]], ratings[user, read[user]]) for user in firsts]), history

    def weights(self, slots: IntArray, ratings: FloatArray, power: float) -> FloatArray:
        """Return each panel user's likelihood of giving these answers, to this power, scaled to sum to 1."""
        chance, known = self.arrays["chance"], ratings > 0
        misses = (self.arrays["stars"][slots[known]] - ratings[known, None]) / self.arrays["noise"]
        logs = np.log(1 - chance[slots[~known]]).sum(axis=0)
        logs += (np.log(chance[slots[known]]) - misses**2 / 2).sum(axis=0)
        weights: FloatArray = np.exp(np.maximum(power * (logs - logs.max()), LEAST_LOG_WEIGHT))
        weights /= weights.sum()
        return weights

    def _shares(self, slots: IntArray, ratings: FloatArray) -> FloatArray:
        """Return each panel user's share in the prediction of a weighted ridge regression at these answers."""
        weights = self.weights(slots, ratings, float(self.arrays["sharpness"]))
        means, forgetting = self.arrays["means"][slots], self.arrays["forgetting"]
        own = answer_features(ratings[:, None], means).ravel() / (1 - forgetting)
        theirs = answer_features(self.arrays["ratings"][slots], means).reshape(len(own), len(weights))
        centre = theirs @ weights
        theirs -= centre[:, None]
        weighted = theirs * weights
        covariance = (weighted @ theirs.T).astype(np.float64)
        # 1 / Σw² is the effective number of users. Forgetting adds noise in proportion to a feature's mean square.
        penalty = self.arrays["shrinkage"] * (weights @ weights)
        penalty += forgetting / (1 - forgetting) * (covariance.diagonal() + centre**2)
        slopes = np.linalg.solve(covariance + np.diag(penalty), own - centre)
        shares: FloatArray = weights + slopes.astype(np.float32) @ weighted
        return shares
