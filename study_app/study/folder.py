"""The study folder: study.toml, a secret, the bundle and the database."""

import hmac
import os
import secrets
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from sqlalchemy.exc import DBAPIError

from study_app.protocol.path import StudyPath
from study_app.settings import Settings, read_settings
from study_app.settings.document import commented_toml
from study_app.storage import audit, control, schema
from study_app.storage.database import Database, Unavailable, cause
from trainer.bundle import Bundle, load_bundle
from trainer.errors import InputError
from trainer.locks import locked

SETTINGS = "study.toml"
SECRET = "secret"
BUNDLE = "bundle"
DATABASE = "study.db"
TRANSLATIONS = "translations"
WITHDRAWALS = "withdrawn.txt"
USES_POSTGRESQL = "uses-postgresql"


class Study:
    def __init__(self, folder: Path, settings: Settings, secret: str) -> None:
        self.folder = folder
        self.settings = settings
        self.secret = secret

    @classmethod
    def create(cls, folder: Path, settings: Settings) -> Self:
        if (folder / SETTINGS).exists():
            raise InputError(f"{folder} is a study already. Edit its {SETTINGS}, or choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / SECRET).exists():
            (folder / SECRET).touch(mode=0o600)
            (folder / SECRET).write_text(secrets.token_hex(32))
        (folder / SETTINGS).write_text(commented_toml(settings), encoding="utf-8")
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / SETTINGS).is_file():
            raise InputError(f"{folder} is not a study: it has no {SETTINGS}. Create one with `gslim init`.")
        if not (folder / SECRET).is_file():
            raise InputError(f"{folder / SECRET} is missing. Copy it from a backup, or start anew with `gslim init`.")
        return cls(folder.resolve(), read_settings(folder / SETTINGS), (folder / SECRET).read_text().strip())

    def key(self, purpose: str) -> str:
        """A value that only the holder of the secret can derive."""
        return hmac.digest(self.secret.encode(), purpose.encode(), "sha256").hex()

    @property
    def inputs(self) -> list[Path]:
        """The files and folders that study.toml names as the study's data."""
        sections = self.settings.ratings, self.settings.details, self.settings.catalogue
        named = [value for section in sections for key, value in section if isinstance(value, Path) or key == "source"]
        return [self.folder / Path(value).expanduser() for value in named]

    def log(self, action: str, detail: str = "") -> None:
        """Note a command that only reads the study. It must work on a full disk too, and then goes unnoted."""
        with suppress(*Unavailable):
            audit.log_action(self.database, audit.COMMAND_LINE, action, detail)

    @cached_property
    def bundle(self) -> Bundle:
        return load_bundle(self.folder / BUNDLE)

    @cached_property
    def path(self) -> StudyPath:
        return StudyPath(self.settings, self.bundle)

    @cached_property
    def database(self) -> Database:
        database = Database(self.folder / DATABASE, database_url(self.folder))
        if not database.is_sqlite and (self.folder / DATABASE).exists():
            _refuse_to_leave_answers_behind(self.folder / DATABASE)
        try:
            schema.migrate(database)
            with database.read() as connection:
                created = control.identity(connection)
            if not created:
                with database.write() as connection:
                    control.create(connection, self.key("identity"))
            self.check_ownership(database)
        except DBAPIError as error:
            raise InputError(f"The database cannot be opened: {cause(error)}") from error
        finally:
            database.close()  # a refused one must not stay open
        if not database.is_sqlite:
            (self.folder / USES_POSTGRESQL).touch()
        database.scrub()
        return database

    def close(self) -> None:
        """Drop the database's connections, if it was opened."""
        if "database" in vars(self):
            self.database.close()

    def check_ownership(self, database: Database) -> None:
        with database.read() as connection:
            if control.identity(connection) != self.key("identity"):
                raise InputError(
                    f"The database belongs to another study than {self.folder}. Give each study a database of its "
                    f"own; a second host needs a copy of the whole folder, with the file `{SECRET}`."
                )


def database_url(folder: Path) -> str | None:
    """Where the study's PostgreSQL database is, or None if it uses SQLite."""
    url = os.environ.get("GSLIM_DATABASE_URL")
    if not url and (folder / USES_POSTGRESQL).exists():
        raise InputError(
            "This study keeps its answers in PostgreSQL, but GSLIM_DATABASE_URL is not set. Set it or, to go on "
            f"without those answers, delete {folder / USES_POSTGRESQL}."
        )
    return url


def _refuse_to_leave_answers_behind(file: Path) -> None:
    local = Database(file)
    with local.read() as connection:
        has_answers = schema.revision_of(connection) and control.has_real_participants(connection)
    local.close()
    if has_answers:
        raise InputError(
            f"GSLIM_DATABASE_URL is set, but this study's answers are in {file}. Unset it. To move to PostgreSQL, "
            "run `gslim backup` without it and `gslim restore` with it."
        )


def in_use(folder: Path, *, alone: bool) -> AbstractContextManager[None]:
    """Servers share a folder. Whoever replaces its contents must have it `alone`."""
    doing = "being served, prepared or restored" if alone else "being prepared or restored"
    refusal = f"{folder} is {doing}. Stop that command or let it end, then try again."
    return locked(folder / ".in-use", shared=not alone, refusal=refusal)
