"""What Wikipedia and TMDB share: a trial before the long fetch, and the download of the posters that they name."""

import logging
import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path

from trainer.catalogue.catalogue import Entry
from trainer.catalogue.posters import BadImage, store_poster
from trainer.catalogue.sources.cache import Cache, remove_old
from trainer.catalogue.sources.service import Service, Unavailable, spelled_duration
from trainer.progress import task

log = logging.getLogger(__name__)

TRIAL_ITEMS = 10
MOST_BROKEN, MOST_BROKEN_SHARE = 2, 0.05  # of the posters. More than both means an outage


class OnlineSource(ABC):
    def __init__(self, services: Sequence[Service], cache: Path, posters: Path) -> None:
        self._services, self._images, self.posters = services, Cache(cache / "images"), posters
        remove_old(posters)

    @abstractmethod
    def look_up(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries, with what the service knows of each."""

    def describe(self, entries: Sequence[Entry]) -> list[Entry]:
        """A few items go through every step first, so that a fault in the last one does not show after an hour."""
        # After an interruption the sample is another, so the share of it that is stored tells how much is left.
        draw = random.Random(len(list(self._images.folder.iterdir())))
        sample = draw.sample(entries, min(TRIAL_ITEMS, len(entries)))
        try:
            with task(f"Trying the services on {len(sample)} items"):
                described = {entry.id: entry for entry in self.look_up(sample)}
            rest = [entry for entry in entries if entry.id not in described]
            if seconds := sum(service.seconds_for(len(rest) / len(sample)) for service in self._services):
                log.info(
                    "Fetching the details of %s items will take about %s, plus any pause that a service asks for. "
                    "You can stop at any time: the next run goes on from there.",
                    f"{len(entries):,}",
                    spelled_duration(seconds),
                )
            described |= {entry.id: entry for entry in self.look_up(rest)}
        finally:
            for service in self._services:
                service.session.close()
        return [described[entry.id] for entry in entries]

    def download(self, service: Service, urls: Collection[str]) -> dict[str, str]:
        """Each URL's file among the posters. A few that are gone or broken are reported and left out."""
        faults: dict[str, str] = {}

        def ask(batch: Sequence[str]) -> dict[str, str]:
            (url,) = batch
            reply = service.ask(url, accept=(400, 404, 410))
            if reply.status != 200:
                faults[url] = f"cannot be had (HTTP {reply.status})"
                return {}
            if reply.headers.get("Content-Type", "").startswith("text/"):
                raise Unavailable(url, "it sends a page in place of an image")
            try:
                return {url: store_poster(self.posters, reply.body)}
            except BadImage as fault:
                faults[url] = str(fault)
                return {}

        stored = self._images.stored(urls)
        self._images.forget(url for url, name in stored.items() if not name or not (self.posters / name).is_file())
        names = service.fetch(self._images, "Downloading posters", urls, ask)
        if len(faults) > max(MOST_BROKEN, MOST_BROKEN_SHARE * len(names)):
            url, fault = next(iter(faults.items()))
            raise Unavailable(url, f"this poster {fault}, and {len(faults)} of {len(names)} failed")
        for url, fault in faults.items():
            log.warning("The poster %s %s, so its item has none.", url, fault)
        return {url: name for url, name in names.items() if name}
