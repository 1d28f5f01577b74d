"""A backup is one zip file of all that a study needs to run, with the database as SQLite whichever it uses."""

import json
import shutil
import zlib
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from study_app.storage import schema
from study_app.study import earlier
from study_app.study.design_lock import locked_bundle
from study_app.study.folder import (
    BUNDLE,
    DATABASE,
    INHERITED_CODE,
    SECRET,
    SETTINGS,
    TRANSLATIONS,
    WITHDRAWALS,
    Study,
    in_use,
)
from trainer.bundle import manifest
from trainer.errors import InputError
from trainer.outputs import PRIVATE, scratch, writing
from trainer.progress import track

FORMAT = 1
LABEL = "backup.json"
RECORDS = (SECRET, WITHDRAWALS, INHERITED_CODE, earlier.FILE)  # what a backup holds beside the design and the database


def back_up(study: Study, file: Path, *, force: bool = False) -> str | None:
    """Write one moment of the study, which may be running, to a file that only its owner can read.

    The answers are saved even if the bundle cannot be used. What is wrong with it is then returned.
    """
    with in_use(study.folder, alone=False):
        damage = bundle_problem(study)
        if damage and file.exists() and not force:
            raise InputError(f"{damage}\n{file} may hold the last good copy, so give this backup another name.")
        output = writing(file, "backup", force=force, inputs=study.inputs, private=True, is_own=partial(_is_of, study))
        with output as draft, scratch(draft.parent) as work:  # not in the study's folder, whose disk may be full
            database = work / DATABASE
            schema.save_as_sqlite(study.database, database)
            label = {"format": FORMAT, "software": version("gslim-study"), "bundle_is_damaged": bool(damage)}
            records = [study.folder / name for name in RECORDS if (study.folder / name).exists()]
            with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.writestr(LABEL, json.dumps(label))
                archive.write(database, DATABASE)
                for path in track([*records, *design_files(study)], "Writing the backup"):
                    archive.write(path, path.relative_to(study.folder), ZIP_STORED)  # arrays and images hardly shrink
    remove_old_leftovers(file.parent, ".unfinished-")
    return damage


def bundle_problem(study: Study) -> str | None:
    seen = locked_bundle(study)
    if not seen and not study.is_prepared:
        return None
    try:
        digest = study.bundle.hash
    except InputError as error:
        return str(error)
    return "The bundle is not the one that the participants saw." if seen and seen != digest else None


def _is_of(study: Study, file: Path) -> bool:
    try:
        with ZipFile(file) as archive:
            return LABEL in archive.namelist() and archive.read(SECRET) == (study.folder / SECRET).read_bytes()
    except (BadZipFile, KeyError, zlib.error):
        return False


def remove_old_leftovers(folder: Path, prefix: str) -> None:
    """Remove the copies of a database that release 0.1.0 left when its backup or restore was killed."""
    for database in list(folder.glob(f"{prefix}????????/{DATABASE}")):
        shutil.rmtree(database.parent, ignore_errors=True)


def unpack(file: Path, folder: Path) -> bool:
    """Extract a backup into an empty folder, or refuse one that is damaged or from a newer release.

    Return whether the bundle was sound when the backup was made.
    """
    try:
        with ZipFile(file) as archive:
            if {LABEL, SETTINGS, SECRET, DATABASE} - set(archive.namelist()):
                raise InputError(f"{file} is not a backup. Give a file that `gslim backup` wrote.")
            is_sound = not json.loads(archive.read(LABEL)).get("bundle_is_damaged")
            formats = {LABEL: FORMAT} | ({f"{BUNDLE}/{manifest.MANIFEST}": manifest.FORMAT} if is_sound else {})
            for name, newest in formats.items():
                if name in archive.namelist() and json.loads(archive.read(name))["format"] > newest:
                    raise InputError(f"{file} was written by a newer gslim-study. Upgrade gslim-study to restore it.")
            for member in track(archive.infolist(), "Reading the backup"):
                archive.extract(member, folder)  # which checks its CRC
    except (BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, ValueError) as error:
        raise InputError(f"{file} is damaged or is not a backup ({error}). Use another copy.") from error
    (folder / LABEL).unlink()
    for name in (DATABASE, *RECORDS):
        if (folder / name).exists():
            (folder / name).chmod(PRIVATE)
    return is_sound


def design_files(study: Study) -> Iterator[Path]:
    """The settings, bundle, translations and own code. A prepared study no longer reads its data or its cache."""
    folder = study.folder
    named = [name for arm in study.settings.arms.values() for name in (arm.method, *arm.recommenders)]
    packages = {name.partition(":")[0].partition(".")[0] for name in named if name and ":" in name}
    packages |= {marker.parent.name for marker in folder.glob("*/__init__.py")}
    modules = {module.name for module in folder.glob("*.py")}
    for name in sorted({SETTINGS, BUNDLE, TRANSLATIONS} | modules | packages):
        for path in [folder / name, *sorted((folder / name).rglob("*"))]:
            parts = path.relative_to(folder).parts
            if path.is_file() and "__pycache__" not in parts and not (name == BUNDLE and parts[1].startswith(".")):
                yield path
