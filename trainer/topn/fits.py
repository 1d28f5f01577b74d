"""From ratings and parameters to a scorer, for each model that is compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix

from trainer.arms import Training
from trainer.errors import InputError
from trainer.models.bprknn import bprknn
from trainer.models.gram import Gram
from trainer.models.gram_kernels import Sparse, add_product, parts
from trainer.models.greedy_slim import greedy_slim
from trainer.models.neighbours import evened_gram, nearest_by_cosine, nearest_by_probability
from trainer.models.puresvd import Factors, project, puresvd
from trainer.models.slim import slim
from trainer.parallel import one_blas_thread


class Scorer(Protocol):
    """A fitted model: two matrices whose product holds every user's scores."""

    positive: ClassVar[bool]  # whether only items with a positive score are recommended

    def scores(self, users: slice) -> NDArray[np.float32]:
        """Users × items."""

    @property
    def size(self) -> int:
        """How many numbers were learned."""


@dataclass(frozen=True)
class SparseProduct:
    """XW for a model of items, or SX for a model of users."""

    left: csr_array
    right: csr_array
    size: int
    positive: ClassVar[bool] = True

    def scores(self, users: slice) -> NDArray[np.float32]:
        scores = np.zeros((users.stop - users.start, self.right.shape[1]), np.float32)
        add_product(scores, users.start, *self._parts)
        return scores

    @cached_property
    def _parts(self) -> tuple[Sparse, Sparse]:
        return parts(self.left), parts(self.right)


@dataclass(frozen=True)
class DenseProduct:
    """Scores that may be negative. Every item can be recommended."""

    left: NDArray[Any] | csr_array
    right: NDArray[Any]
    size: int
    positive: ClassVar[bool] = False

    def scores(self, users: slice) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = self.left[users] @ self.right
        return scores


def _on_items(training: Training, weights: csr_array) -> Scorer:
    return SparseProduct(training.matrix, weights, weights.nnz)


def fit_slim(training: Training, l1: float, lf: float, neighbours: int | None = None) -> Scorer:
    return _on_items(training, slim(training.gram, l1=l1, lf=lf, neighbours=neighbours))


def fit_gslim(training: Training, l1: float, lf: float) -> Scorer:
    """Greedy SLIM with every row filled that lowers the loss."""
    return _on_items(training, greedy_slim(training.gram, l1=l1, lf=lf, rows=training.matrix.shape[1]).matrix)


def fit_itemknn(training: Training, neighbours: int) -> Scorer:
    return _on_items(training, nearest_by_cosine(training.gram, neighbours))


def fit_itemprob(training: Training, neighbours: int, alpha: float) -> Scorer:
    return _on_items(training, nearest_by_probability(training.shared(_evened_gram), neighbours, alpha))


def _evened_gram(training: Training) -> Gram:
    return evened_gram(training.matrix)


def fit_userknn(training: Training, neighbours: int) -> Scorer:
    similarities = nearest_by_cosine(training.shared(_gram_of_users), neighbours)
    return SparseProduct(similarities, training.matrix, similarities.nnz)


def _gram_of_users(training: Training) -> Gram:
    return Gram(training.matrix.T.tocsr())


def fit_puresvd(training: Training, rank: int) -> Scorer:
    vectors = puresvd(training.matrix, rank)
    return DenseProduct(project(training.matrix, vectors), vectors.T, vectors.size)


def fit_bprknn(training: Training, rate: float, penalty: float, passes: int) -> Scorer:
    if rate * penalty >= 1:
        raise InputError("bprknn diverges unless rate × penalty is below 1. Lower either.")
    similarities = bprknn(training.matrix, rate=rate, penalty=penalty, passes=passes, seed=training.seed)
    return DenseProduct(training.matrix, similarities, similarities.size)


def fit_wrmf(training: Training, rank: int, confidence: float, penalty: float) -> Scorer:
    """Hu, Koren and Volinsky (2008): a rated item has the weight 1 + confidence · x, and any other 1."""
    from implicit.cpu.als import AlternatingLeastSquares

    weights = training.matrix.copy()
    weights.data = 1 + confidence * weights.data
    users, items = _factorised(AlternatingLeastSquares, weights, training.seed, rank, regularization=penalty)
    return DenseProduct(users, items.T, users.size + items.size)


def fit_bprmf(training: Training, rank: int, penalty: float, rate: float, passes: int) -> Scorer:
    """Rendle et al. (2009), on one thread: with more, the steps race, and no two runs agree.

    implicit draws the unrated item of a pair by popularity, where Rendle draws it uniformly. Its scores therefore
    lack log(count), which is added back here.
    """
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    settings = {"regularization": penalty, "learning_rate": rate, "iterations": passes, "num_threads": 1}
    users, items = _factorised(BayesianPersonalizedRanking, training.matrix, training.seed, rank, **settings)
    items[:, -1] += np.log(training.matrix.sum(axis=0).clip(1))  # the last factor is the item's bias
    return DenseProduct(users, items.T, users.size + items.size)


def _factorised(kind: Any, matrix: csr_array, seed: int, rank: int, **settings: float) -> tuple[Factors, Factors]:
    from implicit.recommender_base import ModelFitError

    with one_blas_thread():  # implicit has threads of its own
        model = kind(factors=rank, random_state=seed, **settings)
        try:
            model.fit(csr_matrix((matrix.data, matrix.indices, matrix.indptr), matrix.shape), show_progress=False)
        except ModelFitError as error:
            raise InputError(f"{kind.__name__} diverged. Set its parameters nearer to their defaults.") from error
    return model.user_factors, model.item_factors
