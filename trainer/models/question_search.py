"""Choose a fixed questionnaire by the NDCG that a joint ridge regression on its answers reaches on the panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from trainer.models.panel import TINY, Indices, Table, leading
from trainer.models.ranking import NONE
from trainer.parallel import one_blas_thread, spans
from trainer.progress import track

Mask = NDArray[np.bool_]

LENGTH = 10  # of the lists that are judged
CONTENDERS = 400  # the items of a pool that lists are made from. Others hardly ever reach a list
SHORTLIST = 250  # the candidates for one place that explain most variance get a first NDCG, on a few users
FIRST_JUDGES = 1_200  # those users
FINALISTS = 40  # the best of the shortlist get another NDCG, on all users
RECONSIDERED = 20  # items. Choosing later ones a second time costs as much, and gained nothing on validation users
PENALTY = 30  # of the ridge regression, in users: a feature that few users have counts for little
SCREENING_RANK = 40  # components of the gains, whose explained variance decides the shortlist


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
    features: Callable[[int], Table],
    candidates: Indices,
    gains: Table,
    pools: Sequence[tuple[Mask, float]],
    count: int,
    *,
    stage: int,
    paired: bool = False,
) -> Indices:
    """Return up to `count` places in `candidates`, which are columns of `gains`, in the order to ask them.

    `gains` is users × items, with the users in random order. A pool marks the items that a list may hold, and has a
    weight. The aim is Σ weight · log NDCG. Items are added one at a time, and after `stage` of them each of those is
    chosen again in view of the others.

    If `paired`, each two items make one question. `features(partner)` describes the answers when each candidate is
    shown beside that one, or alone for NONE, as candidates × features × users.
    """
    size = 2 if paired else 1
    chosen = np.full((min(count, len(candidates)) // size, size), NONE)
    answered: dict[int, Table] = {}  # each question's features
    places = []
    for span in spans(chosen.size, stage):
        places += [*range(chosen.size)[span]] * (2 if span.stop <= RECONSIDERED else 1)
    uncorrelated = lru_cache(maxsize=1)(lambda partner: _uncorrelated(features(partner)))
    with one_blas_thread():
        centred = gains - gains.mean(axis=0)
        tastes = centred @ leading(centred, SCREENING_RANK)
        judged = [_Pool.of(gains, members, weight) for members, weight in pools]
        for place in track(places, "Choosing questions"):
            question, side = divmod(place, size)
            holder, chosen[question, side] = chosen[question, side], NONE
            offered = uncorrelated(chosen[question, side - 1])  # the partner; in a question of one item, now NONE
            answered.pop(question, None)
            design = np.vstack([offered[0, :0], *answered.values()], dtype=np.float64)
            best = _best(offered, design, candidates, tastes, judged, chosen[chosen != NONE], holder)
            chosen[question, side], answered[question] = best, offered[best].copy()
    return chosen.ravel()


def _uncorrelated(features: Table) -> Table:
    """Centre each candidate's features, and take out of each what the earlier ones say about it."""
    centred: Table = features - features.mean(axis=2, keepdims=True)
    for earlier, later in combinations(np.moveaxis(centred, 1, 0), 2):
        later -= earlier * (np.vecdot(earlier, later) / np.vecdot(earlier, earlier).clip(TINY))[:, None]
    return centred


def _best(
    features: Table,
    design: NDArray[np.float64],
    candidates: Indices,
    tastes: Table,
    pools: list[_Pool],
    others: Indices,
    holder: int,
) -> int:
    """Return the best candidate to add to the `others`, whose centred features are the rows of `design`.

    The place's present `holder`, if there is one, always takes part.
    """
    _, width, users = features.shape
    root = np.linalg.cholesky(design @ design.T + PENALTY * np.eye(len(design)))
    # The regression on the others' answers predicts basisᵀ · basis · y.
    basis = np.vstack([np.full(users, users**-0.5), np.linalg.inv(root) @ design]).astype(np.float32)

    # What a candidate's answer adds to the others'. Its features count as uncorrelated, and the others'
    # regression as a projection; both are nearly so.
    news = features.reshape(-1, users)
    news = news - news @ basis.T @ basis
    news /= np.sqrt(np.einsum("fu,fu->f", news, news) + PENALTY)[:, None]
    explained = ((news @ tastes) ** 2).reshape(len(candidates), -1).sum(axis=1)
    if holder != NONE:
        explained[holder] = np.inf
    shortlist = np.setdiff1d(np.argsort(-explained, kind="stable"), others, assume_unique=True)[:SHORTLIST]
    news = news.reshape(features.shape)[shortlist]

    fits = []
    for pool in pools:
        # Taking out each user's own leverage gives the order of a regression that never saw them.
        scores = basis.T @ (basis @ pool.gains) - (basis**2).sum(axis=0)[:, None] * pool.gains
        slopes = (news.reshape(-1, users) @ pool.gains).reshape(len(shortlist), width, -1)
        barred = np.isin(pool.columns, candidates[others]) | (pool.columns == candidates[shortlist, None])
        fits.append((pool, scores, np.argsort(-scores, axis=1), slopes, barred))

    def merits(field: Indices, judges: int) -> NDArray[np.float64]:
        total = np.zeros(len(field))
        for pool, scores, order, slopes, barred in fits:
            ndcg = _ndcg(scores[:judges], order, news[field], slopes[field], pool.gains, pool.best, barred[field])
            total += pool.weight * np.log(ndcg + TINY)
        return total

    first = merits(np.arange(len(shortlist)), FIRST_JUDGES)
    finalists = np.union1d(np.argsort(-first, kind="stable")[:FINALISTS], [0])  # a holder heads the shortlist
    return int(shortlist[finalists[merits(finalists, users).argmax()]])


@njit(cache=True)  # type: ignore[untyped-decorator]
def _ndcg(
    scores: Table, order: Indices, news: Table, slopes: Table, gains: Table, best: Indices, barred: Mask
) -> NDArray[np.float64]:
    """Return each candidate's mean NDCG, once its answer has moved the scores by `news · slopes`."""
    totals, counted = np.zeros(len(news)), np.zeros(len(news))
    discount = 1 / np.log2(np.arange(LENGTH) + 2.0)
    width = news.shape[1]
    low, high = np.zeros((len(news), width)), np.zeros((len(news), width))
    for candidate, feature in np.ndindex(len(news), width):
        for slope in slopes[candidate, feature][~barred[candidate]]:
            low[candidate, feature] = np.minimum(low[candidate, feature], slope)
            high[candidate, feature] = np.maximum(high[candidate, feature], slope)

    top, found = np.empty(LENGTH), np.empty(LENGTH)
    for user, candidate in np.ndindex(len(scores), len(news)):
        reach = 0.0  # the most that this user's answer adds to any score
        for feature in range(width):
            value = news[candidate, feature, user]
            reach += max(value * low[candidate, feature], value * high[candidate, feature])
        top[:], found[:] = -np.inf, 0
        for rank in range(order.shape[1]):
            item = order[user, rank]
            if scores[user, item] + reach < top[-1]:
                break  # no later item can enter the list
            gain, score = gains[user, item], scores[user, item]
            for feature in range(width):
                value = news[candidate, feature, user]
                score += value * (slopes[candidate, feature, item] - value * gain)  # without the user's own part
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
