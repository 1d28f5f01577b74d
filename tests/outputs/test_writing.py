import os
import shutil
from pathlib import Path

import pytest

from trainer.errors import InputError
from trainer.outputs import SCRATCH, scratch, writing


def write_file(target, text="new", command="train", **options):
    with writing(target, command, **options) as draft:
        draft.write_text(text)


def write_folder(target, files, command="export", **options):
    with writing(target, command, folder=True, **options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def visible(folder):
    return {each.relative_to(folder).as_posix(): each.read_text() for each in folder.rglob("[!.]*") if each.is_file()}


def test_a_command_replaces_its_own_file_and_no_other(tmp_path):
    file = tmp_path / "new folder/w.npz"
    write_file(file, "first")
    write_file(file, "second")
    with pytest.raises(InputError, match="--force"):
        write_file(file, command="payments")
    file.write_text("second, with a note")
    with pytest.raises(InputError, match="--force"):
        write_file(file)
    assert file.read_text() == "second, with a note"
    write_file(file, force=True)
    assert file.read_text() == "new"


def test_a_folder_loses_the_last_runs_files_and_keeps_the_users(tmp_path):
    write_folder(tmp_path, {"a.csv": "1", "tables/old.csv": "1", "edited.csv": "1"})
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "edited.csv").write_text("mine")
    write_folder(tmp_path, {"a.csv": "2", "tables/new.csv": "2"})
    after = {"a.csv": "2", "tables/new.csv": "2", "notes.txt": "mine", "edited.csv": "mine"}
    assert visible(tmp_path) == after
    with pytest.raises(InputError, match=r"notes\.txt exists"):
        write_folder(tmp_path, {"a.csv": "3", "notes.txt": "3"})
    assert visible(tmp_path) == after


def test_a_file_in_the_way_is_noticed_before_the_work(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="--force"), writing(tmp_path, "topn", folder=True, names=["results.*"]):
        pytest.fail("The work began.")


def test_a_failure_leaves_the_earlier_output(tmp_path, monkeypatch):
    write_folder(tmp_path, before := {"a": "1", "b": "1"})
    move = shutil.move

    def failing(source, destination):
        if source.parts[-2:] == ("new", "b"):
            raise OSError("The disk is gone.")
        move(source, destination)

    monkeypatch.setattr(shutil, "move", failing)
    with pytest.raises(OSError, match="gone"):
        write_folder(tmp_path, {"a": "2", "b": "2"})
    assert (visible(tmp_path), list(tmp_path.glob(f"{SCRATCH}*"))) == (before, [])
    monkeypatch.undo()
    write_folder(tmp_path, {"a": "3"})
    assert visible(tmp_path) == {"a": "3"}


@pytest.mark.parametrize("name", ["data/own.csv", "data/../data/own.csv", "link.csv", "hard.csv", "linked/own.csv"])
@pytest.mark.parametrize("source", ["link.csv", "data/own.csv"])
def test_an_input_is_never_replaced(tmp_path, monkeypatch, name, source):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (own := tmp_path / "data/own.csv").write_text("mine")
    (tmp_path / "link.csv").symlink_to(own)
    (tmp_path / "linked").symlink_to("data")
    os.link(own, "hard.csv")
    with pytest.raises(InputError, match="inputs"):
        write_file(Path(name), force=True, inputs=[source, "ml-1m", None])
    assert own.read_text() == "mine"


def test_an_input_folder_may_take_outputs(tmp_path):
    (tmp_path / "ratings.csv").write_text("mine")
    for _ in range(2):
        write_file(tmp_path / "w.npz", inputs=[tmp_path])
    with pytest.raises(InputError, match="inputs"):
        write_folder(tmp_path, {"ratings.csv": "new"}, force=True, inputs=[tmp_path])


def test_a_studys_own_files_are_never_written(tmp_path):
    (tmp_path / "study/bundle").mkdir(parents=True)
    (tmp_path / "elsewhere").symlink_to("study/bundle")
    for name in ("study.toml", "secret"):
        (tmp_path / "study" / name).write_text("mine")
    for name in ("secret", "Study.DB", "study.db-wal", "withdrawn.txt", "arms.py", "bundle/b.zip", "../elsewhere/b"):
        with pytest.raises(InputError, match="belongs to the study"):
            write_file(tmp_path / "study" / name, force=True)
    with pytest.raises(InputError, match="belongs to the study"):
        write_folder(tmp_path / "study", {"study.toml": "new"}, force=True)
    write_file(tmp_path / "study/backups/monday.zip")


def test_a_private_file_is_private_whatever_it_replaces(tmp_path):
    (tmp_path / "pay.csv").touch(mode=0o644)
    write_file(tmp_path / "pay.csv", force=True, private=True)
    assert (tmp_path / "pay.csv").stat().st_mode & 0o777 == 0o600


def test_abandoned_work_is_removed_and_running_work_is_not(tmp_path):
    with scratch(tmp_path) as running:
        (tmp_path / f"{SCRATCH}killed/new").mkdir(parents=True)
        write_file(tmp_path / "other")
        assert list(tmp_path.glob(f"{SCRATCH}*")) == [running]
