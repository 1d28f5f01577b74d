"""How each database is opened. Neither begins a transaction by itself: `Database` does."""

from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from trainer.errors import InputError

APPLICATION = "gslim-study"
PATIENCE_SECONDS = 15  # for a lock or a connection; the page's script waits a little longer

_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    "pool_size": 6,
    "max_overflow": 4,
    "pool_timeout": PATIENCE_SECONDS,
    "pool_use_lifo": True,  # the connection used last has the warm caches
    "hide_parameters": True,  # errors go to the log
}
_SQLITE_SETUP = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    "PRAGMA secure_delete = ON",
    "PRAGMA journal_size_limit = 16777216",  # the journal grows during a long export, and shrinks again
)
# Each side notices within half a minute if the other vanishes, so that no lock or thread waits for it for hours.
_POSTGRESQL_ARGUMENTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}
_POSTGRESQL_SETUP = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4",
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
)


def sqlite(file: Path, *, exclusive: bool = False) -> Engine:
    if not file.exists():
        file.touch(mode=0o600)
    address = URL.create("sqlite", database=str(file))
    # An exclusive connection keeps the journal's index in memory, where others need a new file for it.
    setup = ("PRAGMA locking_mode = EXCLUSIVE", *_SQLITE_SETUP) if exclusive else _SQLITE_SETUP
    return _engine(address, setup, connect_args={"timeout": PATIENCE_SECONDS})


def postgresql(url: str) -> Engine:
    if not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise InputError("GSLIM_DATABASE_URL must look like postgresql://user:password@host/database.")
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
        arguments = _POSTGRESQL_ARGUMENTS | {"application_name": APPLICATION}
        return _engine(address, _POSTGRESQL_SETUP, connect_args=arguments, pool_pre_ping=True)
    except ImportError as error:
        raise InputError('PostgreSQL needs its driver: pip install "psycopg[binary]"') from error
    except (exc.ArgumentError, ValueError) as error:
        raise InputError("GSLIM_DATABASE_URL cannot be read. Percent-encode any @, : or / in the password.") from error


def _engine(address: URL, setup: tuple[str, ...], **options: Any) -> Engine:
    engine = create_engine(address, **_OPTIONS, **options)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        for statement in setup:
            connection.execute(statement)

    return engine
