"""What the admin pages show, summed up from the tidy tables. `who` is always a selection of `tidy.people`."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    Select,
    Subquery,
    Table,
    and_,
    case,
    func,
    or_,
    select,
)

from study_app.storage.tables import TALLY_COLUMNS, scores, slots, steps
from study_app.storage.tidy import FLAGS
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import FEEDBACK_COUNTS, RATING_COUNTS, Numbers, Tallies

Alike = Counter[tuple[Any, ...]]  # how many people have each distinct row

_SEED_PART = 2**31  # of a seed, so that the sum of many fits a database's integer


class Addable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Total = TypeVar("Total", bound=Addable)


class RunningTotals:
    """Totals over those who completed, which a worker keeps between one page and the next.

    A finisher's answers never change, so only those who have finished since are read. If the earlier ones are no longer
    the same people, as after an exclusion or a withdrawal, all are read again.
    """

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[float, tuple[Any, ...], Any]] = {}  # last finish, fingerprint, total

    def read(
        self, connection: Connection, who: Subquery, name: Hashable, query: Callable[[Connection, Subquery], Total]
    ) -> Total:
        """Return `query` of the completed among `who`. The `name` stands for `who`. The connection is a snapshot."""
        until, fingerprint, kept = self._kept.get((name, query), (0.0, None, None))
        completed, earlier = who.c.progress == "completed", who.c.finished_at <= until
        sums = func.count(), func.sum(who.c.id), func.sum(who.c.seed % _SEED_PART)  # seeds are random
        found = select(func.max(who.c.finished_at), *sums, *(each.filter(earlier) for each in sums)).where(completed)
        latest, *marks = connection.execute(found).one()
        of_all, of_earlier = tuple(marks[: len(sums)]), tuple(marks[len(sums) :])

        total: Total
        if kept is None or of_earlier != fingerprint:
            total = query(connection, select(who).where(completed).subquery())
        elif of_all != fingerprint:
            total = kept + query(connection, select(who).where(completed, ~earlier).subquery())
        else:
            total = kept
        self._kept[name, query] = latest or 0.0, of_all, total
        return total


@dataclass(frozen=True)
class Finishers:
    """A row for each, in any order, and their numbers by arm and each of `FLAGS`."""

    tallies: Tallies
    seconds: Numbers
    finished_at: Numbers
    headcounts: Alike

    def __add__(self, other: Self) -> Self:
        both = self.tallies, other.tallies
        names = both[0].scores | both[1].scores
        tallies = Tallies(
            np.concatenate([each.arm for each in both]),
            np.concatenate([each.ratings for each in both]),
            np.concatenate([each.own for each in both]),
            np.concatenate([each.control for each in both]),
            {name: np.concatenate([_score(each, name) for each in both]) for name in names},
        )
        seconds, finished_at = np.append(self.seconds, other.seconds), np.append(self.finished_at, other.finished_at)
        return type(self)(tallies, seconds, finished_at, self.headcounts + other.headcounts)


def _score(tallies: Tallies, name: str) -> Numbers:
    return tallies.scores.get(name, np.full(len(tallies.arm), np.nan))


def finishers(connection: Connection, who: Subquery) -> Finishers:
    """Read one row for each, with their scores as further columns."""
    names = connection.scalars(select(scores.c.name).where(scores.c.participant.in_(select(who.c.id))).distinct())
    scored = {"seconds": who.c.question_seconds, "pages": who.c.question_pages} | {
        name: select(scores.c.value).where(scores.c.participant == who.c.id, scores.c.name == name).scalar_subquery()
        for name in names
    }
    numbers = [who.c.seconds, who.c.finished_at, *(who.c[name] for name in TALLY_COLUMNS), *scored.values()]
    layout = [("arm", "O"), *((f"number {place}", "f8") for place in range(len(numbers)))]
    with connection.execute(select(who.c.arm, *numbers)) as result:
        rows = np.fromiter(iter(result.cursor.fetchone, None), layout)  # the driver's plain tuples, in half the time
    columns = (rows[name] for name, _ in layout)
    arm, seconds, finished_at = next(columns).astype(str), next(columns), next(columns)
    ratings, own, control = (
        np.column_stack([next(columns) for _ in counts]).astype(np.int64)
        for counts in (RATING_COUNTS, FEEDBACK_COUNTS, FEEDBACK_COUNTS)
    )
    tallies = Tallies(arm, ratings, own, control, dict(zip(scored, columns, strict=True)))
    flags = (who.c[f"flag_{name}"] for name in FLAGS)
    return Finishers(tallies, seconds, finished_at, _count_alike(connection, select(who.c.arm, *flags)))


def others(connection: Connection, who: Subquery) -> Alike:
    """Those who have not completed, by arm, progress, finished, under way, steps done, and their page if they have one.

    A page is its kind and its position.
    """
    their_page = and_(steps.c.participant == who.c.id, steps.c.number == who.c.steps_done)
    person = who.c.arm, who.c.progress, who.c.finished, who.c.under_way, who.c.steps_done
    query = select(*person, steps.c.kind, steps.c.position).outerjoin_from(who, steps, their_page)
    return _count_alike(connection, query.where(who.c.progress != "completed"))


def ratings_by_item(connection: Connection, who: Subquery) -> Alike:
    """By item, arm and rating."""
    query = _from_each(who, steps, steps.c.item_id, who.c.arm, steps.c.rating)
    return _count_alike(connection, query.where(steps.c.kind == "question"))


def choices_by_item(connection: Connection, who: Subquery) -> Alike:
    """By item, arm and whether it was chosen, for grids, pairs and searches."""
    query = _from_each(who, slots, slots.c.item_id, who.c.arm, slots.c.value)
    return _count_alike(connection, query.where(slots.c.item_id.is_not(None)))


def feedback_by_item(connection: Connection, who: Subquery) -> Alike:
    """By item, the recommender that listed it, known and verdict."""
    judged = steps.c.item_id, steps.c.known, steps.c.verdict
    further = _from_each(who, slots, judged[0], slots.c.recommender, *judged[1:]).where(
        slots.c.recommender.is_not(None)
    )
    their_step = and_(steps.c.participant == slots.c.participant, steps.c.number == slots.c.number)
    totals = _count_alike(connection, further.join(steps, their_step))

    lists = steps.c.own_rank.is_not(None), steps.c.control_rank.is_not(None)
    usual = _from_each(who, steps, who.c.arm, *judged, *lists).where(steps.c.kind == "recommendation")
    for (arm, item, known, verdict, *listed), people in _count_alike(connection, usual).items():
        for recommender in compress((arm, CONTROL), listed):
            totals[item, recommender, known, verdict] += people
    return totals


def _from_each(who: Subquery, table: Table, *columns: ColumnElement[Any]) -> Select[Any]:
    query = select(*columns).join_from(who, table, table.c.participant == who.c.id)
    # This repeats the join, and keeps SQLite from reading everybody's rows to find those of a few.
    return query.where(table.c.participant.in_(select(who.c.id).correlate(None)))


def _count_alike(connection: Connection, query: Select[Any]) -> Alike:
    rows = query.subquery()
    return Counter(
        {tuple(row[:-1]): row[-1] for row in connection.execute(select(rows, func.count()).group_by(*rows.c))}
    )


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
