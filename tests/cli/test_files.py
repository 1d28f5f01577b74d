"""No command destroys a file, or takes a damaged study for a sound one."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from study_app import server
from study_app.cli import COMMANDS
from study_app.study import Study
from tests.support.actors import Person, read_csv
from tests.support.programs import gslim, require, skip
from trainer.errors import InputError

RELEASE = Path(__file__).parents[1] / "formats/0.1.0"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and "study.db" not in file.name}


def test_a_study_and_its_data_cannot_be_written_over(app, study, data, tmp_path):
    Person(app).consent().finish()
    folder = study.folder
    (tmp_path / "link.csv").symlink_to(folder / "study.db")
    (folder / ".in-use").touch()
    before = contents(folder), contents(data)
    for command, option, place in [
        ("export", "--payments", folder / "study.db"),
        ("export", "--payments", folder / "bundle/../secret"),
        ("export", "--payments", tmp_path / "link.csv"),
        ("export", "--out", folder / "bundle"),
        ("export", "--out", data / "ratings"),
        ("backup", "--out", folder / "bundle/b.zip"),
    ]:
        assert "never" in gslim(command, folder, option, place, "--force", status=1)
    assert (contents(folder), contents(data)) == before
    assert Person(app).consent().item


def test_only_a_commands_own_output_is_replaced(app, folder, tmp_path):
    Person(app).consent().finish()
    pay, backup, out = tmp_path / "pay.csv", tmp_path / "backup.zip", tmp_path / "mine"
    for _ in range(2):
        gslim("export", folder, "--payments", pay)
        gslim("backup", folder, "--out", backup)
    assert "--force" in gslim("export", folder, "--payments", backup, status=1)
    assert "--force" in gslim("backup", folder, "--out", pay, status=1)
    pay.write_bytes(pay.read_bytes().replace(b"completed", b"paid"))
    pay.chmod(0o644)
    assert "--force" in gslim("export", folder, "--payments", pay, "--out", out, status=1)
    assert not out.exists()
    gslim("export", folder, "--payments", pay, "--force")
    assert pay.stat().st_mode & 0o077 == 0

    out.mkdir()
    (out / "ratings.csv").write_text("my own")
    assert "--force" in gslim("export", folder, "--out", out, status=1)
    assert [file.name for file in out.iterdir()] == ["ratings.csv"]
    assert "--force" in gslim("backup", folder, "--out", shutil.copy(RELEASE / "backup.zip", tmp_path), status=1)


def test_what_the_first_release_wrote_is_replaced_unless_it_was_edited(study, tmp_path):
    with zipfile.ZipFile(RELEASE / "export.zip") as archive:
        archive.extractall(tmp_path / "old")
        archive.extractall(tmp_path / "edited")
    os.utime(edited := tmp_path / "edited/ratings.csv", (0, edited.stat().st_mtime + 60))
    header = "recruitment_id,own_code,status,finished_at,seconds,failed_checks"
    row = "anna,C7K2MPQ9,completed,2026-05-01T10:00:00.000Z,241.500,0"
    (tmp_path / "pay.csv").write_text(f"{header}\n{row}\n", encoding="utf-8-sig")
    (tmp_path / "noted.csv").write_text(f"{header}\n{row.replace('completed', 'paid')}\n", encoding="utf-8-sig")

    gslim("export", study.folder, "--out", tmp_path / "old", "--payments", tmp_path / "pay.csv")
    assert read_csv((tmp_path / "old/ratings.csv").read_bytes()) == read_csv((tmp_path / "pay.csv").read_bytes()) == []
    gslim("export", study.folder, "--out", tmp_path / "edited", status=1)
    gslim("export", study.folder, "--payments", tmp_path / "noted.csv", status=1)


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_bytes(b"")])
def test_a_missing_database_is_not_taken_for_an_empty_study(app, study, tmp_path, lose):
    Person(app).consent().answer()
    gslim("backup", study.folder, "--out", tmp_path / "b.zip")
    study.close()
    lose(study.folder / "study.db")
    for command in (
        ("export", "--out", tmp_path / "out"),
        ("backup", "--out", tmp_path / "b.zip"),
        ("serve", "--port=0"),
    ):
        output = gslim(command[0], study.folder, *command[1:], status=1)
        assert "The database is missing" in output
        assert "gslim restore BACKUP" in output
    assert "Participants: 1" in gslim("restore", tmp_path / "b.zip", study.folder, "--replace")


def test_an_emptied_postgresql_database_is_missing_too(postgresql, launch, monkeypatch):
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    launch()
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    with pytest.raises(InputError, match="The database is missing"):
        launch()


def test_a_database_that_is_deleted_while_served_acknowledges_nothing(app, study):
    person = Person(app).consent()
    (study.folder / "study.db").unlink()
    assert person.send(rating="4").reply.status_code == 503


def test_a_restore_follows_a_server_that_was_killed(app, study, tmp_path):
    gslim("backup", study.folder, "--out", tmp_path / "b.zip")
    Person(app).consent().answer()
    killed = shutil.copytree(study.folder, tmp_path / "killed")  # with the journal's files, as a kill leaves them
    assert (killed / "study.db-shm").exists()
    (killed / ".restoring-abcd1234").mkdir()
    (killed / ".restoring-abcd1234/study.db").write_text("what an earlier release left")
    assert "Participants: 0" in gslim("restore", tmp_path / "b.zip", killed, "--replace")
    assert not list(killed.glob(".restoring*"))
    gslim("export", *killed.glob("backups/*"), "--out", tmp_path / "kept")
    assert len(read_csv((tmp_path / "kept/ratings.csv").read_bytes())) == 1


def test_a_damaged_bundle_is_named_by_the_backup_and_mended_from_an_earlier_one(app, study, launch, tmp_path):
    good, bad, folder = tmp_path / "good.zip", tmp_path / "bad.zip", study.folder
    gslim("backup", folder, "--out", good)
    person = Person(app).consent().answer(3)
    next(folder.glob("bundle/*/catalogue.json")).write_text("{}")

    assert "last good copy" in gslim("backup", folder, "--out", good, status=1)
    assert "damaged" in gslim("backup", folder, "--out", bad, status=1)
    assert "damaged when" in (output := gslim("restore", bad, tmp_path / "new"))
    assert "Participants: 1" in output
    assert "earlier backup" in gslim("restore", bad, folder, "--bundle-only", status=1)
    gslim("restore", good, folder, "--bundle-only")
    assert Person(launch(), person.link).item == person.item


def test_an_empty_secret_is_never_used(data, tmp_path):
    (folder := tmp_path / "study").mkdir()
    (folder / "secret").touch()
    gslim("init", folder, "--ratings", data / "ratings")
    assert len(Study.open(folder).secret) == 64
    assert (folder / "secret").stat().st_mode & 0o077 == 0
    (folder / "secret").write_text("")
    assert "is empty" in gslim("prepare", folder, status=1)
    assert "is empty" in gslim("user", "add", folder, "anna", status=1)


def test_on_a_full_disk_a_backup_and_an_export_go_to_another(app, study, data, tmp_path):
    Person(app).consent().finish()
    study.close()
    (disk := tmp_path / "disk").mkdir()
    isolated = [require("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*isolated, "true"], check=False).returncode:
        skip("this system lets no process mount a small disk of its own")
    script = """
        mount -t tmpfs -o size=16m small disk && cp -r study disk/ && cat /dev/zero > disk/filler
        "$1" -m study_app backup disk/study --out backup.zip
        "$1" -m study_app export disk/study --out export
        "$1" -m study_app serve disk/study --port 0
        "$1" -m study_app init disk/new --ratings "$2"; ls -A disk/new
    """
    command = [*isolated, "sh", "-c", script, "sh", sys.executable, data / "ratings"]
    result = subprocess.run(command, cwd=disk.parent, capture_output=True, text=True, timeout=120, check=False)

    assert "Participants: 1" in gslim("restore", tmp_path / "backup.zip", tmp_path / "new"), result.stderr
    assert len(read_csv((tmp_path / "export/ratings.csv").read_bytes())) == 10
    assert "no answer can be stored" in result.stderr
    assert "The disk is full" in result.stderr
    assert "secret" not in result.stdout.splitlines()


def test_rehearsals_go_when_the_bundle_is_built_anew(open_study, folder, tmp_path):
    gslim("simulate", folder, "--participants", 2)
    gslim("export", folder, "--simulated", "--out", tmp_path / "out")
    shown = read_csv((tmp_path / "out/ratings.csv").read_bytes())[0]["item_id"]
    open_study(catalogue={"exclude": [shown]})
    assert "were removed" in gslim("prepare", folder)
    assert "No simulated participant" in gslim("analyze", folder, "--simulated")


def test_a_changed_copy_cannot_share_a_postgresql_database(postgresql, launch, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("GSLIM_DATABASE_URL", postgresql.new_database())
    Person(launch()).consent().finish()
    copy = shutil.copytree(folder, tmp_path / "copy")
    settings = (copy / "study.toml").read_text()
    (copy / "study.toml").write_text(f'{settings}\n[study]\ntitle = "Another study"\n')
    for command in ("serve", "--port=0"), ("export", f"--payments={tmp_path / 'pay.csv'}"):
        assert "other values of study.title" in gslim(command[0], copy, command[1], status=1)

    (copy / "study.toml").write_text(settings)
    assert "ONE study" in gslim("simulate", copy, "--participants", 1)
    assert "A new title" in Person(launch(study={"title": "A new title"})).page


def test_bytes_that_are_not_text_give_a_message(data, study, tmp_path):
    odd = os.fsdecode(b"m\xfcller")
    assert "not UTF-8" in gslim("init", tmp_path / "new", "--ratings", data / "ratings", "--contact", odd, status=2)
    assert "not UTF-8" in gslim("export", study.folder, "--out", tmp_path / odd, status=2)
    (tmp_path / odd).mkdir()
    (tmp_path / "ratings").symlink_to(tmp_path / odd)
    assert "Error" in gslim("init", tmp_path / "new", "--ratings", tmp_path / "ratings", status=1)
    gslim("init", tmp_path / "new", "--ratings", data / "ratings")


def test_no_command_needs_a_unix_module_before_it_serves():
    code = f"""
import importlib, sys, portalocker, pathlib, shutil, subprocess
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "gunicorn"]))
for name in {list(COMMANDS)}:
    importlib.import_module(f"study_app.cli.{{name}}")
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_serving_on_windows_names_wsl(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="WSL"):
        patch.setattr(sys, "platform", "win32")
        server.check_system()


def test_on_macos_the_command_starts_once_more_in_an_environment_that_may_fork():
    code = "import json, os, sys; from study_app import server; print('start', flush=True); "
    code += "sys.platform = 'darwin'; server.check_system(); print(json.dumps([sys.argv[1:], dict(os.environ)]))"
    *starts, last = subprocess.check_output([sys.executable, "-c", code, "my study"], text=True).splitlines()
    arguments, environment = json.loads(last)
    assert (starts, arguments) == (["start"] * 2, ["my study"])
    assert server.MACOS_ENVIRONMENT.items() <= environment.items()
