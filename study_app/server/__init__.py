"""Serving a Flask app under gunicorn, with settings that are safe with no proxy in front."""

import errno
import os
import socket
import sys
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

from flask import Flask

from trainer.errors import InputError

BACKLOG = 4096
UNIX = "unix:"

# gunicorn forks its workers. On macOS, these system libraries crash in a forked process unless told otherwise.
MACOS_ENVIRONMENT = {
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",  # the Objective-C runtime
    "VECLIB_MAXIMUM_THREADS": "1",  # Accelerate, which NumPy uses, and whose threads do not survive a fork
    "PGGSSENCMODE": "disable",  # Kerberos, which PostgreSQL's driver would try first
    "OS_ACTIVITY_MODE": "disable",  # the system's log, which Apple's SQLite writes to
}


def check_system() -> None:
    """Call this before all else. It refuses on Windows, and on macOS it may start the command anew."""
    if sys.platform == "win32":
        raise InputError(
            "Serving needs Linux or macOS. On Windows, install WSL with `wsl --install`, and run this command there."
        )
    if sys.platform == "darwin" and MACOS_ENVIRONMENT.keys() - os.environ.keys():
        # The libraries read these as the process starts, so setting them now would be too late.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], MACOS_ENVIRONMENT | dict(os.environ))


def listen(host: str, port: int) -> socket.socket:
    """`host` is an address, or unix:PATH for a socket that a proxy on this machine connects to."""
    if host.startswith(UNIX):
        return _listen_at(Path(host.removeprefix(UNIX)))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        problem = f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        raise InputError(problem) from error


def _listen_at(path: Path) -> socket.socket:
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == errno.ECONNREFUSED:  # left by a server that was killed
                path.unlink()
    try:
        listener = socket.create_server(str(path), family=socket.AF_UNIX, backlog=BACKLOG)
    except OSError as error:
        raise InputError(f"Cannot listen on {path}: {error.strerror}. Choose another path.") from error
    path.chmod(0o666)  # open to this machine's users, as a port on 127.0.0.1 is
    return listener


def address(listener: socket.socket) -> str:
    """What to open in a browser on this machine."""
    if listener.family == socket.AF_UNIX:
        return f"http://{UNIX}{listener.getsockname()}:"  # as nginx writes it
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_public(listener: socket.socket) -> bool:
    """Whether other machines can reach it."""
    return listener.family != socket.AF_UNIX and not ip_address(listener.getsockname()[0]).is_loopback


def run(
    app: Flask,
    listener: socket.socket,
    workers: int | None = None,
    config: Path | None = None,
    reload: Callable[[], Flask] | None = None,
) -> None:
    """Serve until TERM or INT. The app must set MAX_CONTENT_LENGTH, and hold no connection, as it is forked.

    HUP reads the gunicorn `config` again, calls `reload` for a new app, and replaces the workers.
    """
    from study_app.server.master import Master  # gunicorn cannot be imported on Windows

    Master(app, listener, workers, config, reload).serve()
