"""Greedy SLIM: W starts at zero, and each round fills the row that lowers the SLIM loss most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainer.models.gram import Gram


@dataclass(frozen=True)
class GreedySlim:
    questions: NDArray[np.intp]  # the items whose rows were filled, in order
    weights: NDArray[np.float32]  # those rows of W, dense: questions × items
    drops: NDArray[np.float64]  # how much each row lowered the SLIM loss
    losses: NDArray[np.float64]  # the SLIM loss after each row


def greedy_slim(gram: Gram, *, l1: float, lf: float, rows: int, askable: NDArray[np.bool_] | None = None) -> GreedySlim:
    """Fill up to `rows` rows of W, for askable items only. Fewer come back when no row lowers the loss any more."""
    items = len(gram.diagonal)
    bounds = np.where(gram.diagonal > 0 if askable is None else askable & (gram.diagonal > 0), np.inf, 0)
    questions: list[int] = []
    drops = []
    weights = np.zeros((min(rows, items), items))
    while len(questions) < rows:
        fresh = np.zeros(items, bool)
        while bounds[best := int(bounds.argmax())] > 0 and not fresh[best]:
            batch = np.argsort(-bounds, kind="stable")[:64]
            batch = batch[(bounds[batch] > 0) & ~fresh[batch]]
            bounds[batch] = (_excess(gram, batch, questions, weights, l1) ** 2).sum(1) / (lf + gram.diagonal[batch])
            fresh[batch] = True
        if bounds[best] <= 0:
            break
        weights[len(questions)] = _excess(gram, np.array([best]), questions, weights, l1) / (lf + gram.diagonal[best])
        questions.append(best)
        drops.append(bounds[best])
        bounds[best] = 0
    filled = weights[: len(questions)].astype(np.float32)
    return GreedySlim(np.array(questions, np.intp), filled, np.array(drops), gram.diagonal.sum() - np.cumsum(drops))


def _excess(
    gram: Gram, batch: NDArray[np.intp], questions: list[int], weights: NDArray[np.float64], l1: float
) -> NDArray[np.float64]:
    block = gram.rows(batch).astype(np.float64)
    block -= block[:, questions] @ weights[: len(questions)] + l1 / 2
    block[np.arange(len(batch)), batch] = 0
    return np.maximum(block, 0)
