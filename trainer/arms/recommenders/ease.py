"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019), for answers about any item.

With P = (XᵀX + λI)⁻¹, item i's weight for item j is −P_ij / P_jj. The inverse costs the cube of the number of items, so
the model holds the most rated ones, at least half of them from the long tail, and recommends among those. Any other
item gets the row that it would have if it alone were added to the model.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import FloatArray, IntArray
from trainer.arms.method import Arrays, Parameter, Parameters, powers_of_two
from trainer.arms.recommenders.rows import ROWS_AT_ONCE, ItemRows, sparse_rows
from trainer.arms.training import Training
from trainer.formats import NONE
from trainer.parallel import spans

MODELLED_ITEMS = 2_000


class EaseRecommender(ItemRows):
    space: ClassVar[Mapping[str, Parameter]] = {"penalty": Parameter(powers_of_two(4, 24)[::2], minimum=1)}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        modelled, penalty = training.popularity.most_rated(MODELLED_ITEMS), parameters["penalty"]
        places = np.full(training.matrix.shape[1], NONE)
        places[modelled] = np.arange(len(modelled))
        values, vectors = training.common(_spectrum)
        scaled = vectors / (values + penalty)  # P = scaled @ vectors.T
        diagonal = np.vecdot(scaled, vectors)
        inverse = scaled @ vectors.T if (places[training.readable] == NONE).sum() > len(modelled) else None

        def rows_of(items: IntArray) -> FloatArray:
            rows, outside = np.empty((len(items), len(modelled))), places[items] == NONE
            rows[~outside] = -(scaled[places[items[~outside]]] @ vectors.T) / diagonal
            # With g an outside item's products with the modelled ones, u = Pg and s = G_ii + λ − g·u, the inverse
            # that includes it has P_ij = −u_j / s, and its P_jj is greater by u_j² / s.
            products = training.gram.rows(items[outside])[:, modelled]
            u = products @ scaled @ vectors.T if inverse is None else products @ inverse
            s = training.gram.diagonal[items[outside]] + penalty - np.vecdot(products, u)
            rows[outside] = u / (s[:, None] * diagonal + u**2)
            return rows

        return sparse_rows(training, rows_of, columns=modelled)


def _spectrum(training: Training) -> tuple[FloatArray, FloatArray]:
    """The eigenvalues and eigenvectors of XᵀX among the modelled items, which serve every penalty."""
    modelled = training.popularity.most_rated(MODELLED_ITEMS)
    blocks = [training.gram.rows(modelled[span])[:, modelled] for span in spans(len(modelled), ROWS_AT_ONCE)]
    return np.linalg.eigh(np.vstack(blocks, dtype=np.float64))
