"""Connections and transactions: the one place that knows how SQLite and PostgreSQL differ."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from trainer.errors import InputError

Unavailable = (exc.DBAPIError, exc.TimeoutError, OSError)  # the database cannot do it now; nothing was acknowledged

_ADVISORY_LOCK = 0x67736C696D
_SQLITE_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")
_PATIENCE_MS = 30_000
_SCRUB_PATIENCE_MS = 200


class Database:
    """A study's database: the SQLite file `file`, or PostgreSQL if there is a `url`."""

    def __init__(self, file: Path, url: str | None = None) -> None:
        self.file = file
        self.is_sqlite = not url
        self.engine = _postgresql(url) if url else _sqlite(file)
        self._lock_file = file.with_name(f".{file.name}.lock")
        self._scrub_request = file.with_name(f".{file.name}.scrub")

    def close(self) -> None:
        """Drop all connections, as before a fork. Later calls open new ones."""
        self.engine.dispose()

    def read(self) -> Connection:
        """For statements that need not agree with each other."""
        return self.engine.connect()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """For statements that must all see the same moment. It holds up no writer."""
        begin = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self.engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
        self.scrub()  # this reader may be what an erasure was waiting for

    @contextmanager
    def write(self, *, alone: bool = True) -> Iterator[Connection]:
        """A transaction that is durable when the block ends. Those that are `alone` run one after another."""
        with self._sole_writer(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif alone:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield connection

    def request_scrub(self) -> None:
        self._scrub_request.touch()

    def scrub(self) -> None:
        """If asked to, rewrite the files so that no trace of deleted rows is left.

        A reader that still needs those rows makes this give up at once; the request then stays for the next call.
        """
        if not self._scrub_request.exists():
            return
        with suppress(*Unavailable), self._sole_writer(), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            if (_scrub_sqlite if self.is_sqlite else _scrub_postgresql)(connection):
                self._scrub_request.unlink(missing_ok=True)

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        # SQLite's own lock makes waiters sleep and poll, and before 3.51.3 a checkpoint can race with another
        # process's write. The kernel's lock wakes the next writer at once, and dies with a killed worker.
        if not self.is_sqlite:
            yield
            return
        descriptor = os.open(self._lock_file, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


def _sqlite(file: Path) -> Engine:
    if not file.exists():
        file.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": _PATIENCE_MS / 1000},
        pool_size=16,
        max_overflow=-1,
        pool_use_lifo=True,  # the connection used last has the warm page cache
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(url: str) -> Engine:
    if not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise InputError("GSLIM_DATABASE_URL must look like postgresql://user:password@host/database.")
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
        options = {"connect_timeout": 5}
        return create_engine(
            address, connect_args=options, pool_size=8, max_overflow=2, pool_pre_ping=True, hide_parameters=True
        )
    except ImportError as error:
        raise InputError('PostgreSQL needs its driver: pip install "psycopg[binary]"') from error
    except (exc.ArgumentError, ValueError) as error:
        raise InputError("GSLIM_DATABASE_URL cannot be read. Percent-encode any @, : or / in the password.") from error


def _scrub_sqlite(connection: Connection) -> bool:
    def empty_the_journal() -> bool:
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_SCRUB_PATIENCE_MS}")
    try:
        if not empty_the_journal():
            return False
        connection.exec_driver_sql("VACUUM")  # secure_delete misses copies that were left when pages were split
        return empty_the_journal()
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_PATIENCE_MS}")


def _scrub_postgresql(connection: Connection) -> bool:
    connection.exec_driver_sql(f"SET lock_timeout = {_SCRUB_PATIENCE_MS}")
    try:
        connection.exec_driver_sql("VACUUM (FULL, ANALYZE) participants, steps, log")
        return True
    finally:
        connection.exec_driver_sql("RESET lock_timeout")
