"""Removing the traces that deleted rows leave in a database's files."""

import time

from sqlalchemy import Connection, exists, func, select

from study_app.storage.engines import PATIENCE_SECONDS
from study_app.storage.tables import participants

# Rewriting holds up every answer. Up to this many participants, it is over before anyone notices.
SMALL = 2000
QUIET_SECONDS = 300
READERS_MS = 50  # how long to wait for those who still read the deleted rows


def may_rewrite(connection: Connection) -> bool:
    if (connection.scalar(select(func.max(participants.c.id))) or 0) <= SMALL:
        return True
    return not connection.scalar(select(exists().where(participants.c.active_at > time.time() - QUIET_SECONDS)))


def scrub_sqlite(connection: Connection, rewrite: bool) -> bool:
    """Return whether no trace is left."""

    def empty_the_journal() -> bool:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    connection.exec_driver_sql(f"PRAGMA busy_timeout = {READERS_MS}")
    try:
        if not empty_the_journal() or not rewrite:
            return False
        connection.exec_driver_sql("VACUUM")  # secure_delete misses copies that were left when pages were split
        return empty_the_journal()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * PATIENCE_SECONDS}")


def scrub_postgresql(connection: Connection, rewrite: bool) -> bool:
    """Return whether no trace is left in the tables' files. The server's write-ahead log is out of reach."""
    if rewrite:
        connection.exec_driver_sql(f"SET lock_timeout = {READERS_MS}")
        try:
            connection.exec_driver_sql(
                "VACUUM (FULL, ANALYZE) participants, steps, slots, scores, receipts, log, tries"
            )
        finally:
            connection.exec_driver_sql("RESET lock_timeout")
    return rewrite
