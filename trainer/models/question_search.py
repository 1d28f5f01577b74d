"""Choose a fixed questionnaire by the NDCG that a joint ridge regression on its answers reaches on the panel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from trainer.models.panel import Indices, Table, leading
from trainer.parallel import one_blas_thread
from trainer.progress import track

Mask = NDArray[np.bool_]

LENGTH = 10  # of the lists that are judged
CONTENDERS = 400  # the items of a pool that lists are made from
SHORTLIST = 250  # the candidates for one place that explain most variance get a first NDCG, on a few users
HEAT_USERS = 1_200
FINALISTS = 40  # the best of those get another, on all users
STAGE = 5  # after this many questions, each of them is chosen again in view of the others
PENALTY = 30
SCREENING_RANK = 40


@dataclass(frozen=True, eq=False)
class _Pool:
    weight: float
    columns: Indices
    gains: Table  # users × columns
    best: Indices  # each user's columns by falling gain

    @classmethod
    def of(cls, gains: Table, members: Mask, weight: float) -> "_Pool":
        order = np.argsort(-gains.mean(axis=0), kind="stable")
        columns = order[members[order]][:CONTENDERS]
        own = np.ascontiguousarray(gains[:, columns])
        return cls(weight, columns, own, np.argsort(-own, axis=1))


def choose_questions(
    features: Table, candidates: Indices, gains: Table, pools: Sequence[tuple[Mask, float]], count: int
) -> Indices:
    """Return up to `count` places in `candidates`, which are columns of `gains`, in the order to ask them.

    `features` is candidates × 2 × users, `gains` is users × items, with the users in random order.
    A pool marks the items that a list may hold, and has a weight. The aim is Σ weight · log NDCG.
    """
    with one_blas_thread():
        centred = gains - gains.mean(axis=0)
        tastes = centred @ leading(centred, SCREENING_RANK)
        judged = [_Pool.of(gains, members, weight) for members, weight in pools]
        chosen: list[int] = []
        count = min(count, len(candidates))
        for start in track(range(0, count, STAGE), "Choosing questions"):
            for place in [*range(start, min(start + STAGE, count))] * 2:
                others, holder = chosen[:place] + chosen[place + 1 :], chosen[place : place + 1]
                chosen[place : place + 1] = [_best(features, candidates, tastes, judged, others, holder)]
    return np.array(chosen, np.int64)


def _best(
    features: Table, candidates: Indices, tastes: Table, pools: list[_Pool], others: list[int], holder: list[int]
) -> int:
    """Return the best candidate to add to `others`. The place's present `holder` always takes part."""
    users = features.shape[2]
    design = features[others].reshape(-1, users).astype(np.float64)
    design -= design.mean(axis=1, keepdims=True)
    root = np.linalg.cholesky(design @ design.T + PENALTY * np.eye(len(design)))
    # The regression on the others' answers predicts basisᵀ · basis · y.
    basis = np.vstack([np.full(users, users**-0.5), np.linalg.solve(root, design)]).astype(np.float32)

    # What a candidate's answer adds to the others'. Its two features count as uncorrelated, and the others'
    # regression as a projection; both are nearly so.
    news = features.reshape(-1, users)
    news = news - news @ basis.T @ basis
    news /= np.sqrt(np.einsum("fu,fu->f", news, news) + PENALTY)[:, None]
    explained = ((news @ tastes) ** 2).reshape(len(candidates), -1).sum(axis=1)
    explained[holder] = np.inf
    shortlist = np.setdiff1d(np.argsort(-explained, kind="stable"), others, assume_unique=True)[:SHORTLIST]
    news = news.reshape(features.shape)[shortlist]

    fits = []
    for pool in pools:
        # Taking out each user's own leverage gives the order of a regression that never saw them.
        scores = basis.T @ (basis @ pool.gains) - (basis**2).sum(axis=0)[:, None] * pool.gains
        slopes = (news.reshape(-1, users) @ pool.gains).reshape(len(shortlist), 2, -1)
        barred = np.isin(pool.columns, candidates[others]) | (pool.columns == candidates[shortlist, None])
        fits.append((pool, scores, np.argsort(-scores, axis=1), slopes, barred))

    def merits(field: Indices, judges: int) -> NDArray[np.float64]:
        total = np.zeros(len(field))
        for pool, scores, order, slopes, barred in fits:
            ndcg = _ndcg(scores[:judges], order, news[field], slopes[field], pool.gains, pool.best, barred[field])
            total += pool.weight * np.log(ndcg + 1e-9)
        return total

    heat = merits(np.arange(len(shortlist)), HEAT_USERS)
    finalists = np.union1d(np.argsort(-heat, kind="stable")[:FINALISTS], [0])
    return int(shortlist[finalists[merits(finalists, users).argmax()]])


@njit(cache=True)  # type: ignore[untyped-decorator]
def _ndcg(
    scores: Table, order: Indices, news: Table, slopes: Table, gains: Table, best: Indices, barred: Mask
) -> NDArray[np.float64]:
    """Return each candidate's mean NDCG, once its answer has moved the scores by `news · slopes`."""
    totals, counted = np.zeros(len(news)), np.zeros(len(news))
    discount = 1 / np.log2(np.arange(LENGTH) + 2.0)
    low, high = np.zeros((len(news), 2)), np.zeros((len(news), 2))
    for candidate, feature in np.ndindex(len(news), 2):
        for slope in slopes[candidate, feature][~barred[candidate]]:
            low[candidate, feature] = np.minimum(low[candidate, feature], slope)
            high[candidate, feature] = np.maximum(high[candidate, feature], slope)

    top, found = np.empty(LENGTH), np.empty(LENGTH)
    for user, candidate in np.ndindex(len(scores), len(news)):
        a, b = news[candidate, 0, user], news[candidate, 1, user]
        reach = max(a * low[candidate, 0], a * high[candidate, 0]) + max(b * low[candidate, 1], b * high[candidate, 1])
        top[:], found[:] = -np.inf, 0
        for rank in range(order.shape[1]):
            item = order[user, rank]
            if scores[user, item] + reach < top[-1]:
                break  # no later item can enter the list
            gain = gains[user, item]
            score = scores[user, item] + a * (slopes[candidate, 0, item] - a * gain)
            score += b * (slopes[candidate, 1, item] - b * gain)
            if score > top[-1] and not barred[candidate, item]:
                place = LENGTH - 1
                while place and top[place - 1] < score:
                    top[place], found[place] = top[place - 1], found[place - 1]
                    place -= 1
                top[place], found[place] = score, gain

        reached, ideal, place = 0.0, 0.0, 0
        for rank in range(best.shape[1]):
            if not barred[candidate, best[user, rank]]:
                reached += found[place] * discount[place]
                ideal += gains[user, best[user, rank]] * discount[place]
                place += 1
                if place == LENGTH:
                    break
        if ideal > 0:
            totals[candidate] += reached / ideal
            counted[candidate] += 1
    return totals / np.maximum(counted, 1)
