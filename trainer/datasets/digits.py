"""A compiled parser for the usual large file, whose ids and ratings are plain digits.

It gives up at the first thing that is not so, and the general reader then reads the file or names the fault.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from trainer.sheets.files import File, byte_blocks, size
from trainer.sheets.header import Header

Columns = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]  # users' ids, items' ids, stars

_BLOCK_BYTES = 2**21
_SHORTEST_LINE = len("1,1,1\n")
_USER, _ITEM, _RATING, _OTHER = range(4)
_ZERO, _NINE, _POINT, _QUOTE, _CR, _LF = b'09."\r\n'


def read_digits(file: File, header: Header, to_stars: Callable[[str], float]) -> Columns | None:
    roles = np.full(len(header.headings), _OTHER)
    roles[[header.places[column] for column in ("user", "item", "rating")]] = _USER, _ITEM, _RATING
    stars_by_tenths = np.full(1001, -1, np.float32)
    for tenths in range(len(stars_by_tenths)):
        with suppress(ValueError):
            stars_by_tenths[tenths] = to_stars(str(tenths / 10))

    ends_cell = np.isin(np.arange(256), [ord(header.separator[0]), _QUOTE, _CR, _LF])

    def parse(block: bytes) -> Columns | None:
        users, items, stars = _empty(len(block))
        text, separator = np.frombuffer(block, np.uint8), header.separator
        rows = _parse(text, ord(separator[0]), len(separator), ends_cell, roles, stars_by_tenths, users, items, stars)
        return None if rows < 0 else (users[:rows], items[:rows], stars[:rows])

    whole, rows = _empty(size(file)), 0  # the part that stays unused takes no memory
    for part in _in_threads(parse, byte_blocks(file, header.lines, _BLOCK_BYTES)):
        if part is None:
            return None
        for column, values in zip(whole, part, strict=True):
            column[rows : rows + len(values)] = values
        rows += len(part[0])
    return whole[0][:rows], whole[1][:rows], whole[2][:rows]


def renumber(ids: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The ascending distinct ids, and each row's place among them, written over `ids`."""
    places = np.zeros(ids.max(initial=0) + 1, np.int32)
    _mark(ids, places)
    distinct = np.flatnonzero(places)
    places[distinct] = np.arange(len(distinct))
    _look_up(ids, places)
    return distinct, ids


def _empty(length: int) -> Columns:
    rows = length // _SHORTEST_LINE + 1
    return np.empty(rows, np.int32), np.empty(rows, np.int32), np.empty(rows, np.float32)


def _in_threads(parse: Callable[[bytes], Columns | None], blocks: Iterator[bytes]) -> Iterator[Columns | None]:
    """Like the pool's `map`, which would read the whole file ahead."""
    threads = min(8, os.cpu_count() or 1)
    waiting: deque[Future[Columns | None]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (job.result() for job in waiting)


@njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _parse(
    text: Any,
    separator: int,
    width: int,
    ends_cell: Any,
    roles: Any,
    stars_by_tenths: Any,
    users: Any,
    items: Any,
    stars: Any,
) -> int:
    """Fill the columns from whole lines, and count the rows; -1 if a line is not plain. `text` ends in a line feed."""
    one = np.uint64(1)  # unsigned places spare Numba the test for a negative index
    at, row = np.uint64(0), 0
    while at < len(text):
        for column in range(len(roles)):
            role, start, value = roles[column], at, 0
            if role == _OTHER:
                while not ends_cell[text[at]]:
                    at += one
            else:
                while _ZERO <= text[at] <= _NINE:
                    value = 10 * value + text[at] - _ZERO
                    at += one
                if at == start or at - start > 8 or (text[start] == _ZERO and at - start > 1):
                    return -1
                if role == _USER:
                    users[row] = value
                elif role == _ITEM:
                    items[row] = value
                else:
                    value *= 10
                    if text[at] == _POINT and _ZERO <= text[at + one] <= _NINE:
                        value += text[at + one] - _ZERO
                        at += one + one
                    if value >= len(stars_by_tenths) or stars_by_tenths[value] < 0:
                        return -1
                    stars[row] = stars_by_tenths[value]
            if column < len(roles) - 1:
                if text[at] != separator or (width == 2 and text[at + one] != separator):
                    return -1
                at += np.uint64(width)
        if text[at] == _CR:
            at += one
        if text[at] != _LF:
            return -1
        at += one
        row += 1
    return row


@njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _mark(ids: Any, places: Any) -> None:
    for row in range(len(ids)):
        places[ids[row]] = 1


@njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def _look_up(ids: Any, places: Any) -> None:
    for row in range(len(ids)):
        ids[row] = places[ids[row]]
