"""Real programs for the tests to run against."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests


def require(*names, also_in=()):
    """Find a program, or skip the test. CI sets GSLIM_SKIP_NOTHING, which makes that a failure."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, also_in)])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    return (pytest.fail if os.environ.get("GSLIM_SKIP_NOTHING") else pytest.skip)(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_ready(address, process):
    for _ in range(1800):
        assert process.poll() is None, "the server has ended"
        try:
            if requests.get(f"{address}/healthz", timeout=5).ok:
                return
        except requests.RequestException:
            pass
        time.sleep(0.1)
    pytest.fail(f"{address} did not become ready")


@contextmanager
def running(*arguments, **options):
    """Run a `gslim` command that serves, and yield its address."""
    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-m", "study_app", *map(str, arguments), f"--port={port}"], **options
    ) as server:
        try:
            wait_until_ready(f"http://127.0.0.1:{port}", server)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


class PostgreSQL:
    """A throwaway cluster on loopback."""

    def __init__(self):
        self.programs = require("initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp())
        self.port = free_port()
        self.databases = 0
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=study", "--encoding=UTF8", "--no-locale", "--no-sync", "data")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        self.databases += 1
        name = f"study{self.databases}"
        self._run("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=study", name)
        return f"postgresql://study@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)
