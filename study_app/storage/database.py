"""Connections and transactions, the same for SQLite and PostgreSQL to all who use them."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection, exc, select, text

from study_app.storage import engines, kept_copies, scrubbing
from study_app.storage.tables import participants
from trainer.errors import InputError
from trainer.locks import locked

Failure = (exc.DBAPIError, exc.TimeoutError, OSError)  # `outage` tells which of these are not the program's fault
Outage = Literal["disk", "database"]

_DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS}
_SQLITE_OUTAGES: dict[int, Outage] = {
    **dict.fromkeys((sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY), "disk"),
    **dict.fromkeys((sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL), "database"),
    **dict.fromkeys((sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB), "database"),
}
_SQLITE_PRIMARY_CODE = 0xFF  # the higher bits only add detail
_POSTGRESQL_DISK_FULL, _POSTGRESQL_READ_ONLY = "53100", "25006"

_ADVISORY_LOCK = 0x67736C696D
_OTHERS = text(
    "SELECT count(*) FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = :name AND pid <> pg_backend_pid()"
)


class DatabaseMissing(FileNotFoundError):
    """The SQLite file was removed while it was open."""


def outage(error: BaseException) -> Outage | None:
    """What is out of order, if trying again later can help. None for a fault in the program or its installation."""
    if isinstance(error, exc.TimeoutError | DatabaseMissing):
        return "database"
    if isinstance(error, OSError):
        return "disk" if error.errno in _DISK_ERRORS else None
    if not isinstance(error, exc.DBAPIError):
        return None
    if isinstance(error.orig, sqlite3.Error):  # SQLite calls a mistake in a statement an OperationalError too
        return _SQLITE_OUTAGES.get(getattr(error.orig, "sqlite_errorcode", 0) & _SQLITE_PRIMARY_CODE)
    state = getattr(error.orig, "sqlstate", None)
    if state == _POSTGRESQL_DISK_FULL:
        return "disk"
    is_down = isinstance(error, exc.OperationalError) or error.connection_invalidated or state == _POSTGRESQL_READ_ONLY
    return "database" if is_down else None


def cause(error: BaseException) -> str:
    """Say what went wrong. A driver's further lines can quote a row, and are left out."""
    return str(error.orig).partition("\n")[0] if isinstance(error, exc.DBAPIError) else str(error)


@contextmanager
def explaining_failures() -> Iterator[None]:
    """For a command: give a message instead of a traceback if the database is down or its disk is full."""
    try:
        yield
    except exc.DBAPIError as error:
        raise InputError(f"The database cannot be used: {cause(error)}") from error


class Database:
    """A study's database: the SQLite file `file`, or PostgreSQL if there is a `url`.

    `exclusive` keeps other connections out of an SQLite file, which can then be read on a full disk.
    """

    def __init__(self, file: Path, url: str | None = None, *, exclusive: bool = False) -> None:
        self.file = file
        self.is_sqlite = not url
        self.engine = engines.postgresql(url) if url else engines.sqlite(file, exclusive=exclusive)
        self._lock_file = file.with_name(f".{file.name}.lock")
        self._scrub_request = file.with_name(f".{file.name}.scrub")

    def close(self) -> None:
        """Drop all connections, as before a fork. Later calls open new ones."""
        self.engine.dispose()

    def read(self) -> Connection:
        """For statements that need not agree with each other."""
        if self.is_sqlite and not self.file.exists():  # open connections would go on writing to a file that is gone
            raise DatabaseMissing(f"The database {self.file} is missing.")
        return self.engine.connect()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """For statements that must all see the same moment. It holds up no writer."""
        with self.read() as connection:
            connection.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield connection
        self.scrub()  # this reader may be what an erasure was waiting for

    @contextmanager
    def write(self, *, alone: bool = True) -> Iterator[Connection]:
        """A transaction that is durable when the block ends. Those that are `alone` run one after another."""
        with self._sole_writer(), self.read() as connection:
            # Named, because a server whose default is stricter would not show what the lock's last holder wrote.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN ISOLATION LEVEL READ COMMITTED")
            if alone and not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield connection
            try:
                connection.commit()
            except BaseException:
                connection.invalidate()  # or the pool could hand on the transaction, still open
                raise

    def used_elsewhere(self) -> bool:
        """Whether another of our processes, on any host, is connected to this PostgreSQL database."""
        with self.read() as connection:
            return bool(connection.scalar(_OTHERS, {"name": engines.APPLICATION}))

    def request_scrub(self) -> None:
        self._scrub_request.touch()

    def scrub(self) -> None:
        """If asked to, rewrite the files so that no trace of deleted rows is left, in the kept copies either.

        The request stays for a later call if a reader still needs those rows, or a large study is in use.
        """
        with suppress(*Failure):
            requested_at = self._scrub_request.stat().st_mtime_ns  # without a request, this is the end
            with self.read() as connection:
                rewrite = scrubbing.may_rewrite(connection)
                withdrawn = connection.scalars(select(participants.c.code).where(participants.c.withdrawn)).all()
            if rewrite:
                for copy in kept_copies.databases(self.file.parent):
                    kept_copies.erase(copy, withdrawn)
            with self._sole_writer(), self.read() as connection:
                scrub = scrubbing.scrub_sqlite if self.is_sqlite else scrubbing.scrub_postgresql
                if scrub(connection, rewrite) and self._scrub_request.stat().st_mtime_ns == requested_at:
                    self._scrub_request.unlink()

    def _sole_writer(self) -> AbstractContextManager[None]:
        # SQLite's own lock makes waiters sleep and poll, and before 3.51.3 a checkpoint can race with another
        # process's write. The kernel's lock wakes the next writer at once, and dies with a killed worker.
        return locked(self._lock_file) if self.is_sqlite else nullcontext()
