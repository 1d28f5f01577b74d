"""Real programs for the tests to run against."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from study_app.cli import main

DEPLOY = Path(__file__).parents[2] / "deploy"


def gslim(*arguments, status=0):
    """Run a command in this process, and return all that it printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def skip(reason):
    """CI sets GSLIM_SKIP_NOTHING, which makes this a failure."""
    (pytest.fail if os.environ.get("GSLIM_SKIP_NOTHING") else pytest.skip)(reason)


def require(*names, also_in=(), part_of=None):
    """Find a program, or skip the test."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, also_in)])
    for name in names:
        if found := shutil.which(name, path=path):
            return Path(found)
    return skip(f"{part_of or names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def answers(url):
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        return False


class Server:
    """A `gslim` command that serves, in a process group of its own. `options` go to Popen."""

    def __init__(self, *arguments, **options):
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, "-m", "study_app", *map(str, arguments), f"--port={self.port}"]
        self.options = options

    def start(self):
        self.process = subprocess.Popen(self.command, start_new_session=True, **self.options)
        try:
            wait_until(lambda: self.process.poll() is not None or answers(f"{self.address}/healthz"))
            assert self.process.poll() is None, "the server has ended"
        except BaseException:
            self.kill()
            raise
        return self

    @property
    def workers(self):
        listing = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, check=False)
        return [int(pid) for pid in listing.stdout.split()]

    def kill(self):
        """End the master and the workers with no warning."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: not listens(self.port))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


@contextmanager
def running(*arguments, **options):
    """Run a `gslim` command that serves, and yield its address."""
    with Server(*arguments, **options) as server:
        yield server.address


class Nginx:
    """nginx with the site file from deploy/, on loopback. Only ports, names and the certificate are filled in."""

    def __init__(self, folder, upstream_port, sockets=None):
        """`sockets` stands in for /run/gslim-study, and installs the snippet for several studies."""
        self.folder, self.port, self.plain_port = folder, free_port(), free_port()
        self.address = f"https://127.0.0.1:{self.port}"
        self.certificate, key = folder / "fullchain.pem", folder / "privkey.pem"
        folder.mkdir()
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += " -addext subjectAltName=IP:127.0.0.1"
        command = [require("openssl"), *request.split(), "-keyout", key, "-out", self.certificate]
        subprocess.run(command, check=True, capture_output=True)

        site = re.sub(r".*listen \[::\].*", "", (DEPLOY / "nginx.conf").read_text())
        for example, here in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "127.0.0.1:8000": f"127.0.0.1:{upstream_port}",
            "/etc/letsencrypt/live/study.example.org": str(folder),
            "/etc/nginx/snippets": str(folder),
        }.items():
            assert example in site
            site = site.replace(example, here)
        if sockets:
            snippet = (DEPLOY / "nginx-studies.conf").read_text().replace("/run/gslim-study", str(sockets))
            (folder / "gslim-studies.conf").write_text(snippet)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        paths = "".join(f"{kind}_temp_path {kind};\n" for kind in kinds)
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}\n"
            f"http {{ access_log access.log;\n{paths}{site} }}"
        )

    def __enter__(self):
        program = require("nginx", also_in=["/usr/sbin"])
        self.process = subprocess.Popen([program, "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"])
        wait_until(lambda: self.process.poll() is not None or listens(self.port))
        assert self.process.poll() is None, (self.folder / "error.log").read_text()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()


class PostgreSQL:
    """A throwaway cluster on loopback."""

    def __init__(self):
        on_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        self.programs = require("initdb", also_in=on_debian, part_of="PostgreSQL").resolve().parent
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

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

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
