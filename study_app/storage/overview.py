"""What the dashboard shows, summed up from the tidy tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Row, RowMapping, Subquery, and_, case, func, or_, select

from study_app.storage.tables import TALLY_COLUMNS, steps
from study_app.storage.tidy import FLAGS
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Tallies


@dataclass(frozen=True)
class Finishers:
    """The participants who count in the results, in the order in which they finished."""

    tallies: Tallies
    seconds: NDArray[np.float64]
    finished_at: NDArray[np.float64]


def headcounts(connection: Connection, who: Subquery) -> Sequence[RowMapping]:
    """How many `people` are alike in arm, progress, steps done and flags."""
    names = "arm", "progress", "steps_done", "finished", "under_way", *(f"flag_{name}" for name in FLAGS)
    groups = select(*(who.c[name] for name in names)).subquery()
    return connection.execute(select(groups, func.count().label("people")).group_by(*groups.c)).mappings().all()


def finishers(connection: Connection, who: Subquery) -> Finishers:
    fields = [("arm", "O"), ("finished_at", "f8"), ("seconds", "f8"), *((name, "i8") for name in TALLY_COLUMNS)]
    query = select(*(who.c[name] for name, _ in fields)).where(who.c.progress == "completed")
    with connection.execute(query) as result:
        rows = np.fromiter(iter(result.cursor.fetchone, None), fields)  # plain tuples, in half the time
    rows = rows[np.argsort(rows["finished_at"], kind="stable")]
    counts = np.column_stack([rows[name] for name in TALLY_COLUMNS])
    ends = np.cumsum([len(RATING_COUNTS), len(FEEDBACK_COUNTS)])
    return Finishers(Tallies(rows["arm"].astype(str), *np.hsplit(counts, ends)), rows["seconds"], rows["finished_at"])


def answers_by_item(connection: Connection, who: Subquery, kind: str) -> Sequence[Row[Any]]:
    """How many `people` gave each answer to each item, among those who count in the results."""
    lists = steps.c.own_rank.is_not(None).label("own"), steps.c.control_rank.is_not(None).label("control")
    answer = [steps.c.rating] if kind == "question" else [steps.c.known, steps.c.verdict, *lists]
    groups = (
        select(steps.c.item_id, who.c.arm, *answer)
        .join_from(who, steps, steps.c.participant == who.c.id)
        .where(who.c.progress == "completed", steps.c.kind == kind)
        .subquery()
    )
    return connection.execute(select(groups, func.count().label("people")).group_by(*groups.c)).all()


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
