"""`gslim backup` and `gslim restore`."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from threading import Event, Thread

import pytest
from sqlalchemy import select

from study_app.storage.tables import metadata
from study_app.study import Study
from study_app.study.erasure import erase
from study_app.study.folder import in_use
from study_app.web import start_app
from tests.support.actors import Person, Staff
from tests.support.programs import gslim

QUESTION = [{"id": "why", "kind": "text", "text": "Why?"}]
WORDS = "words that only this person typed"


def contents(study):
    """Every row but the log's."""
    with closing(study), study.database.read() as connection:
        tables = [table for table in metadata.sorted_tables if table.name != "log"]
        return {table.name: sorted(connection.execute(select(table)).all(), key=str) for table in tables}


def steps_done(folder):
    return [row.steps_done for row in contents(Study.open(folder))["participants"]]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "safe" / "backup.zip"


@pytest.fixture
def use(request, monkeypatch):
    """Point the environment at a new database of this kind."""

    def use_new(kind):
        url = request.getfixturevalue("postgresql").new_database() if kind == "postgresql" else ""
        monkeypatch.setenv("GSLIM_DATABASE_URL", url)

    return use_new


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_study_moves_whole_between_the_databases_and_goes_on(database, target, app, study, file, use, tmp_path):
    own = {"mine.py": "a", "ours/__init__.py": "b", "ours/table.txt": "c", "translations/de/messages.po": "d"}
    for name, words in (own | {"cache/page.json": "e"}).items():
        (study.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (study.folder / name).write_text(words)
    Person(app).consent().finish()
    person = Person(app).consent().answer(12)
    gslim("backup", study.folder, "--out", file)
    before, new = contents(study), tmp_path / "new"
    use(target)

    assert "Participants: 2." in gslim("restore", file, new)
    assert contents(Study.open(new)) == before
    assert {name: (new / name).read_text() for name in own} == own
    assert not (new / "cache").exists()
    assert (new / "study.db").exists() == (target == "sqlite")
    assert all(path.stat().st_mode & 0o077 == 0 for path in [file, new / "secret", *new.glob("study.db")])
    with closing(Study.open(new)) as restored:
        app = start_app(restored)
        returned = Person(app, person.link)
        assert returned.item == person.item
        Person(app).consent().finish()
        assert len(Staff(app).log_in().table("ratings")) == 30


def test_a_backup_of_a_running_study_is_one_moment(database, app, study, tmp_path):
    stop = Event()

    def take_part():
        while not stop.is_set():
            Person(app).consent().answer(5)

    Person(app).consent().answer()
    (people := Thread(target=take_part)).start()
    try:
        with in_use(study.folder, alone=False):
            for number in range(3):
                gslim("backup", study.folder, "--out", tmp_path / f"{number}.zip")
    finally:
        stop.set()
        people.join()
    for file in tmp_path.glob("*.zip"):
        with zipfile.ZipFile(file) as archive, closing(sqlite3.connect(archive.extract("study.db", tmp_path))) as copy:
            counts = "SELECT sum(steps_done), (SELECT count(answered_at) FROM steps) FROM participants"
            done, answered = copy.execute(counts).fetchone()
            assert done == answered > 0


def test_nothing_is_overwritten_silently_or_while_served_and_what_is_replaced_is_kept(database, app, study, file, use):
    person = Person(app).consent().answer(2)
    gslim("backup", study.folder, "--out", file)
    person.answer(3)
    study.close()

    assert "--replace" in gslim("restore", file, study.folder, status=1)
    with in_use(study.folder, alone=False):
        assert "being served" in gslim("restore", file, study.folder, "--replace", status=1)
    assert steps_done(study.folder) == [5]

    output = gslim("restore", file, study.folder, "--replace")
    (kept,) = (study.folder / "backups").iterdir()
    assert str(kept) in output
    assert steps_done(study.folder) == [2]
    use("sqlite")
    assert steps_done(kept) == [5]


def test_a_study_moves_to_postgresql_in_place(app, study, file, use):
    Person(app).consent().answer(2)
    gslim("backup", study.folder, "--out", file)
    use("postgresql")
    gslim("restore", file, study.folder, "--replace")
    assert steps_done(study.folder) == [2]
    use("sqlite")
    assert "GSLIM_DATABASE_URL is not set" in gslim("restore", file, study.folder, "--replace", status=1)


def test_a_postgresql_database_in_use_is_not_restored_over(use, launch, folder, file, tmp_path):
    use("postgresql")
    app = launch()
    gslim("backup", folder, "--out", file)
    Person(app).consent()
    assert "every host" in gslim("restore", file, tmp_path / "new", "--replace", status=1)
    app.extensions["site"].study.close()
    assert "PostgreSQL database holds a study" in gslim("restore", file, tmp_path / "new", status=1)

    use("postgresql")
    (folder / "secret").write_text("another " * 8)
    for name in ("uses-postgresql", "study.db"):
        (folder / name).unlink()
    launch().extensions["site"].study.close()
    assert "another study" in gslim("restore", file, tmp_path / "new", "--replace", status=1)


@pytest.mark.parametrize("lost", ["nothing", "the ledger", "the database"])
def test_whoever_has_withdrawn_since_stays_withdrawn(database, launch, folder, file, use, lost):
    app = launch(before=QUESTION, recruitment={"platform": "generic"})
    Person(app, "/?id=stayer").consent().answer(2)
    leaver = Person(app, "/?id=leaver").consent().answer(3, answer=WORDS)
    gslim("backup", folder, "--out", file)
    leaver.withdraw()
    app.extensions["site"].study.close()
    if lost == "the ledger":
        (folder / "withdrawn.txt").unlink()
    elif lost == "the database":
        (folder / "study.db").write_text("damaged " * 100)
        use(database)

    assert "erased again: 1." in gslim("restore", file, folder, "--replace")
    rows = contents(Study.open(folder))
    assert [(row.withdrawn, row.recruitment_id) for row in rows["participants"]] == [(False, "stayer"), (True, None)]
    assert {row.participant for row in rows["steps"]} == {1}
    assert (folder / "withdrawn.txt").read_text().split() == [rows["participants"][1].code]
    on_disk = b"".join(path.read_bytes() for path in folder.rglob("*.db*"))
    assert WORDS.encode() not in on_disk
    assert b"leaver" not in on_disk


def test_a_study_that_is_replaced_takes_its_receipts_with_it(launch, folder, file, tmp_path):
    gslim("init", tmp_path / "other", "--from", folder)
    gslim("backup", tmp_path / "other", "--out", file)
    app = launch(recruitment={"platform": "generic"})
    Person(app, "/?id=leaver").consent().finish().withdraw()
    app.extensions["site"].study.close()
    (folder / "earlier-participants.json").write_text("[]")

    gslim("restore", file, folder, "--replace")
    (kept,) = folder.glob("backups/*")
    for study, owes_them in ((folder, False), (kept, True)):
        gslim("export", study, "--payments", tmp_path / "pay.csv")
        assert ("leaver" in (tmp_path / "pay.csv").read_text()) == owes_them
        assert [(study / name).exists() for name in ("withdrawals.json", "earlier-participants.json")] == [
            owes_them
        ] * 2


def test_a_withdrawal_reaches_the_copies_that_a_migration_and_a_restore_kept(tmp_path, file):
    with zipfile.ZipFile(Path(__file__).parents[1] / "formats/0.1.0/backup.zip") as archive:
        archive.extractall(folder := tmp_path / "old")
    gslim("backup", folder, "--out", file)
    gslim("restore", file, folder, "--replace")
    copies = list(folder.glob("backups/*/study.db"))

    def answers(copy):
        with closing(sqlite3.connect(copy)) as connection:
            query = "SELECT code, count(*) FROM steps JOIN participants ON id = participant GROUP BY code"
            return dict(connection.execute(query))

    before = answers(copies[0])
    with closing(Study.open(folder)) as study:
        erase(study, leaver := min(before))
    del before[leaver]
    assert [answers(copy) for copy in copies] == [before, before]


def rewritten(name, change):
    def rewrite(file):
        with zipfile.ZipFile(file) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        with zipfile.ZipFile(file, "w") as archive:
            for member, data in (members | {name: change(members[name])}).items():
                archive.writestr(member, data)

    return rewrite


def newer(data):
    return json.dumps(json.loads(data) | {"format": 9999})


def with_newer_schema(data):
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(data)
        copy.executescript("UPDATE alembic_version SET version_num = '9999'")
        return copy.serialize()


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[data.index(b"NUMPY")] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), "damaged"),
        (flip_a_bit, "damaged"),
        (lambda file: zipfile.ZipFile(file, "w").close(), "not a backup"),
        (rewritten("study.db", lambda data: data[:8192] + bytes(4096) + data[12288:]), "damaged"),
        (rewritten("study.db", with_newer_schema), "newer gslim-study"),
        (rewritten("backup.json", newer), "newer gslim-study"),
        (rewritten("bundle/manifest.json", newer), "newer gslim-study"),
    ],
)
def test_a_damaged_or_newer_backup_is_refused_and_changes_nothing(app, study, file, spoil, message):
    gslim("backup", study.folder, "--out", file)
    Person(app).consent().answer()
    study.close()
    spoil(file)
    names = sorted(study.folder.iterdir())

    assert message in gslim("restore", file, study.folder, "--replace", status=1)
    assert sorted(study.folder.iterdir()) == names
    assert steps_done(study.folder) == [1]
