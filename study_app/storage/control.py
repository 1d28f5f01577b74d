"""The study's own row: whether it admits people, and which settings and bundle it runs."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from study_app.storage.tables import consent_texts, log, participants, scores, slots, steps, study, tokens

State = Literal["open", "paused", "closed"]
CLOSED, REVEALED = "closed", "revealed the outcomes"  # as the log has them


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
_REAL = participants.c.kind == "real"
_FIRST_RESULT = select(func.min(participants.c.finished_at)).where(_REAL).correlate(None).scalar_subquery()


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
    return bool(connection.scalar(select(exists().where(_REAL))))


def count_real_participants(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_REAL)).scalar_one()


def count_records(connection: Connection) -> int:
    """Of every kind."""
    return connection.execute(select(func.count()).select_from(participants)).scalar_one()


def first_result_at(connection: Connection) -> float | None:
    """When the first real participant finished. Before that there was nothing to look at."""
    moment: float | None = connection.scalar(select(_FIRST_RESULT))
    return moment


def joined_after_closing(connection: Connection) -> int:
    """How many people joined after a closing at which there were results, and so p-values, to look at."""
    closed_at = select(func.min(log.c.at)).where(log.c.action == CLOSED, log.c.at > _FIRST_RESULT).scalar_subquery()
    return connection.execute(select(func.count()).where(_REAL, participants.c.started_at > closed_at)).scalar_one()


def revealed_at(connection: Connection) -> float | None:
    """When the participants' outcomes were revealed. A look at records that then became tests does not count."""
    reveals = select(log.c.at).where(log.c.action == REVEALED)
    moment: float | None = connection.scalar(reveals.where(log.c.at > _FIRST_RESULT).order_by(log.c.at))
    if moment is None and read(connection).revealed:
        moment = connection.scalar(reveals.order_by(log.c.at.desc()))
    return moment


def hide_outcomes_if_none(connection: Connection) -> None:
    """Undo a reveal once no real finisher is left. All that it showed was a rehearsal, and the study is yet to come."""
    connection.execute(update(study).where(study.c.revealed, _FIRST_RESULT.is_(None)).values(revealed=False))


def delete_rehearsals(connection: Connection) -> int:
    """Remove previews and simulated participants, and return how many there were."""
    rehearsal = participants.c.kind.in_(["preview", "simulated"])
    for child in (scores, slots, steps, tokens):
        connection.execute(delete(child).where(child.c.participant.in_(select(participants.c.id).where(rehearsal))))
    return connection.execute(delete(participants).where(rehearsal)).rowcount


def read_consent_texts(connection: Connection) -> dict[str, str]:
    return {row.version: row.text for row in connection.execute(select(consent_texts))}


def keep_consent_text(connection: Connection, version: str, text: str) -> None:
    if version not in read_consent_texts(connection):
        connection.execute(insert(consent_texts).values(version=version, text=text))
