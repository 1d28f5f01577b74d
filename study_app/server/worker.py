"""A worker that slow clients cannot stall, and whose log names nobody."""

import errno
import logging
import os
import socket
import struct
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from io import BytesIO
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

SILENCE_SECONDS = 20
HANG_UP_SECONDS = 2
AT_ONCE = 2  # one request computes while the other waits for the database; more would only fight for the interpreter
LONGEST_WAIT_SECONDS = 1  # after this a request goes ahead anyway, as those before it must be stuck
LONGEST_ENTRANCE_SECONDS = 5  # the same for newcomers, whose queue can be long without being stuck
ENTRANCE = "/"
UNQUEUED = "/admin/"  # an export takes long, and must not keep a participant waiting


class Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn has no setting for a silent client, and no hook that runs for a request that never arrives whole."""

    def handle(self, conn: Any) -> Any:
        with suppress(OSError):
            limit_silence(conn.sock)
        stays_open = super().handle(conn)
        if not stays_open:
            with suppress(OSError):
                _await_hang_up(conn.sock)
        return stays_open


def limit_silence(connection: socket.socket) -> None:
    """A client that stops sending or reading gives its thread back."""
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", SILENCE_SECONDS, 0))


def _await_hang_up(connection: socket.socket) -> None:
    """Closing with bytes unread can cut the reply short. gunicorn would wait too, but in the loop that serves all."""
    connection.shutdown(socket.SHUT_WR)
    connection.settimeout(HANG_UP_SECONDS)
    deadline = time.monotonic() + HANG_UP_SECONDS
    with suppress(TimeoutError):
        while connection.recv(4096) and time.monotonic() < deadline:
            pass
    connection.shutdown(socket.SHUT_RDWR)


def stop_if_orphaned(worker: Any, _: object) -> None:
    """A hook. Without it, a killed master's worker would go on serving its open connections, and hold the port."""
    if worker.ppid != os.getppid():
        worker.alive = False


class AnonymousLogger(Logger):  # type: ignore[misc]
    """What gunicorn says about a request can quote the client's address and token, so none of its words are kept."""

    def setup(self, cfg: object) -> None:
        super().setup(cfg)
        self.error_log.addFilter(_anonymise)


def _anonymise(record: logging.LogRecord) -> bool:
    if threading.current_thread() is threading.main_thread():  # starts, stops and reloads; requests have other threads
        return True
    error = sys.exception()
    if error is None or isinstance(error, BlockingIOError) or record.levelno < logging.WARNING:
        return False  # nothing failed, or a client fell silent
    if record.exc_info:
        frames = "".join(traceback.format_tb(error.__traceback__))
        record.msg = f"Error handling a request.\nTraceback (most recent call last):\n{frames}{type(error).__name__}"
    else:
        record.msg = f"Refused a malformed request ({type(error).__name__})."
    record.args, record.exc_info = (), None
    return True


class RequestQueue:
    """Between the threads and the app: a request is read whole, and then waits until few others are being served.

    Newcomers take only one of the places. When hundreds arrive together, those who are answering do not wait for them.
    """

    def __init__(self, app: Flask) -> None:
        self.app = app
        self.places, self.entrance = threading.Semaphore(AT_ONCE), threading.Semaphore(1)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _read_body(environ, self.app.config["MAX_CONTENT_LENGTH"])
        with ExitStack() as held:
            if environ["PATH_INFO"] == ENTRANCE and self.entrance.acquire(timeout=LONGEST_ENTRANCE_SECONDS):
                held.callback(self.entrance.release)
            if not environ["PATH_INFO"].startswith(UNQUEUED) and self.places.acquire(timeout=LONGEST_WAIT_SECONDS):
                held.callback(self.places.release)
            return self.app(environ, start_response)


def _read_body(environ: WSGIEnvironment, limit: int) -> None:
    announced = int(environ.get("CONTENT_LENGTH", 0))
    if announced > limit:
        return  # the app refuses it unread
    body = environ["wsgi.input"].read(limit + 1)
    if len(body) < announced:
        # gunicorn hands on what came before a connection broke. Half a typed answer would be stored, and stand.
        raise ConnectionResetError(errno.ECONNRESET, "The request ended early.")
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
