"""The study's own row: whether it admits people, and which settings and bundle it runs."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from study_app.storage.tables import consent_texts, log, participants, steps, study, tokens

State = Literal["open", "paused", "closed"]
CLOSED = "closed"  # as the log has it


@dataclass(frozen=True)
class Control:
    identity: str
    state: State
    revealed: bool
    block: list[str]
    settings: dict[str, Any] | None
    bundle_hash: str | None
    remembers: bool


_READ = select(study)


def read(connection: Connection) -> Control:
    return Control(*connection.execute(_READ).one())


def identity(connection: Connection) -> str | None:
    """Whose database this is, or None if no study has opened it yet."""
    owner: str | None = connection.scalar(select(study.c.identity))
    return owner


def create(connection: Connection, owner: str) -> None:
    if not identity(connection):
        connection.execute(insert(study).values(identity=owner, state="open", revealed=False, block=[]))


def change(connection: Connection, **values: object) -> None:
    connection.execute(update(study).values(values))


def has_real_participants(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(participants.c.kind == "real"))))


def count_real_participants(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(participants.c.kind == "real")).scalar_one()


def joined_after_closing(connection: Connection) -> int:
    """How many people joined after a closing at which there were results, and so p-values, to look at."""
    real = participants.c.kind == "real"
    first_result = select(func.min(participants.c.finished_at)).where(real).correlate(None).scalar_subquery()
    closed_at = select(func.min(log.c.at)).where(log.c.action == CLOSED, log.c.at > first_result).scalar_subquery()
    return connection.execute(select(func.count()).where(real, participants.c.started_at > closed_at)).scalar_one()


def delete_rehearsals(connection: Connection) -> int:
    """Remove previews and simulated participants, and return how many there were."""
    rehearsal = participants.c.kind != "real"
    for child in (steps, tokens):
        connection.execute(delete(child).where(child.c.participant.in_(select(participants.c.id).where(rehearsal))))
    return connection.execute(delete(participants).where(rehearsal)).rowcount


def read_consent_texts(connection: Connection) -> dict[str, str]:
    return {row.version: row.text for row in connection.execute(select(consent_texts))}


def keep_consent_text(connection: Connection, version: str, text: str) -> None:
    if version not in read_consent_texts(connection):
        connection.execute(insert(consent_texts).values(version=version, text=text))
