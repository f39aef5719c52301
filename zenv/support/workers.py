"""Where pieces of work run: in this process, or on a Ray cluster.

A piece is a pure function of its arguments, so both give the same results, and Ray may run one
again if its worker dies.
"""

import collections
import logging
import os
import pickle
import socket
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeVar

from zenv.errors import ZenvError, missing_extra

Outcome = TypeVar("Outcome")

RETRIES = 3
CONNECT_SECONDS = 5


class Workers(Protocol):
    def map(
        self, function: Callable[[Any, Any], Outcome], shared: Any, pieces: Iterable[Any]
    ) -> Generator[Outcome, None, None]:
        """`function(shared, piece)` for each piece, in order. `shared` is sent only once."""


class Here:
    def map(
        self, function: Callable[[Any, Any], Outcome], shared: Any, pieces: Iterable[Any]
    ) -> Generator[Outcome, None, None]:
        return (function(shared, piece) for piece in pieces)


class _Threads:
    """For pieces that mostly wait for other processes."""

    def __init__(self, executor: ThreadPoolExecutor, threads: int) -> None:
        self._executor, self._most_in_flight = executor, 8 * threads

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: Any, pieces: Iterable[Any]
    ) -> Generator[Outcome, None, None]:
        in_flight: collections.deque[Future[Outcome]] = collections.deque()
        try:
            for piece in pieces:
                in_flight.append(self._executor.submit(function, shared, piece))
                if len(in_flight) >= self._most_in_flight:
                    yield in_flight.popleft().result()
            while in_flight:
                yield in_flight.popleft().result()
        finally:
            for unwanted in in_flight:
                unwanted.cancel()


class _Cluster:
    def __init__(self, ray: Any) -> None:
        self._ray = ray

    def map(
        self, function: Callable[[Any, Any], Outcome], shared: Any, pieces: Iterable[Any]
    ) -> Generator[Outcome, None, None]:
        ray = self._ray
        task = ray.remote(max_retries=RETRIES)(_run_piece)
        sent = ray.put(ray.cloudpickle.dumps(shared))
        most_in_flight = 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))
        in_flight: collections.deque[Any] = collections.deque()
        try:
            for piece in pieces:
                in_flight.append(task.remote(function, sent, piece))
                if len(in_flight) >= most_in_flight:
                    yield self._result(in_flight)
            while in_flight:
                yield self._result(in_flight)
        finally:
            for unwanted in in_flight:
                ray.cancel(unwanted, force=True)

    def _result(self, in_flight: collections.deque[Any]) -> Any:
        errors = self._ray.exceptions
        try:
            result = self._ray.get(in_flight[0])
        except errors.RayTaskError as error:
            raise error.cause from None
        except errors.RayError as error:
            cause = str(error).strip().splitlines()[0]
            raise ZenvError(f"Ray gave up on a piece of work: {cause}") from error
        in_flight.popleft()
        return result


def _run_piece(function: Callable[[Any, Any], Outcome], shared: bytes, piece: Any) -> Outcome:
    """`shared` is unpacked here: Ray's own unpacking would make its arrays read-only."""
    os.environ["ZENV_THREADS"] = "1"  # Ray has given this piece one core
    return function(pickle.loads(shared), piece)


@contextmanager
def open_workers(address: str | None, threads: int = 1) -> Iterator[Workers]:
    """None is this process, `local` a private Ray instance, and anything else a cluster's address.

    If the caller has already connected to Ray, that connection is used, and left open.
    `threads` is how many pieces this process runs at once.
    """
    if address is None:
        with ThreadPoolExecutor(threads) as executor:
            yield _Threads(executor, threads) if threads > 1 else Here()
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ModuleNotFoundError:
        raise missing_extra("ray", "running on Ray") from None
    if ray.is_initialized():
        yield _Cluster(ray)
        return

    with ExitStack() as stack:
        if address.lower() == "local":
            stack.enter_context(_on_loopback(ray))
            private = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
            ray.init("local", logging_level=logging.ERROR, **private)
        else:
            _connect(ray, address)
        stack.callback(ray.shutdown)
        yield _Cluster(ray)


@contextmanager
def _on_loopback(ray: Any) -> Iterator[None]:
    """Ray swaps 127.0.0.1 for the machine's address unless clusters are switched off.

    It reads that switch once, on import: so set the variable for its children, and its own copy.
    Its API server is left out, since that asks the cloud's metadata addresses where it is running,
    even with the dashboard and usage statistics off.
    """
    from unittest import mock

    constants = ray._private.ray_constants
    if not hasattr(constants, "ENABLE_RAY_CLUSTER"):
        raise ZenvError(
            f"zenv cannot keep Ray {ray.__version__} on loopback: start Ray yourself, and give its "
            "address"
        )
    variable, was_on = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", constants.ENABLE_RAY_CLUSTER
    usual = os.environ.get(variable)
    os.environ[variable], constants.ENABLE_RAY_CLUSTER = "0", False
    try:
        with mock.patch("ray._private.node.Node.start_api_server"):
            yield
    finally:
        constants.ENABLE_RAY_CLUSTER = was_on
        os.environ.pop(variable, None)
        if usual is not None:
            os.environ[variable] = usual


def _connect(ray: Any, address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying for many minutes
            host, _, port = address.removeprefix("ray://").rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError) as error:
        raise ZenvError(
            f"cannot reach Ray at {address!r} ({error}); give local, auto or HOST:PORT"
        ) from None
