"""Write a bundle so that an interruption at any point leaves the earlier one usable."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from trainer.arms import Learned
from trainer.bundle.bundle import Bundle
from trainer.bundle.manifest import CATALOGUE, CODE, FILES, HASH_IN_PATH, MANIFEST, POSTERS, Listing
from trainer.errors import InputError
from trainer.outputs import checksum, flush

STAGE = ".building"
FILE_NAME = re.compile(r"[A-Za-z0-9_][\w.-]{0,99}", re.ASCII)


def write_bundle(
    folder: Path, bundle: Bundle, sources: dict[str, Path], check: Callable[[Path], None] = lambda _: None
) -> None:
    """Write the bundle aside, move its files under their hash, and only then replace the manifest.

    `sources` are the own arms' modules. `check` gets the folder of the finished bundle before it takes the earlier
    one's place, and may refuse it. The caller sees to it that nobody else writes to `folder` meanwhile.
    """
    stage = folder / STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        draft = stage / "draft"
        _write_contents(draft, bundle, sources)
        files = {path.relative_to(draft).as_posix(): checksum(path) for path in _walk(draft) if path.is_file()}
        manifest = bundle.manifest.model_copy(update={"files": files})
        manifest = manifest.model_copy(update={"hash": manifest.content_hash()})
        staged, contents = draft.rename(manifest.contents(stage)), manifest.contents(folder)
        (stage / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        check(stage)
        for path in _walk(stage):
            flush(path)
        if contents.exists():  # the same bundle again: mend it file by file, as a server may be reading it
            for name in files:
                (contents / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).replace(contents / name)
        else:
            staged.rename(contents)
        (stage / MANIFEST).replace(folder / MANIFEST)
        flush(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    for earlier in folder.iterdir():
        if earlier != contents and re.fullmatch(f"[0-9a-f]{{{HASH_IN_PATH}}}", earlier.name):
            shutil.rmtree(earlier)


def _write_contents(folder: Path, bundle: Bundle, sources: dict[str, Path]) -> None:
    (folder / POSTERS).mkdir(parents=True)
    images = {name for item in bundle.items for name in (item.poster, item.small_poster)}
    for name in filter(None, images | {credit.logo for credit in bundle.credits}):
        shutil.copyfile(bundle.posters / name, folder / POSTERS / name)
    for module, file in sources.items():
        (folder / CODE).mkdir(exist_ok=True)
        shutil.copyfile(file, folder / CODE / f"{module}.py")
    (folder / CATALOGUE).write_text(Listing(items=bundle.items, credits=bundle.credits).as_json(), encoding="utf-8")
    for name, learned in bundle.stored.items():
        _save(folder / name, learned, owner=name)


def _save(folder: Path, learned: Learned, owner: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in learned.items():
        if isinstance(value, bytes) and FILE_NAME.fullmatch(name):
            (folder / FILES).mkdir(exist_ok=True)
            (folder / FILES / name).write_bytes(value)
        elif name.isidentifier() and not np.asarray(value).dtype.hasobject:
            np.save(folder / f"{name}.npy", value, allow_pickle=False)
        else:
            raise InputError(
                f'"{name}" of {owner} cannot be stored. A fit has to return dense NumPy arrays of numbers or text, '
                'named like Python variables, or the bytes of files, with plain names such as "model.npz".'
            )


def _walk(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*"), key=str)
