"""What a method is fitted on."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from trainer.arms.answers import BoolArray
from trainer.arms.popularity import Popularity

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from trainer.models.gram import Gram

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Training:
    matrix: "csr_array"  # users × items, float32 stars; a column may be empty
    questions: int  # the most that will be asked
    control: int = 0  # the length of the control list, which no arm asks about
    seed: int = 0
    grid: Mapping[str, Sequence[float]] = field(default_factory=dict)  # while tuning, the values that may be tried
    cache: dict[object, tuple[object, Any]] = field(default_factory=dict, repr=False)

    def shared(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return `function(self, *arguments)`, which all fits on these users share.

        Only a function's latest result is kept. Tuning varies the first parameter of a method's space most slowly.
        """
        if function not in self.cache or self.cache[function][0] != arguments:
            self.cache.pop(function, None)  # frees its memory for the successor
            self.cache[function] = arguments, function(self, *arguments)
        result: T = self.cache[function][1]
        return result

    @property
    def popularity(self) -> Popularity:
        return self.shared(_popularity)

    @property
    def askable(self) -> BoolArray:
        return self.popularity.askable(self.control)

    @property
    def gram(self) -> "Gram":
        """G = XᵀX."""
        return self.shared(_gram)


def _popularity(training: Training) -> Popularity:
    return Popularity.of(training.matrix)


def _gram(training: Training) -> "Gram":
    from trainer.models.gram import Gram

    return Gram(training.matrix)
