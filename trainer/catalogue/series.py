"""Group items into series, by what the sources state and otherwise by their titles."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from scipy.cluster.hierarchy import DisjointSet

from trainer.catalogue.sequels import franchise_of, related
from trainer.catalogue.titles import Title

ALONE = "none"  # stated for an item that is in no series, whatever its title suggests


def group_series(titles: Sequence[Title], stated: Sequence[Sequence[str]] | None = None) -> list[str | None]:
    """Each title's series, or None if no other title shares one with it.

    `stated` lists the series that sources give each title; of several, the one with most members counts. Titles
    never move an item out of its stated series. They do add the others to it.
    """
    stated = stated or [(title.series,) if title.series else () for title in titles]
    sizes = Counter(name.casefold() for names in stated for name in names)
    spelling = {name.casefold(): name for names in reversed(stated) for name in names}
    keys = [max(sorted(map(str.casefold, names)), key=sizes.__getitem__, default="") for names in stated]
    made = {ALONE}
    for members in _by_titles(titles, [index for index, key in enumerate(keys) if key != ALONE]):
        if known := Counter(keys[member] for member in members if keys[member]):
            key = known.most_common(1)[0][0]
        else:
            name = _name([titles[member] for member in members])
            while name.casefold() in made:
                name += " (another)"
            made.add(key := name.casefold())  # a stated series of this name is the same one
            spelling.setdefault(key, name)
        for member in members:
            keys[member] = keys[member] or key
    sizes = Counter(keys)
    return [spelling[key] if key not in ("", ALONE) and sizes[key] > 1 else None for key in keys]


def _by_titles(titles: Sequence[Title], indices: list[int]) -> list[list[int]]:
    groups = DisjointSet(indices)
    for first, *others in related({index: titles[index] for index in indices}):
        for other in others:
            groups.merge(first, other)
    return sorted(sorted(group) for group in groups.subsets() if len(group) > 1)


def _name(titles: list[Title]) -> str:
    first = min(titles, key=lambda title: title.year or 9999).name
    places = zip(*(re.findall(r"[^\s:]+", title.name) for title in titles), strict=False)
    words = [place[0] for place in takewhile(lambda place: len(set(place)) == 1, places)]
    shared = re.sub(r"( (and|the|The|-|Part|Vol\.?|Chapter))+$", "", " ".join(words))
    return franchise_of(first) or (shared if shared not in ("", "The") else first)
