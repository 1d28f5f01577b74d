"""Statements that every click runs. SQLAlchemy writes their SQL once, and the driver then runs it directly."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import ClauseElement, Connection, Select
from sqlalchemy.exc import DBAPIError


class Prebuilt:
    """`columns` are those that an insert or update sets. No value is converted, so SQLite's booleans are 0 and 1."""

    def __init__(self, statement: ClauseElement, columns: Sequence[str] = ()) -> None:
        self._statement, self._columns = statement, list(columns)
        self._sql: dict[str, str] = {}

    def run(self, connection: Connection, values: Mapping[str, object]) -> tuple[Sequence[Any], int]:
        """Return the rows that were selected, and how many were changed."""
        dialect = connection.dialect
        if dialect.name not in self._sql:
            by_name = type(dialect)(paramstyle="named") if dialect.positional else dialect  # type: ignore[call-arg]
            self._sql[dialect.name] = str(self._statement.compile(dialect=by_name, column_keys=self._columns))
        try:
            with closing(connection.connection.cursor()) as cursor:
                cursor.execute(self._sql[dialect.name], values)
                return (cursor.fetchall() if isinstance(self._statement, Select) else ()), cursor.rowcount
        except dialect.loaded_dbapi.Error as error:
            connection.invalidate()  # it may be broken
            raise DBAPIError(None, None, error) from error
