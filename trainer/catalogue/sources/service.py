"""Polite requests to a web service, which end in an answer or in `Unavailable`."""

import logging
import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from trainer.errors import InputError

RETRIES = 4
PAUSE_SECONDS = 5.0  # before a retry, as Wikimedia asks
LONGEST_WAIT_SECONDS = 120
TIMEOUT_SECONDS = (10, 70)  # a Wikidata query may take 60


class Unavailable(InputError):
    """The service could not be asked, which says nothing about any item."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(
            f"Could not ask {urlsplit(url).hostname}{urlsplit(url).path}: {cause}. No item was dropped for this. "
            "What was fetched is kept: run the command again to go on from there."
        )


class _PatientRetry(Retry):
    def get_backoff_time(self) -> float:
        return PAUSE_SECONDS * len(self.history)

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response and (wait := self.get_retry_after(response) or 0) > LONGEST_WAIT_SECONDS:
            raise _LongWait(f"it asks for a pause of {wait / 60:.0f} minutes")
        super().sleep(response)


class _LongWait(Exception):
    pass


def _hide_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"api_key=\w+", "api_key=…", record.getMessage()), ()
    return True


for _logger in ("connectionpool", "connection", "util.retry"):  # these log whole URLs
    logging.getLogger(f"urllib3.{_logger}").addFilter(_hide_key)


class Service(requests.Session):
    def __init__(self, per_second: float, contact: str = "") -> None:
        super().__init__()
        self.headers["User-Agent"] = f"gslim-study/{version('gslim-study')}" + (f" ({contact})" if contact else "")
        statuses = (429, 500, 502, 503, 504)
        retry = _PatientRetry(
            RETRIES, connect=1, status_forcelist=statuses, allowed_methods=None, raise_on_status=False
        )
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=retry))
        self._interval, self._next, self._turn = 1 / per_second, 0.0, threading.Lock()

    @contextmanager
    def ask(self, url: str, accept: Collection[int] = (), **request: Any) -> Iterator[requests.Response]:
        """A reply with status 200 or one in `accept`."""
        with self._turn:
            time.sleep(max(0, self._next - time.monotonic()))
            self._next = time.monotonic() + self._interval
        method = "POST" if "data" in request else "GET"
        with expecting(url), self.request(method, url, timeout=TIMEOUT_SECONDS, stream=True, **request) as reply:
            if reply.status_code != 200 and reply.status_code not in accept:
                raise Unavailable(url, f"it answers with HTTP {reply.status_code}")
            yield reply


@contextmanager
def expecting(url: str) -> Iterator[None]:
    """Turn a failed request, or the reading of a field that its reply lacks, into `Unavailable`."""
    try:
        yield
    # These errors quote the URL, which may hold a key, so they are neither shown nor chained.
    except _LongWait as wait:
        raise Unavailable(url, str(wait)) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unavailable(url, "its reply is not in the expected form; check the service's URL") from None
    except requests.RequestException as error:
        raise Unavailable(url, f"the connection failed ({type(error).__name__})") from None


def pause(reply: requests.Response) -> None:
    """Wait as a reply asks, where its status (200) hides the refusal from urllib3."""
    asked = reply.headers.get("Retry-After", "")
    time.sleep(min(max(PAUSE_SECONDS, int(asked) if asked.isdecimal() else 0), LONGEST_WAIT_SECONDS))
