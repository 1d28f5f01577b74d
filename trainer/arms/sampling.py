"""Weights exp(−cost), and exact draws by them, for rows of many costs."""

from collections.abc import Callable
from math import isqrt

import numpy as np

from trainer.arms.answers import FloatArray, IntArray
from trainer.parallel import parts

MOST_COST = 60  # its weight adds nothing to any sum, and keeps the processor clear of slow subnormal numbers


def weights(costs: FloatArray, scale: float) -> FloatArray:
    """Return exp(−scale · cost), with each row's largest weight made 1."""
    logs: FloatArray = costs.min(axis=1, keepdims=True) - costs
    logs *= scale
    np.exp(logs.clip(-MOST_COST, 0, out=logs), out=logs)
    return logs


def draw(costs: FloatArray, scale: float, uniform: Callable[[int], FloatArray]) -> IntArray:
    """Draw a column of each row, with probability in proportion to exp(−scale · cost).

    `uniform(n)` gives rows × n random numbers. Rejection sampling settles most rows from a few of their costs.
    The others are drawn from all their weights.
    """
    rows, length = costs.shape
    width = isqrt(length) + 1
    proposals, thresholds, waits = np.hsplit(uniform(4 * width), [width, 2 * width])
    proposed = (proposals * length).astype(np.int64)
    excess = np.take_along_axis(costs, proposed, axis=1) - costs.min(axis=1, keepdims=True)
    accepted = scale * excess < -np.log(thresholds)
    drawn: IntArray = proposed[np.arange(rows), accepted.argmax(axis=1)]
    left = np.flatnonzero(~accepted.any(axis=1))
    for part in parts(len(left), length):
        drawn[left[part]] = _shortest_wait(weights(costs[left[part]], scale), -np.log(waits[left[part]]))
    return drawn


def _shortest_wait(weights: FloatArray, waits: FloatArray) -> IntArray:
    """Of exponential waits divided by weights, each is the shortest in proportion to its weight.

    Drawing a block and then a column in it takes 2√length waits. Unlike a search of the cumulative sums,
    it almost never changes with the weights' rounding.
    """
    (rows, length), width = weights.shape, waits.shape[1] // 2
    blocks = np.hstack([weights, np.zeros((rows, width * width - length), weights.dtype)]).reshape(rows, width, width)
    block = np.argmax(np.einsum("rbw->rb", blocks) / waits[:, :width], axis=1)
    drawn: IntArray = block * width + np.argmax(blocks[np.arange(rows), block] / waits[:, width:], axis=1)
    return drawn
