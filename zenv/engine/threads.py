"""Running a kernel over slices of a batch, on all cores when that pays.

Kernels release the GIL, so plain threads do. Numba's `parallel=True` would not: one of its
threading layers kills forked workers, and the other aborts when two Python threads call it.
"""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from zenv.checking import whole

MAX_THREADS = 256
GAMES_PER_THREAD = 1024  # below this, waking a thread costs more than it saves

Result = TypeVar("Result")


def thread_count(threads: int | None = None) -> int:
    """`threads` if given, else `$ZENV_THREADS`, else the cores that this process may use."""
    if threads is not None:
        return whole("threads", threads, 1, MAX_THREADS)
    if setting := os.environ.get("ZENV_THREADS"):
        return whole("ZENV_THREADS", setting, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def spread(
    job: Callable[[slice], Result], count: int, threads: int, grain: int = GAMES_PER_THREAD
) -> list[Result]:
    """Call `job` on slices that cover `range(count)`, each of at least `grain` items."""
    parts = min(threads, count // grain)
    if parts <= 1:
        return [job(slice(0, count))]
    # This thread starts at once, and should finish last: waking up twice would cost more.
    head_start = grain // 16
    ends = [head_start + (count - head_start) * (i + 1) // parts for i in range(parts)]
    slices = [slice(*pair) for pair in itertools.pairwise([0, *ends])]
    others = [_pool().submit(job, part) for part in slices[1:]]
    try:
        return [job(slices[0]), *(other.result() for other in others)]
    except BaseException:
        wait(others)  # nothing may still write to the batch once we have left
        raise


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "zenv")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork
