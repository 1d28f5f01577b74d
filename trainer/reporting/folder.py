"""The folder that an offline experiment writes."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from trainer.reporting.result_tables import Records, Table, comma_separated

log = logging.getLogger(__name__)


def write_results(
    folder: Path,
    records: Mapping[str, Records],
    tables: Mapping[str, Sequence[Table]],
    draw_figures: Callable[[], None],
    optional: str = "",
) -> None:
    """Write the records as CSV, the tables as LaTeX, and the figures, each under its name.

    `optional` matches the names that not every run writes. Those left from an earlier run get a warning.
    """
    folder.mkdir(parents=True, exist_ok=True)
    ours = re.compile(rf"({optional})\.(csv|tex|svg|png)")
    earlier = {path: path.stat().st_mtime_ns for path in folder.iterdir() if ours.fullmatch(path.name)}
    for name, rows in records.items():
        if rows:
            (folder / f"{name}.csv").write_bytes(comma_separated(rows).encode())
    for name, group in tables.items():
        floats = "\n".join(table.latex() for table in group)
        (folder / f"{name}.tex").write_text(f"% Needs \\usepackage{{booktabs}}\n{floats}", encoding="utf-8")
    draw_figures()
    if stale := sorted(path.name for path, written in earlier.items() if path.stat().st_mtime_ns == written):
        log.warning("These files in %s are not from this run: %s", folder, ", ".join(stale))
