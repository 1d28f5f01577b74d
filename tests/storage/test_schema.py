"""Migrations, and the guards against opening the wrong database."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from sqlalchemy import inspect, text

from study_app.storage import schema
from study_app.storage.tables import metadata
from study_app.study import Study
from tests.support.actors import Person
from tests.support.programs import free_port
from trainer.errors import InputError

LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{last}"

def upgrade():
    op.add_column("participants", sa.Column("mood", sa.Text))
    op.execute("UPDATE participants SET steps_done = steps_done + 100")
    op.execute("{then}")
"""
DEFINITIONS = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type = 'index' AND tbl_name <> 'alembic_version'",
    "postgresql": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' AND tablename <> 'alembic_version'",
}


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Install a later release, whose migration shows how often it ran."""

    def install(then="SELECT 1"):
        copy = shutil.copytree(schema.VERSIONS.parent, tmp_path / "migrations")
        (copy / "versions/9000_later.py").write_text(LATER.format(last=schema.known_revisions()[-1], then=then))
        monkeypatch.setattr(schema, "VERSIONS", copy / "versions")

    return install


def scalar(study, query):
    with study.database.read() as connection:
        return connection.scalar(text(query))


def describe(connection):
    inspector = inspect(connection)
    tables = {
        name: (
            [(column["name"], str(column["type"]), column["nullable"]) for column in inspector.get_columns(name)],
            inspector.get_pk_constraint(name),
            inspector.get_foreign_keys(name),
            inspector.get_unique_constraints(name) if name != "participants" else None,
            inspector.get_table_options(name) if connection.dialect.name == "sqlite" else None,
        )
        for name in set(inspector.get_table_names()) - {"alembic_version"}
    }
    return tables, sorted(map(str, connection.scalars(text(DEFINITIONS[connection.dialect.name]))))


def test_the_migrations_build_the_tables_that_the_code_declares(database, open_study):
    with open_study().database.write() as connection:
        migrated = describe(connection)
        metadata.drop_all(connection)
        metadata.create_all(connection)
        assert migrated == describe(connection)
        assert set(migrated[0]) == set(metadata.tables)


def test_a_later_migration_runs_once_under_concurrent_starts_and_after_a_backup(database, app, study, release):
    Person(app).consent().answer(3)
    release()
    together = Barrier(4)

    def start(_):
        with closing(Study.open(study.folder)) as starting:
            together.wait()
            return scalar(starting, "SELECT steps_done FROM participants WHERE mood IS NULL")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, range(4))) == [103] * 4
    (backup,) = study.folder.glob("backups/before-migration-*/study.db")
    with closing(sqlite3.connect(backup)) as earlier:
        assert earlier.execute("SELECT steps_done FROM participants").fetchall() == [(3,)]
        assert earlier.execute("SELECT * FROM alembic_version").fetchall() == [(schema.known_revisions()[-2],)]
    assert backup.stat().st_mode & 0o077 == 0


def test_a_migration_that_fails_changes_nothing(database, app, study, open_study, release):
    Person(app).consent().answer(3)
    release(then="SELECT missing FROM nowhere")
    with pytest.raises(InputError, match="nowhere"):
        _ = open_study().database

    assert scalar(study, "SELECT steps_done FROM participants") == 3
    with study.database.read() as connection:
        assert "mood" not in [column["name"] for column in inspect(connection).get_columns("participants")]


def test_a_newer_database_is_refused(database, study, launch):
    with study.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match=r"newer gslim-study \(schema 9999.*Upgrade"):
        launch()


def test_a_newer_bundle_is_refused(folder, launch):
    file = folder / "bundle/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 9999}))
    with pytest.raises(InputError, match=r"format 9999.*Upgrade"):
        launch()


def test_another_study_cannot_use_the_database(database, study, launch):
    (study.folder / "secret").write_text("another " * 8)
    with pytest.raises(InputError, match="belongs to another study"):
        launch()


def test_a_forgotten_url_does_not_start_an_empty_study(postgresql, launch, monkeypatch):
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    launch()
    monkeypatch.delenv("GSLIM_DATABASE_URL")
    with pytest.raises(InputError, match="GSLIM_DATABASE_URL is not set"):
        launch()


def test_a_new_url_does_not_leave_answers_behind(postgresql, app, launch, monkeypatch):
    Person(app).consent()
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    with pytest.raises(InputError, match="gslim restore"):
        launch()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("mysql://me:hunter2@127.0.0.1/study", "must look like"),
        ("postgresql://me:hunter2@127.0.0.1:port/study", "cannot be read"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/study", "cannot be opened: .*refused"),
    ],
)
def test_a_url_that_does_not_work_is_explained_without_its_password(launch, monkeypatch, url, message):
    monkeypatch.setenv("GSLIM_DATABASE_URL", url.format(port=free_port()))
    with pytest.raises(InputError, match=message) as refusal:
        launch()
    assert "hunter2" not in str(refusal.value)


def test_a_file_that_is_no_database_is_explained(folder, launch):
    (folder / "study.db").write_text("no database " * 100)
    with pytest.raises(InputError, match="not a database"):
        launch()
