"""Stand-ins for Wikimedia and TMDB, which follow their documented replies."""

import re
import threading
import time
from collections import Counter
from urllib.parse import quote, unquote

from tests.catalogue.shelf import picture
from tests.datasets.servers import Reply


class Fake:
    def __init__(self):
        self.url, self.requests = "", []
        self.faults = {}  # the start of a path -> the replies to give there first
        self.delay = 0  # real seconds for each reply, so that requests can overlap
        self.times, self.most_at_once = [], Counter()
        self._under_way, self._lock = Counter(), threading.Lock()

    def __call__(self, request):
        kind = request.path.split("/")[1]
        with self._lock:
            self.requests.append(request)
            self.times.append(time.monotonic())
            self._under_way[kind] += 1
            self.most_at_once |= self._under_way
        threading.Event().wait(self.delay)
        try:
            for start, replies in self.faults.items():
                if request.path.startswith(start) and replies:
                    reply = replies.pop(0)
                    if reply != USUAL:
                        return reply
            return self.image(request) if kind == "images" else self.answer(request)
        finally:
            with self._lock:
                self._under_way[kind] -= 1

    def image(self, request, size=(20, 30)):
        return Reply(picture(hash(request.path), size), headers={"Content-Type": "image/jpeg"})

    def asked(self, start):
        return [request for request in self.requests if request.path.startswith(start)]


USUAL = "the usual reply"


