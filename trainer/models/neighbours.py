"""Each item's most similar items. Given Xᵀ in place of X, each user's most similar users."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from trainer.models.gram import Floats, Gram
from trainer.models.ranking import NONE, top
from trainer.parallel import in_spans

ENTRIES_PER_JOB = 1_000_000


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
    size = len(left)
    divisors = np.where(right > 0, right, 1)
    gram.rows([0])  # whatever is computed on first use is then there for all threads

    def job(span: slice) -> csr_array:
        items = np.arange(size)[span]
        # Rounded to float32, quotients that are equal but for rounding tie.
        quotients = (gram.rows(items) / divisors).astype(np.float32)
        quotients[np.arange(len(items)), items] = 0
        best = top(quotients, min(neighbours, size))
        rows, columns = np.nonzero(best != NONE)[0], best[best != NONE]
        return csr_array((quotients[rows, columns] / left[items[rows]], (rows, columns)), quotients.shape, np.float32)

    return csr_array(vstack(in_spans(job, size, ENTRIES_PER_JOB // size, "Finding neighbours")).sorted_indices())
