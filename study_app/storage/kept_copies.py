"""The copies of the database that a migration or a restore leaves in the study's folder. Withdrawals reach them too."""

import logging
import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from sqlalchemy import Connection, column, delete, exc, inspect, select, table, update

from study_app.storage import engines, scrubbing

BACKUPS = "backups"
Purpose = Literal["before-migration", "replaced"]

logger = logging.getLogger(__name__)


def new_name(purpose: Purpose) -> str:
    """A path from the study's folder, for a folder that keeps what is about to be changed."""
    return f"{BACKUPS}/{purpose}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


def databases(folder: Path) -> list[Path]:
    return [file for purpose in get_args(Purpose) for file in folder.glob(f"{BACKUPS}/{purpose}-*/*.db")]


def erase(file: Path, codes: Collection[str]) -> None:
    engine = engines.sqlite(file)
    try:
        with engine.connect() as connection:
            if _erase(connection, codes):
                scrubbing.scrub_sqlite(connection, rewrite=True)
    except (exc.SQLAlchemyError, KeyError):
        logger.warning("%s cannot be cleared of those who withdrew. Delete it, unless you need it.", file)
    finally:
        engine.dispose()


def _erase(connection: Connection, codes: Collection[str]) -> bool:
    """As `moderation.erase` does, but by the copy's own schema, which may be any release's."""
    inspector = inspect(connection)
    columns = {name: inspector.get_columns(name) for name in inspector.get_table_names()}
    if "participants" not in columns:
        return False
    tables = {name: table(name, *(column(each["name"]) for each in columns[name])) for name in columns}
    people, log = tables["participants"], tables["log"]
    who = people.c.code.in_(codes), ~people.c.withdrawn
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    for child in tables.values():
        if "participant" in child.c:
            connection.execute(delete(child).where(child.c.participant.in_(select(people.c.id).where(*who))))
    connection.execute(update(log).where(log.c.subject.in_(codes)).values(detail=""))
    emptied = {each["name"]: None for each in columns["participants"] if each["nullable"]}
    erased = connection.execute(update(people).where(*who).values(withdrawn=True, **emptied)).rowcount
    connection.commit()
    return bool(erased)
