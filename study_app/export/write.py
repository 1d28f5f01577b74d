"""Writing the export: one consistent snapshot, streamed row by row."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from study_app.export import describe
from study_app.export.manifest import describe_study
from study_app.export.rows import TidyRows
from study_app.storage import control, receipts, tidy
from study_app.study import Study
from study_app.study.design_lock import settings_of_record
from study_app.tidy.cells import ENCODING, write_csv
from study_app.tidy.columns import PARTICIPANTS, PAYMENT_COLUMNS, TABLES, Column
from trainer.errors import InputError
from trainer.progress import track


def write_export(study: Study, folder: Path, *, rehearsals: bool = False, blind: bool = False) -> None:
    """Fill an empty folder with the tables and their descriptions.

    `rehearsals` adds tests, previews and simulated participants. A `blind` export lists participants, and no answers.
    """
    _write_files(study, folder, ["real", "test", "preview", "simulated"] if rehearsals else ["real"], blind=blind)


def write_simulated_export(study: Study, folder: Path) -> None:
    """The same for the simulated participants alone: it holds nothing that a person gave."""
    _write_files(study, folder, ["simulated"], blind=False)


def write_payments(study: Study, file: TextIO, *, blind: bool = False) -> None:
    """List who finished, who is under way, and who withdrew after finishing. No export holds these recruitment ids."""
    with study.database.snapshot() as connection:
        people = tidy.payment_rows(connection, tidy.people(study.settings, ["real"], blind=blind))
        kept = receipts.all_receipts(connection)
    # Someone who is under way has not seen their code, and must not be able to claim with it.
    records = [{**person, "own_code": person["receipt"] if person["finished"] else None} for person in people]
    flags = [name for name in tidy.PAYMENT_FLAGS if not (blind and name in tidy.ANSWER_FLAGS)]
    for receipt in kept:
        raised = {f"flag_{name}": name in receipt.flags for name in flags}
        records.append(asdict(receipt) | raised | {"status": "withdrawn", "finished": 1, "under_way": 0})
    write_csv(file, PAYMENT_COLUMNS, ([record.get(column.name) for column in PAYMENT_COLUMNS] for record in records))


def _write_files(study: Study, folder: Path, kinds: Sequence[str], *, blind: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tables = (PARTICIPANTS,) if blind else TABLES
    bundle = study.bundle
    with study.database.snapshot() as connection:
        state = control.read(connection)
        settings = settings_of_record(study, state)
        if state.bundle_hash != bundle.hash and control.has_real_participants(connection):
            raise InputError("This is not the bundle that the participants saw. Put that one back, from a backup.")
        items = {item.id: item for item in bundle.items}
        rows = TidyRows(connection, tidy.people(settings, kinds, blind=blind), settings, items)
        for table in track(tables, "Writing the export"):
            _write_table(folder / f"{table.name}.csv", table.columns, getattr(rows, table.name)())
        manifest = describe_study(connection, settings, bundle)

    _write_json(folder / "manifest.json", manifest)
    _write_json(
        folder / "datapackage.json", describe.data_package(settings.study.title, manifest["exported_at"], tables)
    )
    _write_table(folder / "codebook.csv", describe.CODEBOOK_COLUMNS, describe.codebook_rows(tables))


def _write_table(path: Path, columns: Sequence[Column], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding=ENCODING, newline="") as file:
        write_csv(file, columns, rows)


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
