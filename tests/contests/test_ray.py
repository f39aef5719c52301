"""On a real Ray instance, private to this module and on loopback."""

import ipaddress
import os
import shutil
import socket

import psutil
import pytest

import zenv
from tests.conftest import ROOT
from tests.training import TINY
from zenv.support.workers import open_workers

pytestmark = pytest.mark.slow

CRASHING_BOT = """
import os, pathlib, signal

def act(view):
    marker = pathlib.Path({marker!r})
    if os.getpid() != {driver} and view.turn_brains == 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return view.rng.choice(view.legal_actions)
"""


@pytest.fixture(scope="module")
def cluster():
    with open_workers("local"):
        yield "local"


def test_it_listens_on_loopback_alone(cluster):
    zenv.tournament("zombie-dice", ["random", "stop-at-2"], 10, ray=cluster)
    me = psutil.Process()
    sockets = [each for p in (me, *me.children(recursive=True)) for each in p.net_connections()]
    hosts = {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"}
    assert hosts
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts), hosts
    lines = [p.as_dict(["cmdline"], ad_value=[])["cmdline"] for p in me.children(recursive=True)]
    commands = [word for line in lines for word in line]
    assert not any("UsageStatsHead" in word for word in commands)  # it asks cloud metadata hosts
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"


def test_luck_is_taken_out_alike(cluster):
    arguments = {"agents": ["random", "stop-at-2"], "games": 100, "luck_adjusted": True, "goal": 3}
    here = zenv.tournament("zombie-dice", **arguments)
    assert here.agents[0].adjusted
    assert zenv.tournament("zombie-dice", ray=cluster, **arguments) == here


def test_a_tournament_is_identical_though_files_are_gone_and_a_worker_dies(cluster, tmp_path):
    local = tmp_path / "only-here"
    shutil.copytree(ROOT / "tests/samples/run-v1", local)
    marker = tmp_path / "marker"
    (local / "bot.py").write_text(CRASHING_BOT.format(marker=str(marker), driver=os.getpid()))
    names = [f"{local}:sample=true", f"{local}/bot.py:act", "heuristic", "search:rollouts=8"]
    agents = [zenv.load_agent(name, "zombie-dice") for name in names]
    shutil.rmtree(local)
    expected = zenv.tournament("zombie-dice", agents, 100)
    assert not marker.exists()
    assert zenv.tournament("zombie-dice", agents, 100, ray=cluster) == expected
    assert marker.exists()


def test_a_users_deck_travels_to_the_workers(cluster, cli, tmp_path):
    cli("deck", "undead-dice", "red_deck", "--out", tmp_path / "red.yaml")

    def play(**settings):
        return zenv.tournament(
            "undead-dice", ["greedy", "random"], 200, red_deck=tmp_path / "red.yaml", **settings
        )

    expected = play()
    assert play(ray=cluster, progress=lambda *_: (tmp_path / "red.yaml").unlink(True)) == expected


def test_seeds_and_trials_are_the_same_as_here(cluster, tmp_path):
    config = TINY | {"opponents": ["self", str(ROOT / "tests/samples/run-v1")]}
    here, there = (
        zenv.train_seeds(config, 2, out=tmp_path / str(r), ray=r) for r in (None, cluster)
    )
    for ours, theirs in zip(here.runs, there.runs, strict=True):
        assert ours.evaluations == theirs.evaluations
        names = [{file.name for file in run.folder.iterdir()} for run in (ours, theirs)]
        assert names[0] == names[1]
        policies = [(run.folder / "policy.safetensors").read_bytes() for run in (ours, theirs)]
        assert policies[0] == policies[1]
    studies = [zenv.tune(config, trials=3, out=tmp_path / f"t{r}", ray=r) for r in (None, cluster)]
    assert studies[0].trials == studies[1].trials


def test_an_address_where_nothing_listens_fails_at_once(python):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        script = f"""
import zenv
try:
    zenv.tournament("zombie-dice", ["random"] * 2, ray="127.0.0.1:{unheard.getsockname()[1]}")
except zenv.ZenvError as error:
    print(error)"""
        assert "cannot reach Ray" in python("-c", script)
