"""One table of the results. LaTeX, Markdown and CSV get the same columns, and what people wrote stays text in each."""

import csv
import io
import re
from dataclasses import dataclass, replace

from study_app.tidy.cells import guarded
from trainer.reporting.result_tables import Table


@dataclass(frozen=True)
class Written:
    """A value for programs, which is unrounded, with its text for readers."""

    value: float | str | None
    text: str


CellValue = Written | str | int


@dataclass(frozen=True)
class Exhibit:
    name: str  # of its files
    title: str
    note: str
    rows: list[dict[str, CellValue]]  # by heading
    labels: int = 1  # the first columns hold words, and the others numbers
    stamp: str = ""  # such as "simulated data"

    @property
    def caption(self) -> str:
        return f"{self.title} ({self.stamp})" if self.stamp else self.title

    @property
    def header(self) -> list[str]:
        return list(self.rows[0])

    @property
    def body(self) -> list[list[str]]:
        return [[_written(entry).text for entry in row.values()] for row in self.rows]

    def files(self) -> dict[str, str]:
        """Return the table by file type. A CSV file has no caption, so a column repeats the stamp."""
        table = replace(self, rows=[row | {"Note": self.stamp} for row in self.rows]) if self.stamp else self
        return {"tex": _latex(table), "md": _markdown(table), "csv": _comma_separated(table)}


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", " ".join(text.split()))


def _written(entry: CellValue) -> Written:
    if isinstance(entry, Written):
        return entry
    return Written(entry, entry if isinstance(entry, str) else f"{entry:,}")


def _latex(table: Exhibit) -> str:
    floats = Table(table.caption, table.header, table.body)
    return floats.latex(note=table.note, label=f"tab:{table.name}", left_aligned=table.labels)


def _markdown(table: Exhibit) -> str:
    header, *body = ([markdown_text(cell) for cell in row] for row in [table.header, *table.body])
    rule = ["---"] * table.labels + ["---:"] * (len(header) - table.labels)
    rows = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return f"**{markdown_text(table.caption)}**\n\n{rows}\n\n{markdown_text(table.note)}".rstrip() + "\n"


def _comma_separated(table: Exhibit) -> str:
    """Shares run from 0 to 1, and a cell is empty where there is not enough data."""
    rows: list[list[float | str | None]] = [[heading.lower().replace(" ", "_") for heading in table.header]]
    rows += [[_written(entry).value for entry in row.values()] for row in table.rows]
    text = io.StringIO()
    csv.writer(text).writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
