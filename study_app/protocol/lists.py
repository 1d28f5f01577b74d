"""Merging the arm's list with the control list."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple


class Entry(NamedTuple):
    column: int
    own_rank: int | None
    control_rank: int | None
    filler_rank: int | None


def merge(own: Sequence[int], gain_order: Iterable[int], asked: Collection[int], random: Random) -> list[Entry]:
    """Shuffle both lists into twice the length of one: an item in both stands once, and fillers make up for it."""
    unasked = (int(column) for column in gain_order if column not in asked)
    control = list(islice(unasked, len(own)))
    listed = list(dict.fromkeys([*own, *control]))
    fillers = list(islice((column for column in unasked if column not in own), 2 * len(own) - len(listed)))
    entries = [Entry(column, *(_rank(column, each) for each in (own, control, fillers))) for column in listed + fillers]
    random.shuffle(entries)
    return entries


def _rank(column: int, ranking: Sequence[int]) -> int | None:
    return ranking.index(column) + 1 if column in ranking else None
