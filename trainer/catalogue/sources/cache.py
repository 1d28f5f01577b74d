"""A service's answers on disk, so that an interrupted fetch resumes. A failure to ask is never stored."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from trainer.catalogue.posters import write_whole

MAX_DAYS = 90  # TMDB allows copies for six months, which leaves three to run the study


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        remove_old(folder)

    def stored(self, keys: Iterable[str]) -> dict[str, Any]:
        answers = {}
        for key in keys:
            with suppress(FileNotFoundError, ValueError):
                answers[key] = json.loads(self._path(key).read_bytes())
        return answers

    def store(self, key: str, answer: object) -> None:
        write_whole(self._path(key), json.dumps(answer).encode())

    def forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"


def remove_old(folder: Path) -> None:
    oldest = time.time() - MAX_DAYS * 86_400
    for file in folder.iterdir():
        if file.stat().st_mtime < oldest:
            file.unlink()
