"""Participants who go through a running server over HTTP, and remember what it acknowledged."""

import html
import re
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from random import Random
from threading import Event
from urllib.parse import urlencode, urlsplit

import requests

from study_app.simulation import hidden_fields
from study_app.study.answering import locate
from tests.support.actors import PASSWORD


class Refused(Exception):
    """The server replied, but not with the next page."""


class Browser:
    """One connection that is kept alive. It is light, so that it leaves the cores to the server."""

    def __init__(self, port):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.path = self.page = None

    def open(self, path, form=None, **headers):
        """Get a page or post a form, and follow redirects."""
        while True:
            reply, page = self.request(path, form, headers)
            if reply.status not in (302, 303, 307):
                break
            path, form = urlsplit(reply.headers["Location"])._replace(scheme="", netloc="").geturl(), None
        if reply.status != 200:
            raise Refused(reply.status, page)
        self.path, self.page = path, page

    def request(self, path, form=None, headers=()):
        reused = self.connection.sock is not None
        try:
            if form is None:
                self.connection.request("GET", path, headers=dict(headers))
            else:
                kind = {"Content-Type": "application/x-www-form-urlencoded"}
                self.connection.request("POST", path, urlencode(form, doseq=True).encode(), dict(headers) | kind)
            reply = self.connection.getresponse()
            content = reply.read()
            return reply, "" if reply.headers.get_content_maintype() == "image" else content.decode(errors="replace")
        except (OSError, HTTPException) as error:
            self.connection.close()
            if reused and isinstance(error, ConnectionError):  # as browsers do when an idle connection was closed
                return self.request(path, form, headers)
            raise


class Participant(Browser):
    """Someone who answers at random. With `script`, they send answers as the page's script does."""

    queries = ("the", "film", "love")  # what they type on a search page

    def __init__(self, port, seed=0, *, script=True):
        super().__init__(port)
        self.random = Random(seed)
        self.headers = {"X-Requested-With": "fetch"} if script else {}
        self.acknowledged = {}  # by step: the items and the answer
        self.waits = []  # seconds from each click to the next page
        self.failures = 0
        self.form = None  # filled in and not yet acknowledged

    @property
    def joined(self):
        return self.path not in (None, "/")

    @property
    def finished(self):
        return self.joined and "data-completed" in self.page

    @property
    def items(self):
        return [html.unescape(item) for item in re.findall(r'data-item-id="([^"]*)"', self.page)]

    def click(self):
        """Take the next step. After a failure, this sends the same form again."""
        if self.path is None:
            self.open("/")
        elif not self.joined:
            self.open("/", hidden_fields(self.page) | {"consent": "yes"})
        elif 'name="q"' in self.page and not self.items and not self.form:
            self._timed(hidden_fields(self.page) | {"q": self.random.choice(self.queries), "search": "1"})
            self.form = None if self.items else hidden_fields(self.page) | {"picked": [], "done": "1"}
        else:
            self.form = self.form or hidden_fields(self.page) | self._choose()
            items = self.form["picked"] if "done" in self.form else self.items
            self._timed(self.form)
            step = int(self.form.pop("step"))
            self.form.pop("done", None)
            self.acknowledged[step], self.form = (items, self.form), None

    def _timed(self, form):
        start = time.perf_counter()
        self.open(self.path, form, **self.headers)
        self.waits.append(time.perf_counter() - start)

    def take_part(self, stop=None, pause=0, spread=0):
        """Go on until the end or `stop`, and try again after every failure. Pauses vary by up to `spread`."""
        stop = stop or Event()
        while not self.finished and not stop.is_set():
            try:
                self.click()
            except (OSError, HTTPException, Refused):
                self.failures += 1
                assert self.failures < 1000, "the server does not come back"
                stop.wait(0.2)
            if pause and self.joined:
                stop.wait(pause + self.random.uniform(-spread, spread))
        self.connection.close()
        return self

    def _choose(self):
        if 'name="rating"' in self.page:
            return {"rating": self.random.choice([0, 0, 0, 0, 1, 2, 3, 4, 4, 5])}
        if 'name="q"' in self.page:
            return {"picked": self.items[:2], "done": "1"}
        if 'name="picked"' in self.page:
            return {"picked": [item for item in self.items if self.random.random() < 0.25]}
        if 'name="choice"' in self.page:
            return {"choice": self.random.choice([*self.items, "equal", "neither"])}
        verdicts = ["bad", "good", "very_good", "dont_know"]
        return {"known": self.random.randrange(2), "verdict": self.random.choice(verdicts)}


class Crowd:
    """While the block runs, so many people take part at once, and a new one follows each who finishes."""

    def __init__(self, port, at_once, participant=Participant, *, pause=0, spread=0):
        self.port, self.at_once, self.participant = port, at_once, participant
        self.pause, self.spread = pause, spread
        self.people = []
        self.stop = Event()

    @property
    def answers(self):
        return sum(len(person.acknowledged) for person in self.people)

    @property
    def failures(self):
        return sum(person.failures for person in self.people)

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.at_once)
        self.seats = [self.pool.submit(self._keep_filled, Random(seat)) for seat in range(self.at_once)]
        return self

    def __exit__(self, *_):
        self.stop.set()
        self.pool.shutdown()
        for seat in self.seats:
            seat.result()

    def _keep_filled(self, random):
        self.stop.wait(random.random() * self.pause)
        while not self.stop.is_set():
            self.people.append(person := self.participant(self.port, random.random()))
            person.take_part(self.stop, self.pause, self.spread)


def log_in(address, **options):
    """Return the admin's session. `options` go to requests."""
    session = requests.Session()
    session.trust_env = False
    page = session.get(f"{address}/admin/login", **options).text
    form = hidden_fields(page) | {"username": "admin", "password": PASSWORD}
    referrer = {"Referer": f"{address}/admin/login"}
    session.post(f"{address}/admin/login", form, headers=referrer, **options).raise_for_status()
    return session


def _as_sent(step):
    """A stored step's items, and the form that would give its answer."""
    shown, chosen = [slot.item_id for slot in step.slots], [slot.item_id for slot in step.slots if slot.value]
    if step.item_id:
        fields = {name: getattr(step, name) for name in ("rating", "known", "verdict")}
        return [step.item_id], {name: value for name, value in fields.items() if value is not None}
    return shown, {"choice": step.text or chosen[0]} if step.kind == "pair" else {"picked": chosen}


def discrepancies(study, people):
    """Compare the database with what these people, who have all finished, were told. Return each difference."""
    found = []
    for person in people:
        place = locate(study, person.path.rpartition("/")[2])
        if place is None or not place.visit.finished_at:
            found.append(f"{person.path} is not stored as finished")
            continue
        stored = {step.number: _as_sent(step) for step in place.steps}
        if stored != person.acknowledged:
            found.append(f"{person.path} gave {person.acknowledged}, and {stored} is stored")
        if not all(step.seconds for step in place.steps):
            found.append(f"{person.path} lacks a timing")
    return found
