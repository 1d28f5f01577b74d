"""Read a table's rows. Arrow parses regular files; the csv module takes over where rows are ragged or span lines."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from trainer.errors import InputError
from trainer.sheets.files import BLOCK_BYTES, File, blocks, opened, reading
from trainer.sheets.header import Header, Wanted, find_header, place_columns
from trainer.sheets.sheet import Column, Sheet

Lines = range | NDArray[np.int64]
Part = tuple[Lines, list[pa.ChunkedArray]]  # some rows: their lines, and their cells by column

_TEXT = pa.dictionary(pa.int32(), pa.string())
_UNIT_SEPARATOR = "\x1f"  # stands in for "::", as both parsers split at one character


def read_sheet(
    file: File,
    columns: Wanted | Sequence[str],
    *,
    optional: Collection[str] = (),
    positions: Mapping[str, int] | None = None,
    only_lines: NDArray[np.int64] | None = None,
) -> Sheet:
    """Read `columns` of a text table or a Parquet file.

    `columns` lists headings, or maps each of our names to the headings it may have. All but the `optional` ones must
    be there. `positions` (from 0) admits a file with no header. `only_lines` keeps just those lines' rows.
    """
    wanted = columns if isinstance(columns, Mapping) else {name: (name,) for name in columns}
    if is_parquet(file):
        return _read_parquet(file, wanted, optional, only_lines)
    return read_rows(file, find_header(file, wanted, optional, positions), only_lines)


def read_rows(file: File, header: Header, only_lines: NDArray[np.int64] | None = None) -> Sheet:
    with reading(file) as advance:
        return _assemble(file, header, _parts(file, blocks(file, header.encoding, advance=advance), header), only_lines)


def is_parquet(file: File) -> bool:
    return file.name.lower().endswith((".parquet", ".pq"))


def _parts(file: File, texts: Iterator[str], header: Header) -> Iterator[Part]:
    texts = chain([next(texts).split("\n", header.lines)[-1]], texts)
    if header.separator == "::":
        texts = (text.replace("::", _UNIT_SEPARATOR) for text in texts)
    line = header.lines + 1
    for text in texts:
        if (cells := _parse_regular(text, header)) is None:
            yield from _parse_irregular(file, chain([text], texts), line, header)
            return
        yield range(line, line := line + len(cells[0])), cells


def _parse_regular(text: str, header: Header) -> list[pa.ChunkedArray] | None:
    quoted = header.separator != "::" and '"' in text
    names = [str(place) for place in range(len(header.headings))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer((text + "\n" * quoted).encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES // 4),
            pyarrow.csv.ParseOptions(delimiter=_delimiter(header), quote_char=quoted and '"', ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, _TEXT),
                include_columns=sorted({names[n] for n in header.places.values()}),
            ),
        )
    except pa.ArrowInvalid:
        return None
    # An open quote swallows lines, at the least the one added above. Arrow also misreads a quote after a space.
    if quoted and (len(table) != text.count("\n") + 1 or f'{header.separator} "' in text):
        return None
    return [table[str(place)][: len(table) - quoted] for place in header.places.values()]


def _parse_irregular(file: File, texts: Iterable[str], first_line: int, header: Header) -> Iterator[Part]:
    rows = _rows(file, texts, first_line, header)
    while batch := list(islice(rows, 100_000)):
        cells = [pa.chunked_array([[row[place] for _, row in batch]], _TEXT) for place in header.places.values()]
        yield np.array([line for line, _ in batch]), cells


def _rows(file: File, texts: Iterable[str], first_line: int, header: Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for text in texts for line in io.StringIO(text)),
        delimiter=_delimiter(header),
        quoting=csv.QUOTE_NONE if header.separator == "::" else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line, width = first_line, len(header.headings)
    try:
        for row in reader:
            if any(map(str.strip, row[width:])):
                raise InputError(
                    f"{file}, line {line}: there are {len(row)} cells, but {width} columns. "
                    f'Put quotes around a cell that holds "{header.separator}".'
                )
            yield line, row + [""] * (width - len(row))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f'{file}, line {line}: a quoted cell does not end properly ({error}). Write a quote inside one as "".'
        ) from error


def _delimiter(header: Header) -> str:
    return header.separator.replace("::", _UNIT_SEPARATOR)


def _read_parquet(file: File, wanted: Wanted, optional: Collection[str], only_lines: NDArray[np.int64] | None) -> Sheet:
    from pyarrow.parquet import ParquetFile

    def parts(parquet: ParquetFile, names: list[str]) -> Iterator[Part]:
        line = 1
        for batch in parquet.iter_batches(2**20, columns=names):
            cells = [pa.chunked_array([batch[name].cast(pa.string()).fill_null("")]).cast(_TEXT) for name in names]
            yield range(line, line := line + len(batch)), cells

    try:
        with opened(file) as stream, ParquetFile(stream) as parquet:
            headings = parquet.schema_arrow.names
            header = Header("", 0, headings, place_columns(str(file), headings, wanted, optional))
            return _assemble(file, header, parts(parquet, [headings[n] for n in header.places.values()]), only_lines)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from error


def _assemble(file: File, header: Header, parts: Iterable[Part], only_lines: NDArray[np.int64] | None) -> Sheet:
    spans: list[Lines] = []
    chunks: dict[str, list[pa.Array]] = {column: [] for column in header.places}
    for lines, cells in parts:
        if only_lines is not None:
            lines, rows, _ = np.intersect1d(_array(lines), only_lines, assume_unique=True, return_indices=True)
            cells = [column.cast(pa.string()).take(rows).cast(_TEXT) for column in cells]
        spans.append(lines)
        for column, part in zip(chunks.values(), cells, strict=True):
            column.extend(part.chunks)
    columns = {name: _column(header.headings[place], chunks.pop(name)) for name, place in header.places.items()}
    if all(isinstance(span, range) for span in spans):
        lines = range(header.lines + 1, header.lines + 1 + sum(map(len, spans)))
    else:
        lines = np.concatenate([np.empty(0, np.int64), *map(_array, spans)])
    if all("" in column.values for column in columns.values()):
        filled = np.logical_or.reduce([column.codes != column.values.index("") for column in columns.values()])
        columns = {name: _select(column, filled) for name, column in columns.items()}
        lines = _array(lines)[filled]
    return Sheet(str(file), columns, lines)


def _column(heading: str, chunks: list[pa.Array]) -> Column:
    whole = pa.chunked_array(chunks, _TEXT).combine_chunks()
    chunks.clear()
    places: dict[str, int] = {}
    recode = np.array([places.setdefault(cell.strip(), len(places)) for cell in whole.dictionary.to_pylist()], np.int32)
    codes = whole.indices.to_numpy()
    return Column(heading, list(places), codes if len(places) == len(recode) else recode[codes])


def _select(column: Column, rows: NDArray[np.bool_]) -> Column:
    codes = column.codes[rows]
    used = np.zeros(len(column.values), bool)
    used[codes] = True
    values = [column.values[code] for code in np.flatnonzero(used)]
    return Column(column.heading, values, (used.cumsum(dtype=np.int32) - 1)[codes])


def _array(lines: Lines) -> NDArray[np.int64]:
    return np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
