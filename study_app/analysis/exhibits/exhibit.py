"""One table of the results."""

from dataclasses import dataclass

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
