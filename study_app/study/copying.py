"""A new study from an earlier one: its design, with a new secret and an empty database."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from study_app.settings import Settings
from study_app.settings.document import commented_toml
from study_app.settings.hashing import digest
from study_app.storage import control
from study_app.storage.database import Database
from study_app.study import earlier
from study_app.study.backups import design_files
from study_app.study.design_lock import served_settings
from study_app.study.folder import (
    BUNDLE,
    CACHE,
    CONTACT_SHEET,
    DATABASE,
    INHERITED_CODE,
    SECRET,
    SETTINGS,
    Study,
    in_use,
    new_secret,
    refuse_existing_study,
)
from trainer.errors import InputError
from trainer.outputs import PRIVATE, writing
from trainer.progress import track

logger = logging.getLogger(__name__)


def copy_study(old: Study, folder: Path, *, force: bool = False) -> int:
    """Create the new study in `folder`, and return how many earlier participants it knows."""
    with in_use(old.folder, alone=False), _new_study(folder, old.settings, force) as new:
        known = _carry_over(old, new, force)
        _copy([*design_files(old), *_data_files(old, folder)], old.folder, new.folder)
        if inherited := completion_digest(old.settings):
            (new.folder / INHERITED_CODE).write_text(inherited)  # so that `gslim check` can tell that it was forgotten
    return known


def completion_digest(settings: Settings) -> str | None:
    """Stands for the code and link that a platform gave for finishers, if there are any."""
    recruitment = settings.recruitment
    given = [recruitment.completion_code, recruitment.completion_url]
    return digest(given) if recruitment.site and any(given) else None


def is_package(folder: Path) -> bool:
    """Whether this is a design alone, as `gslim share` writes it."""
    return (folder / SETTINGS).is_file() and not any((folder / name).exists() for name in (SECRET, BUNDLE, DATABASE))


def copy_package(package: Path, folder: Path, settings: Settings, *, force: bool = False) -> None:
    """Create a study with these settings, and with the package's own code and translations."""
    with _new_study(folder, settings, force) as new:
        _copy(design_files(Study(package, settings, "")), package, new.folder)
        (new.folder / SETTINGS).write_text(commented_toml(settings), encoding="utf-8")


@contextmanager
def _new_study(folder: Path, settings: Settings, force: bool) -> Iterator[Study]:
    """Yield a draft with a secret and a database, which becomes `folder` when the block ends."""
    refuse_existing_study(folder)
    with writing(folder, "init", folder=True, force=force, is_own=lambda _: False) as draft:
        new = Study(draft, settings, new_secret())
        (draft / SECRET).touch(mode=PRIVATE)
        (draft / SECRET).write_text(new.secret, encoding="utf-8")
        # In SQLite, whatever GSLIM_DATABASE_URL says: that is the old study's database.
        with closing(Database(draft / DATABASE)) as database:
            new.set_up(database)
        yield new


def _copy(files: Iterable[Path], source: Path, target: Path) -> None:
    for file in track(list(files), "Copying the study"):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _carry_over(old: Study, new: Study, force: bool) -> int:
    try:
        with old.database.read() as connection:
            served = served_settings(control.read(connection))
    except InputError as error:
        if old.settings.recruitment.site and not force:
            raise InputError(f"{error}\nTo go on without knowing who took part, add --force.") from error
        logger.warning(
            "The old database cannot be used, so its people and those of earlier rounds can take part again."
        )
        return 0
    with closing(Study(old.folder, served or old.settings, old.secret)) as as_served:
        return earlier.carry_over(as_served, new)


def _data_files(old: Study, folder: Path) -> list[Path]:
    """What `prepare` needs if the design changes: the downloads, and the data that lies in the study's folder."""
    places = [old.folder / CACHE, old.folder / CONTACT_SHEET]
    for source in old.inputs:
        if not source.exists() or not source.is_relative_to(old.folder) or source == old.folder:
            continue
        name = source.relative_to(old.folder)
        if ".." not in name.parts:
            places.append(source)
        elif (folder / name).resolve() != source.resolve():
            logger.warning("Before you run `gslim prepare`, correct the path %s in the new study.toml.", name)
    return [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
