"""Merging the lists that a participant judges into one blind sequence."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from random import Random


def merge(lists: Sequence[Sequence[str]], spare: Iterable[str], random: Random) -> tuple[list[str], list[str]]:
    """Return the lists' items in random order, and the fillers among them.

    An item in several lists stands once. Fillers, taken from `spare`, make up for it, so that everybody in an arm
    judges the same number of items.
    """
    listed = dict.fromkeys(chain(*lists))
    missing = sum(map(len, lists)) - len(listed)
    fillers = list(islice((item for item in spare if item not in listed), missing))
    shown = [*listed, *fillers]
    random.shuffle(shown)
    return shown, fillers


def rank_in(ranking: Sequence[str], item: str) -> int | None:
    return ranking.index(item) + 1 if item in ranking else None
