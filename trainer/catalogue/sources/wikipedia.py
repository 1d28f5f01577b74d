"""Details from Wikipedia: an article's lead and its main image, with series from Wikidata."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from trainer.catalogue.abstracts import sentences
from trainer.catalogue.catalogue import Entry
from trainer.catalogue.sources.cache import Cache
from trainer.catalogue.sources.online import OnlineSource
from trainer.catalogue.sources.service import Service, Unavailable, expecting
from trainer.catalogue.sources.wikidata import ActionApi, QueryService, Wikidata
from trainer.catalogue.titles import without_brackets
from trainer.errors import InputError
from trainer.items import Credit
from trainer.options.data import DetailsOptions

log = logging.getLogger(__name__)

Page = dict[str, str]  # title, extract, thumbnail, and "original" where that thumbnail is not sharp

TEXT_CREDIT = Credit(
    "Abstracts are shortened from Wikipedia articles, under the licence CC BY-SA 4.0.",
    "https://creativecommons.org/licenses/by-sa/4.0/",
)
IMAGE_CREDIT = Credit("Images are shown as on Wikipedia, and belong to their copyright holders.")

PER_SECOND, IMAGES_AT_ONCE = 3, 2  # within Wikimedia's 200 requests a minute, and its robot policy
# Standard widths of thumbnails. For a file that is no wider the API names the original, which Wikimedia throttles.
SHARP_WIDTHS, SOFT_WIDTHS = (330, 250), (120, 60)
_BATCH = 20  # the most extracts in a reply
_LONGEST_GUESS = 200  # characters; an article's title has at most 255 bytes
_IMAGE_HOSTS = ("upload.wikimedia.org", "thumb.wikimedia.org")
_NOT_ONE_WORK = "series|franchise|trilogy|director|producer|actor|actress|festival|studio|company"  # after "film"
_ABOUT_A_WORK = "based on|adapted|soundtrack|album|character in"  # before it
_QUERY = {"action": "query", "redirects": 1, "maxlag": 5}
_EXTRACTS = {"prop": "extracts|pageimages", "exintro": 1, "explaintext": 1, "exlimit": _BATCH}
_IMAGES = {"prop": "pageimages", "piprop": "thumbnail|original", "pilicense": "any"}  # few posters are free images


def is_article(url: str | None) -> bool:
    return f".{urlsplit(url or '').hostname}".endswith(".wikipedia.org")


class Wikipedia(OnlineSource):
    def __init__(self, options: DetailsOptions, cache: Path, posters: Path) -> None:
        contact = (options.contact or "").strip()
        if not re.fullmatch(r"[!-~]+@[!-~]+\.[!-~]+|https?://[!-~]+", contact):
            raise InputError(
                "Wikimedia requires a way to reach whoever runs the requests. "
                "Set contact under [details] in study.toml to your email address or web page."
            )
        self.options, self.url = options, options.wikipedia_url.replace("{language}", options.language)
        pace, cache = options.requests_per_second or PER_SECOND, cache / f"wikipedia-{options.language}"
        self._api, queries = ActionApi(pace, contact=contact), QueryService(pace, contact=contact)
        self._media = Service(pace, IMAGES_AT_ONCE, contact)
        self._wikidata, self._leads = Wikidata(options, queries, self._api, cache), Cache(cache / "leads")
        self._soft = 0  # posters whose thumbnail is not sharp
        super().__init__([queries, self._api, self._media], cache, posters)

    def describe(self, entries: Sequence[Entry]) -> list[Entry]:
        described = super().describe(entries)
        if self._soft:
            log.info(
                "Posters too narrow for a thumbnail of over %s pixels: %s. To fetch their originals, which Wikimedia "
                "may throttle, set narrow_originals under [details].",
                SOFT_WIDTHS[0],
                f"{self._soft:,}",
            )
        return described

    def look_up(self, entries: Sequence[Entry]) -> list[Entry]:
        pages = self._find_pages(entries)
        series = self._wikidata.series([page["title"] for page in pages.values()])
        urls = {item: self._poster_url(page) for item, page in pages.items()}
        posters = self.download(self._media, list(filter(None, urls.values())))
        return [
            replace(
                entry,
                abstract=page["extract"],
                source_url=self._wikidata.article_url(page["title"]),
                poster=posters.get(urls[entry.id]),
                series=entry.series or tuple(series.get(page["title"], ())),
            )
            if (page := pages.get(entry.id))
            else entry
            for entry in entries
        ]

    def credits(self) -> list[Credit]:
        return [IMAGE_CREDIT]

    def _poster_url(self, page: Page) -> str:
        if "original" in page:
            if self.options.narrow_originals:
                return page["original"]
            self._soft += 1
        return page.get("thumbnail", "")

    def _find_pages(self, entries: Sequence[Entry]) -> dict[str, Page]:
        articles = self._wikidata.articles([entry.imdb_id for entry in entries if entry.imdb_id])
        options = {e.id: articles[e.imdb_id] if e.imdb_id in articles else self._guesses(e) for e in entries}
        titles = [title for candidates in options.values() for title in candidates]
        pages = self._api.fetch(self._leads, "Fetching abstracts", titles, self._pages, _BATCH)
        found = {}
        for entry in entries:
            candidates = [pages[title] for title in options[entry.id] if pages[title]]
            fitting = [page for page in candidates if self._fits(entry, page)]
            # Wikidata's word is enough, unless it names a redirect: that may lead to the novel, or to the director.
            named = [page for page in candidates if page["title"] in articles.get(entry.imdb_id or "", ())]
            if choice := fitting or named:
                found[entry.id] = choice[0]
        return found

    def _guesses(self, entry: Entry) -> list[str]:
        """The names that Wikipedia's conventions give an article, from the most specific."""
        whole, kind = re.sub(r"[#<>\[\]|{}]", "", entry.title)[:_LONGEST_GUESS], self.options.kind
        endings = [f" ({entry.year} {kind})", f" ({kind})", ""] if entry.year else [f" ({kind})", ""]
        names = dict.fromkeys([whole, without_brackets(whole)])  # brackets may be a note, such as "(Widescreen)"
        return [name + ending for name in names if name for ending in endings]

    def _fits(self, entry: Entry, page: Page) -> bool:
        """Whether the article opens by naming this kind of item and its year, give or take one."""
        opening = list(islice(sentences(" ".join(page["extract"].replace(entry.title, "", 1).split())), 2))
        if not opening or "refer to" in opening[0]:
            return False
        year = re.search(r"\b\d{4}\b", "".join(opening))
        dated = not entry.year or (year is not None and abs(int(year[0]) - entry.year) <= 1)
        said = opening[0].lower()
        kind = re.search(rf"{re.escape(self.options.kind.lower())}\b(?! (?:{_NOT_ONE_WORK})\b)", said)
        return dated and kind is not None and not re.search(rf"\b(?:{_ABOUT_A_WORK})\b", said[: kind.start()])

    def _pages(self, titles: Sequence[str]) -> dict[str, Page]:
        with expecting(self.url):
            pages, renamed = self._collect(titles, _IMAGES | _EXTRACTS | {"pithumbsize": SHARP_WIDTHS[0]})
            images = self._images_of(pages)
            found = {}
            for title in titles:
                final = title
                for _ in renamed:  # a redirect may lead to another, or round in a circle
                    final = renamed.get(final, final)
                if final and final not in renamed and not (page := pages[final]).keys() & {"missing", "invalid"}:
                    found[title] = {"title": final, "extract": page["extract"]} | images[final]
            return found

    def _collect(
        self, titles: Sequence[str], asked: dict[str, Any]
    ) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
        """The pages from all parts of a reply, and each title's new name ("" where it leads to no article)."""
        pages: dict[str, dict[str, Any]] = {}
        renamed: dict[str, str] = {}
        continuation: dict[str, str] = {}
        for _ in range(2 * _BATCH):
            body = self._api.call(self.url, **_QUERY, **asked, **continuation, titles="|".join(titles))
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

    def _images_of(self, pages: dict[str, dict[str, Any]]) -> dict[str, Page]:
        """Each page's widest real thumbnail. `pages` hold the first width; the next are asked for where needed."""
        images: dict[str, Page] = {title: {} for title in pages}
        for width in SHARP_WIDTHS + SOFT_WIDTHS:
            if width != SHARP_WIDTHS[0]:
                pages, _ = self._collect(list(pages), _IMAGES | {"pithumbsize": width})
            for title, page in pages.items():
                if "thumbnail" in page and not _names_the_original(page, width):
                    images[title]["thumbnail"] = self._image_url(page)
                elif "thumbnail" in page and width == SHARP_WIDTHS[-1]:
                    images[title]["original"] = self._image_url(page)
            pages = {title: page for title, page in pages.items() if _names_the_original(page, width)}
            if not pages:
                break
        return images

    def _image_url(self, page: dict[str, Any]) -> str:
        url: str = page["thumbnail"]["source"]
        if urlsplit(url).hostname not in (*_IMAGE_HOSTS, urlsplit(self.url).hostname):
            raise Unavailable(self.url, f"it names an image on an unknown host, {url}")
        return url


def _names_the_original(page: dict[str, Any], width: int) -> bool:
    """Whether the thumbnail that the API gives for this width is in truth the file itself."""
    if "thumbnail" not in page:
        return False
    path = urlsplit(page["thumbnail"]["source"]).path
    if "original" in page:
        return bool(path == urlsplit(page["original"]["source"]).path)
    return "/thumb/" not in path and page["thumbnail"].get("width", math.inf) <= width
