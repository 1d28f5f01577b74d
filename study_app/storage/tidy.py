"""The tidy tables as queries. The export writes them out and the dashboard sums them up, so the two agree."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Integer, Select, Subquery, and_, case, cast, null, select

from study_app.settings.model import Quality
from study_app.storage.tables import participants, steps

BLIND_FLAGS = ("speeding", "straight_lining", "failed_checks")
FLAGS = (*BLIND_FLAGS, "knew_none")
ROWS_AT_ONCE = 1000
GIVE_WAY = 6
LONGEST_PAUSE = 0.25  # seconds

_p = participants.c
_finished = _p.finished_at.is_not(None)
# How far someone is, whether they are a person or not.
PROGRESS = case(
    (_p.withdrawn, "withdrawn"),
    (_p.exclusion_reason.is_not(None), "excluded"),
    (_finished, "completed"),
    else_="in_progress",
)
# The same for the export, where nobody but a person may have a person's status.
STATUS = case(
    (_p.kind == "real", PROGRESS),
    (_p.kind == "preview", "preview"),
    (PROGRESS == "completed", "simulated"),
    else_="simulated_" + PROGRESS,
)


def people(quality: Quality, kinds: Collection[str], *, blind: bool = False) -> Subquery:
    """Participants of these kinds, with their status and flags. If `blind`, a flag that is an outcome stays empty."""
    flags: dict[str, ColumnElement[bool]] = {
        "speeding": and_(_p.median_seconds < quality.min_median_seconds, _p.kind != "simulated"),
        "straight_lining": _p.straight_lining,
        "failed_checks": _p.failed_checks > quality.max_failed_checks,
        "knew_none": _p.known == 0,
    }
    shown = {name: case((_finished, cast(flags[name], Integer))) for name in (BLIND_FLAGS if blind else FLAGS)}
    return (
        select(
            participants,
            _p.code.label("participant_id"),
            PROGRESS.label("progress"),
            STATUS.label("status"),
            (_p.finished_at - _p.started_at).label("seconds"),
            *(shown.get(name, cast(null(), Integer)).label(f"flag_{name}") for name in FLAGS),
        )
        .where(_p.kind.in_(kinds))
        .subquery()
    )


def participant_rows(connection: Connection, who: Subquery, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    # Ordered by the random code: a withdrawn participant's place would otherwise tell when they came.
    return _stream(connection, select(*(who.c[name] for name in columns)).order_by(who.c.code))


def answer_rows(
    connection: Connection, who: Subquery, kinds: Collection[str], columns: Sequence[str]
) -> Iterator[Sequence[Any]]:
    """Answered steps of these kinds: the participant's code and arm, `columns`, and the answer's time and duration."""
    return _stream(
        connection,
        select(who.c.code, who.c.arm, *(steps.c[name] for name in columns), steps.c.answered_at, steps.c.seconds)
        .join_from(who, steps, steps.c.participant == who.c.id)
        .where(steps.c.kind.in_(kinds), steps.c.answered_at.is_not(None))
        .order_by(steps.c.participant, steps.c.number),
    )


def payment_rows(connection: Connection, who: Subquery) -> Iterator[Sequence[Any]]:
    """Everyone who finished, excluded or not."""
    columns = who.c.recruitment_id, who.c.receipt, who.c.status, who.c.finished_at, who.c.seconds, who.c.failed_checks
    return _stream(connection, select(*columns).where(who.c.finished_at.is_not(None)).order_by(who.c.finished_at))


def _stream(connection: Connection, query: Select[Any]) -> Iterator[Sequence[Any]]:
    for rows in connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions():
        start, used = time.perf_counter(), time.thread_time()
        yield from rows
        # If others needed the processor meanwhile, they are probably participants. They go first.
        kept_waiting = time.perf_counter() - start - (time.thread_time() - used)
        if len(rows) == ROWS_AT_ONCE:
            time.sleep(min(max(0, GIVE_WAY * kept_waiting), LONGEST_PAUSE))
