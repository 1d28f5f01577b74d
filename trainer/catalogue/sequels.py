"""Which titles look like parts of one series. In doubt they do not, as a false match loses an item."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from trainer.catalogue.titles import Title, without_brackets

MOST_YEARS_APART = 7
MOST_YEARS_APART_IF_NUMBERED = 30

_ORDINAL = r"(?:\d\d?|[ivx]+|one|two|three|four|five|six|deux)"
_END = r"(?=$|:| - )"
_SEQUEL_WORDS = "returns|reloaded|revolutions|rises|forever|begins|resurrection|strikes back|(?:rides|strikes) again"
_COUNTED = "no|number|act|level|part|world war|(?:king |pope )?(?:richard|henry|edward|george|elizabeth|john paul)"
_DOCUMENTARY = "making of|: the (?:true |untold |real )?story of|: behind the|: inside |portrait of|documentary"
_SIGNS = {  # each pattern captures the stem that the series would share
    "numbered": re.compile(
        rf"(?!(?:{_COUNTED}) \w+{_END})(.+?)(?:[:,]| -)? "
        rf"(?:(?:part|pt|vol|volume|chapter|episode|season|series|(?<=[:,-] )book) {_ORDINAL}\b"
        rf"|(?:[23]|ii|iii|iv|vi|vii|viii){_END}|(?:ii|iii|iv) )"
    ),
    "suffixed": re.compile(rf"(.+?) (?:[14-9]|v|ix|x|3-?d|too|two|{_SEQUEL_WORDS}){_END}"),
    "prefixed": re.compile(r"(?:return of|return to|revenge of|son of|bride of|curse of) (?:the )?(\S+ .+)"),
    "subtitled": re.compile(rf"(?!.*(?:{_DOCUMENTARY}))(.+?)(?::| -) ."),
    "subtitled twice": re.compile(r"(.+?: .+?)(?::| -) ."),
    "adventure": re.compile(r"(\S+ \S+(?: \S+)?) and the ."),
}
_WORD, _NO_PART_OF_A_NAME = re.compile(r"\w+"), re.compile(r"[^\w\s:,/-]")
_HERO = re.compile(r"(captain|detective|inspector|agent|dr|mr) ")


@dataclass(frozen=True, order=True)
class _Work:
    year: int
    index: int
    name: str
    has_article: bool


def related(titles: Mapping[int, Title], *, films: bool) -> Iterator[list[int]]:
    """Sets of titles, by their keys, that belong together. The sets may overlap. `films` adds known franchises."""
    franchises = defaultdict(list)
    stems: dict[str, dict[str, list[_Work]]] = defaultdict(lambda: defaultdict(list))
    works = []
    for index, title in titles.items():
        name = _plain(title.name)
        if films and (franchise := _franchise(name)):
            franchises[franchise].append(index)
        else:
            has_article = title.name.startswith("The ") and " Saga" not in title.name
            works.append(_Work(title.year or 0, index, name, has_article))
    for work in works:
        for sign, pattern in _SIGNS.items() if " " in work.name else ():
            if (found := pattern.match(work.name)) and (stem := _stem(found[1])):
                stems[stem][sign].append(work)
    for work in works:
        if (stem := _stem(work.name)) in stems:
            stems[stem]["original"].append(work)
    for work in works:  # "Toy Story of Terror", once "Toy Story 2" has shown that there is a series
        words = _words(work.name)
        for stem in (" ".join(words[:length]) for length in range(2, len(words))):
            if stem in stems and any(numbered.year < work.year for numbered in stems[stem]["numbered"]):
                stems[stem]["extended"].append(work)
    yield from franchises.values()
    for stem, signs in stems.items():
        yield from ([work.index for work in series] for series in _series(stem, signs))


def _series(stem: str, signs: dict[str, list[_Work]]) -> Iterator[list[_Work]]:
    sure = bool(signs["numbered"])
    sequels = [work for sign, works in signs.items() if sign not in ("original", "adventure") for work in works]
    for run in _runs(sequels, MOST_YEARS_APART_IF_NUMBERED if sure else 2 * MOST_YEARS_APART):
        original = max((work for work in signs["original"] if _may_precede(work, run[0])), default=None)
        if original and (sure or _follows(stem, original, run)):
            yield [original, *run]
        elif sure or _stands_without_original(stem, run):
            yield run
    yield from (run for run in _runs(signs["adventure"], MOST_YEARS_APART) if len({w.name for w in run}) > 1)


def _may_precede(original: _Work, sequel: _Work) -> bool:
    """A sequel may lose the article, as "Incredibles 2" does, but does not gain one."""
    gains_article = sequel.has_article and not original.has_article
    return (original.year <= sequel.year or not sequel.year) and not gains_article


def _follows(stem: str, original: _Work, run: list[_Work]) -> bool:
    """For titles with no number. In the same year, it is a making-of or an imitation."""
    soon = not original.year or 0 < run[0].year - original.year <= MOST_YEARS_APART
    distinctive = " " in stem or (len(run) > 1 and not stem.isdecimal())
    return soon and distinctive and (len(run) > 2 or original.has_article == run[0].has_article)


def _stands_without_original(stem: str, run: list[_Work]) -> bool:
    """Two bare words before a colon are mostly a person: a comedian, a singer or a biography's subject."""
    words = len(stem.split())
    if all(work.has_article for work in run):
        words += 1
    if _HERO.match(stem):
        return words > 1
    return words > 2 or (words == 2 and " " not in stem and len(run) > 2)


def _runs(works: list[_Work], most_years_apart: int) -> Iterator[list[_Work]]:
    works = sorted(set(works))
    start = 0
    for end in range(1, len(works) + 1):
        if end == len(works) or 0 < works[end - 1].year < works[end].year - most_years_apart:
            yield works[start:end]
            start = end


def _stem(name: str) -> str:
    return " ".join(_words(name)).removesuffix(" saga").removesuffix(" the movie")


def _words(name: str) -> list[str]:
    return _WORD.findall(name)


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFKD", without_brackets(name).casefold().replace("³", " 3").replace("²", " 2"))
    name = _NO_PART_OF_A_NAME.sub("", name.replace("&", " and ").replace("–", "-"))
    return " ".join(name.split()).removeprefix("the ")


def franchise_of(title: str) -> str | None:
    return _franchise(_plain(title))


def _franchise(plain_name: str) -> str | None:
    names, pattern = _franchises()
    found = pattern.fullmatch(plain_name)
    return names[found.lastindex - 1] if found and found.lastindex else None


@cache
def _franchises() -> tuple[list[str], re.Pattern[str]]:
    lines = files(__package__).joinpath("franchises.txt").read_text("utf-8").splitlines()
    rows = [line.split(" = ") for line in lines if line and not line.startswith("#")]
    return [name for name, _ in rows], re.compile("|".join(f"({rule.replace('(', '(?:')})" for _, rule in rows))
