"""Withdrawal and erasure."""

import os
from collections.abc import Collection
from pathlib import Path

from study_app.storage import audit, moderation
from study_app.study.folder import WITHDRAWALS, Study


def erase(study: Study, code: str, *, by_account: str | None = None) -> None:
    """Remove a participant's answers and identifiers, from the database's files too."""
    with study.database.write() as connection:
        moderation.erase(connection, [code])
        if by_account:
            audit.record(connection, by_account, "erased", code)
        note_withdrawals(study.folder, [code])
    study.database.request_scrub()
    study.database.scrub()


def note_withdrawals(folder: Path, codes: Collection[str]) -> None:
    """Outside the database, so that a restore knows whom not to bring back even if the database is lost."""
    if codes:
        with (folder / WITHDRAWALS).open("a") as file:
            print("", *codes, sep="\n", end="", file=file, flush=True)  # a line that was cut short spoils no other
            os.fsync(file.fileno())


def ledger(folder: Path) -> set[str]:
    file = folder / WITHDRAWALS
    return set(file.read_text().split()) if file.exists() else set()
