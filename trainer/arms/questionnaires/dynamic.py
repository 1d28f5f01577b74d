"""`gslim-dynamic`: each page is the one expected to tell most about this user's taste, given their answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, BoolArray, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters
from trainer.arms.popularity import descending
from trainer.arms.questionnaires.plus import BestLists
from trainer.arms.recommenders.regression import WITH_LIKELIHOOD, Regression, candidates_of, panel_of
from trainer.arms.training import Training
from trainer.formats import Format, Grid

TASTE_RANK = 24  # components of taste, for choosing one rating
DRAWS = 400  # panel users that stand in for the participant
OPENING_DRAWS = 2_000  # for the first two ratings, while the weights are still spread widely

GRID_TASTE_RANK, GRID_DRAWS = 48, 800  # a grid tells more than a rating, so finer detail pays
TASTE_ITEMS = 1_000  # of each pool: those with the highest mean gain
LEAST_VARIANCE = 1e-3  # added to that of a pick, so that one which is all but certain does not seem to tell anything
LISTED = 10  # an item's expected gain is compared with the mean of so many best ones
STEEPNESS = 4  # the power of that ratio: an item half as good as those costs next to nothing to show
TINY = 1e-9  # keeps a divisor from being zero


class Dynamic(Regression, Method):
    """Further arrays: `candidates`; and a row per panel user in `tastes`, a short summary of their gains, and in
    `outlook`, their expected `answer_features` for every candidate.

    For ratings there are also the candidates' `variances`. For grids there are the `opening` grid, and the `pools` as
    masks of the candidates.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        **Regression.space,
        "familiarity": Parameter((0.45,)),
        "forgetting": Parameter((0.2,)),
    }
    formats = ("rating", "grid")
    recommender = "regression"

    @classmethod
    def space_for(cls, format: Format) -> Mapping[str, Parameter]:
        """Nothing is tuned for grids, as each trial would have to choose thousands of them."""
        if not isinstance(format, Grid):
            return cls.space
        rank = replace(Regression.space["rank"], grid=(100,))
        return {**BestLists.space, **Regression.space, "rank": rank, "caution": Parameter((1,))}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        columns, is_grid = training.common(panel_of).columns, isinstance(training.format, Grid)
        candidates = columns[candidates_of(training, WITH_LIKELIHOOD) if is_grid else candidates_of(training)]
        arrays = {**super().fit(replace(training, reach=candidates), parameters), "candidates": candidates}
        chance = arrays["chance"]
        if is_grid:
            return arrays | {
                "opening": BestLists.fit(replace(training, questions=training.format.size), parameters)["questions"],
                "pools": np.array([training.popularity.pool(name)[candidates] for name in training.pools]),
                "tastes": training.common(_tastes_by_pool),
                "outlook": np.ascontiguousarray(chance.T),
            }
        deviations = arrays["stars"] - arrays["means"][:, None]
        return arrays | {
            "tastes": training.common(_tastes),
            "variances": np.average(deviations**2, axis=1, weights=chance) + arrays["noise"] ** 2,
            "outlook": np.ascontiguousarray(np.vstack([chance, chance * deviations]).T),
        }

    def questions(self, answers: Answers) -> IntArray:
        if isinstance(answers.format, Grid) and not answers.asked:
            return self.arrays["opening"]
        choose = self._next_grid if isinstance(answers.format, Grid) else self._by_merit
        places, history = self.per_history(choose, answers)
        questions: IntArray = self.arrays["candidates"][places][history]
        return questions

    def reach(self) -> IntArray:
        return self.arrays["candidates"]

    def _by_merit(self, format: Format, items: IntArray, ratings: FloatArray) -> IntArray:
        """Order the candidates by the variance of taste that their rating would explain, times P(known)^familiarity."""
        drawn, weights = _thin(self.weights(format, items, ratings, 1), OPENING_DRAWS if len(items) < 2 else DRAWS)
        tastes = self.arrays["tastes"][drawn]
        moments = np.vstack([weights, (tastes - weights @ tastes).T * weights]) @ self.arrays["outlook"][drawn]
        # The two features' means, and their covariances with taste.
        (known, liking), (with_known, with_liking) = np.hsplit(moments[0], 2), np.hsplit(moments[1:], 2)
        by_knowing = (with_known**2).sum(axis=0) / (known * (1 - known))
        by_rating = ((with_liking - with_known * liking / known) ** 2).sum(axis=0) / (known * self.arrays["variances"])
        return descending((by_knowing + by_rating) * known ** self.arrays["familiarity"])

    def _next_grid(self, format: Format, items: IntArray, coded: FloatArray) -> IntArray:
        """Fill a grid one candidate at a time, by the variance of taste that its pick explains beyond those before it.

        That merit is multiplied by exp(−caution · cost), since an item that is shown cannot be recommended.
        """
        drawn, weights = _thin(self.weights(format, items, coded, 1), GRID_DRAWS)
        tastes, picks = self.arrays["tastes"][drawn], self.arrays["outlook"][drawn]
        chance = weights @ picks
        picks -= chance
        with_taste = picks.T @ (tastes * weights[:, None])  # each pick's covariances with taste
        variances = chance * (1 - chance) + LEAST_VARIANCE
        is_open = ~np.isin(self.arrays["candidates"], items)
        gains = self.arrays["items"][self.arrays["candidates"]] @ (weights @ self.arrays["users"][drawn])
        discount = np.exp(-self.arrays["caution"] * _cost(gains * is_open, self.arrays["pools"]))

        grid = np.empty(min(format.size, int(is_open.sum())), np.intp)
        factors = np.zeros((len(grid), len(chance)), np.float32)  # rows of the Cholesky factor of the picks' covariance
        for place in range(len(grid)):
            merits = np.vecdot(with_taste, with_taste) / variances * discount
            grid[place] = best = np.where(is_open, merits, -np.inf).argmax()
            is_open[best], spread = False, np.sqrt(variances[best])
            # Take out of every candidate what this one's pick says about it.
            factors[place] = ((picks[:, best] * weights) @ picks - factors[:, best] @ factors) / spread
            with_taste -= np.outer(factors[place], with_taste[best] / spread)
            variances = np.maximum(variances - factors[place] ** 2, LEAST_VARIANCE)
        return grid


