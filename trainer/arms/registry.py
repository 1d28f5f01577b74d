"""From the name of a method or a recommender to its class."""

import inspect
import sys
import traceback
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from trainer.arms.method import Method, Questionnaire, Recommender
from trainer.errors import InputError
from trainer.formats import Format

ENTRY_POINT_GROUP = "gslim.arms"
SEARCH = "search"
BUILT_IN = {
    "gain": "trainer.arms.questionnaires.simple:Gain",
    "gslim": "trainer.arms.questionnaires.greedy_slim:GreedySlim",
    "bandit": "trainer.arms.questionnaires.bandit:Bandit",
    "pop": "trainer.arms.questionnaires.simple:Pop",
    "var": "trainer.arms.questionnaires.simple:Var",
    "greedy": "trainer.arms.questionnaires.simple:Greedy",
    "gslim-plus": "trainer.arms.questionnaires.plus:Plus",
    "gslim-dynamic": "trainer.arms.questionnaires.dynamic:Dynamic",
    "random": "trainer.arms.questionnaires.baselines:Random",
    "helf": "trainer.arms.questionnaires.baselines:Helf",
    "maxvol": "trainer.arms.questionnaires.baselines:MaxVol",
    "tree": "trainer.arms.questionnaires.tree:Tree",
    SEARCH: "trainer.arms.questionnaires.simple:NoQuestions",
}
RECOMMENDERS = {
    "ease": "trainer.arms.recommenders.ease:EaseRecommender",
    "slim": "trainer.arms.recommenders.slim:Slim",
    "itemknn": "trainer.arms.recommenders.itemknn:ItemKnn",
    "bandit": "trainer.arms.recommenders.bandit:WeightedUsers",
    "regression": "trainer.arms.recommenders.regression:Regression",
}


def known_methods() -> Mapping[str, str]:
    """Map each built-in or installed method to its "module:Class". A package cannot replace a built-in one."""
    installed = {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    return BUILT_IN | {name: installed[name] for name in sorted(installed.keys() - BUILT_IN.keys())}


def import_from(folder: Path) -> None:
    if (place := str(folder.resolve())) not in sys.path:
        sys.path.append(place)  # last, so that a file there cannot stand in for a library


def find_method(name: str, beside: Path | None = None) -> type[Questionnaire]:
    """Import a built-in method, an entry point or a "module:Class", whose module may also lie in `beside`."""
    found = _find(name, BUILT_IN, beside)
    if found is None:
        raise InputError(f'There is no method "{name}". Use one of {", ".join(known_methods())}, or "module:Class".')
    if not (inspect.isclass(found) and issubclass(found, Questionnaire)):
        raise InputError(f'"{name}" is not a method. Make it a subclass of trainer.arms.Method or Questionnaire.')
    _refuse_abstract(name, found)
    return found


def find_recommender(arm: str, name: str, format: Format, beside: Path | None = None) -> type[Recommender]:
    """Import a recommender that can read any questionnaire in this format."""
    found = _find(name, RECOMMENDERS, beside)
    if found is None:
        problem = f'there is no recommender "{name}"'
    elif not (inspect.isclass(found) and issubclass(found, Recommender)):
        problem = f'"{name}" is not a subclass of trainer.arms.Recommender'
    elif issubclass(found, Method):
        problem = f'the recommender of "{name}" reads only its own questions'
    elif format.name not in found.formats:
        problem = f'the recommender "{name}" cannot read the format "{format.name}"'
    else:
        _refuse_abstract(name, found)
        return found
    raise InputError(
        f'The arm "{arm}" cannot work: {problem}. Set its recommender to one of {", ".join(RECOMMENDERS)}, '
        'which read any questions, or to a "module:Class".'
    )


def reference(component: str | type) -> str:
    """Return the name by which a method or a recommender is found."""
    return component if isinstance(component, str) else f"{component.__module__}:{component.__qualname__}"


def is_own(module: str) -> bool:
    """Is this module not part of gslim-study?"""
    return module.partition(".")[0] not in ("trainer", "study_app")


def own_error(arm: str, error: Exception) -> str:
    """Describe an error in an own arm, with the line that gslim-study's code called last."""
    place = ""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not is_own(frame.f_globals.get("__package__") or ""):
            break
        place = f" in {frame.f_code.co_filename}, line {line}"
    advice = "Its arrays are read-only: change a copy." if "read-only" in str(error) else "Mend its code."
    return f'The arm "{arm}" failed{place}: {type(error).__name__}: {str(error).rstrip(".")}. {advice}'


def _find(name: str, built_in: Mapping[str, str], beside: Path | None) -> object:
    place = name if ":" in name else built_in.get(name) or known_methods().get(name)
    if place is None:
        return None
    if ":" in name and beside:
        import_from(beside)
    try:
        return resolve_name(place)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        hint = f", or put its file in {beside.resolve()}" if beside else ""
        raise InputError(
            f'Cannot load "{name}": {error}. Check the spelling, and install its package{hint}.'
        ) from error


def _refuse_abstract(name: str, found: type) -> None:
    if missing := getattr(found, "__abstractmethods__", None):
        raise InputError(f'"{name}" has to define {" and ".join(sorted(missing))}.')
