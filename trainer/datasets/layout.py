"""Find the ratings, titles and links in a data set's name, a zip, a folder or beside one file."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trainer.errors import InputError, first_problem
from trainer.options.data import MOVIELENS, RatingsOptions
from trainer.sheets.files import File, check_size
from trainer.sheets.records import Frame, Table

_TABLE = r"\.(csv|tsv|dat|txt|parquet|pq|jsonl|ndjson)(\.gz)?"
_RATINGS = re.compile(rf"u\.data|[^.].*\.inter|((bx-book-)?ratings?|user_artists){_TABLE}", re.I)
_ITEM_NAMES = "movie|film|title|item|(bx-)?book|anime|artist|song|track|album|game|product|movie_title|movies_metadata"
_TITLES = re.compile(rf"[^.].*\.item|({_ITEM_NAMES})s?{_TABLE}", re.I)
_LINKS = re.compile(rf"links?{_TABLE}", re.I)
NETFLIX = re.compile(r"(mv_\d+|combined_data_\d+)\.txt", re.I)


@dataclass(frozen=True)
class Layout:
    options: RatingsOptions
    ratings: Sequence[Table]  # several for the Netflix Prize only
    titles: Sequence[File]  # those that may hold them, the likeliest first
    links: File | None


@contextmanager
def locate(source: object, **settings: Any) -> Iterator[Layout]:
    """The arguments are those of `read_ratings`. A zip is read in place, and stays open inside the block."""
    if not isinstance(source, str | Path | RatingsOptions):
        options = _options({"source": "a data frame"} | settings)
        yield Layout(options, [Frame.of(source)], [options.titles] if options.titles else [], options.links)
        return
    if isinstance(source, RatingsOptions):
        options = _options(dict(source) | settings)
    else:
        options = _options({"source": source if isinstance(source, str) else str(source.absolute())} | settings)
    path = Path(options.source).expanduser()
    if options.source.lower() in MOVIELENS:
        from trainer.datasets.download import download  # its libraries take longer to load than a small file

        path = download(options.source.lower(), options.download_url)
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Give a ratings file, a folder, a zip or one of {', '.join(MOVIELENS)}."
        )
    if path.name.lower().endswith((".tar", ".tar.gz", ".tgz")):
        raise InputError(f"{path} is a tar archive. Unpack it, and any archive inside it, and give the folder.")
    if path.is_dir():
        yield _layout(_find_ratings(path, _files_in(path)), options)
    elif path.suffix.lower() == ".zip":
        with _open_zip(path) as archive:
            members = [zipfile.Path(archive, name) for name in sorted(archive.namelist())]
            yield _layout(_find_ratings(path, members), options)
    else:
        yield _layout([path], options)


def _options(settings: dict[str, Any]) -> RatingsOptions:
    try:
        return RatingsOptions(**settings)
    except ValidationError as error:
        keys, problem = first_problem(error)
        raise InputError(": ".join([*keys, problem])) from None


def _files_in(folder: Path) -> list[Path]:
    """Three levels at most, and none below the ratings, where thousands of posters may lie."""
    files: list[Path] = []
    for pattern in ("*", "*/*", "*/*/*"):
        files += sorted(folder.glob(pattern))
        if any(_RATINGS.fullmatch(file.name) or NETFLIX.fullmatch(file.name) for file in files):
            break
    return files


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is cut short or is not a zip. Download or copy it again.") from error
    check_size(path, sum(member.file_size for member in members))
    if any(member.flag_bits & 1 or member.compress_type not in (0, 8, 12, 14) for member in members):
        raise InputError(f"{path} is encrypted or packed in an unusual way. Unpack it and give the folder.")
    return zipfile.ZipFile(path)


def _find_ratings(source: Path, files: Sequence[File]) -> Sequence[File]:
    netflix = [file for file in files if NETFLIX.fullmatch(file.name)]
    tables = [file for file in files if re.fullmatch(rf"[^.].*{_TABLE}", file.name, re.I)]
    found = [file for file in files if _RATINGS.fullmatch(file.name)]
    if netflix and not found:
        return [file for file in netflix if file.name.lower().startswith("combined")] or netflix
    found = found or [file for file in tables if not _TITLES.fullmatch(file.name) and not _LINKS.fullmatch(file.name)]
    if not found and len(tables) == 1:  # such as songs.csv, with a row for each play
        return tables
    if len(found) != 1:
        seen = f"several files that could be the ratings ({', '.join(map(str, found[:4]))})" if found else "no ratings"
        raise InputError(f"{source} holds {seen}. Give the path of the ratings file itself.")
    return found


def _layout(ratings: Sequence[File], options: RatingsOptions) -> Layout:
    first = ratings[0]
    folder: Any = first.parent  # the stubs lose the type of a zipped file's parent
    beside = [*folder.iterdir(), *(folder.parent.iterdir() if folder.name == "training_set" else ())]
    beside = [file for file in beside if file.name != first.name]
    beside.sort(key=lambda file: (file.stem != first.stem, file.suffix != first.suffix, file.name))
    titles, links = ([file for file in beside if names.fullmatch(file.name)] for names in (_TITLES, _LINKS))
    return Layout(
        options, ratings, [options.titles] if options.titles else titles, options.links or next(iter(links), None)
    )
