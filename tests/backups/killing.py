"""Running a command in a process that is killed just before its n-th change to the files."""

import multiprocessing
import os
import signal
import sys

from click.testing import CliRunner

from study_app.cli import main

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "sqlite3.connect"}

_context = multiprocessing.get_context("forkserver")  # which loads the libraries once for all runs
_context.set_forkserver_preload([f"study_app.cli.{name}" for name in ("backup", "restore", "export", "prepare")])


def run(arguments, killed_at=None):
    """Return the kinds of change that the command made, up to its end or its death."""
    reader, writer = _context.Pipe(duplex=False)
    process = _context.Process(target=_command, args=(list(map(str, arguments)), dict(os.environ), killed_at, writer))
    process.start()
    writer.close()
    with reader:
        changes = list(_received(reader))
    process.join()
    assert process.exitcode == (0 if killed_at is None else -signal.SIGKILL)
    process.close()
    return changes


def _received(reader):
    try:
        while True:
            yield reader.recv()
    except EOFError:
        return


def _command(arguments, environment, killed_at, writer):
    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = True
    count = 0

    def watch(event, details):
        nonlocal count
        if event in CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            if count == killed_at:
                os.kill(os.getpid(), signal.SIGKILL)
            count += 1
            writer.send(event)

    sys.addaudithook(watch)
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    os._exit(0)
