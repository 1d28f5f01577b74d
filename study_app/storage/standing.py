"""Who is under way and who holds a place. Admission, the dashboard and the export all ask here."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from study_app.storage.tables import participants

BARE_CONSENT_MINUTES = 2  # how long someone who has answered nothing yet holds a place

_p = participants.c
_unfinished = and_(_p.finished_at.is_(None), ~_p.withdrawn)


@dataclass(frozen=True)
class Places:
    """What counts towards an arm's target."""

    finished: int
    held: int  # by people who are still answering


def minutes_ago(minutes: float) -> float:
    return time.time() - 60 * minutes


def under_way(idle_minutes: float) -> ColumnElement[bool]:
    """Unfinished and recently active. Once the study is closed, nobody else can answer."""
    return and_(_unfinished, _p.active_at > minutes_ago(idle_minutes))


def holds_place(idle_minutes: float) -> ColumnElement[bool]:
    return and_(under_way(idle_minutes), or_(_p.steps_done > 0, _p.active_at > minutes_ago(BARE_CONSENT_MINUTES)))


def places(connection: Connection, arms: Collection[str], idle_minutes: float) -> dict[str, Places]:
    """Per arm, the real participants who count in the results or still may."""
    counted = _p.kind == "real", _p.exclusion_reason.is_(None), _p.erasure_requested.is_not(True)
    states = _p.finished_at.is_not(None), holds_place(idle_minutes)
    # One pass with a counter for each arm and state. GROUP BY would sort all participants at every consent.
    query = select(*(func.count().filter(_p.arm == arm, state) for arm in arms for state in states)).where(*counted)
    counts = iter(connection.execute(query).one())
    return {arm: Places(finished=next(counts), held=next(counts)) for arm in arms}
