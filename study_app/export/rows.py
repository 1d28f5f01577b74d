"""The rows of each tidy table, in the order of its columns. Each kind of page makes those of its own answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Subquery

from study_app.protocol.pages import PageKind
from study_app.storage import tidy, visits
from study_app.tidy.columns import DEMOGRAPHICS, FEEDBACK, FILLER, PARTICIPANTS, SURVEY, TidyTable
from study_app.tidy.names import score_name

Row = Sequence[Any]

WITHHELD = "[withheld]"

_REASON = PARTICIPANTS.names.index("exclusion_reason")
_KIND, _ANSWER = (SURVEY.names.index(name) for name in ("kind", "answer"))
_RECOMMENDER, _ITEM = (FEEDBACK.names.index(name) for name in ("recommender", "item_id"))


@dataclass(frozen=True)
class TidyRows:
    connection: Connection
    who: Subquery
    pages: Mapping[str, PageKind]
    popularity: Mapping[str, float]  # by item id

    def of(self, table: TidyTable) -> Iterator[Row]:
        if table is PARTICIPANTS:
            return tidy.participant_rows(self.connection, self.who, table.names)
        if table is DEMOGRAPHICS:
            return tidy.demographic_rows(self.connection, self.who)
        return self._with_list_properties(self._answers(table)) if table is FEEDBACK else self._answers(table)

    def _answers(self, table: TidyTable) -> Iterator[Row]:
        kinds = [kind for kind, page in self.pages.items() if page.table == table.name]
        for code, arm, step in visits.answered_steps(self.connection, tidy.staying(self.who), kinds):
            for cells in self.pages[step.kind].rows(step, arm):
                yield code, arm, *cells, step.answered_at, step.seconds

    def _with_list_properties(self, feedback: Iterator[Row]) -> Iterator[Row]:
        diversity = tidy.scores_ending(self.connection, self.who, "diversity")
        for row in feedback:
            name = row[_RECOMMENDER]
            if name == FILLER:
                yield *row, None, None
            else:
                yield *row, self.popularity.get(row[_ITEM]), diversity.get((row[0], score_name("diversity", name)))


def withholding_text(table: TidyTable, rows: Iterator[Row]) -> Iterator[Row]:
    """The rows with a mark in the place of whatever someone typed, which may identify a person."""
    for row in rows:
        if table is PARTICIPANTS:
            yield _withheld(row, _REASON)
        elif table is SURVEY and row[_KIND] == "text":
            yield _withheld(row, _ANSWER)
        else:
            yield row


def _withheld(row: Row, place: int) -> Row:
    return (*row[:place], row[place] and WITHHELD, *row[place + 1 :])
