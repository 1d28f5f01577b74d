"""Between the threads and the app: a request is read whole, and then waits for its turn."""

from collections.abc import Iterable
from io import BytesIO
from threading import Semaphore
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from gunicorn.http.errors import NoMoreData

AT_ONCE = 2  # one computes while the other waits for the database; more would only fight for the interpreter
LONGEST_WAIT = 1  # seconds, after which a request goes ahead anyway, as those before it must be stuck


class InTurns:
    def __init__(self, app: Flask) -> None:
        self.app = app
        self.turns = Semaphore(AT_ONCE)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _read_body(environ, self.app.config["MAX_CONTENT_LENGTH"])
        # An admin's export takes long, and must not sit on a turn.
        has_turn = not environ["PATH_INFO"].startswith("/admin/") and self.turns.acquire(timeout=LONGEST_WAIT)
        try:
            return self.app(environ, start_response)
        finally:
            if has_turn:
                self.turns.release()


def _read_body(environ: WSGIEnvironment, limit: int) -> None:
    announced = int(environ.get("CONTENT_LENGTH", 0))
    if announced > limit:
        return  # the app refuses it unread
    body = environ["wsgi.input"].read(limit + 1)
    if len(body) < announced:
        # gunicorn hands on what came before a connection broke. Half a typed answer would be stored, and stand.
        raise NoMoreData
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
