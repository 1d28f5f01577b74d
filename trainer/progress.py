"""Progress of long work. The library reports it; only a caller that installs a reporter shows it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[float], None]
Reporter = Callable[[str, float | None], AbstractContextManager[Advance]]

_reporter: ContextVar[Reporter] = ContextVar("reporter", default=lambda *_: nullcontext(lambda _: None))


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Send the tasks started inside this block to `reporter`."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Start a piece of work, and get the function that advances it."""
    return _reporter.get()(description, total)


def track(steps: Collection[T], description: str) -> Iterator[T]:
    """Iterate over `steps` as one task."""
    with task(description, len(steps)) as advance:
        for step in steps:
            yield step
            advance(1)
