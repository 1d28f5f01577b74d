"""The paper's accuracy measures, per user. A user with nothing to find gets NaN."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import BoolArray, FloatArray, IntArray
from trainer.arms.popularity import gain
from trainer.arms.ranking import look_up
from trainer.formats import NONE


def ideal(targets: csr_array, asked: IntArray, pool: BoolArray, n: int) -> FloatArray:
    """Return users × n: each user's highest ratings among the items that could have been recommended."""
    user = np.repeat(np.arange(len(asked)), np.diff(targets.indptr))
    keys = user * len(pool) + targets.indices
    asked_keys = (np.arange(len(asked))[:, None] * len(pool) + asked)[asked != NONE]
    stars = targets.data * (pool[targets.indices] & ~np.isin(keys, asked_keys, kind="table"))
    # One sort for all users: an offset per user keeps their ratings together.
    offset = user * (float(stars.max(initial=0)) + 1)
    stars = offset - np.sort(offset - stars)
    place = np.arange(len(user)) - targets.indptr[user]
    best = np.zeros((len(asked), n))
    best[user[place < n], place[place < n]] = stars[place < n]
    return best


def accuracy(
    targets: csr_array, asked: IntArray, pool: BoolArray, recommended: IntArray, cutoffs: Sequence[int]
) -> dict[str, FloatArray]:
    """Return "ndcg@n", "precision@n" and "recall@n" for each cutoff n.

    NDCG has gain 2^r − 1 and discount log2(rank + 1). Any target is a hit, and recall divides by all of a user's
    targets, whether or not they are in the pool or were asked about.
    """
    found, best = look_up(targets, recommended), ideal(targets, asked, pool, recommended.shape[1])
    counted = np.where(best[:, 0] > 0, 1, np.nan)
    discount = 1 / np.log2(np.arange(recommended.shape[1]) + 2)
    dcg, best_dcg = (np.cumsum(gain(stars) * discount, axis=1) for stars in (found, best))
    hits = np.cumsum(found > 0, axis=1)
    fractions = {
        "ndcg": (dcg, best_dcg),
        "precision": (hits, np.arange(1, hits.shape[1] + 1)),
        "recall": (hits, np.diff(targets.indptr)[:, None]),
    }
    return {
        f"{name}@{n}": (above / (below * counted[:, None]))[:, n - 1]
        for name, (above, below) in fractions.items()
        for n in cutoffs
    }
