"""Reading the answers x as xW, with a SLIM matrix W."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters
from trainer.arms.recommenders.rows import ItemRows, sparse_rows
from trainer.arms.training import Training
from trainer.parallel import parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Slim(ItemRows):
    """Ordinary SLIM, trained on all items."""

    space: ClassVar[Mapping[str, Parameter]] = {"l1": Parameter([64]), "lf": Parameter([2**8, 2**12, 2**16])}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        weights = training.common(trained_slim, parameters["l1"], parameters["lf"])
        return sparse_rows(training, lambda items: weights[items].toarray())


class SlimRows(Method):
    """A fixed questionnaire with its own recommender: the arrays `questions` and `weights`, those items' rows of W."""

    def scores(self, answers: Answers) -> FloatArray:
        matches = answers.items[:, :, None] == self.arrays["questions"]
        ratings = (matches * answers.ratings[:, :, None]).sum(axis=1, dtype=np.float64)
        # Summed in double precision and then rounded, equal scores stay equal whatever the batch.
        weights = self.arrays["weights"].astype(np.float64)
        scores = np.empty((len(answers), weights.shape[1]), np.float32)
        for part in parts(*scores.shape):
            scores[part] = ratings[part] @ weights
        return scores


def trained_slim(training: Training, l1: float, lf: float) -> "csr_array":
    from trainer.models.slim import slim

    return slim(training.gram, l1=l1, lf=lf)
