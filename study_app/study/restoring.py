"""Bringing a study back from a backup, whole or not at all. What gets replaced is kept.

All is prepared in a scratch folder: `new` holds what arrives, `old` takes what leaves, and `plan.json` lists that.
Renaming the folder to `.restoring` decides the restore, or with PostgreSQL the commit that follows. From then on only
renames are left, and if they are interrupted, the next command that opens the study finishes them.
"""

import json
import logging
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from study_app.storage import audit, control, kept_copies, schema, scrubbing
from study_app.storage.database import Database, cause, explaining_failures
from study_app.study import earlier
from study_app.study.backups import remove_old_leftovers, unpack
from study_app.study.design_lock import locked_bundle
from study_app.study.erasure import RECEIPTS, Withdrawals, reapply
from study_app.study.folder import (
    BUNDLE,
    DATABASE,
    INHERITED_CODE,
    RESTORING,
    SECRET,
    SETTINGS,
    SHORTEST_SECRET,
    WITHDRAWALS,
    Study,
    database_url,
    in_use,
    note_served_from,
    read_secret,
)
from trainer.bundle import load_bundle
from trainer.errors import InputError
from trainer.outputs import flush, scratch

logger = logging.getLogger(__name__)

SQLITE_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")
ALWAYS_THERE = (SETTINGS, SECRET)  # replaced in one step, so that the folder never stops being a study
# Notes on people. They leave with the study that is replaced, but alone they do not make a folder a study.
NOTES = (WITHDRAWALS, RECEIPTS, earlier.FILE, INHERITED_CODE)
RESTORED = "restored a backup"  # as the log has it
NEW, OLD, PLAN, OLD_IS_OUT = "new", "old", "plan.json", "old-is-out"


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
        finish_interrupted(folder)
        remove_old_leftovers(folder, ".restoring-")
        work = stack.enter_context(scratch(folder)) / "restore"
        new, old = work / NEW, work / OLD
        if not unpack(file, new):
            logger.warning("The bundle was damaged when %s was made. Take it from an earlier one: --bundle-only.", file)
        names = {path.name for path in new.iterdir()} - set(NOTES)
        copy = stack.enter_context(closing(Database(new / DATABASE)))
        study = _checked(file, new, copy)

        server = stack.enter_context(closing(Database(folder / DATABASE, url))) if url else None
        occupied = server if server and _holds_this_study(server, study) else None
        leaving = [name for name in sorted({*names, BUNDLE, *SQLITE_FILES}) if (folder / name).exists()]
        if (leaving or occupied) and not replace:
            raise InputError(
                f"{folder if leaving else 'The PostgreSQL database'} holds a study already, and answers given "
                "since the backup would leave it. Choose an empty one, or add --replace, which keeps a copy."
            )

        withdrawals = Withdrawals.in_folder(new) | _withdrawals_in_folder(folder, study)
        if occupied:
            withdrawals |= _withdrawals_in(occupied)
        participants, erased = _erase_again(study, copy, withdrawals, file)
        (withdrawals | _withdrawals_in(copy)).save(new)
        names |= {name for name in NOTES if (new / name).exists()}
        if leaving:
            leaving += NOTES

        old.mkdir(mode=0o700)
        if occupied:
            schema.save_as_sqlite(occupied, old / DATABASE)
        kept = kept_copies.new_name("replaced") if leaving or occupied else None
        if server:
            with copy.read() as source, server.write() as target:
                schema.upgrade(target)
                schema.replace_rows(source, target)
                _decide(folder, work, names - {DATABASE}, leaving, kept, schema.times_of(target, RESTORED))
        else:
            copy.close()
            _decide(folder, work, names, leaving, kept)
        copy.close()
        finish_interrupted(folder)
    return Restored(participants, erased, folder / kept if kept else None)


def restore_bundle(file: Path, study: Study) -> None:
    """Take only the bundle from a backup, and leave the answers."""
    seen = locked_bundle(study)
    with in_use(study.folder, alone=True), scratch(study.folder) as place:
        work = place / "restore"
        unpack(file, work / NEW)
        try:
            digest = load_bundle(work / NEW / BUNDLE).hash
        except InputError as error:
            raise InputError(f"{file} holds no sound bundle. Use an earlier backup.") from error
        if seen and digest != seen:
            raise InputError(f"The bundle in {file} is not the one that the participants saw. Use another backup.")
        (work / OLD).mkdir(mode=0o700)
        kept = kept_copies.new_name("replaced") if (study.folder / BUNDLE).exists() else None
        _decide(study.folder, work, {BUNDLE}, [BUNDLE], kept)
        finish_interrupted(study.folder)


