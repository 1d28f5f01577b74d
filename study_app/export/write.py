"""Writing the export: one consistent snapshot, streamed row by row."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from study_app.export import describe
from study_app.export.manifest import describe_study
from study_app.export.rows import TidyRows
from study_app.storage import control, tidy
from study_app.study import Study
from study_app.study.design_lock import settings_of_record
from study_app.tidy.cells import ENCODING, write_csv
from study_app.tidy.columns import PARTICIPANTS, PAYMENT_COLUMNS, TABLES, Column
from trainer.errors import InputError
from trainer.progress import track


def write_export(study: Study, folder: Path, *, rehearsals: bool = False, blind: bool = False) -> None:
    """Write the tables with their descriptions. `rehearsals` adds previews and simulated participants.

    A `blind` export has no real person's answers: it lists the participants or, with `rehearsals`, holds those alone.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".unfinished-") as name:
        _write_files(study, Path(name), rehearsals, blind)
        for file in Path(name).iterdir():
            file.replace(folder / file.name)


def write_payments(study: Study, file: TextIO) -> None:
    """List who finished. This is the only file that holds recruitment ids."""
    with study.database.snapshot() as connection:
        write_csv(file, PAYMENT_COLUMNS, tidy.payment_rows(connection, tidy.people(study.settings.quality, ["real"])))


def _write_files(study: Study, folder: Path, rehearsals: bool, blind: bool) -> None:
    kinds = ["real"] * (not (blind and rehearsals)) + ["preview", "simulated"] * rehearsals
    blind = blind and not rehearsals
    tables = (PARTICIPANTS,) if blind else TABLES
    bundle = study.bundle
    with study.database.snapshot() as connection:
        state = control.read(connection)
        settings = settings_of_record(study, state)
        if state.bundle_hash != bundle.hash and control.has_real_participants(connection):
            raise InputError("This is not the bundle that the participants saw. Put that one back, from a backup.")
        items = {item.id: item for item in bundle.items}
        rows = TidyRows(connection, tidy.people(settings.quality, kinds, blind=blind), settings, items)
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
