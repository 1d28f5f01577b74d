"""Group items into series, by what the sources state and otherwise by their titles."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from trainer.catalogue.sequels import franchise_of, related
from trainer.catalogue.titles import Title, without_brackets

ALONE = "none"  # stated for an item that is in no series, whatever its title suggests


def group_series(
    titles: Sequence[Title], stated: Sequence[Sequence[str]] | None = None, *, films: bool = True
) -> list[str | None]:
    """Each title's series, or None if no other title shares one with it.

    `stated` lists the series that sources give each title; of several, the one with most members counts. Titles
    never move an item out of its stated series. They do add the others to it. Only for `films` is the list of
    well-known film series consulted.
    """
    stated = stated or [(title.series,) if title.series else () for title in titles]
    sizes = Counter(series_key(name) for names in stated for name in names)
    spelling = {series_key(name): name for names in reversed(stated) for name in names}
    keys = [max(sorted(map(series_key, names)), key=sizes.__getitem__, default="") for names in stated]
    made = {ALONE}
    for members in _by_titles(titles, [index for index, key in enumerate(keys) if key != ALONE], films):
        if known := Counter(keys[member] for member in members if keys[member]):
            key = known.most_common(1)[0][0]
        else:
            name = _name([titles[member] for member in members], films)
            while series_key(name) in made:
                name += " (another)"
            made.add(key := series_key(name))  # a stated series of this name is the same one
            spelling.setdefault(key, name)
        for member in members:
            keys[member] = keys[member] or key
    sizes = Counter(keys)
    return [spelling[key] if key not in ("", ALONE) and sizes[key] > 1 else None for key in keys]


def _by_titles(titles: Sequence[Title], indices: list[int], films: bool) -> list[list[int]]:
    groups: dict[int, frozenset[int]] = {}
    for members in related({index: titles[index] for index in indices}, films=films):
        joined = frozenset(members).union(*(groups.get(member, ()) for member in members))
        groups |= dict.fromkeys(joined, joined)
    return sorted(sorted(group) for group in set(groups.values()) if len(group) > 1)


def _name(titles: list[Title], films: bool) -> str:
    """The words that the titles start with, or else the earliest title."""
    first = without_brackets(min(titles, key=lambda title: title.year or math.inf).name)
    places = zip(*(series_key(title.name.replace("&", "and")).split() for title in titles), strict=False)
    shared = sum(1 for _ in takewhile(lambda place: len(set(place)) == 1, places))
    ends = [word.end() for word in re.finditer(r"\w+|&", first)]
    least = 2 if first.startswith("The ") else 1
    start = first[: ends[shared - 1]] if least <= shared < len(ends) else first
    if films and (franchise := franchise_of(first)):
        return franchise
    return re.sub(r"(\W+(and|the|of|part|vol|volume|chapter))+$", "", start, flags=re.I)


def series_key(name: str) -> str:
    """The same for each way to type a series' name."""
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold()))
