"""Titles as people read them: "Matrix, The (1999)" is "The Matrix", of 1999."""

import html
import re
import unicodedata
from dataclasses import dataclass

_YEAR = re.compile(r"\s*[(（]((?:18|19|20)\d\d)(?:\s*[-–]\s*(?:\d{4})?)?[)）]+$")
_ASIDE = re.compile(r"(?<=\S)(?<![ :,][oO]r)\s+\(((?:[^()]|\([^()]*\))*)\)$")
_NUMBERED_IN_SERIES = re.compile(r"(.+?),? #\d.*")
_PART = re.compile(r"(Part|Vol\.?|Volume|Episode|Season) \w+")
_MOVED_ARTICLE = re.compile(
    r"(.+), (The|A|An|La|Le|Les|L'|Il|El|Der|Das|Los|Las|Un|Une|Una|Ein|Eine|Den|Det|Het|De|Os)"
)
_MOVED_WORD = re.compile(r"([^,]+), (Die|I|O|Lo|En)")  # articles too, but not in "Die, Mommie, Die"
_MOVED_BEFORE_SUBTITLE = re.compile(r"([^:]+), (The|A|An)((?::| -) .+)")
_ALSO_KNOWN = re.compile(r"a\.?k\.?a\b", re.I)
_GOES_ON = re.compile(r"(and|or|but|of|for|from|with|without|to|in|on|at|by|about|that|who|when|if) ")
_ENTITY = re.compile(r"&(#\d+|#x[0-9a-fA-F]+|[a-zA-Z]{2,8});")


@dataclass(frozen=True, slots=True)
class Title:
    name: str
    year: int | None = None
    series: str | None = None  # stated as in "Catching Fire (The Hunger Games, #2)"


def parse_title(text: str) -> Title:
    """Split off the year, a series and other names in brackets, and put a moved article back in front."""
    name = tidy(text)
    year, series, part = None, None, ""
    if (dated := _YEAR.search(name)) and dated.start():
        name, year = name[: dated.start()], int(dated[1])
    asides: list[str] = []
    while aside := _ASIDE.search(name):
        name = name[: aside.start()]
        if dated := _YEAR.fullmatch(aside[0]):
            year = year or int(dated[1])
        elif numbered := _NUMBERED_IN_SERIES.fullmatch(aside[1]):
            series = numbered[1]
        elif _PART.fullmatch(aside[1]):
            part = f": {aside[1]}"
        else:
            asides.insert(0, aside[1])
    if moved := _MOVED_ARTICLE.fullmatch(name) or _MOVED_WORD.fullmatch(name) or _MOVED_BEFORE_SUBTITLE.fullmatch(name):
        start, article, *subtitle = moved.groups()
        name = "".join([article, "" if article == "L'" else " ", start, *subtitle])
    kept = [f" ({aside})" for aside in asides if not _is_another_name(aside, dated=year is not None)]
    return Title("".join([name, part, *kept]), year, series)


def _is_another_name(aside: str, *, dated: bool) -> bool:
    """Brackets are part of a title, except in MovieLens's form "Title (Original title) (year)".

    Even there, words that go on with the title's own phrase belong to it.
    """
    if _ALSO_KNOWN.match(aside) or _MOVED_ARTICLE.fullmatch(aside):
        return True
    return dated and not _GOES_ON.match(aside)


def without_brackets(name: str) -> str:
    """For comparing titles, which may differ in a note on the edition."""
    while name.endswith(")") and (aside := _ASIDE.search(name)):
        name = name[: aside.start()]
    return name


def tidy(text: str) -> str:
    """Single spaces, composed accents, and characters in place of the entities and escapes that scraped data has."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text.replace("\0", "").replace('\\"', '"'))
    return unicodedata.normalize("NFC", " ".join(text.split()))
