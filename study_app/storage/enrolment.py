"""Creating participants and their tokens, and finding them by id. Create them in a transaction that runs alone."""

import secrets
import time
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from study_app.settings.recruitment import id_key
from study_app.storage.tables import participants, tokens
from study_app.storage.visits import token_hash

_p = participants.c
_NEXT_ID = select(func.coalesce(func.max(_p.id), 0) + 1)


class Enrolled(NamedTuple):
    """A record, as far as recruitment and payment are concerned."""

    id: int
    code: str
    own_code: str
    finished: bool
    recruitment_id: str | None
    session_id: str | None
    platform_status: str | None
    exclusion_reason: str | None


_ENROLLED = select(
    _p.id,
    _p.code,
    _p.receipt,
    _p.finished_at.is_not(None),
    _p.recruitment_id,
    _p.session_id,
    _p.platform_status,
    _p.exclusion_reason,
)


def with_recruitment_id(connection: Connection, recruitment_id: str) -> Enrolled | None:
    row = connection.execute(_ENROLLED.where(_p.id_key == id_key(recruitment_id))).first()
    return Enrolled._make(row) if row else None


def everyone(connection: Connection) -> list[Enrolled]:
    """The real participants who have not withdrawn."""
    query = _ENROLLED.where(_p.kind == "real", ~_p.withdrawn).order_by(_p.id)
    return [Enrolled._make(row) for row in connection.execute(query)]


def add_participant(connection: Connection, *, recruitment_id: str | None, **columns: object) -> int:
    participant: int = connection.execute(_NEXT_ID).scalar_one()
    now = time.time()
    row = {
        "id": participant,
        "code": f"p{secrets.token_hex(7)}",
        "withdrawn": False,
        "steps_done": 0,
        "recruitment_id": recruitment_id,
        "id_key": recruitment_id and id_key(recruitment_id),
        "started_at": now,
        "active_at": now,
    }
    connection.execute(insert(participants), row | columns)
    return participant


def add_token(connection: Connection, token: str, participant: int, *, owner: bool) -> None:
    connection.execute(insert(tokens), {"hash": token_hash(token), "participant": participant, "owner": owner})
