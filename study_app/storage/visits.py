"""A participant's record, found by their token, with their steps; and storing an answer.

The statements that every click runs are built once, here at the top.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Subquery, and_, bindparam, delete, exists, insert, select, update

from study_app.protocol.steps import Slot, Step
from study_app.protocol.summary import FinisherSummary
from study_app.storage.tables import TALLY_COLUMNS, participants, scores, slots, steps, tokens
from study_app.storage.tidy import ROWS_AT_ONCE


class Visit(NamedTuple):
    id: int
    code: str
    kind: str
    arm: str
    withdrawn: bool
    steps_done: int
    seed: int
    recruitment_id: str | None
    receipt: str
    started_at: float
    active_at: float
    finished_at: float | None
    second_browser: bool | None
    erasure_requested: bool | None
    owner: bool  # of the token, not of the record


_STEP_FIELDS = Step._fields[:-1]  # all but the slots
_ANSWER_FIELDS = ("rating", "known", "verdict", "text", "point", "seconds", "answered_at")
_COUNTS = (*TALLY_COLUMNS, "picked", "failed_checks")

_FIND = (
    select(*(participants.c[name] for name in Visit._fields[:-1]), tokens.c.owner)
    .join_from(tokens, participants)
    .where(tokens.c.hash == bindparam("hash"))
)
# A row for each slot, and one for a step that has none.
_STEP_ROWS = (
    select(*(steps.c[name] for name in _STEP_FIELDS), slots.c.slot, *(slots.c[name] for name in Slot._fields))
    .outerjoin_from(steps, slots, and_(slots.c.participant == steps.c.participant, slots.c.number == steps.c.number))
    .order_by(steps.c.participant, steps.c.number, slots.c.slot)
)
_STEPS_OF = _STEP_ROWS.where(steps.c.participant == bindparam("who"))
_ADVANCE = update(participants).where(
    participants.c.id == bindparam("who"), participants.c.steps_done == bindparam("step"), ~participants.c.withdrawn
)
_ANSWER = update(steps).where(steps.c.participant == bindparam("who"), steps.c.number == bindparam("step"))
_CLEAR_SLOTS = delete(slots).where(slots.c.participant == bindparam("who"), slots.c.number == bindparam("step"))
_ADD_STEPS, _ADD_SLOTS = insert(steps), insert(slots)


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:32]


def find(connection: Connection, token: str) -> Visit | None:
    row = connection.execute(_FIND, {"hash": token_hash(token)}).first()
    return Visit._make(row) if row else None


def steps_of(connection: Connection, participant: int) -> list[Step]:
    """Everything stored for a participant: the answered steps, the current one, and recommendations still to come."""
    rows = connection.execute(_STEPS_OF, {"who": participant}).all()
    return [_step(of_step) for _, of_step in groupby(rows, itemgetter(0))]


def answered_steps(connection: Connection, who: Subquery, kinds: Collection[str]) -> Iterator[tuple[str, str, Step]]:
    """Stream the answered steps of these kinds, each with its participant's code and arm."""
    query = (
        _STEP_ROWS.add_columns(who.c.code, who.c.arm)
        .join(who, who.c.id == steps.c.participant)
        .where(steps.c.kind.in_(kinds), steps.c.answered_at.is_not(None))
    )
    rows = connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE))
    for (code, arm, _), of_step in groupby(rows, itemgetter(-2, -1, 0)):
        yield code, arm, _step(of_step)


def _step(rows: Iterable[Sequence[Any]]) -> Step:
    """Put a step together from its rows of `_STEP_ROWS`."""
    at = len(_STEP_FIELDS)  # where the slot's number stands
    parts = []
    for row in rows:
        if row[at] is not None:
            parts.append(Slot._make(row[at + 1 : at + 1 + len(Slot._fields)]))
    return Step._make((*row[:at], tuple(parts)))


def add_steps(connection: Connection, participant: int, new: Sequence[Step]) -> None:
    if new:
        rows = [dict(zip(_STEP_FIELDS, step, strict=False), participant=participant) for step in new]
        connection.execute(_ADD_STEPS, rows)
        _add_slots(connection, participant, new)


def _add_slots(connection: Connection, participant: int, of_steps: Sequence[Step]) -> None:
    rows = [
        {"participant": participant, "number": step.number, "slot": number, **slot._asdict()}
        for step in of_steps
        for number, slot in enumerate(step.slots, 1)
    ]
    if rows:
        connection.execute(_ADD_SLOTS, rows)


def store_answer(
    connection: Connection, visit: Visit, answered: Step, new: Sequence[Step], summary: FinisherSummary | None
) -> bool:
    """Store an answer, the `visit` as it is afterwards, and the steps that follow or else the finisher's `summary`.

    Return False, having changed nothing, if the step has an answer already or the participant has withdrawn.
    """
    where = {"who": visit.id, "step": answered.number}
    progress: dict[str, object] = {"steps_done": visit.steps_done, "active_at": visit.active_at}
    if not visit.owner:
        progress["second_browser"] = True
    if summary:
        progress |= {name: summary.counts[name] for name in _COUNTS} | {
            "finished_at": visit.finished_at,
            "question_pages": len(summary.question_seconds),
            "question_seconds": sum(summary.question_seconds),
            "median_seconds": median(summary.question_seconds + summary.feedback_seconds),
            "straight_lining": summary.straight_lining,
        }
    if not connection.execute(_ADVANCE, where | progress).rowcount:
        return False
    connection.execute(_ANSWER, where | {name: getattr(answered, name) for name in _ANSWER_FIELDS})
    if answered.slots:
        connection.execute(_CLEAR_SLOTS, where)
        _add_slots(connection, visit.id, [answered])
    add_steps(connection, visit.id, new)
    if summary:
        add_scores(connection, visit.id, summary)
    return True


def add_scores(connection: Connection, participant: int, summary: FinisherSummary) -> None:
    if rows := [{"participant": participant, "name": name, "value": value} for name, value in summary.scores.items()]:
        connection.execute(insert(scores), rows)


def finishers_without_scores(
    connection: Connection, among: Collection[int] | None = None
) -> Sequence[Row[int, str, int]]:
    """Return each one's id, arm and seed."""
    unscored = participants.c.finished_at.is_not(None), ~exists().where(scores.c.participant == participants.c.id)
    query = select(participants.c.id, participants.c.arm, participants.c.seed).where(*unscored)
    return connection.execute(query if among is None else query.where(participants.c.id.in_(among))).all()


def backdate(connection: Connection, participant: int, started_at: float) -> None:
    """Move the start of a simulated participant who has not answered yet."""
    who = participants.c.id == participant, participants.c.kind == "simulated"
    connection.execute(update(participants).where(*who).values(started_at=started_at, active_at=started_at))
