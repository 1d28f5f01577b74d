"""What all formats share.

Inside the trainer, an answer is coded as stars for each item of its page, so that a recommender which adds up ratings
reads every format. What a 0 means depends on the format: "don't know", "not picked" or "not chosen".
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from trainer.options.arms import FormatName

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]

Answer = float | str | list[str]  # a rating, a pair's choice, or the ids of the picked items

LIKED = 4  # the least rating with which a held-out user picks an item
PICKED = 4.5  # the code of a picked or chosen item: the middle of the ratings that lead to a pick


class Misfit(ValueError):
    """An answer does not fit its page. The message says what would."""


@dataclass(frozen=True)
class Format(ABC):
    name: ClassVar[FormatName]
    size: int  # the items of one page

    @abstractmethod
    def respond(self, stars: FloatArray) -> FloatArray:
        """Return the coded answers of users who have these ratings, or 0. The last axis holds one page's items."""

    @abstractmethod
    def encode(self, items: Sequence[str], answer: object) -> dict[str, float]:
        """Return the code of each item that was shown or named, or raise `Misfit`."""

    def decode(self, coded: dict[str, float]) -> Answer:
        """The reverse of `encode`."""
        return [item for item, code in coded.items() if code]

    def known(self, coded: FloatArray) -> IntArray:
        """Count, in each row, the items that were rated, picked or chosen."""
        counts: IntArray = (coded == PICKED).sum(axis=1)
        return counts


def picked_ids(answer: object) -> Sequence[str]:
    if not isinstance(answer, list | tuple | set) or not all(isinstance(item, str) for item in answer):
        raise Misfit("Give a list of item ids, each as a string. It may be empty.")
    if len(set(answer)) < len(answer):
        raise Misfit("An item is picked twice. Give each id once.")
    return list(answer)
