"""The tidy tables as queries. The export writes them out and the dashboard sums them up, so the two agree."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Subquery,
    and_,
    case,
    exists,
    false,
    func,
    or_,
    select,
)

from study_app.settings import Settings
from study_app.storage import standing
from study_app.storage.tables import participants, scores

FLAGS = ("speeding", "straight_lining", "failed_checks", "knew_none", "second_browser")
ANSWER_FLAGS = ("straight_lining", "knew_none")  # they tell what was answered, and are hidden with the outcomes
PAYMENT_FLAGS = tuple(name for name in FLAGS if name != "knew_none")  # knowing nothing is no fault
RETURNED = "returned"  # the platform's status of someone who gave the submission back
ROWS_AT_ONCE = 1000

_p = participants.c
_finished = _p.finished_at.is_not(None)
_leaving = _p.erasure_requested.is_(True)
# Returning a submission withdraws consent too, unless an admin has restored the record.
_consent_withdrawn = or_(
    _leaving, and_(_p.platform_status.is_not_distinct_from(RETURNED), _p.exclusion_reason.is_not(None))
)
# How far someone is, whether they are a person or not.
PROGRESS = case(
    (_p.withdrawn, "withdrawn"),
    (_leaving, "withdrawal_requested"),
    (_p.exclusion_reason.is_not(None), "excluded"),
    (_finished, "completed"),
    else_="in_progress",
)
# The same for the export, where nobody but a participant may have a participant's status.
STATUS = case(
    (_p.kind == "real", PROGRESS),
    (_p.kind != "simulated", _p.kind),
    (PROGRESS == "completed", "simulated"),
    else_="simulated_" + PROGRESS,
)


def people(settings: Settings, kinds: Collection[str], *, blind: bool = False) -> Subquery:
    """Participants of these kinds, with their status and flags. If `blind`, all that is an outcome stays empty."""
    has_outcomes = false() if blind else and_(_finished, ~_consent_withdrawn)
    raised = {
        "speeding": _p.median_seconds < settings.quality.min_median_seconds,
        "straight_lining": _p.straight_lining,
        "failed_checks": _p.failed_checks > max_failed_checks(settings),
        "knew_none": _p.known + func.coalesce(_p.picked, 0) == 0,
    }
    flags = {
        name: case((has_outcomes if name in ANSWER_FLAGS else _finished, _one_if(raised[name]))) for name in raised
    }
    flags["second_browser"] = case((~_p.withdrawn, _one_if(_p.second_browser)))
    outcomes = {name: case((has_outcomes, _p[name])) for name in ("question_pages", "question_seconds", "picked")}
    under_way = and_(standing.under_way(settings.recruitment.idle_minutes), _p.kind == "real")
    # A clock that was set back can have stored an end before its start.
    seconds = case((_p.finished_at < _p.started_at, 0.0), else_=_p.finished_at - _p.started_at)
    return (
        select(
            *(outcomes.get(column.name, column).label(column.name) for column in _p),
            _p.code.label("participant_id"),
            PROGRESS.label("progress"),
            STATUS.label("status"),
            seconds.label("seconds"),
            case((_finished, _p.receipt)).label("own_code"),  # until then it is unseen, and must claim nothing
            _one_if(_consent_withdrawn).label("consent_withdrawn"),
            _one_if(_finished).label("finished"),
            _one_if(under_way).label("under_way"),
            *(flags[name].label(f"flag_{name}") for name in FLAGS),
        )
        .where(_p.kind.in_(kinds))
        .subquery()
    )


def max_failed_checks(settings: Settings) -> int:
    """So many failed attention checks raise no flag. A platform may forgive more than the study does."""
    return max(settings.quality.max_failed_checks, settings.recruitment.forgiven_checks)


def _one_if(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return case((condition, 1), else_=0)


def participant_rows(connection: Connection, who: Subquery, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    # Ordered by the random code: a withdrawn participant's place would otherwise tell when they came.
    return _stream(connection, select(*(who.c[name] for name in columns)).order_by(who.c.code))


def staying(who: Subquery) -> Subquery:
    """Those whose answers may leave the server. The others' await erasure."""
    return select(who).where(who.c.consent_withdrawn == 0).subquery()


def scores_ending(connection: Connection, who: Subquery, ending: str) -> dict[tuple[str, str], float]:
    """The finishers' scores whose names end so, by the participant's code and the score's name."""
    query = select(who.c.code, scores.c.name, scores.c.value).join_from(who, scores, scores.c.participant == who.c.id)
    return {
        (code, name): value for code, name, value in _stream(connection, query.where(scores.c.name.endswith(ending)))
    }


def has_demographics(connection: Connection, who: Subquery) -> bool:
    return bool(connection.scalar(select(exists().where(staying(who).c.demographics.is_not(None)))))


def demographic_rows(connection: Connection, who: Subquery) -> Iterator[Sequence[Any]]:
    person = staying(who).c
    query = select(person.code, person.arm, person.demographics).where(person.demographics.is_not(None))
    for code, arm, facts in _stream(connection, query.order_by(person.code)):
        yield from ((code, arm, name, value) for name, value in facts.items())


def payment_rows(connection: Connection, who: Subquery, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    """Everyone who finished, excluded or not, and then those who are under way."""
    query = select(*(who.c[name] for name in columns)).where(or_(who.c.finished == 1, who.c.under_way == 1))
    return _stream(connection, query.order_by(who.c.finished_at.nulls_last(), who.c.id))


def _stream(connection: Connection, query: Select[Any]) -> Iterator[Sequence[Any]]:
    return chain.from_iterable(connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE)).partitions())
