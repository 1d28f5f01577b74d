"""The codebook and the Frictionless data package, both from the columns' definitions."""

from collections.abc import Iterator, Sequence
from typing import Any

from study_app.tidy.columns import PARTICIPANTS, TidyColumn, TidyTable

CODEBOOK_COLUMNS = tuple(TidyColumn(name, "string", "") for name in ("file", "column", "type", "values", "description"))


def codebook_rows(tables: Sequence[TidyTable]) -> Iterator[tuple[str, ...]]:
    for table in tables:
        for column in table.columns:
            yield f"{table.name}.csv", column.name, column.type, " | ".join(map(str, column.values)), column.description


def data_package(title: str, created: str, tables: Sequence[TidyTable]) -> dict[str, Any]:
    return {
        "profile": "tabular-data-package",
        "name": "study-export",
        "title": title,
        "description": "A text cell that a spreadsheet could run as a formula, or that starts with ', has a ' added.",
        "created": created,
        "resources": [_resource(table) for table in tables],
    }


def _resource(table: TidyTable) -> dict[str, Any]:
    schema: dict[str, Any] = {"fields": [_field(column) for column in table.columns], "primaryKey": list(table.key)}
    if table is not PARTICIPANTS:
        key = list(PARTICIPANTS.key)
        schema["foreignKeys"] = [{"fields": key, "reference": {"resource": PARTICIPANTS.name, "fields": key}}]
    return {
        "profile": "tabular-data-resource",
        "name": table.name,
        "path": f"{table.name}.csv",
        "description": table.description,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",  # the registered name; the files start with a byte order mark
        "dialect": {"delimiter": ",", "quoteChar": '"', "doubleQuote": True},
        "schema": schema,
    }


def _field(column: TidyColumn) -> dict[str, Any]:
    field: dict[str, Any] = {"name": column.name, "type": column.type, "description": column.description}
    if column.type == "datetime":
        field["format"] = "%Y-%m-%dT%H:%M:%S.%fZ"
    if column.values:
        field["constraints"] = {"enum": list(column.values)}
    return field
