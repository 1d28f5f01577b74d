"""What the dashboard shows, summed up from the tidy tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Connection,
    Result,
    Row,
    RowMapping,
    Select,
    Subquery,
    and_,
    case,
    func,
    literal,
    or_,
    select,
)

from study_app.storage.tables import TALLY_COLUMNS, scores, slots, steps
from study_app.storage.tidy import FLAGS
from study_app.tidy.flow import Flow
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Tallies


@dataclass(frozen=True)
class Finishers:
    """The participants who count in the results."""

    tallies: Tallies
    seconds: NDArray[np.float64]
    finished_at: NDArray[np.float64]


def headcounts(connection: Connection, who: Subquery) -> Sequence[RowMapping]:
    """How many `people` are alike in arm, progress and flags."""
    names = "arm", "progress", "finished", "under_way", *(f"flag_{name}" for name in FLAGS)
    return _count_alike(connection, select(*(who.c[name] for name in names))).mappings().all()


def stopping_points(connection: Connection, who: Subquery) -> Sequence[Sequence[Any]]:
    """How many unfinished `people` are at each page. Of the withdrawn, only the number of steps is known."""
    idle = and_(who.c.progress == "in_progress", who.c.under_way == 0)
    query = (
        select(who.c.arm, who.c.steps_done, steps.c.kind, steps.c.position, idle.label("idle"))
        .outerjoin_from(who, steps, and_(steps.c.participant == who.c.id, steps.c.number == who.c.steps_done))
        .where(who.c.finished == 0)
    )
    return _count_alike(connection, query).all()


def finishers(connection: Connection, who: Subquery, flows: dict[str, Flow]) -> Finishers:
    """Read one row for each, with their scores as further columns. `flows` go into the tallies as they are."""
    scored = {"seconds": who.c.question_seconds, "pages": who.c.question_pages} | {
        name: select(scores.c.value).where(scores.c.participant == who.c.id, scores.c.name == name).scalar_subquery()
        for name in connection.scalars(select(scores.c.name).distinct())
    }
    numbers = [who.c.finished_at, who.c.seconds, *(who.c[name] for name in TALLY_COLUMNS), *scored.values()]
    with connection.execute(select(who.c.arm, *numbers).where(who.c.progress == "completed")) as result:
        layout = [("arm", "O"), *((f"number {place}", "f8") for place in range(len(numbers)))]
        rows = np.fromiter(iter(result.cursor.fetchone, None), layout)  # the driver's plain tuples, in half the time
    columns = (rows[name] for name, _ in layout)
    arm, finished_at, seconds = next(columns).astype(str), next(columns), next(columns)
    ratings, own, control = (
        np.column_stack([next(columns) for _ in names]).astype(np.int64)
        for names in (RATING_COUNTS, FEEDBACK_COUNTS, FEEDBACK_COUNTS)
    )
    return Finishers(
        Tallies(arm, ratings, own, control, dict(zip(scored, columns, strict=True)), flows), seconds, finished_at
    )


def ratings_by_item(connection: Connection, who: Subquery) -> Sequence[Row[Any]]:
    """How many `people` gave each rating to each item, by arm. Here and below, only those who completed count."""
    query = _of_finishers(who, steps.c.item_id, steps.c.rating).where(steps.c.kind == "question")
    return _count_alike(connection, query).all()


def choices_by_item(connection: Connection, who: Subquery) -> Sequence[Row[Any]]:
    """How many `people` chose each item of a grid, pair or search page (`value` 1), and how many did not (0)."""
    query = (
        select(who.c.arm, slots.c.item_id, slots.c.value)
        .join_from(who, slots, slots.c.participant == who.c.id)
        .where(who.c.progress == "completed", slots.c.item_id.is_not(None))
    )
    return _count_alike(connection, query).all()


def feedback_by_item(connection: Connection, who: Subquery) -> Sequence[Row[Any]]:
    """How many `people` gave each feedback on each item, by the `recommender` that listed it."""
    judged = _of_finishers(who, steps.c.item_id, steps.c.known, steps.c.verdict)
    further = judged.join(slots, and_(slots.c.participant == steps.c.participant, slots.c.number == steps.c.number))
    lists = (
        judged.add_columns(who.c.arm.label("recommender")).where(steps.c.own_rank.is_not(None)),
        judged.add_columns(literal(CONTROL).label("recommender")).where(steps.c.control_rank.is_not(None)),
        further.add_columns(slots.c.recommender).where(slots.c.recommender.is_not(None)),
    )
    return [row for query in lists for row in _count_alike(connection, query)]


def _of_finishers(who: Subquery, *columns: ColumnElement[Any]) -> Select[Any]:
    query = select(who.c.arm, *columns).join_from(who, steps, steps.c.participant == who.c.id)
    return query.where(who.c.progress == "completed")


def _count_alike(connection: Connection, query: Select[Any]) -> Result[Any]:
    """The query's distinct rows, each with the number of `people` who have it."""
    rows = query.subquery()
    return connection.execute(select(rows, func.count().label("people")).group_by(*rows.c))


def search(
    connection: Connection, who: Subquery, *, text: str, by_recruitment_id: bool, arm: str, show: str, page: slice
) -> Sequence[RowMapping]:
    """The participants whose codes contain `text`: an exact match first, then the newest.

    `show` is a progress, "under_way", "idle", a flag, "flagged", "test" or empty.
    """
    query = select(who)
    if text:
        searched = [who.c.code]
        if by_recruitment_id:
            searched += [who.c.receipt, who.c.recruitment_id, who.c.session_id]
        exact = or_(*(func.lower(column) == text.lower() for column in searched))
        query = query.where(or_(*(column.icontains(text, autoescape=True) for column in searched)))
        query = query.order_by(case((exact, 0), else_=1))
    if arm:
        query = query.where(who.c.arm == arm)
    if show:
        conditions = {name: who.c[f"flag_{name}"] == 1 for name in FLAGS}
        conditions["flagged"] = or_(*conditions.values())
        conditions["under_way"] = and_(who.c.progress == "in_progress", who.c.under_way == 1)
        conditions["idle"] = and_(who.c.progress == "in_progress", who.c.under_way == 0)
        chosen = conditions.get(show, who.c.progress == show)
        query = query.where(who.c.kind == "test" if show == "test" else and_(chosen, who.c.kind != "test"))
    return connection.execute(query.order_by(who.c.id.desc()).slice(page.start, page.stop)).mappings().all()


def person(connection: Connection, who: Subquery, code: str) -> RowMapping | None:
    return connection.execute(select(who).where(who.c.code == code)).mappings().first()
