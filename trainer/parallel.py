"""Cutting NumPy and SciPy work into independent parts, and running those in threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from trainer.progress import task

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8  # each holds a part's arrays, which reach 2 GB when the bandit is replayed on Netflix
NUMBERS_IN_CACHE = 2**19  # in one of `parts`. With fewer, threads spend their time waiting for the interpreter
NUMBERS_PER_JOB = 32  # of `for_each`: enough that handing a job to a thread costs little beside it


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy brings a BLAS of its own, which is only found once it is loaded

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """Inside this block, rounding does not depend on the number of cores."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


def in_threads(function: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
    """Yield `function(part)` in order, on as many threads as BLAS may use. BLAS itself gets one meanwhile."""
    allowed = max((library.num_threads for library in _blas().lib_controllers), default=MOST_THREADS)
    threads = min(allowed, MOST_THREADS, len(parts))
    with one_blas_thread():
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(function, parts)
        else:
            yield from map(function, parts)


def spans(count: int, step: int) -> list[slice]:
    """Cut range(count) into slices of `step`, which is taken as at least one."""
    step = max(step, 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def parts(rows: int, length: int) -> list[slice]:
    """Cut rows of this length into slices that stay in the processor's cache during several passes."""
    return spans(rows, NUMBERS_IN_CACHE // length)


def in_spans(work: Callable[[slice], T], count: int, step: int, description: str | None = None) -> list[T]:
    """`work` for each span of range(count). With a description, the progress is shown."""
    jobs, results = spans(count, step), []
    with task(description, len(jobs)) if description else nullcontext(lambda _: None) as advance:
        for result in in_threads(work, jobs):
            results.append(result)
            advance(1)
    return results


def for_each(work: Callable[[int], T], count: int, description: str) -> list[T]:
    """`work` for each number below `count`."""
    pieces = in_spans(lambda span: [work(number) for number in range(count)[span]], count, NUMBERS_PER_JOB, description)
    return [result for piece in pieces for result in piece]
