"""One table of the results, as LaTeX, Markdown or CSV. What people wrote stays text in each."""

import re
from dataclasses import dataclass

from study_app.tidy.cells import guarded
from trainer.reporting import result_tables

Record = dict[str, object]


@dataclass(frozen=True)
class Exhibit:
    name: str
    title: str
    note: str
    rows: list[dict[str, str]]  # by heading
    records: list[Record]
    labels: int = 1  # the first columns hold words, and the others numbers

    @property
    def header(self) -> list[str]:
        return list(self.rows[0])

    @property
    def body(self) -> list[list[str]]:
        return [list(row.values()) for row in self.rows]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", " ".join(text.split()))


def latex(table: Exhibit) -> str:
    floats = result_tables.Table(table.title, table.header, table.body)
    return floats.latex(note=table.note, label=f"tab:{table.name}", left_aligned=table.labels)


def markdown(table: Exhibit) -> str:
    header, *body = ([markdown_text(cell) for cell in row] for row in [table.header, *table.body])
    rule = ["---"] * table.labels + ["---:"] * (len(header) - table.labels)
    rows = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return f"**{markdown_text(table.title)}**\n\n{rows}\n\n{markdown_text(table.note)}".rstrip() + "\n"


def comma_separated(table: Exhibit, stamp: str) -> str:
    """Return the unrounded numbers, shares from 0 to 1, and an empty cell where there is not enough data."""
    records = [record | ({"note": stamp} if stamp else {}) for record in table.records]
    return result_tables.comma_separated(
        [{key: _csv_cell(value) for key, value in record.items()} for record in records]
    )


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return guarded(value) if isinstance(value, str) else value
