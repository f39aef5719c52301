"""Joining a running Ray cluster of two nodes on loopback. It is slow: run `make test-cluster`."""

import ipaddress
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from tests.conftest import ROOT
from tests.contests.classroom import BROKEN, SOUND, hand_in
from zenv.measuring.standings import Standing

# `ray start` would not keep a second node on loopback. The head has no CPU, so all work travels.
NODES = """
import os, sys, ray, ray.cluster_utils
from zenv.support.ray_connection import _on_loopback

head_folder, node_folder, client_port = sys.argv[1:]
with _on_loopback(ray):
    cluster = ray.cluster_utils.Cluster()
    common = {"node_ip_address": "127.0.0.1", "include_dashboard": False}
    os.chdir(head_folder)
    cluster.add_node(num_cpus=0, ray_client_server_port=int(client_port), **common)
    os.chdir(node_folder)
    cluster.add_node(num_cpus=1, **common)
    print("address", cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
"""
ONLY_A_COPY = """
import os
assert {here!r} != os.path.dirname(__file__) or "RAY_RAYLET_PID" not in os.environ
"""
PROGRAM = """
import sys, choice
for line in sys.stdin:
    print(choice.ACTION, flush=True)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    folders = [str(tmp_path_factory.mktemp(name)) for name in ("head", "node")]
    # Ray notes the address for `auto` in this folder, and its sockets' paths must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as private, pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("RAY_TMPDIR", private)
        patch.setenv("TMPDIR", private)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", os.urandom(16).hex())
        command = [sys.executable, "-c", NODES, *folders, str(port)]
        with psutil.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as nodes:
            address = next(line for line in nodes.stdout if line.startswith("address")).split()[1]
            yield nodes, {"address": address, "auto": "auto", "client": f"ray://127.0.0.1:{port}"}


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """Plays one contest from a folder of its own, and returns each agent's results."""
    folder = tmp_path_factory.mktemp("driver")
    files = {name: text for name, text in SOUND.items() if name.startswith("cat/")}
    files["cat/bot.py"] += ONLY_A_COPY.format(here=str(folder / "bots/cat"))
    files["gil.py"], files["_shared.py"] = "from _shared import act", SOUND["ann.py"]
    hand_in(folder / "bots", files | {name: BROKEN[name] for name in ("crash.py", "syntax.py")})
    hand_in(folder, {"program.py": PROGRAM, "choice.py": "ACTION = 0"})
    shutil.copytree(ROOT / "tests/samples/run-v1", folder / "run")

    def play(*flags):
        agents = "run", f"exec:{sys.executable} -S program.py", "--bots", "bots"
        settings = "--games", "32", "--seed", "1", "--max-faults", "1", "--json"
        command = [sys.executable, "-m", "zenv", "tournament", "zombie-dice", *agents, *settings]
        done = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return [Standing(**agent) for agent in json.loads(done.stdout)["agents"]]

    return play


@pytest.fixture(scope="module")
def expected(contest):
    agents = contest()
    assert [agent.name for agent in agents if agent.withdrawn] == ["crash", "syntax"]
    return agents


@pytest.mark.parametrize("way", ["address", "auto", "client"])
def test_a_contest_is_the_same_on_a_cluster(cluster, contest, expected, way):
    nodes, addresses = cluster
    assert contest("--ray", addresses[way]) == expected

    deadline = time.monotonic() + 60
    while list(Path(os.environ["TMPDIR"]).glob("zenv-bot-*")):  # the workers' copies of the bots
        assert time.monotonic() < deadline
        time.sleep(0.1)

    family = nodes.children(recursive=True)
    sockets = [each for process in family if process.is_running() for each in listening(process)]
    assert sockets
    assert all(ipaddress.ip_address(host).is_loopback for host in sockets), sockets


def listening(process):
    try:
        sockets = process.net_connections()
    except psutil.NoSuchProcess:
        return []
    return [each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"]
