"""Fixtures for a prepared study on synthetic data, on both databases."""

import shutil
from collections import Counter
from functools import cache

import pytest
import tomlkit
from werkzeug.security import generate_password_hash

from study_app.server.master import allow_open_files
from study_app.settings.file import parse_settings
from study_app.storage import accounts
from study_app.study import Study
from study_app.study.first_admin import create_first_admin
from study_app.study.preparing import prepare
from study_app.web import start_app
from tests.support.actors import PASSWORD, Staff
from tests.support.data import write_data
from tests.support.programs import PostgreSQL

ARMS = {"gslim": {"parameters": {"l1": 8, "lf": 256}}, "bandit": {"parameters": {"rank": 10, "sigma": 1}}}


def pytest_configure():
    allow_open_files()


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, tests in reasons.most_common():
        terminalreporter.line(f"{reason}. Tests: {tests}", yellow=True)


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in ("GSLIM_DATABASE_URL", "GSLIM_ADMIN_PASSWORD"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_data(folder)
    return folder


@pytest.fixture(scope="session")
def base_settings(data):
    return {"ratings": {"source": str(data / "ratings")}, "details": {"source": str(data / "details")}, "arms": ARMS}


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, base_settings):
    """A study folder to copy."""
    study = Study.create(tmp_path_factory.mktemp("prepared"), parse_settings(base_settings))
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GSLIM_DATABASE_URL", raising=False)
        prepare(study)
    study.database.close()
    return study.folder


@pytest.fixture(scope="session")
def postgresql():
    cluster = PostgreSQL()
    yield cluster
    cluster.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    """Run the test on each database. Name it before any fixture that opens a study."""
    if request.param == "postgresql":
        monkeypatch.setenv("GSLIM_DATABASE_URL", request.getfixturevalue("postgresql").new_database())
    return request.param


@pytest.fixture
def folder(tmp_path, prepared):
    return shutil.copytree(prepared, tmp_path / "study", ignore=shutil.ignore_patterns("cache"))


_hash_once = cache(generate_password_hash)  # hashing is slow by design, and nearly every test needs an account


@pytest.fixture
def open_study(folder, base_settings, monkeypatch):
    """Write these sections to study.toml and open the study, as a restarted process would."""
    monkeypatch.setattr(accounts, "generate_password_hash", _hash_once)
    opened = []

    def open_with(**sections):
        (folder / "study.toml").write_text(tomlkit.dumps(base_settings | sections), encoding="utf-8")
        opened.append(study := Study.open(folder))
        return study

    yield open_with
    for study in opened:
        study.close()
        for mapped in ("bundle", "path"):  # each array holds a file open
            vars(study).pop(mapped, None)


@pytest.fixture
def launch(open_study):
    """Start the app with these sections in study.toml."""

    def launch_with(**sections):
        study = open_study(**sections)
        create_first_admin(study, PASSWORD)
        return start_app(study)

    return launch_with


@pytest.fixture
def design(open_study, launch):
    """Prepare and start a study whose arms or lengths differ from the default's."""

    def prepare_and_launch(**sections):
        prepare(open_study(**sections))
        return launch(**sections)

    return prepare_and_launch


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def study(app):
    return app.extensions["site"].study


@pytest.fixture
def admin(app):
    return Staff(app).log_in()
