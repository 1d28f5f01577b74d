"""The log of admin actions and exports."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, RowMapping, insert, select

from study_app.storage.database import Database
from study_app.storage.tables import log

COMMAND_LINE = "(command line)"


def record(connection: Connection, account: str, action: str, subject: str = "", detail: str = "") -> None:
    entry = insert(log).values(at=time.time(), account=account, action=action, subject=subject, detail=detail)
    connection.execute(entry)


def log_action(database: Database, account: str, action: str, detail: str = "") -> None:
    """Record an action that changes nothing else in the database."""
    with database.write() as connection:
        record(connection, account, action, detail=detail)


def latest(connection: Connection, page: slice) -> Sequence[RowMapping]:
    return connection.execute(select(log).order_by(log.c.at.desc()).slice(page.start, page.stop)).mappings().all()
