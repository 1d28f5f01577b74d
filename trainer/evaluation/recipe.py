"""An arm's options, checked: its classes, and the values that tuning may try."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from trainer.arms import Parameter, Parameters, Training
from trainer.arms.pairing import Pairing
from trainer.arms.registry import own_error
from trainer.errors import InputError
from trainer.options.arms import ArmOptions, ParameterValue


@dataclass(frozen=True)
class Recipe:
    name: str
    pairing: Pairing
    grid: Mapping[str, Sequence[ParameterValue]]  # a fixed parameter has one value
    pages: int | None = None  # the most that it is fitted for, if it has a length of its own
    aim_pages: int | None = None  # after how many it is judged in tuning, likewise

    @classmethod
    def of(cls, name: str, options: ArmOptions, beside: Path | None = None) -> "Recipe":
        pairing = Pairing.of(name, options, beside)
        space = pairing.space
        grid = {key: [_plain(value) for value in parameter.grid] for key, parameter in space.items()}
        for key, value in options.parameters.items():
            if key not in space:
                fix = f"Its parameters are {', '.join(space)}" if space else "It takes none"
                raise InputError(f'The arm "{name}" has no parameter "{key}". {fix}.')
            grid[key] = [_checked(f'The arm "{name}" has {describe({key: value})}', value, space[key])]
        pages = options.pages(default=0) or None
        return cls(name, pairing, grid, pages, pages)

    @property
    def tuned(self) -> list[str]:
        return [name for name, values in self.grid.items() if len(values) > 1]

    def training(self, training: Training, pages: int) -> Training:
        """Return `training` for so many pages of this arm's format."""
        format = self.pairing.format
        return replace(training, format=format, questions=pages * format.size)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """An error in an own arm's code is the user's to fix, so say where it is."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if not self.pairing.has_own_code:
                raise
            raise InputError(own_error(self.name, error)) from error


def describe(parameters: Parameters) -> str:
    """Write parameters as study.toml does."""
    return ", ".join(f"{name} = {written(value)}" for name, value in parameters.items())


def written(value: ParameterValue) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f'"{value}"' if isinstance(value, str) else f"{value:.10g}"


def _plain(value: ParameterValue) -> ParameterValue:
    return value if isinstance(value, bool | str) else float(value)


def _checked(statement: str, value: ParameterValue, parameter: Parameter) -> ParameterValue:
    """Return the value, as the kind that the parameter's grid holds. From the command line it comes as text."""
    example = parameter.grid[0]
    if isinstance(example, bool):
        wanted = "true or false"
        if str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
    elif isinstance(example, str):
        wanted = f'a text in quotes, such as "{example}"'
        if isinstance(value, str):
            return value
    else:
        wanted = f"{'a whole number' if parameter.integer else 'a number'} of at least {parameter.minimum:g}"
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if parameter.minimum <= number < math.inf and (number.is_integer() or not parameter.integer):
            return number
    raise InputError(f"{statement}. Give {wanted}, or leave it out.")
