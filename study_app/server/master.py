"""The process that holds the loaded app, and forks the workers that share its memory."""

import logging
import os
import resource
import runpy
import socket
from collections.abc import Callable
from pathlib import Path

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.config import Config
from threadpoolctl import threadpool_limits

from study_app.server.worker import AnonymousLogger, RequestQueue, Worker, stop_if_orphaned
from trainer.errors import InputError

# A request has a thread of its own from its first byte to its reply's last, so that a slow client delays nobody else.
# Threads start only when needed.
THREADS = 1000
SETTINGS = {
    "workers": min(4, os.cpu_count() or 1),
    "worker_class": Worker,
    "logger_class": AnonymousLogger,
    "pre_request": stop_if_orphaned,
    "threads": THREADS,
    "worker_connections": 2 * THREADS,
    "keepalive": 20,
    "sendfile": False,  # it would wait for a slow reader for ever
    "forwarded_allow_ips": "",  # the app reads forwarded headers itself, if study.toml declares a proxy
    "control_socket_disable": True,
    "loglevel": "warning",
}
OPEN_FILES = 8 * THREADS

logger = logging.getLogger(__name__)


class Master(BaseApplication):  # type: ignore[misc]
    def __init__(
        self,
        app: Flask,
        listener: socket.socket,
        workers: int | None,
        config: Path | None,
        reload: Callable[[], Flask] | None,
    ) -> None:
        self.app, self.config, self.make_app = app, config, reload
        self.from_file = _read_config(config)
        self.fixed = {"bind": f"fd://{listener.detach()}", "on_reload": self.on_reload, "preload_app": False}
        if workers:
            self.fixed["workers"] = workers
        self.has_started = False
        super().__init__()

    def serve(self) -> None:
        allow_open_files()
        threadpool_limits(1)
        self.has_started = True
        self.run()

    def load(self) -> RequestQueue:
        """gunicorn calls this in each new worker."""
        return RequestQueue(self.app)

    def load_config(self) -> None:
        """gunicorn calls this at the start and on HUP, and would end on an error."""
        if self.has_started:
            try:
                self.from_file = _read_config(self.config)
            except InputError as error:
                logger.error("gunicorn goes on with its earlier settings. %s", error)
        for key, value in (SETTINGS | self.from_file | self.fixed).items():
            self.cfg.set(key, value)

    def on_reload(self, _: object) -> None:
        if not self.make_app:
            return
        try:
            self.app = self.make_app()
        except Exception as error:  # whatever is wrong with the new app, the earlier one still works
            is_explained = isinstance(error, InputError)
            logger.error("The server goes on with its earlier settings. %s", error, exc_info=not is_explained)
        else:
            logger.info("The settings were read again.")


def _read_config(file: Path | None) -> dict[str, object]:
    if not file:
        return {}
    trial = Config()
    try:
        values = {key: value for key, value in runpy.run_path(str(file)).items() if key in trial.settings}
        for key, value in values.items():
            trial.set(key, value)
    except Exception as error:  # the file is the user's own code
        raise InputError(f"{file} cannot be used: {error!r}. Correct it.") from error
    return values


def allow_open_files() -> None:
    """Each connection takes one, and systems start with as few as 256."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES if most < 0 else min(OPEN_FILES, most), most))
