"""Running tasks in this process or on a Ray cluster, with the same results.

A task must be a pure function of its arguments, because Ray runs it again if its worker dies.
"""

import collections
import itertools
import os
import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from zenv.errors import ZenvError
from zenv.support.ray_connection import connected_to_ray

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

RETRIES = 3


class Workers:
    """Runs tasks one by one, on the calling thread. Subclasses run several at once."""

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: object, pieces: Iterable[object]
    ) -> Generator[Outcome, None, None]:
        """Yield `function(shared, piece)` for each piece, in order. `shared` is sent only once."""
        return (function(shared, piece) for piece in pieces)


class _Threads(Workers):
    """For tasks that mostly wait for other processes."""

    def __init__(self, executor: ThreadPoolExecutor, threads: int) -> None:
        self._executor = executor
        self._max_pending = 8 * threads

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: object, pieces: Iterable[object]
    ) -> Generator[Outcome, None, None]:
        futures = (self._executor.submit(function, shared, piece) for piece in pieces)
        return _in_order(futures, self._max_pending, Future.result, Future.cancel)


class _Cluster(Workers):
    """Runs each piece as a Ray task. An error in a task is raised here as it was there."""

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: object, pieces: Iterable[object]
    ) -> Generator[Outcome, None, None]:
        import ray

        task = ray.remote(max_retries=RETRIES)(_run_task)
        sent = ray.put(ray.cloudpickle.dumps(shared))
        references = (task.remote(function, sent, piece) for piece in pieces)
        cores = int(ray.cluster_resources().get("CPU", 1))
        max_pending = 2 * max(1, cores)
        try:
            yield from _in_order(references, max_pending, ray.get, partial(ray.cancel, force=True))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[0]
            raise ZenvError(f"Ray gave up on a piece of work: {cause}") from error


def _in_order(
    tasks: Iterator[Task],
    max_pending: int,
    result: Callable[[Task], Outcome],
    cancel: Callable[[Task], object],
) -> Generator[Outcome, None, None]:
    """Yield each task's result, with at most `max_pending` tasks started ahead.

    Drawing from `tasks` starts one. Those still pending are cancelled if the caller stops early.
    """
    pending: collections.deque[Task] = collections.deque()
    try:
        while True:
            pending.extend(itertools.islice(tasks, max_pending - len(pending)))
            if not pending:
                return
            outcome = result(pending[0])
            pending.popleft()
            yield outcome
    finally:
        for task in pending:
            cancel(task)


def _run_task(function: Callable[[Any, Any], Outcome], shared: bytes, piece: object) -> Outcome:
    """Runs on a Ray worker. We unpickle `shared`, because Ray would make its arrays read-only."""
    os.environ["ZENV_THREADS"] = "1"  # Ray has reserved one core for this task
    return function(pickle.loads(shared), piece)


@contextmanager
def open_workers(address: str | None, threads: int = 1) -> Iterator[Workers]:
    """Yield the workers at `address`: None is this process, and anything else is on Ray.

    `threads` is how many tasks run at once without Ray.
    """
    if address is None:
        with ThreadPoolExecutor(threads) as executor:
            yield _Threads(executor, threads) if threads > 1 else Workers()
    else:
        with connected_to_ray(address):
            yield _Cluster()
