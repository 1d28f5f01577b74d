"""Rows of items, one for each user: blanking, joining and looking up."""

from typing import TYPE_CHECKING

import numpy as np

from trainer.arms.answers import FloatArray, IntArray
from trainer.formats import NONE

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def without(candidates: IntArray, barred: IntArray) -> IntArray:
    """Blank out each row's barred items. Either argument may be one row that stands for all."""
    return np.where((candidates[..., None, :] == barred[..., :, None]).any(axis=-2), NONE, candidates)


def first(n: int, *candidates: IntArray) -> IntArray:
    """Return rows × n: the first entries that are not blank, going through the arrays from left to right."""
    joined = np.hstack(candidates)
    return np.take_along_axis(joined, np.argsort(joined == NONE, axis=1, kind="stable")[:, :n], axis=1)


def look_up(ratings: "csr_array", items: IntArray) -> FloatArray:
    """Return each user's ratings of their row of `items`, 0 where there is none."""
    users = np.repeat(np.arange(len(items)), items.shape[1])
    found = np.asarray(ratings[users, items.ravel()]).reshape(items.shape) if items.size else np.zeros(items.shape)
    return np.where(items == NONE, 0, found)
