"""The parts that differ from one arm to the next: a `Questionnaire`, a `Recommender`, or a `Method`, which is both."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.arms.answers import Answers, FloatArray, IntArray
from trainer.arms.training import Training
from trainer.errors import InputError
from trainer.formats import Format
from trainer.options.arms import FormatName

Arrays = Mapping[str, NDArray[Any]]
Learned = Mapping[str, NDArray[Any] | bytes]  # arrays, and the contents of files
Parameters = Mapping[str, Any]  # numbers, texts and truth values

SHOWN_FORMATS: tuple[FormatName, ...] = ("rating", "grid", "pair")  # those whose pages show items
ALL_FORMATS: tuple[FormatName, ...] = (*SHOWN_FORMATS, "search")


class Unsuitable(InputError):
    """These parameters cannot be fitted on these ratings. Tuning discards them and goes on."""


@dataclass(frozen=True)
class Parameter:
    grid: Sequence[Any]  # what tuning chooses from: ascending numbers, texts or truth values. One value is a default
    minimum: float = 0  # the least that a user may fix a number at
    integer: bool = False


def powers_of_two(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**exponent for exponent in range(first, last + 1))


class Component(ABC):
    """`fit` turns ratings into named arrays and files; an instance answers from those alone.

    An instance keeps nothing about users, may be called from several threads, and takes any randomness from
    `answers.uniform` or `answers.seeds`. Its arrays are read-only.
    """

    space: ClassVar[Mapping[str, Parameter]] = {}
    formats: ClassVar[tuple[FormatName, ...]]

    def __init__(self, arrays: Learned) -> None:
        self.arrays: Arrays = {name: value for name, value in arrays.items() if not isinstance(value, bytes)}
        self.files = {name: value for name, value in arrays.items() if isinstance(value, bytes)}

    @classmethod
    def space_for(cls, format: Format) -> Mapping[str, Parameter]:
        """Override this if the parameters depend on the format."""
        return cls.space

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, parameters: Parameters) -> Learned:
        """Learn, given a value for each name in `space`. Import training libraries in here."""


class Questionnaire(Component):
    """Chooses the items to ask about."""

    formats: ClassVar[tuple[FormatName, ...]] = SHOWN_FORMATS
    recommender: ClassVar[str | None] = "ease"  # reads the answers, unless the arm names another

    def questions(self, answers: Answers) -> IntArray:
        """Return distinct items to ask about, best first: one list for everybody, or a row per user.

        The arm fills a page with the first that are neither shown nor in the control list, and then with the most
        rated such items.
        """
        return self.arrays.get("questions", np.empty(0, np.int64))

    @property
    def is_fixed(self) -> bool:
        """Does everybody get the array `questions`, whatever they answer?"""
        return type(self).questions is Questionnaire.questions

    def reach(self) -> IntArray | None:
        """Return all items that `questions` can ever give, or None if that may be any."""
        return self.arrays.get("questions", np.empty(0, np.int64)) if self.is_fixed else None


class Recommender(Component):
    """Scores all items from answers about any of `training.readable`."""

    formats: ClassVar[tuple[FormatName, ...]] = ALL_FORMATS
    listens: ClassVar[bool] = True  # if not, offline evaluation asks nothing

    @abstractmethod
    def scores(self, answers: Answers) -> FloatArray:
        """Return users × items, higher for better items. Items without a positive score follow in gain order."""


class Method(Questionnaire, Recommender):
    """A questionnaire and its own recommender, fitted as one. That recommender need read only these questions."""

    recommender: ClassVar[str | None] = None  # the built-in recommender that its own amounts to, if there is one
    questionnaire: ClassVar[type[Questionnaire] | None] = None
    """A class that asks the same questions and learns nothing else. It stands in when another recommender reads."""
