"""Abstracts that inform without swaying: whole sentences, and none on reviews, awards or takings."""

import re

from trainer.catalogue.titles import tidy

_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Ft Jr Sr Bros Inc Co Corp Ltd Lt Col Gen Sgt Capt Rev Sen Gov No Vol Pt vs lit"
)
_SENTENCE_END = re.compile(r"""[.!?…]["'”’)]* (?=["'“‘(¿¡]*(\w))|[。！？]""")
_NOT_AN_END = re.compile(rf"\b(?:{_ABBREVIATIONS.replace(' ', '|')}|[A-Z]|a\.k\.a|e\.g|i\.e|Ph\.D)\. $")
_HAS_VERB = re.compile(r"\b(is|was|are)\b")
_PRAISE = re.compile(
    r"\b(?:(an?) )?(?:(?:(?:Academy |Emmy |Grammy )?Award|Oscar|(?:Pulitzer |Booker |Nobel )?Prize)[- –](?:winning|nominated)"
    r"|(?:critically[- ])?acclaimed|best[- ]?selling),? (?=(\w))",
    re.I,
)
_RECEPTION = re.compile(
    r"""\b(?:
      reviews | reviewers | critics | critical(?:ly)?\ (?:and|acclaim\w*|success\w*|praise\w*|recept\w*|respons\w*
        |reaction\w*|fail\w*|disappoint\w*|well|derided|reviled|favou?rite|hit|darling) | acclaim | panned | lauded
      | praise[ds]?\ (?:for|by|as|the|its|going|was) | (?:was|were|widely|received|earned|with)\ (?:\w+\ )?(?:praised?|criticized|criticised)
      | (?:well|poorly|positively|negatively|favou?rably|warmly)[- ]received | (?:mixed|positive|negative|poor|lukewarm)\ (?:recept|respons)\w+
      | Rotten\ Tomatoes | Metacritic | CinemaScore | Roger\ Ebert | cult\ (?:following|classic|film|status|hit|favou?rite)
      | (?:greatest|best|worst|finest|top)\ (?:[\w-]+\ ){0,4}(?:films?|movies|novels|books)\ (?:of|ever|in|by) | of\ all\ time | masterpiece\ (?:of|by)
      | National\ (?:Film\ Registry|Board\ of\ Review) | American\ Film\ Institute
      | (?-i:Awards?|Oscars|Golden\ (?:Globes?|Lion|Bear|Raspberry)|BAFTAs?|Razzies?|Emmys?|Palme\ d.Or|Jury\ Prize|Pulitzer
        |Best\ (?:Picture|Director|Act(?:or|ress)|Film|Supporting|Original|Adapted|Foreign|Animated|Documentary))
      | Oscar\ (?:for|nomin\w+) | (?:an|the)\ Oscar | awards | accolades | nominations | nominated\ for | (?:won|winning|awarded)\ .{0,60}\b(?:award|(?-i:Prize|Prix))
      | box[- ]office | gross(?:ed|ing|es) | (?:commercial|financial)(?:ly)?\ (?:and\ critical\ )?(?:success|fail|flop|disappoint|hit|unsuccess|bomb)\w*
      | (?:earn\w+|made|making|took|taking)\ .{0,30}[$£€].{0,60}\b(?:worldwide|budget|domestically|globally) | (?:against|on)\ (?:an?|its)\ .{0,40}budget
      | sleeper\ hit | flop(?:ped)? | underperform\w+ | best[- ]?sellers? | million\ copies | (?:film|movie)s?\ success | success\ of\ the\ (?:film|movie)
      | (?:film|movie|it)\ (?:was|became|proved)\ (?:an?\ )?(?:\w+\ )?(?:success|successful|hit) | its\ success | (?:film|movie)['’]s\ success
    )\b""",
    re.I | re.X,
)


def make_abstract(text: str, length: int, *, drop_reception: bool = True) -> str:
    """As many of the first sentences as fit in `length` characters. An overlong first one is cut at a word."""
    kept = sentences(tidy(text))
    if drop_reception:
        kept = [_PRAISE.sub(_unpraised, sentence) for sentence in kept]
        kept = [sentence for sentence in kept if not _RECEPTION.search(sentence)]
    abstract = ""
    for sentence in kept:
        if len((abstract + sentence).rstrip()) > length:
            return abstract.rstrip() or sentence[: length - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"
        abstract += sentence
    return abstract.rstrip()


def sentences(text: str) -> list[str]:
    """Each with the space that follows it."""
    starts = [0]
    for end in _SENTENCE_END.finditer(text):
        so_far = text[starts[-1] : end.end()]
        in_title = not starts[-1] and so_far.endswith(("! ", "? ")) and not _HAS_VERB.search(so_far)
        in_brackets = so_far.count("(") - so_far.count(")") > 0 and ")" in text[end.end() :]
        if not ((end[1] or "").islower() or _NOT_AN_END.search(so_far[-12:]) or in_title or in_brackets):
            starts.append(end.end())
    return [text[start:stop] for start, stop in zip(starts, [*starts[1:], len(text)], strict=True) if start < stop]


def _unpraised(praise: re.Match[str]) -> str:
    article, next_letter = praise.groups()
    return f"{article[0]}{'n' * (next_letter.lower() in 'aeiou')} " if article else ""
