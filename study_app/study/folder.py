"""The study folder: study.toml, a secret, the bundle and the database."""

import hmac
import os
import secrets
import shlex
from contextlib import AbstractContextManager, closing, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from sqlalchemy.exc import DBAPIError

from study_app.protocol.path import StudyPath
from study_app.settings import Settings, read_settings
from study_app.settings.document import commented_toml
from study_app.storage import audit, control, schema
from study_app.storage.database import Database, Failure, cause, outage
from trainer.bundle import Bundle, load_bundle
from trainer.bundle.manifest import MANIFEST
from trainer.errors import InputError
from trainer.locks import locked
from trainer.outputs import PRIVATE, flush, remove_abandoned, scratch

SETTINGS = "study.toml"
SECRET = "secret"
BUNDLE = "bundle"
DATABASE = "study.db"
TRANSLATIONS = "translations"
WITHDRAWALS = "withdrawn.txt"
USES_POSTGRESQL = "uses-postgresql"
INHERITED_CODE = "inherited-code"
RESTORING = ".restoring"
CONTACT_SHEET = "contact-sheet.html"
CACHE = "cache"

SECRET_BYTES = 32
SHORTEST_SECRET = 32  # characters
ROOM_FOR_AN_ANSWER = 64 * 1024  # bytes
# Hosts of one study may differ in these sections, which say where things are.
LOCAL_SECTIONS = ("ratings.", "details.", "catalogue.", "server.")


class Study:
    def __init__(self, folder: Path, settings: Settings, secret: str) -> None:
        self.folder = folder
        self.settings = settings
        self.secret = secret

    @classmethod
    def create(cls, folder: Path, settings: Settings) -> Self:
        refuse_existing_study(folder)
        files = {SETTINGS: commented_toml(settings)}
        # A secret that is there belongs to a study that lost its settings. An empty one is from a start that failed.
        if not (folder / SECRET).exists() or not (folder / SECRET).stat().st_size:
            files = {SECRET: new_secret()} | files
        folder.mkdir(parents=True, exist_ok=True)
        with scratch(folder) as work:
            (work / SECRET).touch(mode=PRIVATE)
            for name, text in files.items():
                (work / name).write_text(text, encoding="utf-8")
                flush(work / name)
            for name in files:
                (work / name).replace(folder / name)
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path) -> Self:
        _finish_restore(folder)
        if not (folder / SETTINGS).is_file():
            raise InputError(f"{folder} is not a study: it has no {SETTINGS}. Create one with `gslim init`.")
        if not (folder / SECRET).is_file():
            raise InputError(f"{folder / SECRET} is missing. Copy it from a backup, or start anew with `gslim init`.")
        remove_abandoned(folder)
        return cls(folder.resolve(), read_settings(folder / SETTINGS), read_secret(folder))

    def check_secret(self) -> None:
        """Answers that were stored under a secret that can be guessed may still be read, but none may be added."""
        if len(self.secret) < SHORTEST_SECRET:
            raise InputError(
                f"{self.folder / SECRET} is empty or cut short, so anyone could forge this study's links and logins. "
                f"Copy it from a backup, or start anew: {self.copy_command}"
            )

    def check_room(self) -> None:
        try:
            with TemporaryFile(dir=self.folder) as file:
                file.write(bytes(ROOM_FOR_AN_ANSWER))
        except OSError as error:
            raise InputError(
                f"The study's disk is full or takes no writes ({error.strerror}), so no answer can be stored. "
                "Make room on it."
            ) from error

    @property
    def copy_command(self) -> str:
        return f"gslim init NEW --from {shlex.quote(str(self.folder))}"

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
        with suppress(*Failure):
            audit.log_action(self.database, audit.COMMAND_LINE, action, detail)

    @cached_property
    def bundle(self) -> Bundle:
        return load_bundle(self.folder / BUNDLE)

    @cached_property
    def path(self) -> StudyPath:
        return StudyPath(self.settings, self.bundle)

    @property
    def is_prepared(self) -> bool:
        return (self.folder / BUNDLE / MANIFEST).exists()

    @cached_property
    def database(self) -> Database:
        file, url = self.folder / DATABASE, database_url(self.folder)
        if url and file.exists():
            _refuse_to_leave_answers_behind(file)
        # `prepare` makes the database before the bundle. A study may still move to PostgreSQL while it has no answers.
        must_exist = self.is_prepared and (not url or (self.folder / USES_POSTGRESQL).exists())
        if must_exist and not url and not (file.exists() and file.stat().st_size):
            raise self._missing(f"{file} is {'empty' if file.exists() else 'not there'}")
        try:
            try:
                database = self._checked(Database(file, url), must_exist)
            except DBAPIError as error:
                if url or outage(error) != "disk":
                    raise
                # On a full disk SQLite cannot make the file that connections share, but one alone can still read.
                database = self._checked(Database(file, exclusive=True), must_exist)
        except DBAPIError as error:
            cure = " Make room on its disk." if outage(error) == "disk" else ""
            raise InputError(f"The database cannot be opened: {cause(error)}.{cure}") from error
        database.scrub()
        return database

    def _checked(self, database: Database, must_exist: bool) -> Database:
        with closing(database):  # a refused one must not stay open
            with database.read() as connection:
                exists = schema.revision_of(connection) and control.identity(connection)
            if must_exist and not exists:
                raise self._missing(f"{database.file if database.is_sqlite else 'GSLIM_DATABASE_URL'} holds no study")
            if exists:
                schema.migrate(database)
            else:
                self.set_up(database)
            self.check_ownership(database)
            if not database.is_sqlite:
                self._refuse_if_a_changed_copy(database)
        return database

    def set_up(self, database: Database) -> None:
        """Make an empty database this study's."""
        self.check_secret()
        schema.migrate(database)
        with database.write() as connection:
            control.create(connection, self.key("identity"))

    def _missing(self, sign: str) -> InputError:
        return InputError(
            f"The database is missing: {sign}. Put it back, or restore a backup: "
            f"gslim restore BACKUP {shlex.quote(str(self.folder))} --replace\n"
            f"To start again with the same design and no answers: {self.copy_command}"
        )

    def _refuse_if_a_changed_copy(self, database: Database) -> None:
        """A second host's folder is a copy too, so only its settings can tell it from a second study."""
        marker = self.folder / USES_POSTGRESQL
        if not marker.exists():
            marker.write_text("not served yet")
        elif not marker.read_text():  # release 0.1.0 left it empty
            note_served_from(self.folder)
        with database.read() as connection:
            served = control.read(connection).settings
        if not served or was_served_from(self.folder):
            return
        before = same_on_every_host(Settings.model_validate(served))
        if changed := differences(before, same_on_every_host(self.settings)):
            raise InputError(
                f"The database was served from another folder than {self.folder}, with other values of "
                f"{', '.join(changed)}. A second study needs a database of its own, and a folder made with: "
                f"{self.copy_command}\nFor the same study, use the {SETTINGS} that it was last served with."
            )

    def close(self) -> None:
        """Drop the database's connections, if it was opened."""
        if "database" in vars(self):
            self.database.close()

    def check_ownership(self, database: Database) -> None:
        with database.read() as connection:
            if control.identity(connection) != self.key("identity"):
                self.check_secret()
                raise InputError(
                    f"The database belongs to another study than {self.folder}. Give each study a database of its "
                    f"own; a second host needs a copy of the whole folder, with the file `{SECRET}`."
                )


