"""The one rule for what a command may write, and writing it whole or not at all.

A command replaces only what it wrote itself, and what nobody has changed since. A hidden record beside each output
holds the checksums that tell. Anything else needs `--force`. Inputs and a study's own files are never replaced.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import mkdtemp

from trainer.errors import InputError
from trainer.locks import Busy, locked
from trainer.old_outputs import written_without_record

SCRATCH = ".gslim-unfinished-"
PRIVATE = 0o600

# As paths from the study's folder, in lower case. A user's backups may lie in backups/ itself.
STUDY_FILES = (
    *("study.toml", "secret", "study.db", "study.db-*", ".study.db.*", "uses-postgresql"),
    *("withdrawn.txt", "withdrawals.json", ".withdrawals.json", "earlier-participants.json", "inherited-code"),
    *(".in-use", ".restoring", ".restoring/*", "contact-sheet.html"),
    *("bundle", "bundle/*", "cache", "cache/*", "translations", "translations/*"),
    *("backups", "backups/replaced-*", "backups/before-migration-*"),
)


@contextmanager
def writing(
    target: Path,
    command: str,
    *,
    folder: bool = False,
    names: Iterable[str] = (),
    force: bool = False,
    inputs: Iterable[Path | str | None] = (),
    private: bool = False,
    is_own: Callable[[Path], bool] | None = None,
) -> Iterator[Path]:
    """Yield a path to write to. If the block ends without an error, what it wrote there takes the place of `target`.

    The target is checked before the block and again after it, so long work belongs inside.

    command: who writes, such as "evaluate". Each kind of output has a name of its own.
    folder:  the output is a folder. Files of the command's last run that this one does not write are removed from
             it, and all others stay.
    names:   patterns for files that the folder will get, so that one in the way is noticed before the work.
    inputs:  the files and folders that the command reads. A name that is no path is passed over.
    private: only the owner may read the output.
    is_own:  for a file whose content tells whether this command wrote it. No record is kept then.
    """
    place = Path(os.path.realpath(target))
    base = place if folder else place.parent
    record = base / (f".gslim-{command}.json" if folder else f".{place.name}.gslim-{command}.json")
    sources = [Path(each).resolve() for each in inputs if each and Path(each).exists()]

    def check(files: Iterable[Path]) -> dict[Path, str]:
        """Refuse unless all of `files` may be written. Return the earlier output, with its checksums."""
        if is_own:
            own = {place: ""} if place.is_file() and is_own(place) else {}
        else:
            own = _earlier_output(place, command, record)
        for file in files:
            _check(file, is_own=file in own, force=force, sources=sources)
        return {file: digest for file, digest in own.items() if file not in sources and not _study_of(file)}

    _refuse_study_file(target)
    if not (nearest := next(each for each in place.parents if each.exists())).is_dir():
        raise InputError(f"{nearest} is a file, so nothing can be written inside it. Choose another place.")
    if folder and place.exists() and not place.is_dir():
        raise InputError(f"{target} is a file, and this output is a folder. Choose another name.")
    check([file for name in names for file in place.glob(name)] if folder else [place])
    place.parent.mkdir(parents=True, exist_ok=True)
    if base.is_dir() and folder:
        remove_abandoned(place.parent)  # where a first run, which had no folder yet, did its work

    with scratch(base if base.is_dir() else place.parent) as work:
        new = work / "new"
        new.mkdir()
        yield new if folder else new / place.name

        written = {base / file.relative_to(new): file for file in sorted(new.rglob("*")) if file.is_file()}
        own = check(written)
        for destination, file in written.items():
            if private:
                file.chmod(PRIVATE)
            elif destination.exists():
                shutil.copymode(destination, file)
            flush(file)
        if not is_own:
            # Both runs' checksums, so that whichever files an interruption leaves are known to the next run.
            entries = [*own.items(), *((destination, checksum(file)) for destination, file in written.items())]
            listed = [(file.relative_to(base).as_posix(), digest) for file, digest in entries]
            (new / record.name).write_text(json.dumps(listed), encoding="utf-8")
            flush(new / record.name)
            written = {record: new / record.name} | written
        if not base.exists():
            new.rename(base)
        elif folder:
            _exchange(written, leaving=sorted({*own, *filter(os.path.lexists, written)} - {record}), aside=work)
        else:
            for destination, file in written.items():
                file.replace(destination)
        flush(base)


def _earlier_output(place: Path, command: str, record: Path) -> dict[Path, str]:
    if not record.is_file():
        return {file: checksum(file) for file in written_without_record(place, command)}
    try:
        listed = [(record.parent / name, digest) for name, digest in json.loads(record.read_bytes())]
    except (ValueError, TypeError):
        return {}
    inside = {file for file, _ in listed if file.is_file() and file.resolve().is_relative_to(record.parent)}
    now = {file: checksum(file) for file in inside}
    return {file: digest for file, digest in listed if now.get(file) == digest}


def _check(file: Path, *, is_own: bool, force: bool, sources: list[Path]) -> None:
    _refuse_study_file(file)
    if not os.path.lexists(file):
        return
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a plain file, so it cannot be replaced. Choose another name.")
    for source in sources:
        if (file.exists() and file.samefile(source)) or (not is_own and file.resolve().is_relative_to(source)):
            raise InputError(f"{file} is among this command's inputs, which are never replaced. Choose another name.")
    if not is_own and not force:
        raise InputError(
            f"{file} exists, and this command did not write it, or it was changed since. "
            "Choose another name, or add --force to replace it."
        )


def _refuse_study_file(path: Path) -> None:
    if study := _study_of(path):
        raise InputError(
            f"{path} belongs to the study in {study}, whose own files are never written over. Choose another place."
        )


def _study_of(path: Path) -> Path | None:
    """The study whose own file this is, or would be: by the path as given, or by where its links lead."""
    for spelling in (Path(os.path.normpath(path.absolute())), Path(os.path.realpath(path))):
        for folder in spelling.parents:
            if (folder / "secret").is_file() and any((folder / name).exists() for name in ("study.toml", "study.db")):
                name = spelling.relative_to(folder)
                is_code = name.parts[0].endswith(".py") or (folder / name.parts[0] / "__init__.py").exists()
                if is_code or any(fnmatchcase(name.as_posix().lower(), pattern) for pattern in STUDY_FILES):
                    return folder
    return None


def _exchange(written: dict[Path, Path], leaving: list[Path], aside: Path) -> None:
    """All old files leave before a new one arrives, so that two runs never mix. An error puts them back."""
    moves = [(file, aside / str(number)) for number, file in enumerate(leaving)]
    moves += [(file, destination) for destination, file in written.items()]
    with ExitStack() as undo:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            is_new = not destination.exists()
            shutil.move(source, destination)
            if is_new:
                undo.callback(shutil.move, destination, source)
        undo.pop_all()


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A hidden, private folder for unfinished work. If the process is killed, the next one in `parent` removes it."""
    remove_abandoned(parent)
    try:
        work = Path(mkdtemp(prefix=SCRATCH, dir=parent))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(parent)) from error
    try:
        with locked(work / ".lock"):
            yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)


def remove_abandoned(parent: Path) -> None:
    for work in parent.glob(f"{SCRATCH}*"):
        with suppress(Busy, OSError):
            with locked(work / ".lock", refusal="Its process is still at work."):
                pass
            shutil.rmtree(work)


def flush(path: Path) -> None:
    """Make a file's content, or a folder's list of names, last through a power cut."""
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
