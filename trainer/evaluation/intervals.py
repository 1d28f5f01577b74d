"""Means over test users, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from trainer.arms import FloatArray, IntArray


@dataclass(frozen=True)
class MeanWithInterval:
    value: float | None  # None without users
    low: float | None  # None with fewer than two
    high: float | None
    users: int  # counted, summed over the splits
    left_out: int  # for having nothing to find


def estimate(values: FloatArray, users: IntArray) -> MeanWithInterval:
    """Average the values that are not NaN, with a t interval.

    A user who is tested in several splits counts as one cluster, so repeating splits cannot narrow the interval
    beyond what the data's users support. If each occurs once, this is the usual interval.
    """
    counted = ~np.isnan(values)
    sizes = int(counted.sum()), int((~counted).sum())
    if not counted.any():
        return MeanWithInterval(None, None, None, *sizes)
    mean = float(values[counted].mean())
    totals = np.bincount(np.unique(users[counted], return_inverse=True)[1], values[counted] - mean)
    if (clusters := len(totals)) < 2:
        return MeanWithInterval(mean, None, None, *sizes)
    error = np.sqrt(clusters / (clusters - 1) * (totals**2).sum()) / counted.sum()
    margin = float(stdtrit(clusters - 1, 0.975) * error)
    return MeanWithInterval(mean, mean - margin, mean + margin, *sizes)
