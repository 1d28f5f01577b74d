"""A new study from an earlier one: its design, with a new secret and an empty database."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

from study_app.storage import control
from study_app.storage.database import Database
from study_app.study import earlier
from study_app.study.backups import design_files
from study_app.study.design_lock import served_settings
from study_app.study.folder import (
    CACHE,
    CONTACT_SHEET,
    DATABASE,
    SECRET,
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
    refuse_existing_study(folder)
    output = writing(folder, "init", folder=True, force=force, inputs=old.inputs, is_own=lambda _: False)
    with in_use(old.folder, alone=False), output as draft:
        new = Study(draft, old.settings, new_secret())
        (draft / SECRET).touch(mode=PRIVATE)
        (draft / SECRET).write_text(new.secret, encoding="utf-8")
        # In SQLite, whatever GSLIM_DATABASE_URL says: that is the old study's database.
        with closing(Database(draft / DATABASE)) as database:
            new.set_up(database)
        known = _carry_over(old, new, force)
        for file in track([*design_files(old), *_data_files(old, folder)], "Copying the study"):
            copy = draft / file.relative_to(old.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return known


def _carry_over(old: Study, new: Study, force: bool) -> int:
    try:
        with old.database.read() as connection:
            served = served_settings(control.read(connection))
    except InputError as error:
        if old.settings.recruitment.site and not force:
            raise InputError(f"{error}\nTo go on without knowing who took part, add --force.") from error
        logger.warning("The earlier study's database cannot be used, so its participants can take part again.")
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
