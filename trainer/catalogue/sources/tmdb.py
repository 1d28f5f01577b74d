"""Details from The Movie Database: overviews, posters and collections."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from trainer.catalogue.catalogue import Entry
from trainer.catalogue.posters import content_name, write_whole
from trainer.catalogue.sources.cache import Cache
from trainer.catalogue.sources.online import OnlineSource
from trainer.catalogue.sources.service import Service, Unavailable, expecting
from trainer.errors import InputError
from trainer.items import Credit
from trainer.options.data import DetailsOptions

log = logging.getLogger(__name__)

NOTICE = "This website uses TMDB and the TMDB APIs but is not endorsed, certified, or otherwise approved by TMDB."
TERMS = (
    "TMDB's terms (https://www.themoviedb.org/api-terms-of-use) allow non-commercial use only, and no copy older than "
    "six months. They also bar use in connection with a machine-learning application, which may cover a recommender "
    "study: ask TMDB before you launch."
)
_AT_ONCE, _PER_SECOND = 8, 30  # TMDB allows about 40 a second
_NOT_FOUND = (6, 34)  # its status codes


class Tmdb(OnlineSource):
    def __init__(self, options: DetailsOptions, cache: Path, posters: Path) -> None:
        log.warning(TERMS)
        key = os.environ.get(options.tmdb_key_variable, "").strip()
        if not re.fullmatch(r"\w+|eyJ[\w.-]+", key, re.ASCII):
            raise InputError(
                f"Put your TMDB key or read access token in the environment variable {options.tmdb_key_variable}."
            )
        self.options, self.logo = options, _store_logo(options.tmdb_logo, posters)
        self.service = Service(options.requests_per_second or _PER_SECOND, _AT_ONCE)
        # Given with each API request and not to the session, so that the image server never sees the key.
        self._headers = {"Authorization": f"Bearer {key}"} if key.startswith("eyJ") else {}
        self._parameters = {"language": options.language} | ({} if self._headers else {"api_key": key})
        cache = cache / f"tmdb-{options.language}"
        self._films = Cache(cache / "films")
        super().__init__([self.service], cache, posters)

    def look_up(self, entries: Sequence[Entry]) -> list[Entry]:
        keys = [f"{entry.tmdb_id}|{entry.imdb_id}|{entry.year}|{entry.title}" for entry in entries]
        by_key = dict(zip(keys, entries, strict=True))
        with expecting(self.options.tmdb_url):
            base = self._image_base()  # asked first and alone, this also finds a bad key with one request
            films = self.service.fetch(
                self._films, "Fetching details", keys, lambda batch: {batch[0]: self._film(by_key[batch[0]])}
            )
            urls = {key: base + film["poster"] for key, film in films.items() if film and film["poster"]}
            posters = self.download(self.service, list(urls.values()))
        return [
            replace(
                entry,
                abstract=film["overview"],
                source_url=f"https://www.themoviedb.org/movie/{film['id']}",
                poster=posters.get(urls.get(key, "")),
                series=entry.series or tuple(film["series"]),
            )
            if (film := films[key])
            else entry
            for key, entry in zip(keys, entries, strict=True)
        ]

    def credits(self) -> list[Credit]:
        return [Credit(NOTICE, "https://www.themoviedb.org", self.logo)]

    def _film(self, entry: Entry) -> dict[str, Any] | None:
        film = self._get(f"movie/{entry.tmdb_id}") if entry.tmdb_id else None
        if film and entry.imdb_id and film["imdb_id"] != entry.imdb_id:
            film = None  # a stale id, or a television id that names an unrelated film
        if not film and (found := self._find(entry)):
            film = self._get(f"movie/{found}")
        if not film:
            return None
        collection = film.get("belongs_to_collection")
        series = [collection["name"]] if collection else []
        return {"id": film["id"], "overview": film["overview"] or "", "poster": film["poster_path"], "series": series}

    def _find(self, entry: Entry) -> int | None:
        if entry.imdb_id:
            found = self._get(f"find/{entry.imdb_id}", external_source="imdb_id")
            return next((film["id"] for film in found["movie_results"]), None) if found else None
        if self.options.kind != "film":
            return None  # a book would get the poster of the film of its name
        found = self._get("search/movie", query=entry.title)
        named = [
            film
            for film in (found["results"] if found else [])
            if _letters(entry.title) in (_letters(film["title"]), _letters(film["original_title"]))
        ]
        if not entry.year:
            return named[0]["id"] if len(named) == 1 else None
        gaps = [(abs(int((film.get("release_date") or "0")[:4]) - entry.year), film["id"]) for film in named]
        return next((tmdb_id for most in (0, 1) for gap, tmdb_id in gaps if gap == most), None)

    def _image_base(self) -> str:
        if not (found := self._films.stored(["configuration"]).get("configuration") or self._get("configuration")):
            raise Unavailable(self.options.tmdb_url, "it has no configuration; check tmdb_url")
        size = "w342" if "w342" in found["images"]["poster_sizes"] else "original"
        self._films.store("configuration", found)
        return f"{found['images']['secure_base_url']}{size}"

    def _get(self, path: str, **parameters: str) -> dict[str, Any] | None:
        """The reply, or None if TMDB itself says that there is no such thing."""
        url = f"{self.options.tmdb_url.rstrip('/')}/{path}"
        reply = self.service.ask(url, (401, 404), params=self._parameters | parameters, headers=self._headers)
        if reply.status == 401:
            raise InputError(f"TMDB refuses the key in {self.options.tmdb_key_variable}: it is wrong or suspended.")
        body = reply.json()
        if reply.status == 404 and body["status_code"] in _NOT_FOUND:
            return None
        if not body or body.get("success") is False:
            raise Unavailable(url, "it reports an error")
        return dict(body)


def _letters(title: str) -> str:
    return "".join(filter(str.isalnum, title.casefold().replace("&", "and")))


def _store_logo(logo: Path | None, folder: Path) -> str:
    if not logo or logo.suffix.lower() not in (".svg", ".png") or not logo.is_file():
        raise InputError(
            "TMDB requires its logo beside its notice. Save one as SVG or PNG from "
            "https://www.themoviedb.org/about/logos-attribution, and name it in study.toml as tmdb_logo."
        )
    content = logo.read_bytes()
    write_whole(folder / (name := content_name(content) + logo.suffix.lower()), content)
    return name
