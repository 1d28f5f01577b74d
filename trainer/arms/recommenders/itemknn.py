"""Item-based nearest neighbours."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import FloatArray, IntArray
from trainer.arms.method import Arrays, Parameter, Parameters
from trainer.arms.recommenders.rows import ItemRows, sparse_rows
from trainer.arms.training import Training


class ItemKnn(ItemRows):
    """An answer about item i counts for its nearest items j, by G_ij / (‖x_i‖ · ‖x_j‖^damping).

    With `damping` 1 this is the cosine. Less favours the neighbours that many have rated.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "neighbours": Parameter((25, 200, 1600), minimum=1, integer=True),
        "damping": Parameter((0.5, 1)),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        gram = training.gram
        norms = np.sqrt(np.where(gram.diagonal > 0, gram.diagonal, 1)).astype(np.float32)
        gram.rows([0])  # whatever is computed on first use is then there for all threads

        def similarities(items: IntArray) -> FloatArray:
            rows: FloatArray = gram.rows(items) / (norms[items, None] * norms ** parameters["damping"])
            return rows

        return sparse_rows(training, similarities, most=int(parameters["neighbours"]))
