"""The part of an arm that differs from one method to the next. An own arm is a subclass of `Method`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.training import Training
from trainer.errors import InputError

Arrays = Mapping[str, NDArray[Any]]
Parameters = Mapping[str, float]


class Unsuitable(InputError):
    """These parameters cannot be fitted on these ratings. Tuning discards them and goes on."""


@dataclass(frozen=True)
class Parameter:
    grid: Sequence[float]  # what tuning chooses from, ascending; a single value is a default
    minimum: float = 0  # the least that a user may fix it at
    integer: bool = False


def powers_of_two(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**exponent for exponent in range(first, last + 1))


class Method(ABC):
    """`fit` turns ratings into named arrays; an instance answers from those arrays alone.

    An instance keeps nothing about users, may be called from several threads, and takes any randomness from
    `answers.uniform` or `answers.seeds`. Its arrays are read-only.
    """

    space: ClassVar[Mapping[str, Parameter]] = {}
    listens: ClassVar[bool] = True  # if not, offline evaluation asks nothing

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, parameters: Parameters) -> Arrays:
        """Learn numeric arrays, given a value for each name in `space`. Import training libraries in here."""

    def questions(self, answers: Answers) -> IntArray:
        """Return distinct items to ask about, best first: one list for everybody, or a row per user.

        The arm asks the first that is neither asked nor in the control list, or else the most rated such item.
        """
        return self.arrays.get("questions", np.empty(0, np.int64))

    @abstractmethod
    def scores(self, answers: Answers) -> FloatArray:
        """Return users × items, higher for better items. Items without a positive score follow in gain order."""
