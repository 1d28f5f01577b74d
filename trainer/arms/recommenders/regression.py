"""`regression`, which `gslim-plus` and `gslim-dynamic` read with: a regression on users who would answer alike."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.features import answer_features, mean_ratings
from trainer.arms.method import Arrays, Parameter, Parameters, Recommender, Unsuitable
from trainer.arms.training import Training
from trainer.formats import EQUAL, LIKED, NONE, PICKED, Format, Grid, Pair, Rating, Search

if TYPE_CHECKING:
    from trainer.models.panel import Panel

PANEL_USERS = 16_000  # of more training users, a random sample
MODELLED_ITEMS = 2_000
CANDIDATES = 600  # questions come from the most rated askable items
WITH_LIKELIHOOD = 1_000  # readable items. Answers about rarer ones enter the regression, but not its weights
LEAST_LOG_WEIGHT = -25  # adds nothing to any sum, and keeps the processor clear of slow subnormal numbers
LEAST_CHANCE = 1e-6  # of any answer, so that its logarithm is finite
ACTIVITY_SCALE = 10  # so large that the ridge penalty leaves this feature all but free
HALF_STEP = 0.5  # stars: an expected rating is rounded to a whole one
LOGISTIC_SLOPE = 1.7  # with it, the logistic function is within 0.01 of the normal distribution function


def panel_of(training: Training) -> "Panel":
    """Model the most rated items, at least half of them from the long tail if it has that many."""
    from trainer.models.panel import fit_panel

    return fit_panel(training.matrix[_panel_users(training)], training.popularity.most_rated(MODELLED_ITEMS))


def _panel_users(training: Training) -> IntArray:
    return np.random.default_rng(training.seed).permutation(training.matrix.shape[0])[:PANEL_USERS]


def candidates_of(training: Training, most: int | None = None) -> IntArray:
    """Return the panel's columns that may be asked about."""
    return np.flatnonzero(training.askable[training.common(panel_of).columns])[: most or CANDIDATES]


