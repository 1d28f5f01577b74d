"""A questionnaire with the recommenders that read it: which can go together, their parameters, and fitting them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trainer.arms.answers import IntArray
from trainer.arms.arm import Arm
from trainer.arms.method import Component, Learned, Parameter, Parameters, Questionnaire, Recommender
from trainer.arms.popularity import Popularity
from trainer.arms.registry import BUILT_IN, SEARCH, find_method, find_recommender, is_own, known_methods
from trainer.arms.training import Training
from trainer.errors import InputError
from trainer.formats import Format, Search, format_of
from trainer.options.arms import ArmOptions


@dataclass(frozen=True)
class Part:
    """A class that is fitted on its own."""

    component: type[Component]
    folder: str  # for what it learns, inside the arm's folder
    keys: Mapping[str, str]  # from each parameter's name in the arm to its name in the class

    def own(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Pick this part's entries from an arm's, under the names that the class uses."""
        return {name: values[key] for key, name in self.keys.items() if key in values}


@dataclass(frozen=True)
class Pairing:
    options: ArmOptions
    method: str
    asker: Part
    readers: Mapping[str, Part]  # by name, the arm's own first. A method that reads its own questions is `asker` again

    @classmethod
    def of(cls, name: str, options: ArmOptions, beside: Path | None = None) -> "Pairing":
        """Find the classes for the arm of this name, and refuse those that cannot work together."""
        format, method = format_of(options), options.method or name
        if isinstance(format, Search) and not options.method and name not in known_methods():
            method = SEARCH
        questionnaire = find_method(method, beside)
        names, own = options.recommenders or (questionnaire.recommender or method,), None
        lighter = getattr(questionnaire, "questionnaire", None) or questionnaire
        if format.name in questionnaire.formats:
            own = _own_recommender(method, questionnaire, names)
            questionnaire = questionnaire if own else lighter
        elif isinstance(format, Search):  # nothing chooses questions, so the method only suggests a recommender
            names = options.recommenders or (questionnaire.recommender or lighter.recommender or method,)
            method, questionnaire = SEARCH, find_method(SEARCH)
        else:
            formats = " or ".join(f'"{each}"' for each in questionnaire.formats)
            raise InputError(
                f'The arm "{name}" has format = "{format.name}", which the method "{method}" cannot ask in. '
                f"Use the format {formats}, or one of the methods {', '.join(_methods_for(format))}."
            )

        asker = Part(questionnaire, "", {key: key for key in questionnaire.space_for(format)})
        readers, taken = {}, set(asker.keys)
        for number, each in enumerate(names, 1):
            if each == own:
                readers[each] = asker
                continue
            recommender = find_recommender(name, each, format, beside)
            prefix = each.rpartition(":")[2].lower()
            keys = {f"{prefix}_{key}" if key in taken else key: key for key in recommender.space_for(format)}
            readers[each] = Part(recommender, reader_folder(number), keys)
            taken |= keys.keys()
        return cls(options, method, asker, readers)

    @cached_property
    def format(self) -> Format:
        return format_of(self.options)

    @property
    def parts(self) -> list[Part]:
        return [self.asker, *(part for part in self.readers.values() if part is not self.asker)]

    @property
    def has_own_code(self) -> bool:
        return any(is_own(part.component.__module__) for part in self.parts)

    @property
    def space(self) -> dict[str, Parameter]:
        """The arm's parameters. A recommender's name goes before one that is taken, as in `slim_l1`."""
        return {
            key: part.component.space_for(self.format)[name] for part in self.parts for key, name in part.keys.items()
        }

    def with_only(self, recommender: str) -> "Pairing":
        return replace(self, readers={recommender: self.readers[recommender]})

    def fit(self, training: Training, parameters: Parameters) -> dict[str, Learned]:
        """Return what each part learns, by its folder. A recommender is told which items it has to read."""
        asker, *readers = self.parts
        asking = replace(training, grid=asker.own(training.grid))
        if readers:  # tuning a recommender does not fit the questionnaire again
            learned = {asker.folder: asking.shared(_fit, asker.component, tuple(asker.own(parameters).items()))}
        else:
            learned = {asker.folder: asker.component.fit(asking, asker.own(parameters))}
        for part in readers:
            reading = replace(training, grid=part.own(training.grid), reach=reach(_instance(asker, learned), training))
            learned[part.folder] = part.component.fit(reading, part.own(parameters))
        return learned

    def arms(self, learned: Mapping[str, Learned], popularity: Popularity, control_list: IntArray) -> dict[str, Arm]:
        """Return an arm for each recommender, by its name. They all ask the same questions."""
        asker, novelty, until_known = _instance(self.asker, learned), self.options.novelty, self.options.until_known
        readers = {
            name: asker if part is self.asker else _instance(part, learned) for name, part in self.readers.items()
        }
        return {
            name: Arm(asker, reader, popularity, control_list, self.format, novelty, until_known)
            for name, reader in readers.items()
        }


def reader_folder(number: int) -> str:
    return f"recommender{number}"


def _own_recommender(method: str, questionnaire: type[Questionnaire], names: Sequence[str]) -> str | None:
    """Return the name that means the method's own recommender, if one does.

    A method is tuned for the first name. Later in the list, a built-in recommender is therefore fitted and tuned apart.
    """
    if not issubclass(questionnaire, Recommender):
        return None
    if names[0] in (method, questionnaire.recommender):
        return names[0]
    return method if method in names and not questionnaire.recommender else None


def _methods_for(format: Format) -> list[str]:
    return [name for name in BUILT_IN if format.name in find_method(name).formats]


def _fit(training: Training, component: type[Component], parameters: tuple[tuple[str, Any], ...]) -> Learned:
    return component.fit(training, dict(parameters))


def _instance(part: Part, learned: Mapping[str, Learned]) -> Any:
    return part.component({name: _read_only(value) for name, value in learned.get(part.folder, {}).items()})


def _read_only(value: Any) -> Any:
    """A freshly fitted arm's arrays behave as they will in a bundle."""
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def reach(questionnaire: Questionnaire, training: Training) -> IntArray:
    """Return the items that the arm can ask about, with the most rated ones that follow when questions run out."""
    if isinstance(training.format, Search):
        return np.arange(training.matrix.shape[1])
    wanted, askable, by_count = questionnaire.reach(), training.askable, training.popularity.by_count
    if wanted is None:
        return np.flatnonzero(askable)
    wanted = np.asarray(wanted, np.int64)
    items = [*wanted[askable[wanted]], *by_count[askable[by_count]][: training.questions]]
    distinct = np.array(list(dict.fromkeys(items)))
    return distinct[: training.questions] if questionnaire.is_fixed else distinct
