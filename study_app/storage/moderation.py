"""Excluding participants, marking them as tests and erasing them. Each change says whether it changed anything."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Text, and_, cast, delete, exists, func, select, update

from study_app.settings.recruitment import id_key
from study_app.storage import enrolment
from study_app.storage.tables import log, participants, scores, slots, steps, tokens, tries
from study_app.storage.throttle import RETURN_KEY

ANSWER_TABLES = (steps, slots, scores)

_p = participants.c
_has_answers = and_(_p.steps_done > 0, ~_p.withdrawn)


class Refused(Exception):
    """The change cannot be made, and the message tells the admin why."""


def set_exclusion(connection: Connection, code: str, reason: str | None) -> bool:
    """Exclude a participant or, with no reason, restore them. An earlier exclusion keeps its reason."""
    differs = _p.exclusion_reason.is_(None) if reason else _p.exclusion_reason.is_not(None)
    return _change(connection, _p.code == code, ~_p.withdrawn, differs, exclusion_reason=reason)


def set_erasure_request(connection: Connection, codes: Collection[str], requested: bool) -> bool:
    differs = _p.erasure_requested.is_not(True) if requested else _p.erasure_requested.is_(True)
    return _change(connection, _p.code.in_(codes), ~_p.withdrawn, differs, erasure_requested=requested or None)


def set_test(connection: Connection, code: str, is_test: bool) -> bool:
    """Mark a real record as a test, which frees its id for another try, or make it real again."""
    if is_test:
        return _change(connection, _p.code == code, _p.kind == "real", kind="test", id_key=None)
    record = connection.execute(select(participants).where(_p.code == code, _p.kind == "test")).first()
    if not record:
        return False
    if record.withdrawn:
        raise Refused("This test's answers are erased, so it cannot count again.")
    if record.recruitment_id and enrolment.with_recruitment_id(connection, record.recruitment_id):
        raise Refused("Another record has this id now. Mark that one as a test first.")
    key = record.recruitment_id and id_key(record.recruitment_id)
    return _change(connection, _p.code == code, kind="real", id_key=key)


def amend(connection: Connection, code: str, **values: object) -> bool:
    """Set columns of a record, unless it is erased."""
    return _change(connection, _p.code == code, ~_p.withdrawn, **values)


def count_tests(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_p.kind == "test")).scalar_one()


def has_real_answers(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_p.kind == "real", _has_answers))))


def clear_for_new_design(connection: Connection) -> None:
    """Remove the real records that hold no answer, and empty the tests, which are kept only to be counted."""
    erase(connection, connection.scalars(select(_p.code).where(_p.kind == "test")).all())
    empty = and_(_p.kind == "real", ~_has_answers)
    for table in (*ANSWER_TABLES, tokens):
        connection.execute(delete(table).where(table.c.participant.in_(select(_p.id).where(empty))))
    connection.execute(delete(participants).where(empty))


def hold(connection: Connection, codes: Collection[str]) -> Sequence[Row[Any]]:
    """Those of these records that are not yet erased. They take no answer until the transaction ends."""
    return connection.execute(select(participants).where(_p.code.in_(codes), ~_p.withdrawn).with_for_update()).all()


def erase(connection: Connection, codes: Collection[str]) -> int:
    """Leave nothing of these participants but their arm and how far they came. Return how many there are."""
    who = _p.code.in_(codes)
    emptied = {column.name: None for column in _p if column.nullable}
    erased = connection.execute(update(participants).where(who).values(withdrawn=True, **emptied)).rowcount
    for table in ANSWER_TABLES:
        connection.execute(delete(table).where(table.c.participant.in_(select(_p.id).where(who))))
    connection.execute(delete(tries).where(tries.c.key.in_(select(RETURN_KEY + cast(_p.id, Text)).where(who))))
    connection.execute(update(log).where(log.c.subject.in_(codes)).values(detail=""))  # a reason may quote an answer
    return erased


def withdrawn_codes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_p.code).where(_p.withdrawn)))


def requested_codes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_p.code).where(_p.erasure_requested)))


def _change(connection: Connection, *conditions: ColumnElement[bool], **values: object) -> bool:
    return bool(connection.execute(update(participants).where(*conditions).values(values)).rowcount)
