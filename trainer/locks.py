"""Locks between processes. The system frees one when its holder ends, even if that was killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import portalocker

from trainer.errors import InputError


class Busy(InputError):
    """Another process holds the lock."""


@contextmanager
def locked(file: Path, *, shared: bool = False, refusal: str | None = None) -> Iterator[None]:
    """Hold the lock that `file` stands for. Wait for it or, given a `refusal`, raise `Busy` with that message."""
    flags = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
    # Closing the file frees the lock. Unlocking it in a forked worker would take it from the parent too.
    with os.fdopen(os.open(file, os.O_CREAT | os.O_RDWR, 0o600), "rb+", buffering=0) as stream:
        try:
            portalocker.lock(stream, flags | portalocker.LOCK_NB if refusal else flags)
        except portalocker.AlreadyLocked:
            raise Busy(refusal) from None
        yield
