"""Details from Wikipedia: an article's lead and its main image, with series from Wikidata."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from trainer.catalogue.abstracts import sentences
from trainer.catalogue.catalogue import Entry
from trainer.catalogue.sources import wikidata
from trainer.catalogue.sources.cache import Cache
from trainer.catalogue.sources.downloads import download_posters
from trainer.catalogue.sources.service import RETRIES, Service, Unavailable, expecting, pause
from trainer.errors import InputError
from trainer.items import Credit
from trainer.options.data import DetailsOptions

Page = dict[str, str]  # title, extract and image

TEXT_CREDIT = Credit(
    "Abstracts are shortened from Wikipedia articles, under the licence CC BY-SA 4.0.",
    "https://creativecommons.org/licenses/by-sa/4.0/",
)
IMAGE_CREDIT = Credit("Images are shown as on Wikipedia, and belong to their copyright holders.")

_WORKERS, _PER_SECOND, _BATCH = 3, 3, 20
_IMAGE_HOSTS = ("upload.wikimedia.org", "thumb.wikimedia.org")
_NOT_ONE_WORK = "series|franchise|trilogy|director|producer|actor|actress|festival|studio|company"  # after "film"
_ABOUT_A_WORK = "based on|adapted|soundtrack|album|character in"  # before it
_QUERY = {
    **{"action": "query", "format": "json", "formatversion": 2, "redirects": 1, "maxlag": 5},
    **{"prop": "extracts|pageimages", "exintro": 1, "explaintext": 1, "exlimit": _BATCH},
    **{"piprop": "thumbnail", "pithumbsize": 330, "pilicense": "any"},  # few posters are free images
}


def is_article(url: str | None) -> bool:
    return f".{urlsplit(url or '').hostname}".endswith(".wikipedia.org")


class Wikipedia:
    def __init__(self, options: DetailsOptions, cache: Path, posters: Path) -> None:
        contact = (options.contact or "").strip()
        if not re.fullmatch(r"[!-~]+@[!-~]+\.[!-~]+|https?://[!-~]+", contact):
            raise InputError(
                "Wikimedia requires a way to reach whoever runs the requests. "
                "Set contact under [details] in study.toml to your email address or web page."
            )
        self.options, self.posters = options, posters
        self.url = options.wikipedia_url.replace("{language}", options.language)
        self.service = Service(options.requests_per_second or _PER_SECOND, contact)
        self.wikidata = wikidata.Wikidata(self.service, options.wikidata_url, options.language)
        self.caches = {
            name: Cache(cache / f"wikipedia-{options.language}" / name, _WORKERS if name in ("pages", "images") else 1)
            for name in ("articles", "pages", "series", "images")
        }

    def describe(self, entries: Sequence[Entry]) -> list[Entry]:
        with self.service:
            pages = self._find_pages(entries)
            titles = [page["title"] for page in pages.values()]
            series = self.caches["series"].fetch("Finding series", titles, self.wikidata.series, wikidata.BATCH)
            urls = [page["image"] for page in pages.values() if page["image"]]
            posters = download_posters(self.service, self.caches["images"], urls, self.posters)
        return [
            replace(
                entry,
                abstract=page["extract"],
                source_url=self.wikidata.article_url(page["title"]),
                poster=posters.get(page["image"]),
                series=entry.series or tuple(series[page["title"]] or ()),
            )
            if (page := pages.get(entry.id))
            else entry
            for entry in entries
        ]

    def credits(self) -> list[Credit]:
        return [IMAGE_CREDIT]

    def _find_pages(self, entries: Sequence[Entry]) -> dict[str, Page]:
        imdb_ids = [entry.imdb_id for entry in entries if entry.imdb_id]
        articles = self.caches["articles"].fetch("Finding articles", imdb_ids, self.wikidata.articles, wikidata.BATCH)
        options = {
            entry.id: (articles[entry.imdb_id] or []) if entry.imdb_id else self._guesses(entry) for entry in entries
        }
        titles = [title for candidates in options.values() for title in candidates]
        pages = self.caches["pages"].fetch("Fetching abstracts", titles, self._pages, _BATCH)
        found = {}
        for entry in entries:
            candidates = [pages[title] for title in options[entry.id] if pages[title]]
            fitting = [page for page in candidates if self._fits(entry, page)]
            # Wikidata's word is enough, unless it names a redirect: that may lead to the novel, or to the director.
            named = [page for page in candidates if entry.imdb_id and page["title"] in options[entry.id]]
            if choice := fitting or named:
                found[entry.id] = choice[0]
        return found

    def _guesses(self, entry: Entry) -> list[str]:
        """The names that Wikipedia's conventions give an article, from the most specific."""
        name, kind = re.sub(r"[#<>\[\]|{}]", "", entry.title)[:200], self.options.kind
        return [f"{name} ({entry.year} {kind})"] * bool(entry.year) + [f"{name} ({kind})", name] if name else []

    def _fits(self, entry: Entry, page: Page) -> bool:
        """Whether the article opens by naming this kind of item and its year, give or take one."""
        opening = sentences(" ".join(page["extract"].replace(entry.title, "", 1).split()))[:2]
        if not opening or "refer to" in opening[0]:
            return False
        year = re.search(r"\b\d{4}\b", "".join(opening))
        dated = not entry.year or (year is not None and abs(int(year[0]) - entry.year) <= 1)
        said = opening[0].lower()
        kind = re.search(rf"{re.escape(self.options.kind.lower())}\b(?! (?:{_NOT_ONE_WORK})\b)", said)
        return dated and kind is not None and not re.search(rf"\b(?:{_ABOUT_A_WORK})\b", said[: kind.start()])

    def _pages(self, titles: Sequence[str]) -> dict[str, Page]:
        with expecting(self.url):
            pages, renamed = self._collect(titles)
            found = {}
            for title in titles:
                final = title
                for _ in renamed:  # a redirect may lead to another, or round in a circle
                    final = renamed.get(final, final)
                if final and final not in renamed and not (page := pages[final]).keys() & {"missing", "invalid"}:
                    found[title] = {"title": final, "extract": page["extract"], "image": self._image(page)}
            return found

    def _collect(self, titles: Sequence[str]) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
        """The pages from all parts of a reply, and each title's new name ("" where it leads to no article)."""
        pages: dict[str, dict[str, Any]] = {}
        renamed: dict[str, str] = {}
        continuation: dict[str, str] = {}
        for _ in range(2 * _BATCH):
            body = self._query({"titles": "|".join(titles)} | continuation)
            query = body["query"]
            for move in query.get("normalized", []) + query.get("redirects", []):
                renamed[move["from"]] = "" if "tofragment" in move else move["to"]  # a section of another's article
            for link in query.get("interwiki", []):  # a title like "De: Part" reads as a link to another wiki
                renamed[link["title"]] = ""
            for page in query.get("pages", []):
                pages.setdefault(page["title"], {}).update(page)
            if not (continuation := body.get("continue", {})):
                return pages, renamed
        raise Unavailable(self.url, "its reply never ends")

    def _image(self, page: dict[str, Any]) -> str:
        url: str = page.get("thumbnail", {}).get("source", "")
        if url and urlsplit(url).netloc not in (*_IMAGE_HOSTS, urlsplit(self.url).netloc):
            raise Unavailable(self.url, f"it names an image on an unknown host, {url}")
        return url

    def _query(self, parameters: dict[str, str]) -> dict[str, Any]:
        for _ in range(RETRIES + 1):
            with self.service.ask(self.url, params=_QUERY | parameters) as reply:
                body = reply.json()
                error = body.get("error") or next(iter(body.get("errors", [])), None)
                if not error:
                    return dict(body)
                if error["code"] not in ("maxlag", "ratelimited"):
                    raise Unavailable(self.url, f"it reports the error {error['code']}")
            pause(reply)
        raise Unavailable(self.url, "its servers are overloaded")
