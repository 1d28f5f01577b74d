"""A worker that slow clients cannot stall, and whose log names nobody."""

import logging
import socket
import struct
from contextlib import suppress
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

SILENCE_SECONDS = 20


def limit_silence(listener: socket.socket) -> None:
    """Accepted connections inherit this, so a client that stops sending or reading gives its thread back."""
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", SILENCE_SECONDS, 0))


class Worker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        stays_open = super().handle(conn)
        if not stays_open:
            # gunicorn gives a client two seconds to hang up, and waits in the loop that all clients need. Wait here.
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RDWR)
        return stays_open

    def is_parent_alive(self) -> bool:
        # Otherwise the worker of a killed master goes on keeping connections open, and holds the port meanwhile.
        alive: bool = super().is_parent_alive()
        if not alive:
            self.alive = False
        return alive


def anonymise(record: logging.LogRecord) -> bool:
    """Filter gunicorn's log, which quotes a client's address and the path with their token."""
    message = str(record.msg)
    if message.startswith("Invalid request from"):
        record.msg, record.args = "Refused a malformed request.", ()
    elif message.startswith("Error handling request"):
        record.msg, record.args = "Error handling a request.", ()
    timed_out = record.exc_info and record.exc_info[0] is BlockingIOError
    return not timed_out