def _cost(gains: FloatArray, pools: BoolArray) -> FloatArray:
    """How much each candidate would be missed from the lists: about 1 for each pool in which it is among the best."""
    own = gains.clip(0) * pools
    best = np.sort(own)[:, -LISTED:].mean(axis=1, keepdims=True)
    cost: FloatArray = ((own / (best + TINY)) ** STEEPNESS).sum(axis=0)
    return cost


def _thin(weights: FloatArray, draws: int) -> tuple[IntArray, FloatArray]:
    """Return the users at evenly spaced quantiles of the weights, and the share of the draws that each one got."""
    total = np.cumsum(weights)
    drawn, times = np.unique(np.searchsorted(total, (np.arange(draws) + 0.5) / draws * total[-1]), return_counts=True)
    return drawn, (times / draws).astype(np.float32)


def _tastes(training: Training) -> FloatArray:
    return _components(_evened(training.common(panel_of).expected_gains), TASTE_RANK)


def _tastes_by_pool(training: Training) -> FloatArray:
    """Each pool's gains have the same variance in these tastes. Otherwise the popular items would decide alone."""
    panel = training.common(panel_of)
    gains, blocks = panel.expected_gains, []
    order = descending(gains.mean(axis=0))
    for name in training.pools:
        block = _evened(gains[:, order[training.popularity.pool(name)[panel.columns[order]]][:TASTE_ITEMS]])
        blocks.append(block / (np.sqrt(block.var(axis=0).sum()) + TINY))
    return _components(np.hstack(blocks), GRID_TASTE_RANK)


def _evened(gains: FloatArray) -> FloatArray:
    """Scale heavy raters down, or they would set every question."""
    evened: FloatArray = gains / (np.sqrt(np.linalg.norm(gains, axis=1, keepdims=True)) + TINY)
    return evened


def _components(table: FloatArray, rank: int) -> FloatArray:
    from trainer.models.panel import leading
    from trainer.parallel import one_blas_thread

    with one_blas_thread():
        components: FloatArray = table @ leading(table, rank)
    return components
