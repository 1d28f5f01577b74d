"""A command that is killed at any moment leaves the study as it was before, or as it is after."""

import shutil
import zipfile
from contextlib import closing
from random import Random

import pytest

from study_app.storage import control
from study_app.study import Study
from tests.backups import killing
from tests.support.actors import Person, read_csv
from tests.support.programs import gslim


def moments(changes, count):
    """Seeded. Half fall just before or after a rename, where one state turns into the other."""
    random = Random(0)
    renames = {number + step for number, kind in enumerate(changes[:-1]) if kind == "os.rename" for step in (0, 1)}
    near = random.sample(sorted(renames), min(count // 2, len(renames)))
    return sorted({*near, *random.sample(range(len(changes)), count // 2)})


def state(folder):
    with closing(Study.open(folder)) as study, study.database.read() as connection:
        return study.settings.study.title, study.bundle.hash, control.count_real_participants(connection)


def leftovers(folder):
    return [*folder.rglob(".gslim-unfinished-*"), *folder.rglob(".restoring*")]


@pytest.fixture
def reset(tmp_path):
    """Call it once to remember the files, and again to put them back."""

    def remember_or_put_back(*folders):
        for folder in folders:
            saved = tmp_path / "saved" / folder.name
            if saved.exists():
                shutil.rmtree(folder)
                shutil.copytree(saved, folder)
            else:
                shutil.copytree(folder, saved)

    return remember_or_put_back


def test_restore(database, launch, folder, tmp_path):
    for title in ("Earlier", "Later"):
        app = launch(study={"title": title})
        Person(app).consent().answer()
        app.extensions["site"].study.close()
        gslim("backup", folder, "--out", tmp_path / f"{title}.zip")
    command = ["restore", tmp_path / "Earlier.zip", folder, "--replace"]
    before, changes, after = state(folder), killing.run(command), state(folder)
    seen = [after]
    for moment in moments(changes, 12 if database == "sqlite" else 6):
        if seen[-1] == after:
            gslim("restore", tmp_path / "Later.zip", folder, "--replace")
        killing.run(command, moment)
        seen.append(state(folder))
        assert not leftovers(folder)
    assert set(seen[1:]) == {before, after}
    assert all((kept / "study.toml").exists() and list(kept.glob("*.db")) for kept in folder.glob("backups/*"))


def test_backup(app, study, tmp_path, reset):
    file = tmp_path / "safe/backup.zip"
    command = ["backup", study.folder, "--out", file]
    gslim(*command)
    Person(app).consent().answer()
    earlier, before = file.read_bytes(), state(study.folder)
    reset(file.parent)
    for moment in moments(killing.run(command), 8):
        reset(file.parent)
        killing.run(command, moment)
        assert state(study.folder) == before
        if file.read_bytes() != earlier:
            with zipfile.ZipFile(file) as archive:
                assert archive.testzip() is None
        gslim("backup", study.folder, "--out", file.with_name("another.zip"))
        assert not leftovers(tmp_path)


def test_export(app, study, tmp_path, reset):
    out = tmp_path / "export"
    command = ["export", study.folder, "--out", out]
    Person(app).consent().finish()
    gslim(*command)
    Person(app).consent().finish()
    before = state(study.folder)
    reset(out)
    for moment in moments(killing.run(command), 10):
        reset(out)
        killing.run(command, moment)
        assert state(study.folder) == before
        tables = [read_csv(file.read_bytes()) for file in out.glob("[prf]*s.csv")]
        assert len({len({row["participant_id"] for row in table}) for table in tables}) <= 1  # two runs never mix
        gslim(*command)
        assert len(read_csv((out / "ratings.csv").read_bytes())) == 20
        assert not leftovers(tmp_path)


def test_prepare(open_study, folder, reset):
    open_study(protocol={"seed": 1})
    reset(folder)
    command = ["prepare", folder]
    before, changes, after = state(folder), killing.run(command), state(folder)
    assert before != after
    for moment in moments(changes, 4):
        reset(folder)
        killing.run(command, moment)
        assert state(folder) in (before, after)
    gslim(*command)
    assert (state(folder), leftovers(folder)) == (after, [])
