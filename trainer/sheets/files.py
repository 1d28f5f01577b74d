"""A plain, gzipped or zipped file as blocks of whole lines in UTF-8."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from trainer.errors import InputError

File = Path | zipfile.Path

MAX_BYTES = 8 * 10**9
BLOCK_BYTES = 2**23


def size(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def check_size(file: File | str, unpacked: int) -> None:
    if unpacked > MAX_BYTES:
        raise InputError(f"{file} holds more than {MAX_BYTES / 1e9:g} GB, which is the limit. Use part of the data.")


@contextmanager
def opened(file: File) -> Iterator[IO[bytes]]:
    if not file.is_file():
        raise InputError(f"{file} is missing, or is not a file.")
    check_size(file, size(file))
    try:
        with file.open("rb") as stream:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if file.name.lower().endswith(".gz") else stream
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file} is damaged or cut short ({error}). Download or copy it again.") from error


def encoding_of(file: File) -> str:
    with opened(file) as stream:
        start = stream.read(BLOCK_BYTES)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f'{file} is a workbook or an archive. Save the table as "CSV UTF-8".')
    match = from_bytes(start, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise InputError(f'{file} is not text in a known encoding. Save it as "CSV UTF-8".')
    return match.encoding


def blocks(file: File, encoding: str, length: int = BLOCK_BYTES) -> Iterator[str]:
    """Whole lines, each ending in a line feed."""
    read = 0
    with opened(file) as stream, io.TextIOWrapper(stream, encoding) as text:
        try:
            while block := text.read(length):
                rest = text.readline(BLOCK_BYTES)
                if len(rest) == BLOCK_BYTES:
                    raise InputError(f"{file} has a line of over {BLOCK_BYTES:,} characters, so it is not a table.")
                block = (block + rest) if read else (block + rest).removeprefix("\ufeff")
                check_size(file, read := read + len(block))
                yield block if block.endswith("\n") else block + "\n"
        except UnicodeError as error:
            raise InputError(f'{file} is not {encoding} text throughout. Save it as "CSV UTF-8".') from error
