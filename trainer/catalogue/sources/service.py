"""Polite requests to a web service, which end in an answer or in `Unavailable`."""

import json
import logging
import math
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from trainer.catalogue.posters import MAX_BYTES
from trainer.catalogue.sources.cache import Cache
from trainer.errors import InputError
from trainer.progress import task

log = logging.getLogger(__name__)

PAUSE_SECONDS = 5  # after a fault or a slow reply, as Wikimedia asks. Each further fault adds as much
RETRIES_AT_FIRST, RETRIES_LATER = 2, 8  # a service that has never answered is likelier to be misnamed than busy
MOST_PAUSES = 30  # in a row for one request, each as long as the service asks; then it is taken to refuse for good
TIMEOUT_SECONDS = (10, 70)  # to connect and to read; a Wikidata query may take 60
_PASSING_FAULTS = (429, 500, 502, 503, 504)


class Unavailable(InputError):
    """The service could not be asked, which says nothing about any item."""

    def __init__(self, url: str, cause: str) -> None:
        self.summary = f"Could not ask {urlsplit(url).hostname}{urlsplit(url).path}: {cause}."
        super().__init__(
            f"{self.summary} No item was dropped for this. "
            "What was fetched is kept: run the command again to go on from there."
        )


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class _Fetch:
    """What one call of `Service.fetch` had to ask for."""

    keys: int
    batch: int
    seconds: float  # at the service's pace, without the pauses that it imposed


def _hide_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"api_key=\w+", "api_key=…", record.getMessage()), ()
    return True


for _logger in ("connectionpool", "connection", "util.retry"):  # these log whole URLs
    logging.getLogger(f"urllib3.{_logger}").addFilter(_hide_key)


class Service:
    """At most `at_once` requests are under way, and a pause that one of them is told to make holds back all."""

    slow_seconds = math.inf  # a reply that takes longer is followed by a rest
    longest_pause = math.inf  # in all, for one request. Less for a service that something else can stand in for

    def __init__(self, per_second: float, at_once: int = 1, contact: str = "") -> None:
        self.session = requests.Session()
        agent = f"gslim-study/{version('gslim-study')}"
        self.session.headers["User-Agent"] = f"{agent} ({contact})" if contact else agent
        self._interval, self._at_once = 1 / per_second, at_once
        self._turn, self._books = threading.Lock(), threading.Lock()
        self._next_start = self._paused_until = self._seconds_spent = 0.0
        self._has_answered = self._stopping = False
        self._fetches: list[_Fetch] = []

    def fetch(
        self,
        cache: Cache,
        description: str,
        keys: Collection[str],
        ask: Callable[[Sequence[str]], Mapping[str, Any]],
        batch: int = 1,
    ) -> dict[str, Any]:
        """The answer for each key, asking in batches for those not stored. A key that `ask` omits has none."""
        answers = cache.stored(keys)
        missing = [key for key in dict.fromkeys(keys) if key not in answers]
        if not missing:
            return answers

        def ask_and_store(keys: Sequence[str]) -> int:
            found = ask(keys)
            for key in keys:
                answers[key] = found.get(key)
                cache.store(key, answers[key])
            return len(keys)

        self._stopping, spent = False, self._seconds_spent
        with task(description, len(missing)) as advance, ThreadPoolExecutor(self._at_once) as pool:
            try:
                jobs = [pool.submit(ask_and_store, missing[at : at + batch]) for at in range(0, len(missing), batch)]
                for job in as_completed(jobs):
                    advance(job.result())
            finally:
                self._stopping = True  # so that Ctrl-C or a failure need not wait for another thread's pause
                pool.shutdown(wait=False, cancel_futures=True)
        self._fetches.append(_Fetch(len(missing), batch, self._seconds_spent - spent))
        return answers

    def seconds_for(self, times: float) -> float:
        """How long it would take to fetch so many times what has been fetched so far."""
        return sum(
            each.seconds / math.ceil(each.keys / each.batch) * math.ceil(times * each.keys / each.batch)
            for each in self._fetches
        )

    def ask(self, url: str, accept: Collection[int] = (), **request: Any) -> Reply:
        """A reply with status 200 or one in `accept`. Passing faults and pauses of any length are waited out."""
        faults = pauses = 0
        waited = 0.0
        while True:
            self._wait_for_turn(url)
            try:
                reply = self._send(url, request)
            except requests.RequestException as error:  # it quotes the URL, which may hold a key, so it is not shown
                cause, asked = f"the connection failed ({type(error).__name__})", None
            else:
                cause, asked = f"it answers with HTTP {reply.status}", self.pause_asked(reply)
                if asked is None and reply.status in (200, *accept):
                    self._has_answered = True
                    return reply
                if asked is None and reply.status not in _PASSING_FAULTS:
                    raise Unavailable(url, cause)
            if asked is None:
                faults += 1
                seconds: float = PAUSE_SECONDS * faults
            else:
                pauses += 1
                seconds, cause = asked, f"it asks for a pause of {spelled_duration(asked)}"
            waited += seconds
            retries = RETRIES_LATER if self._has_answered else RETRIES_AT_FIRST
            if faults > retries or pauses > MOST_PAUSES or waited > self.longest_pause:
                raise Unavailable(url, f"{cause} again and again" if pauses > MOST_PAUSES else cause)
            log.info("Waiting for %s, as %s.", urlsplit(url).hostname, cause)
            self._pause(seconds)

    def pause_asked(self, reply: Reply) -> float | None:
        """The seconds after which a refused request may be sent again, if the reply names them."""
        return retry_after(reply) if reply.status in _PASSING_FAULTS else None

    def _send(self, url: str, request: dict[str, Any]) -> Reply:
        method, start = "POST" if "data" in request else "GET", time.monotonic()
        try:
            with self.session.request(method, url, timeout=TIMEOUT_SECONDS, stream=True, **request) as response:
                body = b""
                for chunk in response.iter_content(2**20):
                    if len(body := body + chunk) > MAX_BYTES:
                        break
                return Reply(response.status_code, response.headers, body)
        finally:
            seconds = time.monotonic() - start
            if seconds > self.slow_seconds:
                self._pause(PAUSE_SECONDS)
                seconds += PAUSE_SECONDS
            with self._books:
                self._seconds_spent += max(self._interval, seconds / self._at_once)

    def _pause(self, seconds: float) -> None:
        with self._books:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _wait_for_turn(self, url: str) -> None:
        with self._turn:
            time.sleep(max(0, self._next_start - time.monotonic()))
            while until := self._paused_until:  # another thread may prolong it meanwhile
                for left in range(math.ceil(until - time.monotonic()), 0, -1):
                    if self._stopping:
                        raise Unavailable(url, "the work was stopped")
                    if left % 60 == 0:
                        log.info("Going on in %s.", spelled_duration(left))
                    time.sleep(1)
                with self._books:
                    if self._paused_until == until:
                        self._paused_until = 0
            self._next_start = time.monotonic() + self._interval


def retry_after(reply: Reply) -> float | None:
    with suppress(KeyError, InvalidHeader):
        return max(1, Retry().parse_retry_after(reply.headers["Retry-After"]))
    return None


def spelled_duration(seconds: float) -> str:
    if seconds < 60:
        amount, unit = math.ceil(seconds), "second"
    else:
        amount, unit = round(seconds / 60), "minute"
    return f"1 {unit}" if amount == 1 else f"{amount:,} {unit}s"


@contextmanager
def expecting(url: str) -> Iterator[None]:
    """Turn the reading of a field that a reply lacks into `Unavailable`."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unavailable(url, "its reply is not in the expected form; check the service's URL") from None
