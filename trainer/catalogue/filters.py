"""The paper's filters, with a record of what each one removed."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence

from trainer.catalogue.catalogue import Entry, Series
from trainer.catalogue.series import ALONE, group_series, series_key
from trainer.catalogue.titles import Title, parse_title, without_brackets
from trainer.errors import InputError
from trainer.options.data import PAPERS_MIN_YEAR, CatalogueOptions
from trainer.title_search import plain_words

log = logging.getLogger(__name__)

NEARLY_ALL = 0.85  # of the items must have a year for the default min_year to apply


def default_min_ratings(users: int) -> int:
    """3 for the smallest MovieLens, 10 for ML-1M and 50 for ML-25M."""
    return max(1, round(math.sqrt(users) / 8))


class Filters:
    def __init__(self, entries: list[Entry], options: CatalogueOptions) -> None:
        ids = {entry.id for entry in entries}
        for setting in ("include", "exclude", "series"):
            _refuse(setting, set(getattr(options, setting)) - ids, "not in the ratings. Use the contact sheet's ids")
        _refuse("include", set(options.include) & set(options.exclude), "under exclude too. Keep one")
        _refuse("include", {e.id for e in entries if not e.title} & set(options.include), "without a title. Add one")
        self.entries, self.options = entries, options
        self._titled = [entry for entry in entries if entry.title]
        self.dropped: dict[str, tuple[Entry, ...]] = {}

    def before_details(self, users: int) -> None:
        options = self.options
        if excluded := set(options.exclude):
            self._drop("on the exclude list", lambda entry: entry.id in excluded)
        if not all(entry.title for entry in self.entries):
            self._drop("no title", lambda entry: not entry.title)
        if self._filters_by_year():
            if not all(entry.year for entry in self.entries):
                self._drop("no year", lambda entry: not entry.year)
            self._drop(f"before {options.min_year}", lambda entry: (entry.year or 0) < options.min_year)
        fewest = options.min_ratings or default_min_ratings(users)
        if fewest > 1:
            self._drop(f"fewer than {fewest} ratings", lambda entry: entry.count < fewest)

    def after_details(self) -> None:
        if self.options.require_poster:
            self._drop("no poster", lambda entry: not entry.poster)
        if self.options.require_abstract:
            self._drop("no abstract", lambda entry: not entry.abstract)

    def one_per_work(self) -> None:
        """Keep one of the copies of a work, so that nobody is recommended what they were just asked about."""
        others = {entry.id for copies in _copies(self.entries) for entry in self._choose("", copies).dropped}
        if others:
            self._drop("another copy of it is kept", lambda entry: entry.id in others)

    def one_per_series(self, described: Sequence[Entry], *, films: bool) -> tuple[Series, ...]:
        """Group those that passed the first filters (`described`), and then all: an original that a filter removed
        can be the only link between its sequels, but an obscure namesake must not break up a series.
        """
        if not self.options.one_per_series:
            return ()
        stated = {entry.id: entry.series for entry in (*self._titled, *described)}
        stated |= {item: (name.strip() or ALONE,) for item, name in self.options.series.items()}
        for entries in (described, self._titled):
            titles = [Title(entry.title, entry.year) for entry in entries]
            names = group_series(titles, [stated[entry.id] for entry in entries], films=films)
            series = {entry.id: name for entry, name in zip(entries, names, strict=True)}
            stated |= {item: (name,) for item, name in series.items() if name}
        self._join_named_titles(series)
        members = defaultdict(list)
        for entry in self.entries:
            if name := series[entry.id]:
                members[name].append(entry)
        chosen = [self._choose(name, entries) for name, entries in members.items() if len(entries) > 1]
        others = {entry.id for series in chosen for entry in series.dropped}
        self._drop("another of its series is kept", lambda entry: entry.id in others)
        return tuple(sorted(chosen, key=lambda series: -series.kept[0].count))

    def _filters_by_year(self) -> bool:
        total, dated = len(self.entries), sum(entry.year is not None for entry in self.entries)
        is_default = self.options.min_year == PAPERS_MIN_YEAR
        if self.options.min_year and (not dated or (is_default and dated < NEARLY_ALL * total)):
            log.warning("Of %s items, %s have a year, so min_year is not applied.", f"{total:,}", f"{dated:,}")
            return False
        return bool(self.options.min_year)

    def _join_named_titles(self, series: dict[str, str | None]) -> None:
        """A correction that names no series may name an item: the most rated of that title, or the one of that year."""
        corrected = self.options.series
        known = {series_key(series[entry.id] or "") for entry in self.entries if entry.id not in corrected}
        for item, given in corrected.items():
            if series_key(given) in {*known, "", ALONE}:
                continue
            title = parse_title(given)
            namesakes = [
                entry
                for entry in self.entries
                if series_key(entry.title) == series_key(title.name)
                and title.year in (None, entry.year)
                and entry.id not in corrected
            ]
            if namesakes:
                named = max(namesakes, key=lambda entry: entry.count)
                own, joined = series.get(item), series[named.id] or named.title
                followers = [other for other, name in series.items() if own and name == own]
                series.update(dict.fromkeys([item, named.id, *followers], joined))
            elif not series.get(item):
                log.warning('Item %s stands alone, as no series or kept item is called "%s".', item, given)

    def _choose(self, name: str, entries: Sequence[Entry]) -> Series:
        entries = sorted(entries, key=lambda entry: -entry.count)
        kept = [entry for entry in entries if entry.id in self.options.include] or entries[:1]
        return Series(name, tuple(kept), tuple(entry for entry in entries if entry not in kept))

    def _drop(self, reason: str, fails: Callable[[Entry], bool]) -> None:
        failing = {entry.id: entry for entry in self.entries if fails(entry)}
        for item in self.options.include:
            if included := failing.pop(item, None):
                log.info("%s is kept because it is included (%s).", included.title, reason)
        self.dropped[reason] = tuple(sorted(failing.values(), key=lambda entry: -entry.count))
        self.entries = [entry for entry in self.entries if entry.id not in failing]
        if not self.entries:
            counts = "; ".join(f"{reason}: {len(entries):,}" for reason, entries in self.dropped.items())
            raise InputError(
                f"The filters leave no item ({counts}). Check the data, or relax the catalogue's settings."
            )


def _copies(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """The sets of entries that are one work. "(Book 1)" and "(Book 2)" after one title are two."""
    works = defaultdict(list)
    for entry in entries:
        works[_work(entry)].append(entry)
    for copies in (copies for copies in works.values() if len(copies) > 1):
        volumes = defaultdict(list)
        for entry in copies:
            volumes[tuple(re.findall(r"\d+", entry.title.removeprefix(without_brackets(entry.title))))].append(entry)
        yield from [copies] if len(volumes.keys() - {()}) <= 1 else volumes.values()


def _work(entry: Entry) -> Hashable:
    """What the copies of a work share. Editions have one author, whatever their year; remakes differ in the year."""
    if entry.author and not entry.director and not entry.imdb_id:
        title = re.sub(r": an? (novel|memoir)$", "", without_brackets(entry.title), flags=re.I)
        return _spelling(title), "".join(sorted(_spelling(entry.author)))  # "Doe, J.K." is "J. K. Doe"
    return entry.title.casefold(), entry.year, _spelling(entry.director), entry.tmdb_id or entry.imdb_id


def _spelling(text: str) -> str:
    return "".join(plain_words(text)) or text


def _refuse(setting: str, ids: Collection[str], problem: str) -> None:
    if ids:
        raise InputError(f"The catalogue's setting {setting} names {', '.join(sorted(ids)[:10])}: {problem}.")
