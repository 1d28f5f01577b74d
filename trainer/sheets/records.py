"""Tables that name their own columns: Parquet, JSON Lines and data frames. Their cells become text, like a CSV's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from trainer.errors import InputError
from trainer.sheets.files import File, blocks, encoding_of, opened, reading
from trainer.sheets.sheet import TEXT, Part

_PARQUET = (".parquet", ".pq")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_ROWS_AT_ONCE = 2**20
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode  # long ids keep every digit


@dataclass(frozen=True)
class Frame:
    """A table in memory."""

    table: pa.Table
    name: str = "The data frame"

    @classmethod
    def of(cls, data: object) -> "Frame":
        """From a data frame of pandas, Polars or Arrow, or a dictionary of columns."""
        try:
            return cls(pa.table(data))
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise InputError(
                f"This {type(data).__name__} cannot be read as a table ({error}). "
                "Give a path, or a data frame in which each column holds one kind of value."
            ) from error

    def __str__(self) -> str:
        return self.name


Table = File | Frame


def has_records(table: Table) -> bool:
    return isinstance(table, Frame) or table.name.lower().removesuffix(".gz").endswith(_PARQUET + _JSON_LINES)


def record_headings(table: Table) -> list[str]:
    """For JSON Lines, the keys of the first few megabytes."""
    if isinstance(table, Frame):
        return list(table.table.column_names)
    if table.name.lower().endswith(_PARQUET):
        with _parquet(table) as parquet:
            return list(parquet.schema_arrow.names)
    first = next(blocks(table, encoding_of(table), 2**21), "")
    return list(dict.fromkeys(key for record in _objects(table, first, 1).values() for key in record))


def record_parts(table: Table, names: list[str]) -> Iterator[Part]:
    if isinstance(table, Frame):
        yield range(1, len(table.table) + 1), [_as_text(table, name, table.table[name]) for name in names]
    elif table.name.lower().endswith(_PARQUET):
        yield from _parquet_parts(table, names)
    else:
        yield from _json_parts(table, names)


def _as_text(table: Table, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        if pa.types.is_dictionary(cells.type):  # Arrow cannot decode Polars' categories in one step
            cells = cells.cast(TEXT)
        return cells.cast(pa.string()).fill_null("").cast(TEXT)
    except pa.ArrowException as error:
        raise InputError(f'{table}: the column "{name}" holds {cells.type}, not text or numbers.') from error


@contextmanager
def _parquet(file: File) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with opened(file) as stream, ParquetFile(stream) as parquet:
            yield parquet
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from error


def _parquet_parts(file: File, names: list[str]) -> Iterator[Part]:
    line = 1
    with _parquet(file) as parquet:
        for batch in parquet.iter_batches(_ROWS_AT_ONCE, columns=list(dict.fromkeys(names))):
            cells = [_as_text(file, name, pa.chunked_array([batch[name]])) for name in names]
            yield range(line, line := line + len(batch)), cells


def _json_parts(file: File, names: list[str]) -> Iterator[Part]:
    line = 1
    with reading(file) as advance:
        for text in blocks(file, encoding_of(file), advance=advance):
            records = _objects(file, text, line)
            cells = [[_json_cell(record.get(name)) for record in records.values()] for name in names]
            yield np.fromiter(records, np.int64), [pa.chunked_array([column], TEXT) for column in cells]
            line += text.count("\n")


def _objects(file: File, text: str, first_line: int) -> dict[int, dict[str, Any]]:
    """By line."""
    records = {}
    for number, line in enumerate(text.split("\n"), first_line):
        if not line.strip():
            continue
        try:
            records[number] = _decode(line)
        except (ValueError, RecursionError):
            records[number] = None
        if not isinstance(records[number], dict):
            raise InputError(
                f'{file}, line {number}: this is not one JSON object, like {{"user": 1, "item": 2, "rating": 4}}. '
                'Save the file as JSON Lines; in pandas, with to_json(orient="records", lines=True).'
            )
    return records


def _json_cell(value: object) -> str:
    if isinstance(value, list):  # such as a book's authors
        return ", ".join(map(_json_cell, value))
    return "" if value is None else str(value)
