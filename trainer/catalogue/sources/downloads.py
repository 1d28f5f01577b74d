"""Download the posters that a service has named."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from trainer.catalogue.posters import MAX_BYTES, BadImage, store_poster
from trainer.catalogue.sources.cache import Cache, remove_old
from trainer.catalogue.sources.service import Service, Unavailable

log = logging.getLogger(__name__)


def download_posters(service: Service, cache: Cache, urls: Collection[str], folder: Path) -> dict[str, str]:
    """Each URL's file in `folder`. A few that are gone or broken are reported and left out; many mean an outage."""
    faults: dict[str, str] = {}

    def ask(batch: Sequence[str]) -> dict[str, str]:
        (url,) = batch
        with service.ask(url, accept=(400, 404, 410)) as reply:
            if reply.status_code != 200:
                faults[url] = f"cannot be had (HTTP {reply.status_code})"
                return {}
            if reply.headers.get("Content-Type", "").startswith("text/"):
                raise Unavailable(url, "it sends a page in place of an image")
            image = b""
            for chunk in reply.iter_content(2**20):
                if len(image := image + chunk) > MAX_BYTES:
                    break
        try:
            return {url: store_poster(folder, image)}
        except BadImage as fault:
            faults[url] = str(fault)
            return {}

    remove_old(folder)
    cache.forget(url for url, name in cache.stored(urls).items() if not name or not (folder / name).is_file())
    names = cache.fetch("Downloading posters", urls, ask)
    if len(faults) > max(1, len(names) / 20):
        url, fault = next(iter(faults.items()))
        raise Unavailable(url, f"this poster {fault}, and {len(faults)} of {len(names)} failed")
    for url, fault in faults.items():
        log.warning("The poster %s %s, so its item has none.", url, fault)
    return {url: name for url, name in names.items() if name}
