"""The rows of each tidy table, in the order of its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Subquery

from study_app.settings import Settings
from study_app.storage import tidy
from study_app.tidy.columns import FILLER, PARTICIPANTS
from study_app.tidy.names import CONTROL
from trainer.items import Item

Rows = Iterator[Sequence[Any]]


@dataclass(frozen=True)
class TidyRows:
    connection: Connection
    who: Subquery
    settings: Settings
    items: dict[str, Item]

    def participants(self) -> Rows:
        return tidy.participant_rows(self.connection, self.who, [column.name for column in PARTICIPANTS.columns])

    def ratings(self) -> Rows:
        stored = tidy.answer_rows(self.connection, self.who, ["question"], ["position", "item_id", "rating"])
        for code, arm, position, item_id, rating, at, seconds in stored:
            item = self.items[item_id]
            yield code, arm, position, item_id, item.title, item.year, rating, at, seconds

    def feedback(self) -> Rows:
        columns = ["position", "item_id", "known", "verdict", "fallback", "own_rank", "control_rank", "filler_rank"]
        stored = tidy.answer_rows(self.connection, self.who, ["recommendation"], columns)
        for code, arm, position, item_id, known, verdict, fallback, own, control, filler, at, seconds in stored:
            item = self.items[item_id]
            shown = position, item_id, item.title, item.year, known, verdict
            for name, rank, fell_back in ((arm, own, fallback), (CONTROL, control, 0), (FILLER, filler, 0)):
                if rank:
                    yield code, arm, name, rank, *shown, fell_back, at, seconds

    def survey(self) -> Rows:
        columns = ["kind", "position", "text", "point", "instructed", "rating"]
        stored = tidy.answer_rows(self.connection, self.who, ["before", "after", "check"], columns)
        for code, arm, stage, position, text, point, instructed, rating, at, seconds in stored:
            if stage == "check":
                asked = f"check_{position}", "check", f"Choose {instructed}."
                yield code, arm, stage, *asked, str(rating), rating == instructed, at, seconds
            else:
                question = self.settings.survey[stage][position - 1]
                yield code, arm, stage, question.id, question.kind, question.text, text, point, at, seconds
