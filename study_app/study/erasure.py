"""Withdrawal and erasure, and the notes outside the database that keep a restore from undoing them."""

import json
import os
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, inspect, select

from study_app.storage import audit, control, moderation, receipts, tables, tidy
from study_app.storage.receipts import Receipt
from study_app.storage.visits import Visit
from study_app.study.earlier import id_hash
from study_app.study.folder import WITHDRAWALS, Study
from trainer.outputs import PRIVATE, flush

RECEIPTS = "withdrawals.json"


@dataclass(frozen=True)
class Withdrawals:
    """All that withdrawals have left behind."""

    codes: set[str] = field(default_factory=set)
    requests: set[str] = field(default_factory=set)  # the codes whose erasure an admin has yet to confirm
    id_hashes: set[str] = field(default_factory=set)
    receipts: list[Receipt] = field(default_factory=list)
    returned: set[str] = field(default_factory=set)  # own codes whose receipts a restore must not bring back

    @classmethod
    def in_database(cls, connection: Connection) -> Self:
        present = inspect(connection).get_table_names()  # a database that a restore replaces may be old, or empty
        codes = moderation.withdrawn_codes(connection) if tables.participants.name in present else set()
        if tables.receipts.name not in present:
            return cls(codes)
        requests = moderation.requested_codes(connection)
        return cls(codes, requests, receipts.all_id_hashes(connection), receipts.all_receipts(connection))

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        if not (folder / RECEIPTS).exists():
            return cls(_noted_codes(folder))
        noted = json.loads((folder / RECEIPTS).read_bytes())
        kept = [Receipt(**each) for each in noted["receipts"]]
        return cls(_noted_codes(folder), set(noted["requests"]), set(noted["id_hashes"]), kept, set(noted["returned"]))

    def __or__(self, other: Self) -> Self:
        by_code = {receipt.own_code: receipt for receipt in self.receipts + other.receipts}
        sets = self.codes | other.codes, self.requests | other.requests, self.id_hashes | other.id_hashes
        return type(self)(*sets, list(by_code.values()), self.returned | other.returned)

    def save(self, folder: Path) -> None:
        if new := self.codes - _noted_codes(folder):
            with (folder / WITHDRAWALS).open("a") as file:
                print("", *new, sep="\n", end="", file=file, flush=True)  # a line that was cut short spoils no other
                os.fsync(file.fileno())
        owed = [receipt for receipt in self.receipts if receipt.own_code not in self.returned]
        # Sorted, because the order of withdrawal would tell which receipt belongs to which code.
        noted = {
            "requests": sorted(self.requests - self.codes),
            "id_hashes": sorted(self.id_hashes),
            "receipts": [asdict(each) for each in sorted(owed, key=lambda receipt: receipt.own_code)],
            "returned": sorted(self.returned),
        }
        if any(noted.values()) or (folder / RECEIPTS).exists():
            draft = folder / f".{RECEIPTS}"
            draft.touch(mode=PRIVATE)
            draft.write_text(json.dumps(noted), encoding="utf-8")
            flush(draft)
            draft.replace(folder / RECEIPTS)
            flush(folder)


def withdraw(study: Study, visit: Visit) -> bool:
    """Erase a record at a visitor's wish, and return True.

    If it may hold another person's answers, only leave it out until an admin decides, and return False.
    """
    with study.database.write() as connection:
        shared = any(record.second_browser or not visit.owner for record in moderation.hold(connection, [visit.code]))
        if shared:
            moderation.set_erasure_request(connection, [visit.code], True)
        else:
            erase_records(study, connection, [visit.code])
        note_in_folder(study, connection)
    if not shared:
        remove_traces(study)
    return not shared


def erase(study: Study, code: str, *, by_account: str | None = None) -> bool:
    """Remove a participant's answers and identifiers, from the database's files too. Return whether there were any."""
    with study.database.write() as connection:
        if not erase_records(study, connection, [code]):
            return False
        if by_account:
            audit.record(connection, by_account, "erased", code)
        note_in_folder(study, connection)
    remove_traces(study)
    return True


def dismiss_request(study: Study, code: str, *, by_account: str, reason: str) -> bool:
    """Let a record count again, because whoever asked for its erasure was not its participant."""
    with study.database.write() as connection:
        if dismissed := moderation.set_erasure_request(connection, [code], False):
            audit.record(connection, by_account, "dismissed an erasure request", code, reason)
            note_in_folder(study, connection)
    return dismissed


def reapply(study: Study, connection: Connection, withdrawals: Withdrawals) -> int:
    """Make a restored database respect these withdrawals, and return how many records were erased again."""
    erased = erase_records(study, connection, withdrawals.codes)
    moderation.set_erasure_request(connection, withdrawals.requests, True)
    receipts.keep_id_hashes(connection, withdrawals.id_hashes)
    receipts.keep(connection, withdrawals.receipts)
    receipts.discard(connection, withdrawals.returned)
    return erased


def erase_records(study: Study, connection: Connection, codes: Collection[str]) -> int:
    """Erase within a transaction. Follow it with `note_in_folder` and, after the commit, `remove_traces`."""
    present = [record.code for record in moderation.hold(connection, codes)]
    if control.read(connection).remembers:
        who = tidy.people(study.settings, ["real"])
        people = connection.execute(select(who).where(who.c.code.in_(present))).mappings().all()
        ids = filter(None, (person["recruitment_id"] for person in people))
        receipts.keep_id_hashes(connection, {id_hash(study, each) for each in ids})
        owed = [
            Receipt(
                person["receipt"],
                person["recruitment_id"],
                person["session_id"],
                person["platform_status"],
                [name for name in tidy.PAYMENT_FLAGS if person[f"flag_{name}"]],
            )
            for person in people
            if person["finished_at"] and person["platform_status"] != tidy.RETURNED
        ]
        receipts.keep(connection, owed)
    erased = moderation.erase(connection, present)
    control.hide_outcomes_if_none(connection)  # what was revealed may have been a link test
    return erased


def note_in_folder(study: Study, connection: Connection, *, returned: Collection[str] = ()) -> None:
    """Outside the database, so that a restore knows of them even if the database is lost."""
    all_returned = Withdrawals.in_folder(study.folder).returned.union(returned)
    replace(Withdrawals.in_database(connection), returned=all_returned).save(study.folder)


def remove_traces(study: Study) -> None:
    study.database.request_scrub()
    study.database.scrub()


def _noted_codes(folder: Path) -> set[str]:
    file = folder / WITHDRAWALS
    return set(file.read_text().split()) if file.exists() else set()
