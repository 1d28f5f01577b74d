"""Ask Wikidata for the article of an IMDb id, and for the series of an article.

Its query service answers for 200 items at once, but may refuse and is due to end. Its Action API then stands in.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from trainer.catalogue.sources.cache import Cache
from trainer.catalogue.sources.service import PAUSE_SECONDS, Reply, Service, Unavailable, expecting, retry_after
from trainer.options.data import DetailsOptions

log = logging.getLogger(__name__)

Found = dict[str, list[str]]

API_URL = "https://www.wikidata.org/w/api.php"
QUERY_BATCH = 200
SEARCH_BATCH = 17  # IMDb ids: a search may be 300 characters long
ENTITY_BATCH = 50
TOO_MANY_UNKNOWN = 10  # IMDb ids. A query service that knows none of so many has lost its data
IMDB_ID, PART_OF_THE_SERIES = "P345", "P179"

_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX schema: <http://schema.org/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
_ARTICLES = """SELECT ?imdb ?a WHERE {{
  VALUES ?imdb {{ {values} }}
  ?f wdt:P345 ?imdb .
  ?a schema:about ?f ; schema:isPartOf <{site}/> .
}}"""
_SERIES = """SELECT DISTINCT ?a ?series WHERE {{
  VALUES ?a {{ {values} }}
  ?a schema:about ?f .
  ?f wdt:P179 ?s .
  ?s rdfs:label ?series . FILTER(LANG(?series) IN ("en", "mul"))
}}"""
# "Part of the series" also links works to a studio's output, a shared universe or a ranking.
_NOT_A_SERIES = re.compile(
    r"\b(list of|studios?|feature films?|filmography|productions|pixar|dreamworks|disney|ghibli|universe|phase"
    r"|infinity saga|multiverse saga|greatest|top \d+|best|canon|classics|dogme)\b",
    re.I,
)


class ActionApi(Service):
    """The API of Wikipedia and Wikidata. The robot policy allows one request at a time, and a rest after a slow one."""

    slow_seconds = 1

    def call(self, url: str, **parameters: object) -> dict[str, Any]:
        reply = self.ask(url, params={"format": "json", "formatversion": 2} | parameters)
        if code := _error_code(reply):
            raise Unavailable(url, f"it reports the error {code}")
        with expecting(url):
            return dict(reply.json())

    def pause_asked(self, reply: Reply) -> float | None:
        if _error_code(reply) in ("maxlag", "ratelimited"):  # these come with status 200
            return max(PAUSE_SECONDS, retry_after(reply) or 0)
        return super().pause_asked(reply)


class QueryService(Service):
    longest_pause = 10  # seconds. The Action API is quicker than sitting out a longer one for each batch


class Wikidata:
    def __init__(self, options: DetailsOptions, queries: QueryService, api: ActionApi, cache: Path) -> None:
        self._queries, self._query_url = queries, options.wikidata_url
        self._api, self._api_url = api, api_url(options)
        self._site = f"https://{options.language}.wikipedia.org"
        self._wiki = f"{options.language.lower().replace('-', '_')}wiki"
        self._articles, self._series = Cache(cache / "articles"), Cache(cache / "series")
        self._refused: set[tuple[Service, Cache]] = set()
        self._series_ids: Found = {}  # by article, as they come with it from the API

    def article_url(self, title: str) -> str:
        """Spelled as Wikidata spells it."""
        return f"{self._site}/wiki/{quote(title.replace(' ', '_'), safe=';@$!*(),/~:')}"

    def articles(self, imdb_ids: Sequence[str]) -> Found:
        """Each id's articles. An id is left out only if Wikidata could not be asked."""
        return self._fetch(
            self._articles,
            "Finding articles",
            imdb_ids,
            by_query=self._query_articles,
            by_api=(self._search_articles, SEARCH_BATCH),
            otherwise="Articles are found by title and year instead, which misses some",
        )

    def series(self, titles: Sequence[str]) -> Found:
        """Each article's series."""
        found = self._fetch(
            self._series,
            "Finding series",
            titles,
            by_query=self._query_series,
            by_api=(self._entity_series, ENTITY_BATCH),
            otherwise="Series are told by their titles alone instead",
        )
        return {title: [name for name in names if not _NOT_A_SERIES.search(name)] for title, names in found.items()}

    def _fetch(
        self,
        cache: Cache,
        description: str,
        keys: Sequence[str],
        by_query: Callable[[Sequence[str]], Found],
        by_api: tuple[Callable[[Sequence[str]], Found], int],
        otherwise: str,
    ) -> Found:
        if (self._queries, cache) not in self._refused:
            try:
                self._queries.fetch(cache, description, keys, by_query, QUERY_BATCH)
            except Unavailable as refusal:
                self._refused |= {(self._queries, self._articles), (self._queries, self._series)}
                log.warning("%s Wikidata's API is asked instead of this query service.", refusal.summary)
        if (self._api, cache) not in self._refused:
            try:
                with expecting(self._api_url):
                    self._api.fetch(cache, description, keys, *by_api)  # asks only for what is still missing
            except Unavailable as refusal:
                self._refused.add((self._api, cache))
                log.warning("%s %s. The next run asks again.", refusal.summary, otherwise)
        return {key: found or [] for key, found in cache.stored(keys).items()}

    def _query_articles(self, imdb_ids: Sequence[str]) -> Found:
        found = self._select(_ARTICLES, [f'"{imdb_id}"' for imdb_id in imdb_ids], "imdb", "a")
        if not found and len(imdb_ids) >= TOO_MANY_UNKNOWN and self._wiki == "enwiki":
            raise Unavailable(self._query_url, f"it knows none of {len(imdb_ids)} IMDb ids")
        return {imdb_id: [_title(url) for url in urls] for imdb_id, urls in found.items()}

    def _query_series(self, titles: Sequence[str]) -> Found:
        found = self._select(_SERIES, [f"<{self.article_url(title)}>" for title in titles], "a", "series")
        return {_title(url): names for url, names in found.items()}

    def _select(self, query: str, values: list[str], key: str, value: str) -> Found:
        data = {"query": _PREFIXES + query.format(values=" ".join(values), site=self._site)}
        reply = self._queries.ask(self._query_url, data=data, headers={"Accept": "application/sparql-results+json"})
        found = defaultdict(set)
        with expecting(self._query_url):
            for row in reply.json()["results"]["bindings"]:
                found[row[key]["value"]].add(row[value]["value"])
        return {name: sorted(matches) for name, matches in found.items()}

    # No request below has maxlag: Wikidata counts its query service's lag in it, so it fails when that one does.

    def _search_articles(self, imdb_ids: Sequence[str]) -> Found:
        search = "haswbstatement:" + "|".join(f"{IMDB_ID}={imdb_id}" for imdb_id in imdb_ids)
        body = self._api.call(self._api_url, action="query", list="search", srsearch=search, srlimit=ENTITY_BATCH)
        found = defaultdict(list)
        if hits := [hit["title"] for hit in body["query"]["search"]]:
            for title, entity in sorted(self._with_articles(ids="|".join(hits)).items()):
                for imdb_id in _values(entity, IMDB_ID):
                    found[imdb_id].append(title)
        return found

    def _entity_series(self, titles: Sequence[str]) -> Found:
        if unseen := [title for title in titles if title not in self._series_ids]:
            self._with_articles(sites=self._wiki, titles="|".join(unseen))
        ids = sorted({series for title in titles for series in self._series_ids.get(title, ())})
        names = {}
        for at in range(0, len(ids), ENTITY_BATCH):
            for entity in self._entities(ids="|".join(ids[at : at + ENTITY_BATCH]), props="labels", languages="en|mul"):
                names[entity["id"]] = {label["value"] for label in (entity.get("labels") or {}).values()}
        return {
            title: sorted({name for series in self._series_ids.get(title, ()) for name in names.get(series, ())})
            for title in titles
        }

    def _with_articles(self, **which: str) -> dict[str, dict[str, Any]]:
        """Those of the entities that have an article, by its title."""
        found = {}
        for entity in self._entities(**which, props="sitelinks|claims", sitefilter=self._wiki):
            if link := (entity.get("sitelinks") or {}).get(self._wiki):
                found[link["title"]] = entity
                self._series_ids[link["title"]] = [series["id"] for series in _values(entity, PART_OF_THE_SERIES)]
        return found

    def _entities(self, **parameters: str) -> Iterable[dict[str, Any]]:
        entities = self._api.call(self._api_url, action="wbgetentities", **parameters)["entities"]
        return [{"id": key} | entity for key, entity in entities.items() if "missing" not in entity]


def api_url(options: DetailsOptions) -> str:
    """Whoever has moved both Wikipedia and the query service, as to a mirror, does not want the real API asked."""
    if options.wikidata_api_url:
        return options.wikidata_api_url
    wikipedia_url = options.wikipedia_url.replace("{language}", options.language)
    wikipedia, queries = urlsplit(wikipedia_url), urlsplit(options.wikidata_url)
    if f".{wikipedia.hostname}".endswith(".wikipedia.org") or f".{queries.hostname}".endswith(".wikidata.org"):
        return API_URL
    return wikipedia_url if wikipedia.netloc == queries.netloc else urljoin(options.wikidata_url, "/w/api.php")


def _values(entity: dict[str, Any], property_id: str) -> list[Any]:
    claims = (entity.get("claims") or {}).get(property_id, [])
    stated = [claim["mainsnak"] for claim in claims if claim.get("rank") != "deprecated"]
    return [snak["datavalue"]["value"] for snak in stated if "datavalue" in snak]


def _error_code(reply: Reply) -> str | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        body = reply.json()
        return str((body.get("error") or body["errors"][0])["code"])
    return None


def _title(url: str) -> str:
    return unquote(url.partition("/wiki/")[2]).replace("_", " ")
