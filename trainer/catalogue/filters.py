"""The paper's filters, with a record of what each one removed."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from trainer.catalogue.catalogue import Entry, Series
from trainer.catalogue.series import ALONE, group_series
from trainer.catalogue.titles import Title
from trainer.errors import InputError
from trainer.options.data import CatalogueOptions

log = logging.getLogger(__name__)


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
        self.dropped: dict[str, tuple[Entry, ...]] = {}

    def before_details(self, users: int) -> None:
        options = self.options
        if excluded := set(options.exclude):
            self._drop("on the exclude list", lambda entry: entry.id in excluded)
        if not all(entry.title for entry in self.entries):
            self._drop("no title", lambda entry: not entry.title)
        if options.min_year and not any(entry.year for entry in self.entries):
            log.warning("No item has a year, so min_year is not applied.")
        elif options.min_year:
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

    def one_per_series(self, described: Sequence[Entry]) -> tuple[Series, ...]:
        """`described` includes items dropped for want of details, whose titles can still reveal a series."""
        if not self.options.one_per_series:
            return ()
        corrections = {item: (name.strip() or ALONE,) for item, name in self.options.series.items()}
        stated = [corrections.get(entry.id, entry.series) for entry in described]
        names = group_series([Title(entry.title, entry.year) for entry in described], stated)
        left = {entry.id for entry in self.entries}
        members = defaultdict(list)
        for name, entry in zip(names, described, strict=True):
            if name and entry.id in left:
                members[name].append(entry)
            if not name and (given := self.options.series.get(entry.id, "")).strip().casefold() not in ("", ALONE):
                log.warning('Only %s is in the series "%s". Spell it as the contact sheet does.', entry.title, given)
        chosen = [self._choose(name, entries) for name, entries in members.items() if len(entries) > 1]
        others = {entry.id for series in chosen for entry in series.dropped}
        self._drop("another of its series is kept", lambda entry: entry.id in others)
        return tuple(sorted(chosen, key=lambda series: -series.kept[0].count))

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


def _refuse(setting: str, ids: Collection[str], problem: str) -> None:
    if ids:
        raise InputError(f"The catalogue's setting {setting} names {', '.join(sorted(ids)[:10])}: {problem}.")
