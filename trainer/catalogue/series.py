"""Group items into series, by what the sources state and otherwise by their titles."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from scipy.cluster.hierarchy import DisjointSet

from trainer.catalogue.titles import Title

ALONE = "none"  # stated for an item that is in no series, whatever its title suggests

_ORDINAL = r"(?:\d\d?|[ivx]+|one|two|three|four|five|six|deux)"
_END = r"(?=$|:| - )"
_SEQUEL_WORDS = "returns|reloaded|revolutions|rises|forever|begins|resurrection|strikes back|(?:rides|strikes) again"
_NUMBERED = re.compile(
    rf"(.+?)(?:[:,]| -)? (?:(?:the )?(?:part|pt|vol|volume|chapter|episode|book|season|series) {_ORDINAL}\b"
    rf"|(?:[23]|ii|iii|iv|vi|vii|viii|2 ?1/2|2nd){_END}|(?:ii|iii|iv) )"
)
_HINTS = (  # weaker signs, which also fit unrelated titles
    re.compile(rf"(.+?) (?:[14-9]|v|ix|x|3-?d|too|two|{_SEQUEL_WORDS}){_END}"),
    re.compile(r"(?:return of|return to|revenge of|son of|bride of|curse of) (?:the )?(\S+ .+)"),
)
_SUBTITLED = re.compile(r"(.+?)(?::| -) .")
_ADVENTURE = re.compile(r"(\S+ \S+(?: \S+)?) and the .")
MOST_YEARS_APART = 15  # for titles linked by a weak sign alone


def group_series(titles: Sequence[Title], stated: Sequence[Sequence[str]] | None = None) -> list[str | None]:
    """Each title's series, or None if no other title shares one with it.

    `stated` lists the series that sources give each title; of several, the one with most members counts. Titles
    never move an item out of its stated series. They do add the others to it.
    """
    stated = stated or [(title.series,) if title.series else () for title in titles]
    sizes = Counter(name.casefold() for names in stated for name in names)
    spelling = {name.casefold(): name for names in reversed(stated) for name in names}
    keys = [max(sorted(map(str.casefold, names)), key=sizes.__getitem__, default=None) for names in stated]
    groups = DisjointSet(range(len(titles)))
    for members in _links(titles):
        for member in members:
            groups.merge(members[0], member)
    for group in groups.subsets():
        members = sorted(member for member in group if keys[member] != ALONE)
        known = Counter(key for member in members if (key := keys[member]))
        if len(members) > 1:
            first = titles[min(members, key=lambda member: titles[member].year or 9999)]
            key = known.most_common(1)[0][0] if known else f"\0{members[0]}"
            spelling.setdefault(key, _franchise(_plain(first.name)) or first.name)
            for member in members:
                keys[member] = keys[member] or key
    final = Counter(keys)
    names = {key: spelling[key] for key in final if key and key != ALONE and final[key] > 1}
    repeated = Counter(names.values())
    for number, key in enumerate([key for key, name in names.items() if repeated[name] > 1], 1):
        names[key] += f" ({number})"
    return [names.get(key or "") for key in keys]


@dataclass(frozen=True)
class _Work:
    index: int
    name: str
    year: int


def _links(titles: Sequence[Title]) -> Iterator[list[int]]:
    """Sets of titles that belong together."""
    named, franchises, numbered, hinted, subtitled, adventures = (defaultdict[str, list[_Work]](list) for _ in range(6))
    for index, title in enumerate(titles):
        work = _Work(index, _plain(title.name), title.year or 0)
        named[_stem(work.name)].append(work)
        if franchise := _franchise(work.name):
            franchises[franchise].append(work)
            continue
        for pattern, stems in (
            (_NUMBERED, numbered),
            *((hint, hinted) for hint in _HINTS),
            (_SUBTITLED, subtitled),
            (_ADVENTURE, adventures),
        ):
            if found := pattern.match(work.name):
                stems[_stem(found[1])].append(work)

    yield from ([work.index for work in works] for works in franchises.values())
    for stem in {**numbered, **hinted, **subtitled, **adventures}:
        sequels = numbered[stem] + hinted[stem] + subtitled[stem]
        sure = bool(numbered[stem])
        if len({work.name for work in adventures[stem]}) > 1:
            sequels += adventures[stem]
        for run in _runs(sequels, 2 * MOST_YEARS_APART if sure else MOST_YEARS_APART):
            distinctive = sure or " " in stem
            earlier = [work for work in named[stem] if work.year <= run[0].year or not run[0].year]
            if earlier:
                original = max(earlier, key=lambda work: work.year)
                gap = run[0].year - original.year
                if sure or gap <= (MOST_YEARS_APART if distinctive else 5):
                    run = [original, *run]
            if distinctive or len(run) > 2:
                yield [work.index for work in run]


def _runs(works: list[_Work], most_years_apart: int) -> Iterator[list[_Work]]:
    works = sorted(set(works), key=lambda work: (work.year, work.index))
    start = 0
    for end in range(1, len(works) + 1):
        if end == len(works) or works[end].year - works[end - 1].year > most_years_apart:
            yield works[start:end]
            start = end


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFKD", name.casefold().replace("³", " 3").replace("²", " 2"))
    name = re.sub(r"[^\w\s:,/-]", "", name.replace("&", " and ").replace("–", "-").replace("⁄", "/"))
    return " ".join(name.split()).removeprefix("the ")


def _stem(name: str) -> str:
    return " ".join(re.findall(r"\w+", name))


def _franchise(name: str) -> str | None:
    names, pattern = _franchises()
    found = pattern.fullmatch(name)
    return names[found.lastindex - 1] if found and found.lastindex else None


@cache
def _franchises() -> tuple[list[str], re.Pattern[str]]:
    lines = files(__package__).joinpath("franchises.txt").read_text("utf-8").splitlines()
    rows = [line.split(" = ") for line in lines if line and not line.startswith("#")]
    return [name for name, _ in rows], re.compile("|".join(f"({re.sub(r'[(]', '(?:', rule)})" for _, rule in rows))
