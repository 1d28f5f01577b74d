"""The rows of each tidy table, in the order of its columns. Each kind of page makes those of its own answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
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
    popularity: Callable[[str], float | None]  # of an item id
    without_codes: Callable[[str], str]
    typed_text: bool  # if not, whatever someone typed is withheld, as it may identify a person

    def of(self, table: TidyTable) -> Iterator[Row]:
        if table is PARTICIPANTS:
            people = tidy.participant_rows(self.connection, self.who, table.names)
            return people if self.typed_text else (_changed(row, _REASON, _withhold) for row in people)
        if table is DEMOGRAPHICS:
            return tidy.demographic_rows(self.connection, self.who)
        rows = self._answers(table)
        if "question" in table.names:
            place = table.names.index("question")
            rows = (_changed(row, place, self.without_codes) for row in rows)
        if table is SURVEY and not self.typed_text:
            return (_changed(row, _ANSWER, _withhold) if row[_KIND] == "text" else row for row in rows)
        return self._with_list_properties(rows) if table is FEEDBACK else rows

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
                yield *row, self.popularity(row[_ITEM]), diversity.get((row[0], score_name("diversity", name)))


def _changed(row: Row, place: int, change: Callable[[str], str]) -> Row:
    return (*row[:place], row[place] and change(row[place]), *row[place + 1 :])


def _withhold(_: str) -> str:
    return WITHHELD
