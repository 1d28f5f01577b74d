"""Open a bundle, with NumPy alone. Arrays are mapped read-only, so that workers share their memory."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from trainer.arms import Learned
from trainer.bundle.bundle import Bundle
from trainer.bundle.manifest import ARMS, CATALOGUE, CODE, FILES, FORMAT, MANIFEST, POSTERS, Listing, Manifest
from trainer.bundle.own_code import check_sources
from trainer.errors import InputError
from trainer.outputs import checksum


def load_bundle(folder: Path, *, verify: bool = True, only: Collection[str] | None = None) -> Bundle:
    """Open the bundle in `folder`. An own arm's module may lie beside that folder.

    `verify` reads every file to check its hash, which takes about a second per gigabyte. With `only`, which names some
    arms or none, the other arms and the posters are neither read nor checked.
    """
    folder = folder.absolute()
    manifest = read_manifest(folder)
    contents = manifest.contents(folder)
    names = [name for name in manifest.files if only is None or _is_needed(name, only)]
    try:
        for name in names if verify else ():
            if checksum(contents / name) != manifest.files[name]:
                raise ValueError(f"{name} has changed")
        listing = Listing.model_validate_json((contents / CATALOGUE).read_bytes())
        stored = _read_stored(contents, names)
    except (OSError, ValueError, EOFError) as error:
        raise _damaged(folder, error) from error
    check_sources([contents / name for name in names if name.startswith(f"{CODE}/")], folder.parent)
    return Bundle(manifest, listing, contents / POSTERS, stored, folder.parent, manifest.arms if only is None else only)


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).exists():
        raise InputError(f"There is no bundle in {folder}. Run `gslim prepare` on the study first.")
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        match stored:
            case {"format": int(version)} if version > FORMAT:
                raise InputError(
                    f"The bundle in {folder} has format {version}, and this version of gslim-study reads format "
                    f"{FORMAT}. Upgrade gslim-study, or build the bundle again with `gslim prepare`."
                )
        manifest = Manifest.model_validate(stored)
        if manifest.content_hash() != manifest.hash:
            raise ValueError(f"{MANIFEST} has changed")
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from error
    return manifest


def _damaged(folder: Path, error: Exception) -> InputError:
    return InputError(
        f"The bundle in {folder} is damaged ({str(error).splitlines()[0]}). If nobody has taken part, run "
        "`gslim prepare`. Otherwise take the bundle alone from a backup, which keeps the answers: "
        f"gslim restore BACKUP {folder.parent} --bundle-only"
    )


def _is_needed(name: str, arms: Collection[str]) -> bool:
    top, *rest = name.split("/")
    if top == ARMS:
        return rest[0] in arms
    return bool(arms) if top == CODE else top != POSTERS


def _read_stored(contents: Path, names: list[str]) -> Mapping[str, Learned]:
    """Return the arrays and the own arms' files, by folder."""
    stored: dict[str, dict[str, Any]] = {}
    for name in names:
        folder, _, file = name.rpartition("/")
        if folder.endswith(f"/{FILES}"):
            stored.setdefault(folder.removesuffix(f"/{FILES}"), {})[file] = (contents / name).read_bytes()
        elif file.endswith(".npy"):
            # A plain view of the map spares every operation the overhead of np.memmap.
            array = np.asarray(np.load(contents / name, mmap_mode="r"))
            stored.setdefault(folder, {})[file.removesuffix(".npy")] = array
    return stored
