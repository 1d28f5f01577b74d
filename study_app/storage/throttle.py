"""Limits on guessing, shared by all workers and hosts. They go by what is tried, since no address is stored."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, insert, select

from study_app.storage.tables import tries

RETURN_KEY = "return "  # followed by a participant's row id


@dataclass(frozen=True)
class Limit:
    key: str
    tries: int
    seconds: float


def allow(connection: Connection, *limits: Limit) -> bool:
    """Count one try against each limit, unless one of them is used up."""
    now = time.time()
    connection.execute(delete(tries).where(tries.c.expires_at <= now))
    for limit in limits:
        if connection.execute(select(func.count()).where(tries.c.key == limit.key)).scalar_one() >= limit.tries:
            return False
    connection.execute(insert(tries), [{"key": limit.key, "expires_at": now + limit.seconds} for limit in limits])
    return True


def forgive(connection: Connection, limit: Limit) -> None:
    connection.execute(delete(tries).where(tries.c.key == limit.key))
