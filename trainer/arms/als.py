"""An example of an own recommender on another library, to copy: the matrix factorisation of `implicit`.

The library trains, saves, loads and scores. The model travels in the bundle as a file of its own.
"""

from collections.abc import Mapping
from io import BytesIO
from typing import ClassVar

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from trainer.arms import Answers, FloatArray, Learned, Parameter, Parameters, Recommender, Training

CANDIDATES = 1_000  # the best items, which get a score


class Als(Recommender):
    """With `binary`, every training rating counts as 1. A title that holds the text `leave_out` gets no score."""

    space: ClassVar[Mapping[str, Parameter]] = {
        "factors": Parameter([4, 16, 64], minimum=1, integer=True),
        "binary": Parameter([False, True]),
        "leave_out": Parameter([""]),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Learned:
        ratings = training.matrix.sign() if parameters["binary"] else training.matrix
        with threadpool_limits(1, "blas"):  # implicit has threads of its own
            model = AlternatingLeastSquares(int(parameters["factors"]), regularization=10, random_state=training.seed)
            model.fit(_for_implicit(ratings), show_progress=False)
        model.save(file := BytesIO())
        word = parameters["leave_out"]
        left_out = [column for column, item in enumerate(training.items) if word and word in item.title]
        return {"model.npz": file.getvalue(), "left_out": np.array(left_out, np.int32)}

    def __init__(self, learned: Learned) -> None:
        super().__init__(learned)
        with threadpool_limits(1, "blas"):
            self.model = AlternatingLeastSquares.load(BytesIO(self.files["model.npz"]))

    def scores(self, answers: Answers) -> FloatArray:
        shape = len(answers), len(self.model.item_factors)
        users, places = np.nonzero(answers.ratings)
        liked = csr_matrix((answers.ratings[users, places], (users, answers.items[users, places])), shape)
        items, values = self.model.recommend(
            np.arange(len(answers)), _for_implicit(liked), N=min(CANDIDATES, shape[1]), recalculate_user=True
        )
        scores = np.zeros(shape, np.float32)
        np.put_along_axis(scores, items, values.clip(0), axis=1)
        scores[:, self.arrays["left_out"]] = 0
        return scores


def _for_implicit(matrix: csr_matrix) -> csr_matrix:
    """It takes only SciPy's older class, with 32-bit numbers."""
    return csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape, np.float32)
