"""The paper's baseline: Thompson sampling over the training users' PureSVD predictions P = XVVᵀ."""

from collections.abc import Iterator, Mapping
from math import isqrt
from typing import ClassVar

import numpy as np

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.method import Arrays, Method, Parameter, Parameters, Unsuitable
from trainer.arms.ranking import NONE
from trainer.arms.training import Training

RANKS = (5, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500, 600, 700, 800)
SIGMAS = (0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16)
CACHE_SIZED = 2**17  # weights handled at a time
LEAST_LOG_WEIGHT = -60  # adds nothing to any sum, and keeps the processor clear of slow subnormal numbers


class Bandit(Method):
    """An answer r to item i multiplies training user u's weight by exp(−(r − P_ui)² / 2σ²). "Don't know" is r = 0.

    Arrays: `users` (XV) and `items` (V); `favourites`, each training user's highest-predicted askable items;
    `columns`, the columns of P that are likely to be needed, with each item's row in `slots`; and `sigma`.
    """

    space: ClassVar[Mapping[str, Parameter]] = {
        "rank": Parameter(RANKS, minimum=1, integer=True),
        "sigma": Parameter(SIGMAS, minimum=0.001),
    }

    @classmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        from trainer.arms.bandit_tables import tables

        rank, most = int(parameters["rank"]), min(training.matrix.shape)
        if rank > most:
            raise Unsuitable(f"rank = {rank} is more than these ratings allow. Use at most {most}.")
        return {**training.shared(tables, rank), "sigma": np.array(parameters["sigma"])}

    def questions(self, answers: Answers) -> IntArray:
        """Draw a training user by weight, and offer their favourites."""
        width = isqrt(len(self.arrays["users"])) + 1
        waits = -np.log(answers.uniform(2 * width))
        drawn = np.empty(len(answers), np.int64)
        for part, weights in self._weights(answers, width * width):
            # Of exponential waits divided by the weights, each is the shortest in proportion to its weight.
            # Drawing a block and then a user in it takes 2√users random numbers instead of one per user.
            blocks = weights.reshape(-1, width, width)
            block = np.argmax(np.einsum("ubw->ub", blocks) / waits[part, :width], axis=1)
            drawn[part] = block * width + np.argmax(blocks[np.arange(len(block)), block] / waits[part, width:], axis=1)
        favourites: IntArray = self.arrays["favourites"][drawn]
        return favourites

    def scores(self, answers: Answers) -> FloatArray:
        """The weighted mean of the rows of P."""
        users = self.arrays["users"]
        shares = np.empty((len(answers), len(users)), np.float32)
        for part, weights in self._weights(answers, len(users)):
            np.divide(weights, weights.sum(axis=1, keepdims=True), out=shares[part])
        scores: FloatArray = (shares @ users) @ self.arrays["items"].T
        return scores

    def _parts(self, answers: Answers) -> list[slice]:
        size = max(1, CACHE_SIZED // len(self.arrays["users"]))
        return [slice(start, start + size) for start in range(0, len(answers), size)]

    def _weights(self, answers: Answers, length: int) -> Iterator[tuple[slice, FloatArray]]:
        """For a few users at a time, yield the training users' weights, the largest 1, padded with 0 to `length`."""
        errors = self._squared_errors(answers)
        scale = np.float32(-0.5 / self.arrays["sigma"] ** 2)
        for part in self._parts(answers):
            logs = errors[part] - errors[part].min(axis=1, keepdims=True)
            logs *= scale
            weights = np.zeros((len(logs), length), np.float32)
            np.exp(np.maximum(logs, LEAST_LOG_WEIGHT, out=logs), out=weights[:, : logs.shape[1]])
            yield part, weights

    def _squared_errors(self, answers: Answers) -> FloatArray:
        """Return Σ_i (r_i − P_ui)², users × training users."""
        users, columns = self.arrays["users"], self.arrays["columns"]
        done, errors = answers.memo.pop(self, None) or (0, np.zeros((len(answers), len(users)), np.float32))
        items, ratings = answers.items[:, done:], answers.ratings[:, done:].astype(np.float32)
        slots = self.arrays["slots"][items]
        rare = np.unique(items[slots == NONE])
        computed = self.arrays["items"][rare] @ users.T
        for part in self._parts(answers):
            for step in range(items.shape[1]):
                error = columns[slots[part, step]]
                if (missing := slots[part, step] == NONE).any():
                    error[missing] = computed[np.searchsorted(rare, items[part, step][missing])]
                error -= ratings[part, step, None]
                errors[part] += np.square(error, out=error)
        answers.memo[self] = answers.asked, errors
        return errors
