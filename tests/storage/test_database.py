"""Transactions, durability and what a deletion leaves in the files."""

import pytest
from sqlalchemy import text

from study_app.storage import control, scrubbing
from tests.support.actors import Person

QUESTION = [{"id": "why", "kind": "text", "text": "Why?"}]
WORDS = "words that only this person typed"


def test_a_snapshot_keeps_its_moment_and_holds_up_no_writer(database, study):
    with study.database.snapshot() as reader:
        assert control.read(reader).state == "open"
        with study.database.write() as writer:
            control.change(writer, state="closed")
        assert control.read(reader).state == "open"
    with study.database.read() as reader:
        assert control.read(reader).state == "closed"


def test_a_write_that_fails_leaves_nothing(database, study):
    with pytest.raises(KeyError), study.database.write() as writer:
        control.change(writer, state="closed")
        raise KeyError
    with study.database.read() as reader:
        assert control.read(reader).state == "open"


def test_commits_are_durable_whatever_the_default(database, study):
    setting, durable = ("PRAGMA synchronous", 2) if database == "sqlite" else ("SHOW synchronous_commit", "on")
    if database == "postgresql":
        with study.database.write() as connection:
            connection.execute(
                text(f"ALTER DATABASE {study.database.engine.url.database} SET synchronous_commit = off")
            )
        study.close()
    with study.database.write() as connection:
        assert connection.scalar(text(setting)) == durable


def test_a_large_study_is_rewritten_after_a_withdrawal_only_once_it_is_quiet(database, launch, monkeypatch):
    monkeypatch.setattr(scrubbing, "SMALL", 1)
    app = launch(before=QUESTION)
    study = app.extensions["site"].study
    Person(app).consent()
    Person(app).consent().answer(answer=WORDS).withdraw()

    def stored():
        if database == "sqlite":
            return b"".join(file.read_bytes() for file in study.folder.glob("study.db*"))
        with study.database.read() as connection:
            connection.execute(text("CHECKPOINT"))
            return connection.scalar(text("SELECT pg_read_binary_file(pg_relation_filepath('steps'))"))

    assert (study.folder / ".study.db.scrub").exists()
    monkeypatch.setattr(scrubbing, "QUIET_SECONDS", 0)
    with study.database.snapshot():
        pass
    assert not (study.folder / ".study.db.scrub").exists()
    assert b"before" in stored()
    assert WORDS.encode() not in stored()
