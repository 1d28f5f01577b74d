"""Excluding and erasing participants."""

from collections.abc import Collection

from sqlalchemy import Connection, Text, cast, delete, select, update

from study_app.storage.tables import log, participants, steps, tries
from study_app.storage.throttle import RETURN_KEY


def set_exclusion(connection: Connection, code: str, reason: str | None) -> bool:
    """Exclude a participant or, with no reason, restore them. Return whether there is such a participant."""
    who = participants.c.code == code, ~participants.c.withdrawn
    return bool(connection.execute(update(participants).where(*who).values(exclusion_reason=reason)).rowcount)


def erase(connection: Connection, codes: Collection[str]) -> int:
    """Leave nothing of these participants but their arm and how far they came. Return how many there are."""
    who = participants.c.code.in_(codes)
    emptied = {column.name: None for column in participants.c if column.nullable}
    erased = connection.execute(update(participants).where(who).values(withdrawn=True, **emptied)).rowcount
    connection.execute(delete(steps).where(steps.c.participant.in_(select(participants.c.id).where(who))))
    returns = select(RETURN_KEY + cast(participants.c.id, Text)).where(who)
    connection.execute(delete(tries).where(tries.c.key.in_(returns)))
    connection.execute(update(log).where(log.c.subject.in_(codes)).values(detail=""))  # a reason may quote an answer
    return erased


def withdrawn_codes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(participants.c.code).where(participants.c.withdrawn)))
