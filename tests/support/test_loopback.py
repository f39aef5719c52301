"""`ray="local"` after the program has imported Ray. All is mocked: nothing starts or listens."""

import os

import pytest
import ray
from ray._private import node, ray_constants, services

from zenv import ZenvError
from zenv.support.workers import open_workers

SWITCH = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@pytest.fixture
def started(monkeypatch):
    seen = []

    def init(*_, _node_ip_address, **__):
        seen.append((services.resolve_ip_for_localhost(_node_ip_address), os.environ[SWITCH]))

    monkeypatch.delenv(SWITCH, raising=False)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda *_: "outside")
    monkeypatch.setattr(ray, "init", init)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    return seen


def test_a_local_ray_stays_on_loopback_with_no_api_server_and_is_restored_afterwards(started):
    start_api_server = node.Node.start_api_server
    with open_workers("local"):
        assert node.Node.start_api_server is not start_api_server
        assert started in ([("127.0.0.1", "0")], [("::1", "0")])
    assert ray_constants.ENABLE_RAY_CLUSTER
    assert SWITCH not in os.environ
    assert node.Node.start_api_server is start_api_server


def test_a_ray_that_cannot_be_kept_on_loopback_is_refused(started, monkeypatch):
    monkeypatch.delattr(ray_constants, "ENABLE_RAY_CLUSTER")
    with pytest.raises(ZenvError, match="loopback"), open_workers("local"):
        pass
    assert not started
