"""From a table of any kind to a `Sheet`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trainer.sheets.files import blocks, reading
from trainer.sheets.header import Header, Wanted, find_header
from trainer.sheets.records import Frame, Table, has_records, record_parts
from trainer.sheets.rows import BadRow, quotings, text_parts, whole_file
from trainer.sheets.sheet import TEXT, Column, Lines, Part, Sheet, line_array


def read_sheet(
    table: Table,
    columns: Wanted | Sequence[str],
    *,
    optional: Collection[str] = (),
    positions: Mapping[str, int] | None = None,
    only_lines: NDArray[np.int64] | None = None,
) -> Sheet:
    """Read `columns` of a text table, a Parquet or JSON Lines file, or a data frame.

    `columns` lists headings, or maps each of our names to the headings it may have. All but the `optional` ones must
    be there. `positions` (from 0) admits a file with no header. `only_lines` keeps just those lines' rows.
    """
    wanted = columns if isinstance(columns, Mapping) else {name: (name,) for name in columns}
    return read_rows(table, find_header(table, wanted, optional, positions), only_lines)


def read_rows(table: Table, header: Header, only_lines: NDArray[np.int64] | None = None) -> Sheet:
    """The columns that `header` places. A text file is read under the first quoting that fits all of it."""
    if isinstance(table, Frame) or has_records(table):
        names = [header.headings[place] for place in header.places.values()]
        return _assemble(table, header, record_parts(table, names), only_lines)
    faults: list[BadRow] = []
    for quoting in quotings(header):
        try:
            with reading(table) as advance:
                if not faults and only_lines is None and (whole := whole_file(table, header)):
                    return _assemble(table, header, [whole], None)
                parts = text_parts(table, blocks(table, header.encoding, advance=advance), header, quoting)
                return _assemble(table, header, parts, only_lines)
        except BadRow as fault:
            faults.append(fault)
    raise max(faults, key=lambda fault: fault.line)  # under the right quoting, the reader gets furthest


def _assemble(table: Table, header: Header, parts: Iterable[Part], only_lines: NDArray[np.int64] | None) -> Sheet:
    spans: list[Lines] = []
    chunks: dict[str, list[pa.Array]] = {column: [] for column in header.places}
    for lines, cells in parts:
        if only_lines is not None:
            lines, rows, _ = np.intersect1d(line_array(lines), only_lines, assume_unique=True, return_indices=True)
            cells = [column.cast(pa.string()).take(rows).cast(TEXT) for column in cells]
        spans.append(lines)
        for column, part in zip(chunks.values(), cells, strict=True):
            column.extend(part.chunks)
    columns = {name: _column(header.headings[place], chunks.pop(name)) for name, place in header.places.items()}
    if all(isinstance(span, range) for span in spans):
        lines = range(header.lines + 1, header.lines + 1 + sum(map(len, spans)))
    else:
        lines = np.concatenate([np.empty(0, np.int64), *map(line_array, spans)])
    sheet = Sheet(str(table), columns, lines, "row" if isinstance(table, Frame) else "line")
    if all("" in column.values for column in columns.values()):  # there may be empty rows
        return sheet.select(np.logical_or.reduce([each.codes != each.values.index("") for each in columns.values()]))
    return sheet


def _column(heading: str, chunks: list[pa.Array]) -> Column:
    whole = pa.chunked_array(chunks, TEXT).combine_chunks()
    chunks.clear()
    places: dict[str, int] = {}
    recode = np.array([places.setdefault(cell.strip(), len(places)) for cell in whole.dictionary.to_pylist()], np.int32)
    codes = cast(NDArray[np.int32], np.from_dlpack(whole.indices))  # to_numpy would import pandas, if it is installed
    return Column(heading, list(places), codes if len(places) == len(recode) else recode[codes])