class FakeWikimedia(Fake):
    """/sparql is the query service, /api the Action API of both Wikipedia and Wikidata, /images the media."""

    EXTRACTS_PER_REPLY = 8  # fewer than a batch, so that replies continue
    USUAL_WIDTH = 259
    STANDARD_WIDTHS = (20, 40, 60, 120, 250, 330, 500, 960, 1280, 1920, 3840)

    def __init__(self):
        super().__init__()
        self.articles, self.redirects, self.pages, self.series, self.without_image = {}, {}, {}, {}, set()
        self.widths = {}  # of the articles' images
        self.throttles_originals, self.has_wikidata_api = True, True

    @property
    def settings(self):
        """For [details]: every endpoint."""
        paths = {"wikidata_url": "/sparql", "wikipedia_url": "/api", "wikidata_api_url": "/api", "tmdb_url": "/3"}
        return {name: self.url + path for name, path in paths.items()} | {"contact": "me@example.org"}

    def image(self, request):
        if not (thumbnail := re.search(r"/thumb/.*/(\d+)px-", request.path)):
            throttled = Reply(status=429, headers={"Retry-After": 600})
            return throttled if self.throttles_originals else super().image(request, (220, 330))
        width = int(thumbnail[1])
        return super().image(request, (width, width * 3 // 2)) if width in self.STANDARD_WIDTHS else Reply(status=400)

    def answer(self, request):
        values = request.values
        if "@" not in request.headers["User-Agent"]:
            return Reply(status=403)
        if request.path == "/sparql":
            return Reply(self.sparql(values["query"]))
        if "prop" in values:
            return Reply(self.wikipedia(values))
        if not self.has_wikidata_api:
            return Reply({"error": {"code": "badvalue"}})
        if "maxlag" in values:  # Wikidata counts its query service's lag
            return Reply({"error": {"code": "maxlag"}})
        return Reply(self.search(values) if values.get("list") == "search" else self.entities(values))

    def sparql(self, query):
        site = "https://en.wikipedia.org/wiki/"
        rows = [
            {"imdb": imdb, "a": site + quote(title.replace(" ", "_"))}
            for imdb in re.findall(r'"(tt\d+)"', query)
            for title in self.articles.get(imdb, [])
        ] + [
            {"a": site + name, "series": series}
            for name in re.findall(f"<{site}(.+?)>", query)
            for series in self.series.get(unquote(name).replace("_", " "), [])
        ]
        return {"results": {"bindings": [{name: {"value": value} for name, value in row.items()} for row in rows]}}

    def entity_ids(self):
        """An id for each article and each series."""
        groups = [*self.articles.values(), self.pages, *self.series.values()]
        return {name: f"Q{n}" for n, name in enumerate(sorted({name for names in groups for name in names}), 1)}

    def search(self, values):
        if len(values["srsearch"]) > 300:
            return {"error": {"code": "cirrussearch-query-too-long"}}
        statements, ids = values["srsearch"].removeprefix("haswbstatement:").split("|"), self.entity_ids()
        titles = [title for each in statements for title in self.articles.get(each.removeprefix("P345="), [])]
        return {"query": {"search": [{"title": ids[title]} for title in titles][: int(values.get("srlimit", 10))]}}

    def entities(self, values):
        ids = self.entity_ids()
        asked = values["ids"].split("|") if "ids" in values else [ids.get(t) for t in values["titles"].split("|")]
        if len(asked) > 50:
            return {"error": {"code": "toomanyvalues"}}

        def entity(name):
            imdb_ids = [imdb for imdb, titles in self.articles.items() if name in titles]
            stated = {"P345": imdb_ids, "P179": [{"id": ids[series]} for series in self.series.get(name, [])]}
            claims = {
                key: [{"rank": "normal", "mainsnak": {"datavalue": {"value": value}}} for value in found]
                for key, found in stated.items()
            }
            claims["P179"].append({"rank": "normal", "mainsnak": {"snaktype": "somevalue"}})
            parts = {"sitelinks": {"enwiki": {"title": name}}, "claims": claims, "labels": {"en": {"value": name}}}
            return {"id": ids[name]} | {part: parts[part] for part in values["props"].split("|")}

        missing = {"-1": {"missing": ""}} if None in asked else {}
        return {"entities": {key: entity(name) for name, key in ids.items() if key in asked} | missing}

    def page_images(self, title, values):
        """A file that is no wider than the thumbnail asked for is given in its place."""
        name, width, asked = f"{quote(title)}.jpg", self.widths.get(title, self.USUAL_WIDTH), int(values["pithumbsize"])
        original = {"source": f"{self.url}/images/{name}", "width": width}
        thumbnail = {"source": f"{self.url}/images/thumb/{name}/{asked}px-{name}", "width": asked}
        images = {"original": original, "thumbnail": thumbnail if width > asked else original}
        return {kind: images[kind] for kind in values["piprop"].split("|")}

    def wikipedia(self, values):
        asked, start = values["titles"].split("|"), int(values.get("excontinue", 0))
        assert len(asked) <= 20
        capitals = {title: title[0].upper() + title[1:] for title in asked}
        moved, reached = {}, set()
        for title in capitals.values():
            while title in self.redirects and title not in moved:
                moved[title] = self.redirects[title]
                title = moved[title]
            reached.add(title)
        pages = [{"title": title} for title in sorted(reached - moved.keys(), reverse=True)]
        with_extracts = "extracts" in values["prop"]
        for place, page in enumerate(pages):
            if (title := page["title"]) not in self.pages:
                page["missing"] = True
                continue
            if with_extracts and start <= place < start + self.EXTRACTS_PER_REPLY:
                page["extract"] = self.pages[title]
            if not start and title not in self.without_image and values["pilicense"] == "any":
                page |= self.page_images(title, values)
        moves = [[{"from": old, "to": new} for old, new in names.items() if old != new] for names in (capitals, moved)]
        body = {"query": {"normalized": moves[0], "redirects": moves[1], "pages": pages}}
        if with_extracts and (start := start + self.EXTRACTS_PER_REPLY) < len(pages):
            body["continue"] = {"excontinue": start, "continue": "||pageimages"}
        return body


class FakeTmdb(Fake):
    KEY, TOKEN = "0123456789abcdef" * 2, "eyJ.made-up.token"

    def __init__(self):
        super().__init__()
        self.films = {}

    def add(self, tmdb_id, imdb_id, title, year=2000, **fields):
        self.films[tmdb_id] = {
            **{"id": tmdb_id, "imdb_id": imdb_id, "title": title, "original_title": title},
            **{"overview": f"About {title}.", "poster_path": f"/{tmdb_id}.jpg", "release_date": f"{year}-01-01"},
            **{"belongs_to_collection": None, **fields},
        }

    def answer(self, request):
        if request.values.get("api_key") != self.KEY and request.headers.get("Authorization") != f"Bearer {self.TOKEN}":
            return Reply({"success": False, "status_code": 7}, 401)
        films = list(self.films.values())
        match request.path.split("/")[2:]:
            case ["configuration"]:
                return Reply({"images": {"secure_base_url": f"{self.url}/images/", "poster_sizes": ["w92", "w342"]}})
            case ["find", imdb_id]:
                return Reply({"movie_results": [film for film in films if film["imdb_id"] == imdb_id]})
            case ["search", "movie"]:
                return Reply({"results": [film for film in films if request.values["query"] in film["title"]]})
            case ["movie", tmdb_id] if int(tmdb_id) in self.films:
                return Reply(self.films[int(tmdb_id)])
        return Reply({"success": False, "status_code": 34}, 404)
