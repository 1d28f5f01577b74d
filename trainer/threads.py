"""Threads for NumPy and SciPy work that splits into independent parts."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8  # each holds a part's arrays, which reach 2 GB when the bandit is replayed on Netflix


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def in_threads(function: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
    """Yield `function(part)` in order, on as many threads as BLAS may use.

    BLAS itself gets one thread meanwhile, so that rounding does not depend on the number of cores.
    """
    allowed = max((library["num_threads"] for library in _blas().info()), default=MOST_THREADS)
    with _blas().limit(limits=1), ThreadPoolExecutor(min(allowed, MOST_THREADS)) as pool:
        yield from pool.map(function, parts)
