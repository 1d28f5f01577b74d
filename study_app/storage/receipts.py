"""What outlasts a withdrawal: a finisher's receipt, and a keyed hash of the id. Neither points to a participant."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import ClassVar

from sqlalchemy import Connection, delete, exists, insert, select

from study_app.settings.recruitment import id_key
from study_app.storage.tables import receipts, withdrawn_ids


@dataclass(frozen=True)
class Receipt:
    """Proof that someone finished. It has no time, which could be matched with an earlier export."""

    own_code: str
    recruitment_id: str | None
    session_id: str | None
    platform_status: str | None
    flags: list[str]
    finished: ClassVar[bool] = True


def all_receipts(connection: Connection) -> list[Receipt]:
    return [Receipt(**row) for row in connection.execute(select(receipts).order_by(receipts.c.own_code)).mappings()]


def find(connection: Connection, *, own_code: str = "", recruitment_id: str = "") -> Receipt | None:
    for receipt in all_receipts(connection):
        if receipt.own_code == own_code.upper():
            return receipt
        if receipt.recruitment_id and id_key(receipt.recruitment_id) == id_key(recruitment_id):
            return receipt
    return None


def keep(connection: Connection, new: Collection[Receipt]) -> None:
    """Store these receipts, in place of any with the same codes."""
    if new:
        discard(connection, [receipt.own_code for receipt in new])
        connection.execute(insert(receipts), [asdict(receipt) for receipt in new])


def discard(connection: Connection, own_codes: Collection[str]) -> None:
    connection.execute(delete(receipts).where(receipts.c.own_code.in_(own_codes)))


def all_id_hashes(connection: Connection) -> set[str]:
    return set(connection.scalars(select(withdrawn_ids.c.hash)))


def has_id_hash(connection: Connection, id_hash: str) -> bool:
    return bool(connection.scalar(select(exists().where(withdrawn_ids.c.hash == id_hash))))


def keep_id_hashes(connection: Connection, id_hashes: set[str]) -> None:
    if new := id_hashes - all_id_hashes(connection):
        connection.execute(insert(withdrawn_ids), [{"hash": id_hash} for id_hash in sorted(new)])
