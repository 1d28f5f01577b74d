import time

import pytest


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that were asked for, none of which is made."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds
