"""Creating participants and their tokens, and finding them by id. Create them in a transaction that runs alone."""

import secrets
import time
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from study_app.settings.recruitment import id_key
from study_app.storage.tables import participants, tokens
from study_app.storage.visits import token_hash

_p = participants.c
_NEXT_ID = select(func.coalesce(func.max(_p.id), 0) + 1)


def with_recruitment_id(connection: Connection, recruitment_id: str) -> Row[Any] | None:
    query = select(_p.id, _p.recruitment_id, _p.receipt, _p.finished_at).where(_p.id_key == id_key(recruitment_id))
    return connection.execute(query).first()


def recruitment_ids(connection: Connection) -> list[str]:
    """The ids of all real participants who have not withdrawn."""
    return list(connection.scalars(select(_p.recruitment_id).where(_p.kind == "real", _p.recruitment_id.is_not(None))))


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
