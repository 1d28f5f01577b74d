"""A bundle keeps a copy of its own arms' source files, so that they cannot change unnoticed while a study runs.

The built-in methods are not copied: they keep their conduct from one release to the next.
"""

import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from trainer.arms.method import Component
from trainer.arms.registry import import_from, is_own
from trainer.bundle.bundle import Bundle
from trainer.errors import InputError


def own_sources(bundle: Bundle) -> dict[str, Path]:
    """Return, by module name, the files that define the bundle's own arms, and those imported from beside it."""
    components = [part.component for pairing in bundle.pairings.values() for part in pairing.parts]
    classes = [base for component in components for base in component.__mro__ if issubclass(base, Component)]
    defining = {base.__module__ for base in classes if is_own(base.__module__)}
    if "__main__" in defining:
        raise InputError("An own arm that is defined in a script or a notebook cannot be stored. Move it to a module.")
    sources = {}
    for name, module in list(sys.modules.items()) if defining else ():
        file = Path(getattr(module, "__file__", None) or "")
        if file.suffix == ".py" and is_own(name) and (name in defining or lies_in(bundle.beside, name, file)):
            sources[name] = file
    return sources


def lies_in(folder: Path, module: str, file: Path) -> bool:
    """Is the module imported from this folder? That of an installed one may be further below, as in a .venv."""
    place = folder.resolve().joinpath(*module.split("."))
    return file in (place.with_name(f"{place.name}.py"), place / "__init__.py")


def check_sources(copies: Iterable[Path], beside: Path) -> None:
    """Refuse a module that differs from its copy, which is named after it."""
    for copy in copies:
        import_from(beside)
        source = _source(copy.stem)
        if source is None or source.read_bytes() != copy.read_bytes():
            change = f"{source} has changed" if source else f'The module "{copy.stem}" has gone'
            raise InputError(
                f"{change} since the bundle was built, and an own arm depends on it. Put it back from its copy, "
                f"{copy}. If nobody has taken part yet, you can run `gslim prepare` again instead."
            )


def _source(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:  # its package
        return None
    return Path(spec.origin) if spec and spec.origin else None
