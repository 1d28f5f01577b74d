"""Pooled figures and their standard errors, with the participant as the unit.

Every figure of the study is a ratio of two sums over participants. Its standard error is the cluster-robust one with
the bias reduction of Bell and McCaffrey (CR2). When everybody gives equally many answers, the two differences below
reduce to Welch's and the paired t-test on the participants' own shares.
"""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from numpy.typing import NDArray

ALPHA = 0.05
ROUNDING_NOISE = 1e-12

Amounts = NDArray[np.int64] | NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # the standard error
    df: float
    participants: float  # per arm; the harmonic mean if two arms differ
    spread: float  # the standard deviation between participants, for a standardised effect

    @property
    def varies(self) -> bool:
        """Where everybody answered alike, the error of zero says nothing about other people."""
        return self.error > ROUNDING_NOISE


@dataclass(frozen=True)
class Ratio:
    """Each participant's part of a numerator and of its denominator."""

    numerator: Amounts
    denominator: Amounts

    @property
    def value(self) -> float | None:
        total = self.denominator.sum()
        return float(self.numerator.sum() / total) if total else None

    @property
    def contributors(self) -> int:
        return int(np.count_nonzero(self.denominator))

    def influence(self) -> NDArray[np.float64]:
        """Return each participant's pull on the value. Their squares sum to its variance."""
        total = float(self.denominator.sum())
        residual = self.numerator - self.numerator.sum() / total * self.denominator
        return np.asarray(residual / total / np.sqrt(1 - self.denominator / total))

    def estimate(self) -> Estimate | None:
        """Return None unless two participants contribute."""
        if (value := self.value) is None or self.contributors < 2:
            return None
        error = sqrt(np.square(self.influence()).sum())
        # Bell and McCaffrey's degrees of freedom: participants - 1 for equal weights, and fewer if some dominate.
        weight = self.denominator / self.denominator.sum()
        leverage = weight**2 / (1 - weight)
        df = 1 / float((weight**2).sum() + leverage.sum() ** 2 - (leverage**2).sum())
        return Estimate(value, error, df, len(weight), error * sqrt(self.contributors))


def independent_difference(first: Ratio, second: Ratio) -> Estimate | None:
    """Return first - second for two groups of participants, with Welch's degrees of freedom."""
    a, b = first.estimate(), second.estimate()
    if a is None or b is None:
        return None
    error = hypot(a.error, b.error)
    df = error**4 / (a.error**4 / a.df + b.error**4 / b.df) if error else a.df + b.df
    free_a, free_b = first.contributors - 1, second.contributors - 1
    spread = sqrt((free_a * a.spread**2 + free_b * b.spread**2) / (free_a + free_b))
    return Estimate(a.value - b.value, error, df, 2 / (1 / a.participants + 1 / b.participants), spread)


def paired_difference(first: Ratio, second: Ratio) -> Estimate | None:
    """Return first - second for two figures of the same participants."""
    a, b = first.estimate(), second.estimate()
    if a is None or b is None:
        return None
    error = sqrt(np.square(first.influence() - second.influence()).sum())
    contributors = np.count_nonzero(first.denominator + second.denominator)
    return Estimate(a.value - b.value, error, min(a.df, b.df), a.participants, error * sqrt(contributors))
