"""Ask Wikidata for the article of an IMDb id, and for the series of an article."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import quote, unquote

from trainer.catalogue.sources.service import Service, Unavailable

BATCH = 200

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


class Wikidata:
    def __init__(self, service: Service, url: str, language: str) -> None:
        self.service, self.url, self.site = service, url, f"https://{language}.wikipedia.org"

    def article_url(self, title: str) -> str:
        """Spelled as Wikidata spells it."""
        return f"{self.site}/wiki/{quote(title.replace(' ', '_'), safe=';@$!*(),/~:')}"

    def articles(self, imdb_ids: Sequence[str]) -> dict[str, list[str]]:
        found = self._select(_ARTICLES, [f'"{imdb_id}"' for imdb_id in imdb_ids], "imdb", "a")
        if not found and len(imdb_ids) >= BATCH // 2 and self.site == "https://en.wikipedia.org":
            raise Unavailable(self.url, f"it knows none of {len(imdb_ids)} IMDb ids; check them and wikidata_url")
        return {imdb_id: [_title(url) for url in urls] for imdb_id, urls in found.items()}

    def series(self, titles: Sequence[str]) -> dict[str, list[str]]:
        found = self._select(_SERIES, [f"<{self.article_url(title)}>" for title in titles], "a", "series")
        return {_title(url): [name for name in names if not _NOT_A_SERIES.search(name)] for url, names in found.items()}

    def _select(self, query: str, values: list[str], key: str, value: str) -> dict[str, list[str]]:
        data = {"query": _PREFIXES + query.format(values=" ".join(values), site=self.site)}
        found = defaultdict(set)
        with self.service.ask(self.url, data=data, headers={"Accept": "application/sparql-results+json"}) as reply:
            for row in reply.json()["results"]["bindings"]:
                found[row[key]["value"]].add(row[value]["value"])
        return {name: sorted(matches) for name, matches in found.items()}


def _title(url: str) -> str:
    return unquote(url.partition("/wiki/")[2]).replace("_", " ")
