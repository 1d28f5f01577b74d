"""The folder that an offline experiment writes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from trainer.reporting.result_tables import Records, Table, comma_separated


def write_results(
    folder: Path,
    records: Mapping[str, Records],
    tables: Mapping[str, Sequence[Table]],
    draw_figures: Callable[[], None],
) -> None:
    """Write the records as CSV, the tables as LaTeX, and the figures, each under its name."""
    for name, rows in records.items():
        if rows:
            (folder / f"{name}.csv").write_bytes(comma_separated(rows).encode())
    for name, group in tables.items():
        floats = "\n".join(table.latex() for table in group)
        (folder / f"{name}.tex").write_text(f"% Needs \\usepackage{{booktabs}}\n{floats}", encoding="utf-8")
    draw_figures()
