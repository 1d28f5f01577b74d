"""Find items from what someone types, forgiving typos, accents, articles, word order and an unfinished last word.

Each typed word is compared with the catalogue's distinct words, which are far fewer letters than its titles.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from trainer.items import Item

MOST_LETTERS, MOST_WORDS = 200, 8  # of a query; the rest is not read
LETTERS_FOR_ONE_TYPO, LETTERS_FOR_TWO_TYPOS = 3, 6
UNFINISHED = 0.9  # how well a word matches its own beginning, where 1 is the whole word
LEAST_MATCH = 0.55  # of the typed letters, on average: an item that matches less is not suggested

# Among items that match about equally, these decide. Each is the most that it can add to the match.
WHOLE_TITLE_BONUS = 0.3
SHORT_TITLE_BONUS = 0.1
POPULARITY_BONUS = 0.15
TITLE_START_BONUS = 0.03
ARTICLE_BONUS = 0.02

_ARTICLES = frozenset(["the", "a", "an", "der", "die", "das", "ein", "eine", "le", "la", "les", "el", "los", "il"])
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": " and ", "'": "", "’": ""}
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")  # accents, once they are apart from their letters
)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces: a sign is a word


def plain_words(text: str) -> list[str]:
    """The words in lower case, without accents or punctuation."""
    return _WORD.findall(unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS))


class TitleSearch:
    """An index of the items' titles, years and further facts. `counts` are their numbers of ratings."""

    def __init__(self, items: Sequence[Item], counts: ArrayLike | None = None) -> None:
        titles = [plain_words(item.title) for item in items]
        words = [_searchable(item, title) for item, title in zip(items, titles, strict=True)]
        self._vocabulary = sorted(set().union(*words))
        self._by_length = sorted(self._vocabulary, key=len)
        holders = defaultdict(list)
        for column, own in enumerate(words):
            for word in own:
                holders[word].append(column)
        self._holders = {word: np.array(columns, np.int32) for word, columns in holders.items()}

        joined = [_run_together(title) for title in titles]
        self._by_title = np.array(sorted(range(len(items)), key=joined.__getitem__), np.intp)
        self._titles = sorted(joined)
        self._lengths = np.array([max(len(title), 1) for title in joined])
        popularity = np.log1p(np.zeros(len(items)) if counts is None else np.asarray(counts, float))
        self._popularity = popularity / popularity.max(initial=1)

    def find(self, query: str, limit: int = 8) -> list[int]:
        """The columns of the items that fit best, best first. There are none if nothing comes close."""
        words = plain_words(query[:MOST_LETTERS])
        if not words:
            return []
        typed, words = _run_together(words), words[:MOST_WORDS]
        matches = self._matches(words)
        needed = [place for place, word in enumerate(words) if word not in _ARTICLES] or list(range(len(words)))
        letters = np.array([len(words[place]) for place in needed], np.float32)
        match = (matches[needed] * letters[:, None]).sum(axis=0) / letters.sum()

        starts = self._by_title[_starting_with(self._titles, typed)]  # also "spiderman" for "Spider-Man", and back
        whole = starts[self._lengths[starts] == len(typed)]
        match[starts] = np.maximum(match[starts], UNFINISHED) + TITLE_START_BONUS
        match[whole] = 1 + WHOLE_TITLE_BONUS

        found = np.flatnonzero(match >= LEAST_MATCH)
        lengths = self._lengths[found]
        score = (
            match[found]
            + SHORT_TITLE_BONUS * np.minimum(lengths, len(typed)) / np.maximum(lengths, len(typed))
            + POPULARITY_BONUS * self._popularity[found]
            + ARTICLE_BONUS * matches[:, found].min(axis=0)
        )
        columns: list[int] = found[np.argsort(-score, kind="stable")[:limit]].tolist()
        return columns

    def _matches(self, words: list[str]) -> NDArray[np.float32]:
        """Typed words × items: how well the item's closest word matches, from 0 to 1."""
        matches = np.zeros((len(words), len(self._titles)), np.float32)
        for place, word in enumerate(words):
            typos = _typos_allowed(word)
            shortest = bisect_left(self._by_length, len(word) - typos, key=len)
            longest = bisect_left(self._by_length, len(word) + typos + 1, key=len)
            similar = self._by_length[shortest:longest]
            close = _close(word, similar, similar, 1)
            if place == len(words) - 1:
                same_initial = self._vocabulary[_starting_with(self._vocabulary, word[0])]
                close += _close(word, [each[: len(word)] for each in same_initial], same_initial, UNFINISHED)
            for likeness, found in sorted(close):  # the closest last, so that it stands
                matches[place, np.concatenate([self._holders[each] for each in found])] = likeness
        return matches


def _close(word: str, spellings: list[str], words: list[str], weight: float) -> list[tuple[float, list[str]]]:
    """The `words` whose `spellings` are close to the word, grouped by the share of its letters that are right."""
    groups = defaultdict(list)
    for _, typos, place in extract(word, spellings, scorer=OSA.distance, score_cutoff=_typos_allowed(word), limit=None):
        groups[weight * (1 - typos / len(word))].append(words[place])
    return list(groups.items())


def _typos_allowed(word: str) -> int:
    if word.isdecimal() or len(word) < LETTERS_FOR_ONE_TYPO:
        return 0
    return 1 if len(word) < LETTERS_FOR_TWO_TYPOS else 2


def _searchable(item: Item, title: list[str]) -> set[str]:
    words = {*title, *(_NUMERALS[word] for word in title if word in _NUMERALS)}
    if "-" in item.title:
        words.update(plain_words(item.title.replace("-", "")))
    if item.year:
        words.add(str(item.year))
    return words.union(*map(plain_words, item.facts.values()))


def _run_together(words: list[str]) -> str:
    """Without spaces, and without an article in front."""
    return "".join(words[1:] if len(words) > 1 and words[0] in _ARTICLES else words)


def _starting_with(ascending: list[str], start: str) -> slice:
    return slice(bisect_left(ascending, start), bisect_left(ascending, start + "\U0010ffff"))