class Regression(Recommender):
    """Weight the panel's users by how likely they are to give these answers, then regress their gains on their own.

    The most rated readable items have a row, given by `slots`, in these arrays of items × panel users: `ratings`,
    `chance` (that the user knows the item, picks it in a grid, or names it in a search) and `stars`; and in `means`.
    For any other readable item i, `raters[starts[i]:starts[i + 1]]` gave the ratings in that part of `given`.
    `users` and `items` are the factors of the gains. `noise` and the parameters are single numbers. For a search,
    `likes` counts the items that each panel user likes.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "rank": Parameter((5, 25, 200), minimum=1, integer=True),  # factors of the gains; the panel has at most 200
        "sharpness": Parameter((0.3,)),  # the power of the likelihood
        "shrinkage": Parameter((50,), minimum=0.01),  # the ridge penalty, in users
        "forgetting": Parameter((0,)),  # the share of known items that are answered as if unknown
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        if parameters["forgetting"] >= 1:
            raise Unsuitable(f"forgetting = {parameters['forgetting']:g} is not a share. Use less than 1.")
        panel, rank = training.common(panel_of), int(parameters["rank"])
        tables = training.shared(_item_tables)
        return {
            **tables,
            "chance": tables["chance"] * np.float32(1 - parameters["forgetting"]),
            "users": np.ascontiguousarray(panel.users[:, :rank]),
            "items": np.ascontiguousarray(panel.items[:, :rank]),
            **{name: np.array(value, np.float32) for name, value in {**parameters, "noise": panel.noise}.items()},
        }

    def scores(self, answers: Answers) -> FloatArray:
        """The expected gain of each item."""
        shares, history = self.per_history(self._shares, answers)
        scores: FloatArray = (shares @ self.arrays["users"] @ self.arrays["items"].T)[history]
        return scores

    @staticmethod
    def per_history(
        function: Callable[[Format, IntArray, FloatArray], NDArray[Any]], answers: Answers
    ) -> tuple[NDArray[Any], IntArray]:
        """Call `function(format, items, coded answers)` once for each distinct series of answers.

        Return the results, and each user's row in them.
        """
        items, coded = answers.items, answers.ratings.astype(np.float32)
        firsts, history = answers.histories()
        named = items != NONE
        results = [function(answers.format, items[user, named[user]], coded[user, named[user]]) for user in firsts]
        return np.stack(results), history

    def weights(self, format: Format, items: IntArray, coded: FloatArray, power: float) -> FloatArray:
        """Return each panel user's likelihood of giving these answers, to this power, scaled to sum to 1."""
        slots = self.arrays["slots"][items]
        if isinstance(format, Pair):
            logs = self._pair_logs(slots.reshape(-1, 2), coded.reshape(-1, 2))
        else:
            known, unknown = (slots != NONE) & (coded > 0), (slots != NONE) & (coded == 0)
            by_known = np.log(self.arrays["chance"][slots[known]])
            if isinstance(format, Rating):
                by_known -= ((self.arrays["stars"][slots[known]] - coded[known, None]) / self.arrays["noise"]) ** 2 / 2
            logs = np.log(1 - self.arrays["chance"][slots[unknown]]).sum(axis=0) + by_known.sum(axis=0)
        weights: FloatArray = np.exp(np.maximum(power * (logs - logs.max()), LEAST_LOG_WEIGHT))
        weights /= weights.sum()
        return weights

    def _pair_logs(self, slots: IntArray, coded: FloatArray) -> FloatArray:
        """Return each panel user's log likelihood of these answers, which are pairs × 2."""
        modelled = (slots != NONE).all(axis=1)
        chance, stars = self.arrays["chance"][slots[modelled]], self.arrays["stars"][slots[modelled]]
        coded, noise = coded[modelled], float(self.arrays["noise"])
        both = chance * chance[:, ::-1]
        higher = _chance_above(HALF_STEP, stars - stars[:, ::-1], noise * 2**0.5)
        wins = both * higher + (chance - both) * _chance_above(LIKED - HALF_STEP, stars, noise)
        equal = both[:, 0] * (1 - higher.sum(axis=1))
        neither = 1 - wins.sum(axis=1) - equal
        given = np.vstack([wins[coded == PICKED], equal[coded[:, 0] == EQUAL], neither[~coded.any(axis=1)]])
        logs: FloatArray = np.log(given.clip(LEAST_CHANCE)).sum(axis=0)
        return logs

    def _ratings(self, items: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the panel's ratings of these items, and their means. An item that is not readable has none."""
        slots, starts = self.arrays["slots"][items], self.arrays.get("starts")  # bundles of release 0.1.0 lack it
        if (slots != NONE).all():
            return self.arrays["ratings"][slots], self.arrays["means"][slots]
        ratings = np.zeros((len(items), len(self.arrays["users"])), np.float32)
        for row, item, slot in zip(ratings, items, slots, strict=True):
            if slot != NONE:
                row[:] = self.arrays["ratings"][slot]
            elif starts is not None:
                span = slice(starts[item], starts[item + 1])
                row[self.arrays["raters"][span]] = self.arrays["given"][span]
        return ratings, mean_ratings(ratings)

    def _shares(self, format: Format, items: IntArray, coded: FloatArray) -> FloatArray:
        """Return each panel user's share in the prediction of a weighted ridge regression at these answers."""
        weights = self.weights(format, items, coded, float(self.arrays["sharpness"]))
        (ratings, means), forgetting = self._ratings(items), self.arrays["forgetting"]
        own = answer_features(format, coded[:, None], means).ravel() / (1 - forgetting)
        theirs = answer_features(format, ratings, means).reshape(len(own), len(weights))
        if isinstance(format, Search):
            # To name five favourites is no sign of liking many items, so the number liked is held at its mean.
            activity = ACTIVITY_SCALE * np.log(self.arrays["likes"])
            own, theirs = np.append(own, activity @ weights), np.vstack([theirs, activity])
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


def _item_tables(training: Training) -> Arrays:
    """Return the arrays of `Regression` that depend on the readable items, and on no parameter."""
    panel = training.common(panel_of)
    columns = np.flatnonzero(np.isin(panel.columns, training.readable))[:WITH_LIKELIHOOD]
    slots = np.full(training.matrix.shape[1], NONE)
    slots[panel.columns[columns]] = np.arange(len(columns))
    ratings, chance, stars = (table.T[columns] for table in (panel.ratings, panel.chance, panel.stars))
    tables = {"slots": slots, "ratings": ratings, "means": mean_ratings(ratings)}
    if isinstance(training.format, Grid | Search):
        tables["chance"] = (chance * _chance_above(LIKED - HALF_STEP, stars, panel.noise)).clip(LEAST_CHANCE)
    else:
        tables |= {"chance": chance, "stars": stars}
    if isinstance(training.format, Search):
        tables["likes"] = 1 + (panel.ratings >= LIKED).sum(axis=1, dtype=np.float32)
        tables["chance"] /= tables["likes"]

    others = training.matrix[_panel_users(training)]
    others.data[(slots[others.indices] != NONE) | ~np.isin(others.indices, training.readable)] = 0
    others.eliminate_zeros()
    by_item = others.tocsc()
    return tables | {"starts": by_item.indptr, "raters": by_item.indices, "given": by_item.data}


def _chance_above(threshold: float, expected: FloatArray, noise: float) -> FloatArray:
    """Return the chance that a value with about normal noise around `expected` exceeds the threshold."""
    chance: FloatArray = 1 / (1 + np.exp((threshold - expected) * (LOGISTIC_SLOPE / noise)))
    return chance
