"""Connecting to a Ray cluster, or starting a private one that listens on loopback only."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

from zenv.errors import ZenvError
from zenv.support.extras import missing_extra

CONNECT_SECONDS = 5

_MULTI_NODE_VARIABLE = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@contextmanager
def connected_to_ray(address: str) -> Iterator[None]:
    """Be connected inside the block. `address` is a cluster's, or `local` for a private instance.

    If the caller has already connected to Ray, that connection is used, and left open.
    """
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ModuleNotFoundError:
        raise missing_extra("ray", "running on Ray") from None
    if ray.is_initialized():
        yield
        return
    with ExitStack() as stack:
        if address.lower() == "local":
            stack.enter_context(_on_loopback(ray))
            ray.init(
                "local",
                logging_level=logging.ERROR,
                include_dashboard=False,
                _node_ip_address="127.0.0.1",
            )
        else:
            _connect(ray, address)
        stack.callback(ray.shutdown)
        yield


@contextmanager
def _on_loopback(ray: ModuleType) -> Iterator[None]:
    """Make a Ray that starts inside this block listen on loopback, and contact no other address.

    Ray replaces 127.0.0.1 with the machine's address unless multi-node clusters are disabled. It
    reads that switch once, on import, so both its constant and its children's variable are set.
    Its API server is not started, because that queries cloud metadata addresses even with the
    dashboard and usage statistics off.
    """
    constants = ray._private.ray_constants
    node_class = ray._private.node.Node
    if not (hasattr(constants, "ENABLE_RAY_CLUSTER") and hasattr(node_class, "start_api_server")):
        raise ZenvError(
            f"zenv cannot keep Ray {ray.__version__} on loopback: start Ray yourself, and give its "
            "address"
        )
    saved_variable = os.environ.get(_MULTI_NODE_VARIABLE)
    saved_constant = constants.ENABLE_RAY_CLUSTER
    saved_method = node_class.start_api_server
    os.environ[_MULTI_NODE_VARIABLE] = "0"
    constants.ENABLE_RAY_CLUSTER = False
    node_class.start_api_server = lambda *_, **__: None
    try:
        yield
    finally:
        constants.ENABLE_RAY_CLUSTER = saved_constant
        node_class.start_api_server = saved_method
        os.environ.pop(_MULTI_NODE_VARIABLE, None)
        if saved_variable is not None:
            os.environ[_MULTI_NODE_VARIABLE] = saved_variable


def _connect(ray: ModuleType, address: str) -> None:
    """Join a running cluster, or raise a `ZenvError` within a few seconds."""
    try:
        if address != "auto":  # try the port first: Ray itself would keep trying for many minutes
            host, _, port = address.removeprefix("ray://").rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, OverflowError) as error:
        raise ZenvError(
            f"cannot reach Ray at {address!r} ({error}); give local, auto or HOST:PORT"
        ) from None
