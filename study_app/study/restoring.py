"""Bringing a study back from a backup. All is checked aside first, and what gets replaced is kept."""

import logging
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy.exc import DBAPIError

from study_app.storage import audit, control, moderation, schema, scrubbing
from study_app.storage.database import Database, cause
from study_app.study.backups import unpack
from study_app.study.erasure import ledger, note_withdrawals
from study_app.study.folder import BUNDLE, DATABASE, SETTINGS, USES_POSTGRESQL, WITHDRAWALS, Study, database_url, in_use
from trainer.errors import InputError

logger = logging.getLogger(__name__)

SQLITE_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")


@dataclass(frozen=True)
class Restored:
    participants: int
    erased: int  # of those, who have withdrawn since the backup
    kept: Path | None  # where whatever was replaced now lies


def restore(file: Path, folder: Path, *, replace: bool = False) -> Restored:
    """Restore into `folder`, and into PostgreSQL if GSLIM_DATABASE_URL is set."""
    url = database_url(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with in_use(folder, alone=True), ExitStack() as stack:
        stage = Path(stack.enter_context(TemporaryDirectory(dir=folder, prefix=".restoring-")))
        unpack(file, stage)
        withdrawn = ledger(stage) | ledger(folder)
        names = {path.name for path in stage.iterdir()} - {WITHDRAWALS, DATABASE}
        copy = stack.enter_context(closing(Database(stage / DATABASE)))
        study = _checked(file, stage, copy)

        server = stack.enter_context(closing(Database(folder / DATABASE, url))) if url else None
        occupied = server if server and _holds_this_study(server, study) else None
        in_the_way = [folder / name for name in sorted({*names, BUNDLE, *SQLITE_FILES}) if (folder / name).exists()]
        if (in_the_way or occupied) and not replace:
            raise InputError(
                f"{folder if in_the_way else 'The PostgreSQL database'} holds a study already, and answers given "
                "since the backup would leave it. Choose an empty one, or add --replace, which keeps a copy."
            )

        withdrawn |= _withdrawn_in_file(folder / DATABASE) | (_withdrawn_in(occupied) if occupied else set())
        note_withdrawals(folder, withdrawn - ledger(folder))
        participants, erased = _erase_again(copy, withdrawn, file)

        kept = schema.new_safe_place(folder, "replaced") if in_the_way or occupied else None
        if kept and occupied:
            schema.save_as_sqlite(occupied, kept / ("postgresql.db" if folder / DATABASE in in_the_way else DATABASE))
        if server:
            _load(copy, server)
            (folder / USES_POSTGRESQL).touch()
        copy.close()
        _swap(folder, stage, names if server else names | {DATABASE}, in_the_way, kept)
    return Restored(participants, erased, kept)


def _checked(file: Path, stage: Path, copy: Database) -> Study:
    try:
        with copy.write() as connection:
            revision = schema.revision_of(connection)
            if not revision or not schema.is_intact(connection):
                raise InputError(f"The database in {file} is damaged. Use another backup.")
            if not schema.is_current(revision):
                schema.upgrade(connection)
    except DBAPIError as error:
        raise InputError(f"The database in {file} is damaged ({cause(error)}). Use another backup.") from error
    study = Study.open(stage)
    study.check_ownership(copy)
    return study


def _holds_this_study(server: Database, study: Study) -> bool:
    with server.read() as connection:
        revision = schema.revision_of(connection)
        schema.is_current(revision)  # refuses a newer one
        owner = control.identity(connection) if revision else None
    if not owner:
        return False
    if owner != study.key("identity"):
        raise InputError("The PostgreSQL database belongs to another study. Set GSLIM_DATABASE_URL to an empty one.")
    if server.used_elsewhere():
        raise InputError("The study is being served from this PostgreSQL database. Stop it on every host first.")
    return True


def _withdrawn_in(database: Database) -> set[str]:
    with database.read() as connection:
        return moderation.withdrawn_codes(connection) if schema.revision_of(connection) else set()


def _withdrawn_in_file(file: Path) -> set[str]:
    if not file.exists():
        return set()
    try:
        with closing(Database(file)) as database:
            return _withdrawn_in(database)
    except DBAPIError as error:
        logger.warning("%s cannot be read (%s), so only %s tells who has withdrawn.", file, cause(error), WITHDRAWALS)
        return set()


def _erase_again(copy: Database, withdrawn: set[str], file: Path) -> tuple[int, int]:
    with copy.write() as connection:
        erased = moderation.erase(connection, withdrawn - moderation.withdrawn_codes(connection))
        audit.record(connection, audit.COMMAND_LINE, "restored a backup", detail=file.name)
        participants = control.count_real_participants(connection)
    if erased:
        with copy.read() as connection:
            scrubbing.scrub_sqlite(connection, rewrite=True)
    return participants, erased


def _load(copy: Database, server: Database) -> None:
    with copy.read() as source, server.write() as target:
        schema.upgrade(target)
        schema.replace_rows(source, target)


def _swap(folder: Path, stage: Path, names: set[str], in_the_way: list[Path], kept: Path | None) -> None:
    """study.toml leaves first and arrives last, so that an interrupted restore is never taken for a study."""
    os.sync()
    for path in sorted(in_the_way, key=lambda path: path.name != SETTINGS):
        path.rename(Path(kept or folder, path.name))
    for name in sorted(names, key=lambda name: name == SETTINGS):
        (stage / name).rename(folder / name)
