"""Running kernels on all cores, when that pays.

Kernels release the GIL, so plain threads do. Numba's `parallel=True` would not: one of its
threading layers kills forked workers, and the other aborts when two Python threads call it.
"""

import functools
import itertools
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from zenv.support.checking import check_int

MAX_THREADS = 256
GAMES_PER_THREAD = 1024  # below this, waking a thread costs more than it saves
SECONDS_PER_SLICE = 2e-4  # the same bound, for a job whose cost has been measured
SLICES_PER_THREAD = 4  # so that a thread on a busy core can leave some of its share to others

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Job(threading.local):
    threads: int | None = None
    """While this thread runs a job, how many threads that job may start on work of its own."""


_job = _Job()


def thread_count(threads: int | None = None) -> int:
    """`threads` if given, else `$ZENV_THREADS`, else the cores that this process may use.

    Inside a job of `map_in_threads`, the default is that job's share of the threads.
    """
    if threads is not None:
        return check_int("threads", threads, 1, MAX_THREADS)
    if _job.threads is not None:
        return _job.threads
    setting = os.environ.get("ZENV_THREADS")
    if setting:
        return check_int("ZENV_THREADS", setting, 1, MAX_THREADS)
    return min(_usable_cores(), MAX_THREADS)


@functools.cache
def _usable_cores() -> int:
    """The cores that CPU affinity and a container's quota allow. Cached, as it reads files."""
    import joblib

    return joblib.cpu_count()


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit NumPy's linear algebra meanwhile, since its rounding depends on its thread count."""
    return _blas_libraries().limit(limits=1)


@functools.cache
def _blas_libraries() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def map_slices(
    job: Callable[[slice], Result], count: int, threads: int, min_slice: int = GAMES_PER_THREAD
) -> list[Result]:
    """Call `job` on slices that cover `range(count)`, each of at least `min_slice` items.

    Returns the results in the order of the slices.
    """
    slice_count = _slice_count(count, threads, min_slice)
    bounds = [count * number // slice_count for number in range(slice_count + 1)]
    slices = [slice(start, stop) for start, stop in itertools.pairwise(bounds)]
    return map_in_threads(job, slices, threads)


def _slice_count(count: int, threads: int, min_slice: int) -> int:
    """Into how many slices to cut `count` items."""
    if threads <= 1:
        return 1
    most = min(count // min_slice, SLICES_PER_THREAD * threads)
    if most > threads:
        return most - most % threads  # so that the threads get equal shares
    return max(most, 1)


class Pacer:
    """`map_slices` for a repeated job, with slices sized by the CPU time of its previous run."""

    def __init__(self) -> None:
        self._min_slice = GAMES_PER_THREAD

    def map_slices(self, job: Callable[[slice], None], count: int, threads: int) -> None:
        def timed(part: slice) -> float:
            began = time.thread_time()
            job(part)
            return time.thread_time() - began

        if count < 2 * self._min_slice:
            seconds = timed(slice(count))
        else:
            seconds = sum(map_slices(timed, count, threads, self._min_slice))
        if seconds:  # some systems' clocks tick only every few milliseconds
            self._min_slice = max(int(count * SECONDS_PER_SLICE / seconds), GAMES_PER_THREAD)


def map_in_threads(
    job: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`[job(item) for item in items]`. Each thread, this one too, takes the next item when free."""
    results: list[Any] = [None] * len(items)
    pending = enumerate(items)
    workers = max(1, min(threads, len(items)))

    def work() -> None:
        outer_share = _job.threads
        _job.threads = threads // workers
        try:
            for place, item in pending:
                results[place] = job(item)
        finally:
            deque(pending, maxlen=0)  # after an error, drain the items so that no thread goes on
            _job.threads = outer_share

    others = [_pool().submit(work) for _ in range(workers - 1)]
    try:
        work()
        for other in others:
            if not other.cancel():  # one that has not started has nothing left to do
                other.result()
    except BaseException:
        wait(others)  # no thread may still be writing to the caller's arrays when we raise
        raise
    return results


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "zenv")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
    os.register_at_fork(after_in_child=_usable_cores.cache_clear)  # a worker may pin itself
