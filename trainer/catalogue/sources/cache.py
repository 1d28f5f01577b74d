"""A service's answers on disk, so that an interrupted fetch resumes. A failure to ask is never stored."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any

from trainer.catalogue.posters import write_whole
from trainer.progress import task

MAX_DAYS = 90  # TMDB allows copies for six months, which leaves three to run the study


class Cache:
    def __init__(self, folder: Path, workers: int) -> None:
        self.folder, self.workers = folder, workers
        folder.mkdir(parents=True, exist_ok=True)
        remove_old(folder)

    def fetch(
        self, description: str, keys: Collection[str], ask: Callable[[Sequence[str]], Mapping[str, Any]], batch: int = 1
    ) -> dict[str, Any]:
        """The answer for each key, asking in batches for those not stored. A key that `ask` omits has none."""
        answers = self.stored(keys)
        missing = [key for key in dict.fromkeys(keys) if key not in answers]

        def ask_and_store(keys: Sequence[str]) -> int:
            found = ask(keys)
            for key in keys:
                answers[key] = found.get(key)
                write_whole(self._path(key), json.dumps(answers[key]).encode())
            return len(keys)

        if missing:
            with task(description, len(missing)) as advance, ThreadPoolExecutor(self.workers) as pool:
                try:
                    jobs = [
                        pool.submit(ask_and_store, missing[at : at + batch]) for at in range(0, len(missing), batch)
                    ]
                    for job in as_completed(jobs):
                        advance(job.result())
                finally:
                    pool.shutdown(wait=False, cancel_futures=True)
        return answers

    def stored(self, keys: Iterable[str]) -> dict[str, Any]:
        answers = {}
        for key in keys:
            with suppress(FileNotFoundError, ValueError):
                answers[key] = json.loads(self._path(key).read_bytes())
        return answers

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
