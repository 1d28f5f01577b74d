"""Leave-one-out: hide one rating of each user, and see where the item comes in that user's list."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import FloatArray, IntArray
from trainer.arms.popularity import long_tail
from trainer.evaluation.replay import Pool
from trainer.models.gram_kernels import Array, Sparse, kernel, parts
from trainer.parallel import in_spans
from trainer.topn.scorers import Scorer

SCORES_PER_JOB = 1_000_000


@dataclass(frozen=True)
class Split:
    matrix: csr_array  # the ratings that stay
    users: IntArray  # those with a hidden rating, ascending
    items: IntArray  # the item hidden from each
    stars: FloatArray  # and its rating


def leave_one_out(matrix: csr_array, rng: np.random.Generator) -> Split:
    """Hide a random rating of every user who has at least two."""
    counts = np.diff(matrix.indptr)
    users = np.flatnonzero(counts > 1)
    hidden = matrix.indptr[users] + rng.integers(counts[users])
    kept = matrix.astype(np.float32, copy=True)
    kept.data[hidden] = 0
    kept.eliminate_zeros()
    return Split(kept, users, matrix.indices[hidden].astype(np.intp), matrix.data[hidden])


def hit_ranks(scorer: Scorer, split: Split, n: int, pool: Pool = "all") -> FloatArray:
    """Each hidden item's rank, from 1, in a list of n unrated items from the pool.

    It is infinite where the list misses the item, and NaN where the pool does not hold it.
    """
    users, items = split.matrix.shape
    allowed = np.ones(items, bool) if pool == "all" else long_tail(np.bincount(split.matrix.indices, minlength=items))
    rated, barred = parts(split.matrix), np.flatnonzero(~allowed)

    def recommend(span: slice) -> IntArray:
        return _lists(scorer.scores(span), span.start, rated, barred, n, np.float32(scorer.floor))

    hits = np.vstack(in_spans(recommend, users, SCORES_PER_JOB // items))[split.users] == split.items[:, None]
    return np.where(allowed[split.items], np.where(hits.any(axis=1), hits.argmax(axis=1) + 1, np.inf), np.nan)


@kernel
def _lists(scores: Array, first: int, rated: Sparse, barred: Array, n: int, floor: np.float32) -> Array:
    """The n best items of each user from `first` on, filled up with −1. Ties go to the lower item."""
    starts, items, _ = rated
    lists = np.full((len(scores), n), -1)
    for number in range(len(scores)):
        row, best, to_beat = scores[number], lists[number], floor
        for item in barred:
            row[item] = floor
        for item in items[starts[first + number] : starts[first + number + 1]]:
            row[item] = floor
        for item in range(len(row)):
            if row[item] > to_beat:
                place = n - 1
                while place and (best[place - 1] < 0 or row[best[place - 1]] < row[item]):
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = item
                to_beat = floor if best[-1] < 0 else row[best[-1]]
    return lists


def per_user(ranks: FloatArray, metric: str, n: int) -> FloatArray:
    """What each user adds to "hr" (1 for a hit among the first n) or to "arhr" (1 / its rank). NaN stays."""
    credit = 1 / ranks if metric == "arhr" else np.ones_like(ranks)
    return np.where(np.isnan(ranks), np.nan, credit * (ranks <= n))
