"""Details from the researcher's own folder: details.csv, posters/<id>.<ext> and, optionally, credit.txt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from trainer.catalogue.catalogue import Entry
from trainer.catalogue.joining import match_ids
from trainer.catalogue.posters import MAX_BYTES, BadImage, store_poster
from trainer.catalogue.titles import tidy
from trainer.errors import InputError
from trainer.items import Credit
from trainer.parallel import for_each
from trainer.sheets.files import read_text

_NOT_IMAGES = (".db", ".ini", ".txt", ".xmp", ".json")


class Folder:
    def __init__(self, path: Path, posters: Path) -> None:
        if not path.is_dir():
            raise InputError(f'{path} is not a folder. The details come from "wikipedia", "tmdb", a folder or "none".')
        self.posters = posters
        files = {file.name.lower(): file for file in path.iterdir()}
        self.table = files.get("details.csv", path / "details.csv")
        self._images, self._credit = files.get("posters"), files.get("credit.txt")

    def describe(self, entries: Sequence[Entry]) -> list[Entry]:
        by_stem = defaultdict(list)
        for file in self._images.iterdir() if self._images else ():
            if file.suffix.lower() not in _NOT_IMAGES and file.is_file():
                by_stem[unicodedata.normalize("NFC", file.stem)].append(file)  # macOS takes accents apart
        # An id may hold characters that a file name cannot, such as "/"; those are percent-encoded.
        stems = [entry.id if entry.id in by_stem else quote(entry.id, safe=" ") for entry in entries]
        found = match_ids(stems, by_stem)
        files = list(found.values())
        names = for_each(lambda number: self._store(files[number]), len(files), "Checking posters")
        posters = dict(zip(found, names, strict=True))
        return [replace(entry, poster=posters.get(stem)) for entry, stem in zip(entries, stems, strict=True)]

    def credits(self) -> list[Credit]:
        """One for each line. A web address that ends a line becomes its link."""
        text = read_text(self._credit) if self._credit else ""
        lines = (re.fullmatch(r"(.+?)(?:\s+(https?://\S+))?", tidy(line)) for line in text.split("\n"))
        return [Credit(line[1], line[2]) for line in lines if line]

    def _store(self, files: list[Path]) -> str:
        if len(files) > 1:
            raise InputError(f"{min(files)} and {max(files).name} are posters of the same item. Remove one.")
        try:
            with files[0].open("rb") as file:
                return store_poster(self.posters, file.read(min(files[0].stat().st_size, MAX_BYTES) + 1))
        except BadImage as fault:
            raise InputError(f"{files[0]} {fault}. Replace or remove it.") from fault
