"""Abstracts that inform without swaying: whole sentences, and none on reviews, awards or takings."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from trainer.catalogue.titles import tidy

_ABBREVIATIONS = "Mrs?|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Bros|Inc|Co|Corp|Ltd|Lt|Col|Gen|Sgt|Capt|Rev|Sen|Gov|No|Vol|Pt|vs?|lit"
_SENTENCE_END = re.compile(r"""[.!?…]["'”’)]* (?=["'“‘(¿¡]*(\w))|[。！？]""")
_NOT_AN_END = re.compile(rf"\b(?:{_ABBREVIATIONS}|[A-Z]|a\.k\.a|e\.g|i\.e|Ph\.D)\. $")
_LONGEST_ABBREVIATION = 12  # characters, with room to see where its word begins
_HAS_VERB = re.compile(r"\b(is|was|are)\b")
_PRAISE = re.compile(  # words that can go while their sentence stays
    r"""\b(?: (an?)\ )? (?:
      (?:(?:Academy\ |Emmy\ )?Award | Oscar | (?:Pulitzer\ |Booker\ |Nobel\ )?Prize) [-\ –] (?:winning|nominated)
      | (?:critically[-\ ])?acclaimed (?!\ (?:by|for|as|and|upon|on)\b) | best[-\ ]?selling
    ),?\ (?=(\w))
    | \ and\ cult\ classic""",
    re.I | re.X,
)
_REVIEWS = (
    "reviews|reviewers|critics|(film|literary) critic .* (wrote|called|said|named|gave)|acclaim(ed)?|panned|lauded",
    "critical(ly)? (and|success|praise|recept|respons|reaction|fail|disappoint|well|favou?rite|hit).*",
    r"praised? (for|by|as|the|its|going|was)|(was|were|been|widely|received|earned) (\w+ )?(praised?|critici[sz]ed)",
    "(well|poorly|positively|negatively|favou?rably|warmly)[- ]received|standing ovation",
    "(mixed|positive|negative|poor|lukewarm) (reception|responses?)|rotten tomatoes|metacritic|cinemascore|roger ebert",
    "cult (following|classic|film|status|hit|favou?rite)|(regarded|considered|ranked|hailed) .*(best|greatest|worst)",
    "(films?|movies|novels|books) (of all time|ever made|ever written)|(considered|as) an? (masterpiece|classic)",
)
_AWARD_NAMES = re.compile(  # only with their capitals
    r"\b(Awards?|Oscars|Golden (Globes?|Lion|Bear|Raspberry)|BAFTAs?|Razzies?|Emmys|Palme d.Or|Jury Prize"
    "|Best (Picture|Director|Actor|Actress|Film|Supporting|Original|Adapted|Foreign|Animated|Documentary)"
    r"|[Ww](on|inning) .{0,60}Prize|[Aa]warded .{0,60}Prize)\b"
)
_AWARDS = (
    "oscar (for|nomination)|an oscar|awards|nominations|nominated for|(won|winning|awarded) .{0,60}award",
    r"(received|won|earned|garnered|numerous|several|many) (\w+ )?accolades",
    "national (film registry|board of review)|american film institute",
)
_TAKINGS = (
    "box[- ]office|gross(ed|ing|es)|sleeper hit|flop(ped)?|underperformed|best[- ]?sellers?|million copies",
    "(commercial|financial)(ly)? (and critical )?(success|fail|flop|disappoint|hit|unsuccess|bomb).*",
    "(earned|earning|made|making|took|taking) .{0,30}[$£€].{0,60}(worldwide|budget|domestically|globally)",
    r"(film|movie|novel|book|it) (was|became|proved) (an? )?(\w+ )?(success|successful|hit(?! by))",
    "(its|(film|movie)['’]s) success|success of the (film|movie)|most successful (film|movie)s?",
)
_RECEPTION = re.compile(rf"\W(?:{'|'.join(_REVIEWS + _AWARDS + _TAKINGS)})\b")  # for lower case: re.I is much slower


def make_abstract(text: str, length: int, *, drop_reception: bool = True) -> str:
    """As many of the first sentences as fit in `length` characters. An overlong first one is cut at a word."""
    kept: Iterable[str] = sentences(tidy(text))
    if drop_reception:
        kept = filterfalse(_is_reception, (_PRAISE.sub(_unpraised, sentence) for sentence in kept))
    abstract = ""
    for sentence in kept:
        if len((abstract + sentence).rstrip()) > length:
            return abstract.rstrip() or sentence[: length - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"
        abstract += sentence
    return abstract.rstrip()


def sentences(text: str) -> Iterator[str]:
    """Each with the space that follows it. They are found as they are needed, as most of a long text is not."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        so_far = text[start : end.end()]
        in_title = not start and so_far.endswith(("! ", "? ")) and not _HAS_VERB.search(so_far)
        in_brackets = so_far.count("(") > so_far.count(")") and ")" in text[end.end() :]
        abbreviated = _NOT_AN_END.search(so_far[-_LONGEST_ABBREVIATION:])
        if not ((end[1] or "").islower() or abbreviated or in_title or in_brackets):
            yield so_far
            start = end.end()
    if start < len(text):
        yield text[start:]


def _is_reception(sentence: str) -> bool:
    return bool(_RECEPTION.search(f" {sentence.lower()}") or _AWARD_NAMES.search(sentence))


def _unpraised(praise: re.Match[str]) -> str:
    article, next_letter = praise.groups()
    if not article:
        return ""
    return f"{article[0]}n " if next_letter.lower() in "aeiou" else f"{article[0]} "
