"""What a comparison runs."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from trainer.errors import InputError
from trainer.topn.models import MODELS, Axis

log = logging.getLogger(__name__)

Input = Literal["binary", "ratings"]
INPUTS: tuple[Input, ...] = ("binary", "ratings")


@dataclass(frozen=True)
class ComparisonPlan:
    models: Sequence[str] | None = None  # None is every default model that can run
    inputs: Sequence[Input] = ("binary",)
    n: Sequence[int] = (5, 10, 15, 20, 25)  # the lists' lengths
    settings: Mapping[str, Mapping[str, Sequence[float]]] = field(default_factory=dict)  # by model: values to try
    grid: bool = False  # also test SLIM at every λ1 and λF
    seed: int = 0
    splits: int = 1  # with the seeds seed, seed + 1, ...

    def __post_init__(self) -> None:
        for name in (*(self.models or ()), *self.settings):
            if name not in MODELS:
                raise InputError(f'There is no model "{name}". Choose from {", ".join(MODELS)}.')
        for name in (*self.settings, *(["slim"] if self.grid else [])):
            if self.models and name not in self.models:
                raise InputError(f"A setting or the grid is for {name}, which is not compared. Add it to the models.")
        for name, parameters in self.settings.items():
            for parameter, values in parameters.items():
                _check(name, parameter, values)

    @property
    def main_n(self) -> int:
        """The N that tuning aims at, and that the main table shows."""
        return min(self.n, key=lambda n: abs(n - 10))

    def entrants(self, items: int) -> list[tuple[str, Input]]:
        """Each model with each input. One that ignores the ratings' values runs on binary input alone."""
        entrants: list[tuple[str, Input]] = []
        usual = [name for name, model in MODELS.items() if model.by_default or name in self.settings]
        for name in dict.fromkeys(self.models or usual):
            if not (obstacle := MODELS[name].obstacle(items)):
                entrants += [(name, kind) for kind in (self.inputs if MODELS[name].reads_ratings else INPUTS[:1])]
            elif self.models:
                raise InputError(f"Leave {name} out of the models: {obstacle}.")
            else:
                log.warning("%s is left out: %s.", name, obstacle)
        return entrants

    def axes(self, name: str, kind: Input, highest_rank: int) -> dict[str, Axis]:
        """The values to try for each parameter: the given ones, or else the model's own. Too high a rank is lowered."""
        axes = {}
        for parameter, axis in MODELS[name].space.items():
            factor = axis.on_ratings if kind == "ratings" else 1
            given = self.settings.get(name, {}).get(parameter) or [factor * value for value in axis.values]
            if parameter == "rank":
                given = [min(value, highest_rank) for value in given]
            values = sorted({int(value) if axis.whole else float(value) for value in given})
            axes[parameter] = Axis(values, min(values, key=lambda value: abs(value - factor * axis.start)))
        return axes


def _check(name: str, parameter: str, values: Sequence[float]) -> None:
    space = MODELS[name].space
    if parameter not in space:
        raise InputError(f'{name} has no parameter "{parameter}". It has {", ".join(space)}.')
    axis = space[parameter]
    for value in values:
        if axis.whole and not (1 <= value <= 100_000 and value == math.floor(value)):
            raise InputError(f"{name}.{parameter} must be a whole number from 1 to 100,000, not {value:g}.")
        if not 0 <= value <= axis.most:
            raise InputError(f"{name}.{parameter} must be a number from 0 to {axis.most:g}, not {value:g}.")
