"""The paper's simple questionnaires on ordinary SLIM, its list `gain`, and the search, which asks about nothing."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import ALL_FORMATS, Arrays, Method, Parameter, Parameters, Questionnaire
from trainer.arms.popularity import descending
from trainer.arms.recommenders.slim import SlimRows, trained_slim
from trainer.arms.training import Training


def first_askable(training: Training, order: IntArray) -> Arrays:
    """Return the arrays of a fixed questionnaire that goes through the items in this order."""
    return {"questions": order[training.askable[order]][: training.questions]}


class MostRated(Questionnaire):
    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return first_askable(training, training.popularity.by_count)


class MostVaried(Questionnaire):
    """By the entropy of an item's ratings times the logarithm of their count."""

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        counts = np.maximum(training.popularity.counts, 1)
        return first_askable(training, descending(training.common(rating_entropy) * np.log(counts)))


def rating_entropy(training: Training) -> FloatArray:
    """Return the entropy of each item's ratings, in nats."""
    from scipy.special import entr

    matrix, counts = training.matrix, training.popularity.counts
    stars = np.unique(matrix.data)
    pairs = matrix.indices * np.int64(len(stars)) + np.searchsorted(stars, matrix.data)
    pairs, frequencies = np.unique(pairs, return_counts=True)
    items = pairs // len(stars)
    return np.bincount(items, entr(frequencies / counts[items]), len(counts)).astype(np.float64)


class OrdinarySlim(SlimRows):
    """A `questionnaire`, read by SLIM as in the paper's Figure 1: with both penalties at 1, unless they are fixed."""

    space: ClassVar[Mapping[str, Parameter]] = {"l1": Parameter([1]), "lf": Parameter([1])}

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        assert cls.questionnaire
        questions = cls.questionnaire.fit(training, parameters)["questions"]
        weights = training.common(trained_slim, parameters["l1"], parameters["lf"])
        return {"questions": np.asarray(questions), "weights": weights[questions].toarray().astype(np.float32)}


class BestRows(Questionnaire):
    """Reveal the rows of a trained SLIM one by one, each time the one that lowers the SLIM loss most."""

    space = OrdinarySlim.space

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.models.slim import greedy_order

        l1, lf = parameters["l1"], parameters["lf"]
        weights = training.common(trained_slim, l1, lf)
        order = greedy_order(training.gram, weights, l1=l1, lf=lf, rows=training.questions, askable=training.askable)
        return {"questions": order}


class Pop(OrdinarySlim):
    questionnaire = MostRated


class Var(OrdinarySlim):
    questionnaire = MostVaried


class Greedy(OrdinarySlim):
    questionnaire = BestRows


class Gain(Method):
    """Items in order of Σ_u (2^x_ui − 1). In a study it asks about the most rated items, and ignores the answers."""

    formats = ALL_FORMATS
    listens = False

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {"gains": training.popularity.gains}

    def scores(self, answers: Answers) -> FloatArray:
        gains = self.arrays["gains"]
        return np.broadcast_to(gains, (len(answers), len(gains)))


class NoQuestions(Questionnaire):
    """In a search, the participant chooses the items."""

    formats = ("search",)

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        return {}
