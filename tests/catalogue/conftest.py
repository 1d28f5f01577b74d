import time
from types import SimpleNamespace

import pytest

from tests.catalogue import fakes
from trainer.catalogue.sources import service


@pytest.fixture
def clock(monkeypatch):
    """For the clients and the stand-ins: time passes only while a client sleeps, which takes none."""
    clock = SimpleNamespace(now=time.monotonic(), monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    for module in (service, fakes):
        monkeypatch.setattr(module, "time", clock)
    return clock