def _decide(
    folder: Path, work: Path, arriving: set[str], leaving: list[str], kept: str | None, log: list[float] | None = None
) -> None:
    """`log` is given for PostgreSQL: the times of the restores that its log shows if, and only if, it commits."""
    kept_as = {name: name for name in leaving if name not in ALWAYS_THERE}
    if (work / OLD / DATABASE).exists():  # PostgreSQL's answers are kept under that name, and the file was not in use
        kept_as |= {name: f"unused-{name}" for name in SQLITE_FILES}
    plan = {"arriving": sorted(arriving), "leaving": kept_as, "kept": kept, "log": log}
    (work / PLAN).write_text(json.dumps(plan))
    for name in set(ALWAYS_THERE) & set(leaving):
        shutil.copy2(folder / name, work / OLD / name)
    work.chmod(0o700)
    for path in [*work.rglob("*"), work]:
        flush(path)
    work.rename(folder / RESTORING)
    flush(folder)


def finish_interrupted(folder: Path) -> None:
    """Carry out a restore that was decided. Every step may be repeated. The caller has the folder alone."""
    work = folder / RESTORING
    if not work.exists():
        return
    plan = json.loads((work / PLAN).read_text()) if (work / PLAN).exists() else None
    if plan and ((work / OLD_IS_OUT).exists() or _was_committed(folder, plan["log"])):
        if not (work / OLD_IS_OUT).exists():
            for name, kept_as in plan["leaving"].items():
                if (folder / name).exists():
                    (folder / name).rename(work / OLD / kept_as)
            (work / OLD_IS_OUT).touch()
            flush(work)
        for name in plan["arriving"]:
            if (work / NEW / name).exists():
                (work / NEW / name).replace(folder / name)
        if plan["log"]:
            note_served_from(folder)
        if plan["kept"] and (work / OLD).exists():
            (folder / kept_copies.BACKUPS).mkdir(mode=0o700, exist_ok=True)
            (work / OLD).rename(folder / plan["kept"])
        flush(folder)
    (work / PLAN).unlink(missing_ok=True)
    shutil.rmtree(work)


def _was_committed(folder: Path, log: list[float] | None) -> bool:
    if not log:
        return True
    if not (url := database_url(folder)):
        raise InputError(f"A restore of {folder} into PostgreSQL was interrupted. Set GSLIM_DATABASE_URL to finish it.")
    # As a writer, in order to wait for a commit that is still under way.
    with explaining_failures(), closing(Database(folder / DATABASE, url)) as server, server.write() as connection:
        return set(log) <= set(schema.times_of(connection, RESTORED))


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


def _withdrawals_in(database: Database) -> Withdrawals:
    with database.read() as connection:
        return Withdrawals.in_database(connection)


def _withdrawals_in_folder(folder: Path, study: Study) -> Withdrawals:
    """Of another study, take the random codes alone, which can do no harm. Its receipts would be paid by this one."""
    found = Withdrawals.in_folder(folder) | _withdrawals_in_file(folder / DATABASE)
    secret = read_secret(folder) if (folder / SECRET).exists() else ""
    is_another_study = len(secret) >= SHORTEST_SECRET and secret != study.secret
    return Withdrawals(found.codes) if is_another_study else found


def _withdrawals_in_file(file: Path) -> Withdrawals:
    if not file.exists() or not file.stat().st_size:
        return Withdrawals()
    try:
        with closing(Database(file)) as database:
            return _withdrawals_in(database)
    except DBAPIError as error:
        logger.warning("%s cannot be read (%s), so only %s tells who has withdrawn.", file, cause(error), WITHDRAWALS)
        return Withdrawals()


def _erase_again(study: Study, copy: Database, withdrawals: Withdrawals, file: Path) -> tuple[int, int]:
    with copy.write() as connection:
        erased = reapply(study, connection, withdrawals)
        audit.record(connection, audit.COMMAND_LINE, RESTORED, detail=file.name)
        participants = control.count_real_participants(connection)
    if erased or withdrawals.returned:
        with copy.read() as connection:
            scrubbing.scrub_sqlite(connection, rewrite=True)
    return participants, erased
