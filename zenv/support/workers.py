"""Running tasks in this process or on a Ray cluster, with the same results.

A task must be a pure function of its arguments, because Ray runs it again if its worker dies.
"""

import collections
import itertools
import logging
import os
import pickle
import socket
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any, TypeVar

from zenv.errors import ZenvError
from zenv.support.extras import missing_extra

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

RETRIES = 3
CONNECT_SECONDS = 5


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
        self._executor, self._max_pending = executor, 8 * threads

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: object, pieces: Iterable[object]
    ) -> Generator[Outcome, None, None]:
        futures = (self._executor.submit(function, shared, piece) for piece in pieces)
        return _in_order(futures, self._max_pending, Future.result, Future.cancel)


class _Cluster(Workers):
    def map(
        self, function: Callable[[Any, Any], Outcome], shared: object, pieces: Iterable[object]
    ) -> Generator[Outcome, None, None]:
        import ray

        task = ray.remote(max_retries=RETRIES)(_run_task)
        sent = ray.put(ray.cloudpickle.dumps(shared))
        references = (task.remote(function, sent, piece) for piece in pieces)
        max_pending = 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))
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
    """None is this process, `local` a private Ray instance, and anything else a cluster's address.

    If the caller has already connected to Ray, that connection is used, and left open.
    `threads` is how many tasks run at once without Ray.
    """
    if address is None:
        with ThreadPoolExecutor(threads) as executor:
            yield _Threads(executor, threads) if threads > 1 else Workers()
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ModuleNotFoundError:
        raise missing_extra("ray", "running on Ray") from None
    with ExitStack() as stack:
        if not ray.is_initialized():
            if address.lower() == "local":
                stack.enter_context(_on_loopback(ray))
                private = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
                ray.init("local", logging_level=logging.ERROR, **private)
            else:
                _connect(ray, address)
            stack.callback(ray.shutdown)
        yield _Cluster()


@contextmanager
def _on_loopback(ray: ModuleType) -> Iterator[None]:
    """Make a Ray that starts inside this block listen on loopback, and contact no other address.

    Ray replaces 127.0.0.1 with the machine's address unless multi-node clusters are disabled. It
    reads that switch once, on import, so both its constant and its children's variable are set.
    Its API server is not started, because that queries cloud metadata addresses even with the
    dashboard and usage statistics off.
    """
    constants, node = ray._private.ray_constants, ray._private.node.Node
    if not (hasattr(constants, "ENABLE_RAY_CLUSTER") and hasattr(node, "start_api_server")):
        raise ZenvError(
            f"zenv cannot keep Ray {ray.__version__} on loopback: start Ray yourself, and give its "
            "address"
        )
    variable = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
    saved_variable = os.environ.get(variable)
    saved = constants.ENABLE_RAY_CLUSTER, node.start_api_server
    os.environ[variable] = "0"
    constants.ENABLE_RAY_CLUSTER, node.start_api_server = False, lambda *_, **__: None
    try:
        yield
    finally:
        constants.ENABLE_RAY_CLUSTER, node.start_api_server = saved
        os.environ.pop(variable, None)
        if saved_variable is not None:
            os.environ[variable] = saved_variable


def _connect(ray: ModuleType, address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes
            host, _, port = address.removeprefix("ray://").rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError) as error:
        raise ZenvError(
            f"cannot reach Ray at {address!r} ({error}); give local, auto or HOST:PORT"
        ) from None