def differences(before: dict[str, object], after: dict[str, object]) -> list[str]:
    return [key for key in before | after if before.get(key) != after.get(key)]


def same_on_every_host(settings: Settings) -> dict[str, object]:
    return {key: value for key, value in settings.by_key().items() if not key.startswith(LOCAL_SECTIONS)}


def read_secret(folder: Path) -> str:
    return (folder / SECRET).read_text(encoding="utf-8", errors="replace").strip()


def new_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def refuse_existing_study(folder: Path) -> None:
    _finish_restore(folder)
    if (folder / SETTINGS).exists():
        raise InputError(f"{folder} is a study already. Edit its {SETTINGS}, or choose another folder.")


def _finish_restore(folder: Path) -> None:
    if (folder / RESTORING).exists():
        from study_app.study.restoring import finish_interrupted  # which itself opens studies

        with in_use(folder, alone=True):
            finish_interrupted(folder)


def note_served_from(folder: Path) -> None:
    """Note that this very folder runs the PostgreSQL database. A move keeps a folder's inode, and a copy does not."""
    (folder / USES_POSTGRESQL).write_text(str(folder.stat().st_ino))


def was_served_from(folder: Path) -> bool:
    return (folder / USES_POSTGRESQL).read_text() == str(folder.stat().st_ino)


def database_url(folder: Path) -> str | None:
    """Where the study's PostgreSQL database is, or None if it uses SQLite."""
    url = os.environ.get("GSLIM_DATABASE_URL")
    if not url and (folder / USES_POSTGRESQL).exists():
        raise InputError(
            "This study keeps its answers in PostgreSQL, but GSLIM_DATABASE_URL is not set. Set it. To move to SQLite, "
            "restore a backup into a new folder."
        )
    return url


def _refuse_to_leave_answers_behind(file: Path) -> None:
    with closing(Database(file)) as local, local.read() as connection:
        has_answers = schema.revision_of(connection) and control.has_real_participants(connection)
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
