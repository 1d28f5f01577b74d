"""Writing the export: one consistent snapshot, streamed row by row."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from sqlalchemy import Connection

from study_app.export import describe
from study_app.export.manifest import code_remover, describe_study
from study_app.export.rows import TidyRows
from study_app.protocol.outline import outline
from study_app.protocol.pages import pages_of
from study_app.storage import control, moderation, receipts, tidy
from study_app.study import Study
from study_app.study.design_lock import settings_of_record
from study_app.study.folder import BUNDLE
from study_app.tidy.cells import ENCODING, write_csv
from study_app.tidy.columns import DEMOGRAPHICS, FURTHER_TABLES, PARTICIPANTS, PAYMENT_COLUMNS, TABLES, TidyColumn
from trainer.bundle import Bundle, load_bundle
from trainer.errors import InputError
from trainer.items import Item
from trainer.progress import track

logger = logging.getLogger(__name__)


def write_export(
    study: Study, folder: Path, *, rehearsals: bool = False, blind: bool = False, typed_text: bool = True
) -> None:
    """Fill an empty folder with the tables and their descriptions.

    `rehearsals` adds tests, previews and simulated participants. A `blind` export lists participants, and no answers.
    Without `typed_text`, typed answers and the reasons for exclusions are withheld.
    """
    _write_files(study, folder, ["real", "test", "preview", "simulated"] if rehearsals else ["real"], blind, typed_text)


def write_simulated_export(study: Study, folder: Path, *, typed_text: bool = True) -> None:
    """The same for the simulated participants alone: it holds nothing that a person gave."""
    _write_files(study, folder, ["simulated"], blind=False, typed_text=typed_text)


def write_payments(study: Study, file: TextIO, *, blind: bool = False) -> None:
    """List who finished, who is under way, and who withdrew after finishing. No export holds these recruitment ids."""
    names = [column.name for column in PAYMENT_COLUMNS]
    with study.database.snapshot() as connection:
        settings = settings_of_record(study, control.read(connection))
        people = tidy.payment_rows(connection, tidy.people(settings, ["real"], blind=blind), names)
        withdrawn = (_as_person(receipt, blind) for receipt in receipts.all_receipts(connection))
        write_csv(file, PAYMENT_COLUMNS, chain(people, ([each.get(name) for name in names] for each in withdrawn)))


def _as_person(receipt: receipts.Receipt, blind: bool) -> dict[str, object]:
    flags = [name for name in tidy.PAYMENT_FLAGS if not (blind and name in tidy.ANSWER_FLAGS)]
    raised = {f"flag_{name}": name in receipt.flags for name in flags}
    return asdict(receipt) | raised | {"status": "withdrawn", "finished": 1, "under_way": 0}


def _write_files(study: Study, folder: Path, kinds: Sequence[str], blind: bool, typed_text: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with study.database.snapshot() as connection:
        state = control.read(connection)
        settings, catalogue = settings_of_record(study, state), _catalogue_of_record(study, connection, state)
        who = tidy.people(settings, kinds, blind=blind)
        pages = pages_of(settings, _Items((item.id, item) for item in (catalogue.items if catalogue else ())))
        popularity = cache(partial(_popularity, catalogue))
        rows = TidyRows(connection, who, pages, popularity, code_remover(settings.recruitment), typed_text)

        used = {pages[step.kind].table for arm in settings.arms for step in outline(settings, arm)}
        if tidy.has_demographics(connection, who):
            used.add(DEMOGRAPHICS.name)
        tables = [PARTICIPANTS] if blind else [*TABLES, *(table for table in FURTHER_TABLES if table.name in used)]
        for table in track(tables, "Writing the export"):
            write_table(folder / f"{table.name}.csv", table.columns, rows.of(table))
        manifest = describe_study(connection, settings, catalogue)

    _write_json(folder / "manifest.json", manifest)
    package = describe.data_package(manifest["settings"]["study"]["title"], manifest["exported_at"], tables)
    _write_json(folder / "datapackage.json", package)
    write_table(folder / "codebook.csv", describe.CODEBOOK_COLUMNS, describe.codebook_rows(tables))


def _catalogue_of_record(study: Study, connection: Connection, state: control.Control) -> Bundle | None:
    """The items that the participants saw. The answers are in the database, and can be exported without them."""
    try:
        catalogue = load_bundle(study.folder / BUNDLE, only=())  # no arm, poster or own code
        if catalogue.manifest.hash != state.bundle_hash and moderation.has_real_answers(connection):
            raise InputError(
                "This is not the bundle that the participants saw. "
                "Take that one from a backup, with `gslim restore BACKUP STUDY --bundle-only`."
            )
    except InputError as error:
        logger.warning("%s\nThe export has every answer, but no titles and nothing about the trained arms.", error)
        return None
    return catalogue


def _popularity(catalogue: Bundle | None, item_id: str) -> float | None:
    if catalogue is None or item_id not in catalogue.columns:
        return None
    popularity, _ = catalogue.list_properties([item_id])
    return popularity[0]


class _Items(dict[str, Item]):
    """Items by id. Of one that is missing, only the id is known."""

    def __missing__(self, item_id: str) -> Item:
        return Item(item_id, title="")


def write_table(path: Path, columns: Sequence[TidyColumn], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding=ENCODING, newline="") as file:
        write_csv(file, columns, rows)


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
