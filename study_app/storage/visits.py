"""A participant's record, found by their token, and storing an answer. Every click runs these prebuilt statements."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from study_app.protocol.steps import Step
from study_app.protocol.summary import Summary
from study_app.storage.prebuilt import Prebuilt
from study_app.storage.tables import TALLY_COLUMNS, participants, steps, tokens

_ANSWER_FIELDS = ("rating", "known", "verdict", "text", "point", "seconds")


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
    active_at: float
    finished_at: float | None
    owner: bool


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:32]


_FIND = Prebuilt(
    select(*(participants.c[name] for name in Visit._fields[:-1]), tokens.c.owner)
    .join_from(tokens, participants)
    .where(tokens.c.hash == bindparam("hash"))
)
_STEPS = Prebuilt(
    select(*(steps.c[name] for name in Step._fields))
    .where(steps.c.participant == bindparam("who"))
    .order_by(steps.c.number)
)
_at_this_step = update(participants).where(
    participants.c.id == bindparam("who"), participants.c.steps_done == bindparam("step"), ~participants.c.withdrawn
)
_ADVANCE = Prebuilt(_at_this_step, ["steps_done", "active_at"])
_ANSWER = Prebuilt(
    update(steps).where(steps.c.participant == bindparam("who"), steps.c.number == bindparam("step")),
    [*_ANSWER_FIELDS, "answered_at"],
)
_ADD = Prebuilt(insert(steps), ["participant", *Step._fields])


def find(connection: Connection, token: str) -> Visit | None:
    rows, _ = _FIND.run(connection, {"hash": token_hash(token)})
    return Visit._make(rows[0]) if rows else None


def steps_of(connection: Connection, participant: int) -> list[Step]:
    """Everything stored for a participant: the answered steps, the current one, and recommendations still to come."""
    rows, _ = _STEPS.run(connection, {"who": participant})
    return list(map(Step._make, rows))


def add_steps(connection: Connection, participant: int, new: Sequence[Step]) -> None:
    for step in new:
        _ADD.run(connection, {"participant": participant, **step._asdict()})


def store_answer(
    connection: Connection, participant: int, answered: Step, now: float, new: Sequence[Step], summary: Summary | None
) -> bool:
    """Store an answer with the steps that follow from it, or with the `summary` if it is the last.

    Return False, having changed nothing, if the step has an answer already or the participant has withdrawn.
    """
    where = {"who": participant, "step": answered.number}
    progress: dict[str, object] = {"steps_done": answered.number + 1, "active_at": now}
    if summary:
        progress |= dict(zip(TALLY_COLUMNS, summary.tallies, strict=True)) | {
            "finished_at": now,
            "median_seconds": summary.median_seconds,
            "failed_checks": summary.failed_checks,
            "straight_lining": summary.straight_lining,
        }
        advanced = connection.execute(_at_this_step, where | progress).rowcount
    else:
        _, advanced = _ADVANCE.run(connection, where | progress)
    if not advanced:
        return False
    _ANSWER.run(connection, {name: getattr(answered, name) for name in _ANSWER_FIELDS} | where | {"answered_at": now})
    add_steps(connection, participant, new)
    return True
