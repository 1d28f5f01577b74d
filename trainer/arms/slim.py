"""Fixed questionnaires whose answers are read by rows of a SLIM matrix: Greedy SLIM, and three on ordinary SLIM."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Unsuitable, powers_of_two
from trainer.arms.popularity import descending
from trainer.arms.training import Training
from trainer.parallel import parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class SlimRows(Method):
    """Scores xW, from the arrays `questions` and `weights` (those items' rows of W)."""

    def scores(self, answers: Answers) -> FloatArray:
        matches = answers.items[:, :, None] == self.arrays["questions"]
        ratings = (matches * answers.ratings[:, :, None]).sum(axis=1, dtype=np.float64)
        # Summed in double precision and then rounded, equal scores stay equal whatever the batch.
        weights = self.arrays["weights"].astype(np.float64)
        scores = np.empty((len(answers), weights.shape[1]), np.float32)
        for part in parts(*scores.shape):
            scores[part] = ratings[part] @ weights
        return scores


class GreedySlim(SlimRows):
    """The paper's GSLIM: ask about the rows in the order in which Greedy SLIM fills them."""

    space: ClassVar[Mapping[str, Parameter]] = {
        "l1": Parameter(powers_of_two(0, 19)),
        "lf": Parameter(powers_of_two(0, 19)),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.models.greedy_slim import greedy_slim

        l1, lf = parameters["l1"], parameters["lf"]
        model = greedy_slim(training.gram, l1=l1, lf=lf, rows=training.questions, askable=training.askable)
        if (useful := len(model.questions)) < training.questions:
            raise Unsuitable(
                f"with l1 = {l1:g}, only {useful} of {training.questions} questions tell Greedy SLIM anything. "
                "Lower l1, ask fewer questions or use more ratings."
            )
        return {"questions": model.questions, "weights": model.weights}


class OrdinarySlim(SlimRows):
    """A questionnaire that is chosen after SLIM has been trained on all items."""

    space: ClassVar[Mapping[str, Parameter]] = {"l1": Parameter([1]), "lf": Parameter([1])}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        weights = training.shared(_slim, parameters["l1"], parameters["lf"])
        order = cls.order(training, weights, parameters)
        questions = order[training.askable[order]][: training.questions]
        return {"questions": questions, "weights": weights[questions].toarray().astype(np.float32)}

    @staticmethod
    @abstractmethod
    def order(training: Training, weights: "csr_array", parameters: Parameters) -> IntArray:
        """Return the items to ask about, best first."""


def _slim(training: Training, l1: float, lf: float) -> "csr_array":
    from trainer.models.slim import slim

    return slim(training.gram, l1=l1, lf=lf)


class Pop(OrdinarySlim):
    """The most rated items first."""

    @staticmethod
    def order(training: Training, weights: "csr_array", parameters: Parameters) -> IntArray:
        return descending(training.popularity.counts)


class Var(OrdinarySlim):
    """By the entropy of an item's ratings times the logarithm of their count."""

    @staticmethod
    def order(training: Training, weights: "csr_array", parameters: Parameters) -> IntArray:
        from scipy.special import entr

        matrix, counts = training.matrix, np.maximum(training.popularity.counts, 1)
        stars = np.unique(matrix.data)
        pairs = matrix.indices * np.int64(len(stars)) + np.searchsorted(stars, matrix.data)
        pairs, frequencies = np.unique(pairs, return_counts=True)
        items = pairs // len(stars)
        entropy = np.bincount(items, entr(frequencies / counts[items]), len(counts))
        return descending(entropy * np.log(counts))


class Greedy(OrdinarySlim):
    """Reveal the trained rows one by one, each time the one that lowers the SLIM loss most."""

    @staticmethod
    def order(training: Training, weights: "csr_array", parameters: Parameters) -> IntArray:
        from trainer.models.slim import greedy_order

        l1, lf = parameters["l1"], parameters["lf"]
        return greedy_order(training.gram, weights, l1=l1, lf=lf, rows=training.questions, askable=training.askable)
