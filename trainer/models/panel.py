"""A panel of training users, each with a smooth estimate of which items they know and how they would rate them.

One user's ratings are a single noisy draw from their taste. Averages over the smooth estimates need far fewer users.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trainer.parallel import in_spans, one_blas_thread

Indices = NDArray[np.integer[Any]]
Table = NDArray[np.float32]

KNOWING_RANK = 48  # who knows what is seen for every user and item, so it supports many factors
RATING_RANK = 12  # stars are seen for known items only, and support few
GAIN_RANK = 200  # the most that a reader may use
USERS_PER_RANK = 20  # a small panel gets fewer factors
SPARE_VECTORS, POWER_STEPS = 10, 3  # the usual settings of randomised subspace iteration
TINY = 1e-9  # keeps a divisor from being zero

# The logistic regressions for who knows what, by gradient steps with momentum.
ROUNDS = 15  # they stop well short of the optimum, for speed
ITEMS_AT_ONCE = 64  # their tables then stay in the processor's cache
PRIOR = 3  # the ridge penalty on an item's coefficients
FIRST_RATE = 0.5  # as a share of a Newton step, which would overshoot with momentum
MOMENTUM = 0.5
LONGEST_STEP = 0.3  # in one coefficient. A rare item's first steps would be far too long
LARGEST_LOGIT = 12  # no chance is 0 or 1, so that any answer has a finite log likelihood
# Added to spreads, for data in which all users are alike in some respect.
LEAST_COMPONENT_SPREAD, LEAST_ACTIVITY_SPREAD, LEAST_CURVATURE = 1e-3, 0.1, 0.01

# The model of the stars. Each estimate is shrunk, as if some more ratings had shown nothing special.
PRIOR_RATINGS = 5  # for an item's mean and a user's bias
USER_PRIOR = 0.15  # for a user's factors: as if they had rated this share of the items
ITEM_PRIOR = 30  # for an item's factors: as if this many more users had rated it
LEAST_ITEM_PRIOR = 1e-6  # for a factor on which no user differs
LEAST_NOISE = 0.5  # stars. With less, one odd rating would rule out nearly every user


@dataclass(frozen=True, eq=False)
class Panel:
    """The tables are users × modelled items."""

    columns: Indices  # the modelled items
    ratings: Table  # as given, 0 where there is none
    chance: Table  # that the user knows the item
    stars: Table  # their expected rating if they do
    noise: float  # the standard deviation of a rating around that
    gains: Table  # 2^r − 1: half as given, half as expected
    users: Table  # `users @ items.T` approximates the gains, over the whole catalogue
    items: Table

    @property
    def expected_gains(self) -> Table:
        return _expected_gains(self.chance, self.stars)


def _expected_gains(chance: Table, stars: Table) -> Table:
    gains: Table = chance * (np.exp2(stars) - 1)
    return gains


def fit_panel(matrix: csr_array, columns: Indices) -> Panel:
    """Model the given columns of a users × items matrix of stars."""
    ratings = matrix[:, columns].toarray()
    known = (ratings > 0).astype(np.float32)
    most = 1 + len(ratings) // USERS_PER_RANK
    chance = _chance(known, min(KNOWING_RANK, most))
    with one_blas_thread():
        stars = _stars(ratings, known, min(RATING_RANK, most))
        noise = max(LEAST_NOISE, float(np.sqrt((known * (ratings - stars) ** 2).sum() / max(known.sum(), 1))))

        given, expected = np.exp2(ratings) - 1, _expected_gains(chance, stars)
        gains = (given + expected * (given.sum(axis=0) / expected.sum(axis=0).clip(TINY))) / 2
        users = leading(gains.T, GAIN_RANK)
        items = matrix.multiply(np.float32(np.log(2))).expm1().T @ users
        items[columns] = gains.T @ users
    return Panel(columns, ratings, chance, stars, noise, gains, users, items)


def leading(table: Table, rank: int) -> Table:
    """Return about the leading right singular vectors, columns × rank, by randomised subspace iteration."""
    basis = np.random.default_rng(0).standard_normal(
        (table.shape[1], min(rank + SPARE_VECTORS, *table.shape)), np.float32
    )
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(table.T @ (table @ basis))[0]
    image = table @ basis
    vectors: Table = basis @ np.linalg.eigh(image.T @ image)[1][:, ::-1][:, :rank]
    return vectors


def _chance(known: Table, rank: int) -> Table:
    """One logistic regression per item, on the users' number of ratings and principal components.

    Both are computed without the item itself. Otherwise it would predict itself, and seem to tell more about a user
    than it does.
    """
    counts = known.sum(axis=1, keepdims=True) + 1
    scaled = known / np.sqrt(counts)
    with one_blas_thread():
        loadings = leading(scaled - scaled.mean(axis=0), rank)
        loadings /= (scaled @ loadings).std(axis=0) + LEAST_COMPONENT_SPREAD
        sums, centre = known @ loadings, scaled.mean(axis=0) @ loadings
        activity = (np.log(counts - known) - np.log(counts).mean()) / (np.log(counts).std() + LEAST_ACTIVITY_SPREAD)
        # Each item's regression has slightly other inputs. These common ones are near enough to scale the steps of all.
        design = np.hstack([np.ones_like(counts), activity.mean(axis=1, keepdims=True), scaled @ loadings - centre])
        curvature = design.T @ design / len(design) + LEAST_CURVATURE * np.eye(design.shape[1], dtype=np.float32)
        whiten = np.linalg.inv(curvature)

    def regress(items: slice) -> Table:
        own, own_activity, own_loadings = known[:, items].copy(), activity[:, items].copy(), loadings[items].T
        scale = 1 / np.sqrt(counts - own)
        share = (own.sum(axis=0) + 0.5) / (len(own) + 1)  # half a user each way keeps it from 0 and 1
        weights = np.zeros((design.shape[1], len(share)), np.float32)
        weights[0] = np.log(share / (1 - share))

        def predict() -> Table:
            logits = sums @ weights[2:] - own * (own_loadings * weights[2:]).sum(axis=0)
            logits *= scale
            logits += own_activity * weights[1] + (weights[0] - centre @ weights[2:])
            chance: Table = 1 / (1 + np.exp(-logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT, out=logits)))
            return chance

        rate, step = FIRST_RATE / (share * (1 - share) * len(own) + PRIOR), np.zeros_like(weights)
        for _ in range(ROUNDS):
            errors = own - predict()
            total, by_activity = errors.sum(axis=0), np.einsum("ui,ui->i", own_activity, errors)
            errors *= scale
            by_loadings = sums.T @ errors - own_loadings * np.einsum("ui,ui->i", own, errors) - np.outer(centre, total)
            gradient = np.vstack([total, by_activity, by_loadings])
            gradient[1:] -= PRIOR * weights[1:]
            rate[(gradient * step).sum(axis=0) < 0] /= 2  # these items overshot
            step = MOMENTUM * step + (rate * (whiten @ gradient)).clip(-LONGEST_STEP, LONGEST_STEP)
            weights += step
        return predict()

    return np.hstack(in_spans(regress, known.shape[1], ITEMS_AT_ONCE, "Modelling who knows what"))


def _stars(ratings: Table, known: Table, rank: int) -> Table:
    """Item means, plus a shrunken user bias and a few factors of what remains."""
    overall = ratings.sum() / max(known.sum(), 1)
    means = (ratings.sum(axis=0) + PRIOR_RATINGS * overall) / (known.sum(axis=0) + PRIOR_RATINGS)
    deviations = known * (ratings - means)
    counts = known.sum(axis=1, keepdims=True) + PRIOR_RATINGS
    bias = deviations.sum(axis=1, keepdims=True) / counts
    rest = deviations - known * bias
    loadings = leading(rest / np.sqrt(counts), rank)
    users = np.hstack([bias, rest @ loadings / (known @ loadings**2 + USER_PRIOR)])
    items = deviations.T @ users / (known.T @ users**2 + ITEM_PRIOR * (users**2).mean(axis=0) + LEAST_ITEM_PRIOR)
    stars: Table = (means + users @ items.T).clip(0, ratings.max())
    return stars
