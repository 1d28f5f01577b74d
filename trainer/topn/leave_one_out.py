"""Leave-one-out: hide one rating of each user, and see where the item comes in that user's list."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from trainer.arms import FloatArray, IntArray
from trainer.arms.popularity import long_tail
from trainer.models.ranking import top
from trainer.options.arms import Pool
from trainer.parallel import in_spans
from trainer.topn.fits import Scorer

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

    def recommend(span: slice) -> IntArray:
        scores = scorer.scores(span)
        scores[:, ~allowed] = scores[split.matrix[span].nonzero()] = -np.inf
        return top(scores, n, positive=scorer.positive)

    hits = np.vstack(in_spans(recommend, users, SCORES_PER_JOB // items))[split.users] == split.items[:, None]
    return np.where(allowed[split.items], np.where(hits.any(axis=1), hits.argmax(axis=1) + 1, np.inf), np.nan)


def per_user(ranks: FloatArray, metric: str, n: int) -> FloatArray:
    """What each user adds to "hr" (1 for a hit among the first n) or to "arhr" (1 / its rank). NaN stays."""
    credit = 1 / ranks if metric == "arhr" else np.ones_like(ranks)
    return np.select([ranks <= n, ranks > n], [credit, 0], np.nan)
