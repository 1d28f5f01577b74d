"""Withdrawal and erasure."""

from pathlib import Path

from study_app.storage import audit, moderation
from study_app.study.folder import WITHDRAWALS, Study


def erase(study: Study, code: str, *, by_account: str | None = None) -> None:
    """Remove a participant's answers and identifiers, from the database's files too."""
    with study.database.write() as connection:
        moderation.erase(connection, [code])
        if by_account:
            audit.record(connection, by_account, "erased", code)
        # Outside the database, so that a restore knows whom not to bring back even if the database is lost.
        with (study.folder / WITHDRAWALS).open("a") as ledger:
            ledger.write(f"{code}\n")
    study.database.request_scrub()
    study.database.scrub()


def ledger(folder: Path) -> set[str]:
    file = folder / WITHDRAWALS
    return set(file.read_text().split()) if file.exists() else set()
