"""Bringing a database to this release's schema, and copying one."""

import logging
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON, Connection, MetaData, column, delete, insert, inspect, select, table, text

from study_app.storage import kept_copies
from study_app.storage.database import Database
from study_app.storage.tables import log
from trainer.errors import InputError
from trainer.outputs import scratch

VERSIONS = Path(__file__).with_name("migrations") / "versions"
ROWS_AT_ONCE = 5000

logger = logging.getLogger(__name__)


def known_revisions() -> list[str]:
    """A migration's file starts with its revision, which spares every command from importing Alembic."""
    return sorted(path.name[:4] for path in VERSIONS.glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(column("version_num")).select_from(table("alembic_version")))


def migrate(database: Database) -> None:
    """Apply the missing migrations: once, under the write lock, in one transaction, after a backup."""
    with database.read() as connection:
        if is_current(revision_of(connection)):
            return
    with database.write() as connection:
        revision = revision_of(connection)
        if is_current(revision):  # another process was first
            return
        if revision:
            copy = database.file.parent / kept_copies.new_name("before-migration") / database.file.name
            with scratch(database.file.parent) as work:
                save_as_sqlite(database, work / copy.name)
                copy.parent.parent.mkdir(mode=0o700, exist_ok=True)
                copy.parent.mkdir(mode=0o700)
                (work / copy.name).rename(copy)
            logger.info("Updating the database. Its earlier state is kept in %s", copy)
        upgrade(connection)


def times_of(connection: Connection, action: str) -> list[float]:
    """When the log says that this was done."""
    if not revision_of(connection):
        return []
    return list(connection.scalars(select(log.c.at).where(log.c.action == action).order_by(log.c.at)))


def is_intact(connection: Connection) -> bool:
    """Check every page of an SQLite file."""
    return bool(connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok")


def save_as_sqlite(database: Database, file: Path) -> None:
    """Write one moment of a running database to a new SQLite file."""
    file.touch(mode=0o600, exist_ok=False)
    if database.is_sqlite:
        with database.read() as connection:
            connection.execute(text("VACUUM INTO :file"), {"file": str(file)})
        return
    with closing(Database(file)) as copy, database.snapshot() as source, copy.write() as target:
        upgrade(target, revision_of(source) or "base")
        replace_rows(source, target)


def replace_rows(source: Connection, target: Connection) -> None:
    """Make `target` hold exactly the rows of `source`. Both are at the same revision, and one is PostgreSQL."""
    schema = MetaData()
    schema.reflect(source if target.dialect.name == "sqlite" else target, only=_shared_tables(source, target))
    for each in reversed(schema.sorted_tables):
        for field in each.columns:
            if isinstance(field.type, JSON):
                field.type.none_as_null = True  # or SQL's NULL would arrive as JSON's null
        target.execute(delete(each))
    for each in schema.sorted_tables:
        for rows in source.execute(select(each).execution_options(yield_per=ROWS_AT_ONCE)).mappings().partitions():
            target.execute(insert(each), [dict(row) for row in rows])


def _shared_tables(source: Connection, target: Connection) -> list[str]:
    return sorted(set(inspect(source).get_table_names()) & set(inspect(target).get_table_names()))


def is_current(revision: str | None) -> bool:
    """Whether no migration is missing. A newer release's database is refused."""
    known = known_revisions()
    if revision and revision not in known:
        raise InputError(
            f"The database was written by a newer gslim-study (schema {revision}; this one knows up to {known[-1]}). "
            "Nothing was changed. Upgrade gslim-study to open it."
        )
    return revision == known[-1]


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(VERSIONS.parent).replace("%", "%%"))
    command.upgrade(config, revision)
