"""Each item's most similar items. Given Xᵀ in place of X, each user's most similar users."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack

from trainer.models.gram import Floats, Gram
from trainer.models.jobs import in_spans

ENTRIES_PER_JOB = 500_000


def nearest(similarities: Callable[[NDArray[np.intp]], Floats], size: int, neighbours: int) -> csr_array:
    """Keep each row's largest positive similarities, off the diagonal. Ties go to the lower column."""

    def job(span: slice) -> csr_array:
        rows = np.arange(span.start, span.stop)
        values = similarities(rows)
        values[np.arange(len(rows)), rows] = 0
        lowest = np.partition(values, place := max(size - neighbours, 0))[:, place]
        row, column = np.divmod(np.flatnonzero((values >= lowest[:, None]) & (values > 0)), size)
        order = np.lexsort((-values[row, column], row))
        kept = order[np.arange(len(row)) - np.searchsorted(row, row) < neighbours]
        return csr_array((values[row[kept], column[kept]], (row[kept], column[kept])), values.shape, np.float32)

    similarities(np.arange(1))  # whatever is computed on first use is then there for all threads
    return vstack(in_spans(job, size, ENTRIES_PER_JOB // size, "Finding neighbours"))


def nearest_by_cosine(gram: Gram, neighbours: int) -> csr_array:
    """Row i holds the cosines of item i's nearest items."""
    norms = np.sqrt(np.where(gram.diagonal > 0, gram.diagonal, 1))
    return nearest(lambda rows: gram.rows(rows) / np.outer(norms[rows], norms), len(norms), neighbours)


def nearest_by_probability(matrix: csr_array, neighbours: int, alpha: float) -> csr_array:
    """Row i holds Σ_u x_ui·x_uj / ‖x_u‖ / (count_i · count_j^α) for item i's nearest items j.

    On binary input this is P(j | i) as Karypis (2001) weights it: less for users with many items, and for popular j.
    """
    norms = np.sqrt(matrix.astype(np.float64).power(2).sum(axis=1))
    gram = Gram(csr_array(diags_array(np.where(norms > 0, norms, 1) ** -0.5) @ matrix))
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1]).clip(1).astype(np.float64)
    damped = counts**alpha
    return nearest(lambda rows: gram.rows(rows) / np.outer(counts[rows], damped), len(counts), neighbours)
