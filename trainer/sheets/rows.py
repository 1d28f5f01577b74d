"""Split text into cells. Arrow parses regular rows; the csv module takes over where they are ragged or span lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trainer.errors import InputError
from trainer.sheets.files import File
from trainer.sheets.header import Header
from trainer.sheets.sheet import TEXT, Part

_UNIT_SEPARATOR = "\x1f"  # stands in for "::", as both parsers split at one character
_ROWS_AT_ONCE = 100_000
_SCAN_BYTES = 2**16
_ARROW_BLOCK_BYTES = 2**22  # each block lists its distinct cells, and fewer lists are quicker to join


class Quoting(Enum):
    """How a file writes a quotation mark that is part of a cell."""

    DOUBLED = auto()  # "a ""b"" c", as spreadsheets do
    BACKSLASH = auto()  # "a \"b\" c", as database dumps do
    NONE = auto()  # a "b" c, where no cell is ever quoted


class BadRow(InputError):
    """A row that makes no sense under the quoting that was tried."""

    def __init__(self, file: File, line: int, problem: str) -> None:
        super().__init__(f"{file}, line {line}: {problem}")
        self.line = line


def quotings(header: Header) -> tuple[Quoting, ...]:
    """Those that occur with this separator, the usual one first."""
    if header.separator == "::":
        return (Quoting.NONE,)
    if header.separator in ("\t", "|"):
        return Quoting.DOUBLED, Quoting.BACKSLASH, Quoting.NONE
    return Quoting.DOUBLED, Quoting.BACKSLASH


def whole_file(file: File, header: Header) -> Part | None:
    """The usual large file, which is unpacked UTF-8 with no quotes, goes to Arrow as it lies. None for any other."""
    if not isinstance(file, Path) or file.suffix.lower() == ".gz" or header.encoding != "utf_8":
        return None
    with file.open("rb") as stream:
        if header.separator == "::" or any(b'"' in block for block in iter(partial(stream.read, _SCAN_BYTES), b"")):
            return None
    with pa.OSFile(str(file)) as stream:
        cells = _with_arrow(stream, header, quoted=False, skipped_lines=header.lines)
    return (range(header.lines + 1, header.lines + 1 + len(cells[0])), cells) if cells else None


def text_parts(file: File, texts: Iterator[str], header: Header, quoting: Quoting) -> Iterator[Part]:
    texts = chain([next(texts).split("\n", header.lines)[-1]], texts)
    if header.separator == "::":
        texts = (text.replace("::", _UNIT_SEPARATOR) for text in texts)
    line = header.lines + 1
    for text in texts:
        if (cells := _parse_regular(text, header, quoting)) is None:
            yield from _parse_irregular(_rows(file, chain([text], texts), line, header, quoting), header)
            return
        yield range(line, line := line + len(cells[0])), cells


def _parse_regular(text: str, header: Header, quoting: Quoting) -> list[pa.ChunkedArray] | None:
    """None for text that Arrow refuses, or would misread."""
    quoted = header.separator != "::" and '"' in text
    if quoting is Quoting.BACKSLASH or (
        quoted and (quoting is Quoting.NONE or _has_stray_quote(text, header.separator))
    ):
        return None
    cells = _with_arrow(pa.py_buffer((text + "\n" if quoted else text).encode()), header, quoted=quoted)
    if not cells or not quoted:
        return cells
    if len(cells[0]) != text.count("\n") + 1:  # an open quote swallows lines, at the least the one added above
        return None
    return [column[:-1] for column in cells]


def _with_arrow(source: Any, header: Header, *, quoted: bool, skipped_lines: int = 0) -> list[pa.ChunkedArray] | None:
    names = [str(place) for place in range(len(header.headings))]
    try:
        table = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped_lines, block_size=_ARROW_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=_delimiter(header), quote_char=quoted and '"', ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, TEXT),
                include_columns=sorted({names[n] for n in header.places.values()}),
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [table[str(place)] for place in header.places.values()]


def _has_stray_quote(text: str, separator: str) -> bool:
    """One that neither opens nor closes a cell, and is not doubled. Arrow would drop it in silence."""
    ordinary = rf'[^"{re.escape(separator)}\n]'
    return bool(re.search(rf'"(?<={ordinary}"){ordinary}', text)) or f'{separator} "' in text


def _parse_irregular(rows: Iterator[tuple[int, list[str]]], header: Header) -> Iterator[Part]:
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        cells = [pa.chunked_array([[row[place] for _, row in batch]], TEXT) for place in header.places.values()]
        yield np.array([line for line, _ in batch]), cells


def _rows(
    file: File, texts: Iterable[str], first_line: int, header: Header, quoting: Quoting
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        _lines(file, texts, first_line, header, quoting),
        delimiter=_delimiter(header),
        quoting=csv.QUOTE_NONE if quoting is Quoting.NONE else csv.QUOTE_MINIMAL,
        escapechar="\\" if quoting is Quoting.BACKSLASH else None,
        skipinitialspace=True,
        strict=True,
    )
    line, width = first_line, len(header.headings)
    try:
        for row in reader:
            if any(map(str.strip, row[width:])):
                fix = f'Put quotes around a cell that holds "{header.separator}".'
                raise BadRow(file, line, f"there are {len(row)} cells, but {width} columns. {fix}")
            yield line, row + [""] * (width - len(row))
            line = first_line + reader.line_num
    except csv.Error as error:
        raise BadRow(
            file, line, f'a quoted cell does not end properly ({error}). Write a quote inside one as "".'
        ) from error


def _lines(file: File, texts: Iterable[str], first_line: int, header: Header, quoting: Quoting) -> Iterator[str]:
    """They end at the sure sign of another quoting, which the csv module would take for part of a cell."""
    edge = re.escape(header.separator) + r"\n"
    signs = {
        Quoting.DOUBLED: rf'\\"[^"{edge}]',  # a backslash before a quotation mark that does not end the cell
        Quoting.NONE: rf'(?<![^{edge}])"[^{edge}]*"[{edge}]',  # a whole cell in quotation marks
    }
    sign = re.compile(signs[quoting]) if quoting in signs and header.separator != "::" else None
    for number, line in enumerate((line for text in texts for line in io.StringIO(text)), first_line):
        line = line.rstrip(" \n") + "\n"
        if sign and '"' in line and sign.search(line):
            raise BadRow(file, number, 'quotes are written in more than one way. Write a quote inside a cell as "".')
        yield line


def _delimiter(header: Header) -> str:
    return header.separator.replace("::", _UNIT_SEPARATOR)
