import subprocess
from contextlib import ExitStack

import pytest

from study_app.study.first_admin import create_first_admin
from tests.support.actors import PASSWORD
from tests.support.programs import Server


@pytest.fixture
def log(tmp_path):
    return tmp_path / "server.log"


@pytest.fixture
def serve(folder, log):
    """Start `gslim serve` on the study folder, or on another."""
    with ExitStack() as stack:
        file = stack.enter_context(log.open("a"))

        def start(*options, workers=1, where=folder):
            server = Server("serve", where, f"--workers={workers}", *options, stdout=file, stderr=subprocess.STDOUT)
            return stack.enter_context(server)

        yield start


@pytest.fixture
def set_up(open_study):
    """Write these sections to study.toml, and give the study an admin."""

    def set_up_with(**sections):
        create_first_admin(study := open_study(**sections), PASSWORD)
        return study

    return set_up_with
