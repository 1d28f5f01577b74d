import subprocess
import sys

import pytest
from click.testing import CliRunner
from sqlalchemy import event

from study_app.cli import COMMANDS, main
from study_app.web.app import create_app, start_app
from tests.support.actors import Person, Staff, read_csv
from tests.support.data import write_data


def gslim(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def init(folder, data):
    return gslim("init", folder, "--ratings", data / "ratings", "--details", data / "details")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name):
    assert "Usage:" in gslim(name, "--help").stdout
    assert f"\n  {name} " in gslim("--help").stdout


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import study_app.cli", {"numpy", "flask", "pydantic", "rich"}),
        (
            "from pathlib import Path; from study_app.cli.serve import Study, start_app; "
            "from study_app.simulation import simulate; simulate(start_app(Study.open(Path(sys.argv[1]))), 6)",
            {"scipy", "numba", "pyarrow", "matplotlib", "PIL"},
        ),
    ],
)
def test_help_and_workers_load_only_what_they_need(folder, code, unwanted):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)", folder]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())


def test_from_ratings_to_tables(data, tmp_path):
    study = tmp_path / "my study"
    assert init(study, data).exit_code == 0
    assert "is a study already" in init(study, data).stderr
    assert "Run `gslim prepare`" in gslim("simulate", study).stderr
    prepared = gslim("prepare", study)
    assert "Entries that fall back" in prepared.stdout
    assert "Tuning gslim" in prepared.stderr
    assert "gain: the control list" in (study / "contact-sheet.html").read_text()

    assert gslim("simulate", study, "--participants", 4).exit_code == 0
    gslim("export", study, "--out", tmp_path / "real")
    gslim("export", study, "--out", tmp_path / "all", "--simulated")
    assert [len(read_csv((tmp_path / name / "ratings.csv").read_bytes())) for name in ("real", "all")] == [0, 40]
    assert "Table 5" in gslim("analyze", tmp_path / "all", "--simulated").stdout


def test_too_little_data_is_refused_at_prepare(data, tmp_path):
    write_data(tmp_path / "tiny", users=4)
    init(tmp_path / "few-users", tmp_path / "tiny")
    init(tmp_path / "few-films", data)
    toml = tmp_path / "few-films/study.toml"
    toml.write_text(toml.read_text().replace("recommendations = 5", "recommendations = 45"))
    for name, word in (("few-users", "users"), ("few-films", "items")):
        result = gslim("prepare", tmp_path / name)
        assert (result.exit_code, word in result.stderr) == (1, True), result.stderr
        assert not (tmp_path / name / "bundle/manifest.json").exists()


def test_a_wrong_path_is_named(tmp_path):
    assert "no file or folder nowhere" in gslim("init", tmp_path / "study", "--ratings", "nowhere").stderr
    assert not (tmp_path / "study").exists()
    assert "is not a study" in gslim("serve", tmp_path).stderr


def test_the_payment_file_stays_out_of_the_export(app, folder, tmp_path):
    Person(app).consent().finish()
    assert gslim("export", folder, "--out", tmp_path, "--payments", tmp_path / "pay.csv").exit_code == 2
    assert gslim("export", folder, "--payments", tmp_path / "pay.csv").exit_code == 0
    assert [row["status"] for row in read_csv((tmp_path / "pay.csv").read_bytes())] == ["completed"]


def test_making_the_app_writes_nothing(database, app, open_study):
    study, statements = open_study(study={"title": "Changed"}), []
    event.listen(study.database.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    create_app(study)
    assert all(statement.startswith("SELECT") for statement in statements)
    start_app(study)
    assert any(statement.startswith("UPDATE") for statement in statements)


def test_a_failing_database_gives_a_message(study, tmp_path):
    with study.database.write() as connection:
        connection.exec_driver_sql("DROP TABLE steps")
    result = gslim("export", study.folder, "--out", tmp_path / "export")
    assert (result.exit_code, "The database cannot be used" in result.stderr) == (1, True)
    assert not (tmp_path / "export").exists()


def test_accounts(app, folder):
    password = gslim("user", "add", folder, "Reader").stdout.split()[-1]
    reader = Staff(app).log_in("reader", password)
    assert reader.get("/admin/").status_code == 200
    assert "researcher" in gslim("user", "list", folder).stdout
    assert "exists" in gslim("user", "add", folder, "reader").stderr
    assert "too short" in gslim("user", "password", folder, "reader", "--ask", input="abc\nabc\n").stderr

    gslim("user", "password", folder, "reader", "--ask", input="a new password\n" * 2)
    assert reader.get("/admin/").status_code == 302
    assert reader.log_in("reader", "a new password").get("/admin/").status_code == 200
    gslim("user", "remove", folder, "reader")
    assert reader.get("/admin/").status_code == 302
    assert "only admin" in gslim("user", "remove", folder, "admin").stderr


def test_a_place_that_cannot_be_written_is_named(study):
    result = gslim("export", study.folder, "--out", study.folder / "secret/export")
    assert (result.exit_code, "secret is a file" in result.stderr) == (1, True)
    assert "secret is a file" in gslim("analyze", study.folder, "--out", study.folder / "secret").stderr
