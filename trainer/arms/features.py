"""Answers as numbers to regress on."""

import numpy as np

from trainer.arms.answers import FloatArray
from trainer.formats import EQUAL, LIKED, PICKED, Format, Pair, Rating


def answer_features(format: Format, stars: FloatArray, means: FloatArray) -> FloatArray:
    """Turn items × users of ratings, or of coded answers, into questions × features × users of the answers.

    A rating has two features: "known", and the rating less the item's mean. An item of a grid has one, "picked", and
    a named favourite counts as picked. Two items that follow each other make a pair.
    """
    if isinstance(format, Rating):
        known = stars > 0
        return np.stack([known, known * (stars - means[:, None])], axis=1, dtype=np.float32)
    if isinstance(format, Pair):
        return pair_features(stars[::2], stars[1::2])
    return (stars >= LIKED)[:, None].astype(np.float32)


def pair_features(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return pairs × 3 × users: "left wins", "right wins" and "equal". One side may be one row that stands for all."""
    stars = np.moveaxis(np.stack(np.broadcast_arrays(left, right)), 0, -1)
    first, second = np.moveaxis(Pair().respond(stars), -1, 0)
    return np.stack([first == PICKED, second == PICKED, first == EQUAL], axis=1, dtype=np.float32)


def mean_ratings(ratings: FloatArray) -> FloatArray:
    means: FloatArray = ratings.sum(axis=1) / (ratings > 0).sum(axis=1, dtype=np.float32).clip(1)
    return means
