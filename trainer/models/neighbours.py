"""Each item's most similar items. Given Xᵀ in place of X, each user's most similar users."""

import heapq

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from trainer.models.gram import Floats, Gram
from trainer.models.gram_kernels import Array, kernel
from trainer.parallel import in_spans

ENTRIES_PER_JOB = 1_000_000
LAST = 2**31 - 1


def nearest_by_cosine(gram: Gram, neighbours: int) -> csr_array:
    """Row i holds the cosines of item i's nearest items."""
    norms = np.sqrt(gram.diagonal)
    return _nearest(gram, norms, norms, neighbours)


def evened_gram(matrix: csr_array) -> Gram:
    """Σ_u x_ui·x_uj / ‖x_u‖, in which users with many items count for less."""
    norms = np.sqrt(matrix.astype(np.float64).power(2).sum(axis=1))
    return Gram(csr_array(diags_array(np.where(norms > 0, norms, 1) ** -0.5) @ matrix))


def nearest_by_probability(evened: Gram, neighbours: int, alpha: float) -> csr_array:
    """Row i holds the `evened_gram` over count_i · count_j^α, for item i's nearest items j.

    On binary input this is P(j | i) as Karypis (2001) weights it: less for users with many items, and for popular j.
    """
    counts = np.bincount(evened.matrix.indices, minlength=len(evened.diagonal)).astype(np.float64)
    return _nearest(evened, counts, counts**alpha, neighbours)


def _nearest(gram: Gram, left: Floats, right: Floats, neighbours: int) -> csr_array:
    """Keep each row's largest positive G_ij / (left_i · right_j), off the diagonal. Ties go to the lower column."""
    size, block = len(left), gram.above(-1)
    items, right = block.items, right[block.items]
    gram.rows([0])  # whatever is computed on first use is then there for all threads

    def job(span: slice) -> csr_array:
        ranks = gram.ranks[span]
        rows = block.rows(ranks)
        rows[np.arange(len(ranks)), ranks] = 0
        return csr_array(_largest(rows, left[span], right, items, min(neighbours, size)), rows.shape)

    return csr_array(vstack(in_spans(job, size, ENTRIES_PER_JOB // size, "Finding neighbours")).sorted_indices())


@kernel
def _largest(rows: Array, left: Array, right: Array, items: Array, count: int) -> tuple[Array, Array, Array]:
    """The data, indices and indptr of each row's largest quotients.

    A quotient is rounded to float32, so that those which are equal but for rounding tie. Its bits order as it does,
    and make one key with its item's.
    """
    values, columns = np.empty(len(rows) * count, np.float32), np.empty(len(rows) * count, np.int32)
    starts, end = np.zeros(len(rows) + 1, np.int32), 0
    for number, row in enumerate(rows):
        best, floor = [0] * count, 0.0
        for j in range(len(row)):
            if row[j] > floor * right[j]:
                heapq.heappushpop(best, np.int64(np.float32(row[j] / right[j]).view(np.int32)) << 32 | LAST - items[j])
                floor = float(np.int32(best[0] >> 32).view(np.float32)) * (1 - 1e-6)
        for key in best:
            if key:
                values[end], columns[end] = np.int32(key >> 32).view(np.float32) / left[number], LAST - (key & LAST)
                end += 1
        starts[number + 1] = end
    return values[:end], columns[:end], starts
