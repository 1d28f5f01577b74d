"""What a questionnaire or a recommender is fitted on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from trainer.arms.answers import BoolArray, IntArray
from trainer.arms.popularity import HEAD_PERCENT, Popularity
from trainer.formats import RATING, Format
from trainer.items import Item
from trainer.options.arms import Pool

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from trainer.models.gram import Gram

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Training:
    matrix: "csr_array"  # users × items, float32 stars; a column may be empty
    questions: int  # the most items that will be asked about: the pages times the format's size
    control: int = 0  # the length of the control list, which no arm asks about
    seed: int = 0
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # while tuning, the values that may be tried
    cache: dict[object, tuple[object, Any]] = field(default_factory=dict, repr=False)
    format: Format = RATING
    pools: tuple[Pool, ...] = ("long_tail",)  # what lists will be taken from. The control list is from the last
    items: Sequence[Item] = field(default=(), repr=False)  # by column
    reach: IntArray | None = None  # the items that the arm can ask about, once its questionnaire is fitted
    head_percent: float = HEAD_PERCENT  # of these ratings; more if the rarest items were left out for tuning

    def shared(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return `function(self, *arguments)`, computed once for all settings that tuning tries on these users.

        Only a function's latest result is kept. Tuning varies the first parameter of a space most slowly.
        """
        design = self.format, self.questions, None if self.reach is None else self.reach.tobytes()
        return self._cached(function, arguments, design)

    def common(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Like `shared`, and common to all arms: the function must not depend on the format or the questions."""
        return self._cached(function, arguments, None)

    def _cached(self, function: Callable[..., T], arguments: tuple[Hashable, ...], design: Hashable) -> T:
        if function not in self.cache or self.cache[function][0] != (arguments, design):
            self.cache.pop(function, None)  # frees its memory for the successor
            self.cache[function] = (arguments, design), function(self, *arguments)
        result: T = self.cache[function][1]
        return result

    @property
    def is_tuning(self) -> bool:
        return bool(self.grid)

    @property
    def pages(self) -> int:
        return self.questions // self.format.size

    @property
    def popularity(self) -> Popularity:
        return self.common(_popularity)

    @property
    def control_list(self) -> IntArray:
        return self.popularity.by_gain(self.pools[-1])[: self.control]

    @property
    def askable(self) -> BoolArray:
        """Mark all items but the control list."""
        askable = np.ones(self.matrix.shape[1], bool)
        askable[self.control_list] = False
        return askable

    @property
    def readable(self) -> IntArray:
        """The items whose answers a recommender has to read. A fixed questionnaire's come page after page."""
        return np.arange(self.matrix.shape[1]) if self.reach is None else self.reach

    @property
    def gram(self) -> "Gram":
        """G = XᵀX."""
        return self.common(_gram)

    def free_gram(self) -> None:
        """G can take a gigabyte, and is soon computed again if another arm needs it."""
        self.cache.pop(_gram, None)


def _popularity(training: Training) -> Popularity:
    return Popularity.of(training.matrix, training.head_percent)


def _gram(training: Training) -> "Gram":
    from trainer.models.gram import Gram

    return Gram(training.matrix)
