"""The package as a stranger gets it: installed, read-only, and far from the checkout.

By default the wheel borrows this environment's libraries. With ZENV_INSTALL_FROM=git, as in
`make check-install`, the last commit and all that it needs are installed from nothing.
"""

import json
import os
import socket
import subprocess
import sys
import sysconfig
import time
import urllib.request
import venv

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.slow

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd, **environment):
    words, variables = list(map(str, command)), ENVIRONMENT | environment
    done = subprocess.run(words, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def snapshot(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("stranger")
    venv.create(home / "env")
    pip = sys.executable, "-m", "pip", "--python", home / "env/bin/python", "install", "--quiet"
    (site,) = home.glob("env/lib/*/site-packages")
    if os.environ.get("ZENV_INSTALL_FROM") == "git":
        url = f"zenv[web] @ git+file://localhost{ROOT}"
        run(*pip, "--constraint", ROOT / "constraints.txt", url, cwd=home)
    else:
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home, cwd=ROOT)
        run(*pip, "--no-deps", *home.glob("*.whl"), cwd=home)
        (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    # Permissions do not stop root, so also check that nothing was written.
    run("chmod", "-R", "a-w", site / "zenv", cwd=home)
    before = snapshot(site / "zenv")
    yield home
    assert snapshot(site / "zenv") == before
    run("chmod", "-R", "u+w", site / "zenv", cwd=home)


def zenv(home, *arguments, **environment):
    return json.loads(run(home / "env/bin/zenv", *arguments, "--json", cwd=home, **environment))


def test_the_wheel_installs_one_top_level_package(home):
    (package,) = home.glob("env/lib/*/site-packages/zenv")
    script = "import zenv; print(zenv.__file__)"
    assert run(home / "env/bin/python", "-c", script, cwd=home).startswith(str(package))
    assert (package / "py.typed").exists()
    assert not {"agents", "configs", "tests"} & {each.name for each in package.parent.iterdir()}


def test_the_wheel_has_the_presets_decks_and_roster(home):
    games = zenv(home, "list")["games"]
    assert all({game["name"], f"{game['name']}-plain"} <= set(game["presets"]) for game in games)
    script = f"""
import zenv
for game in {[game["name"] for game in games]}:
    print(zenv.evaluate(game, "ppo", games=2).agents[0].mean_decisions)"""
    decisions = run(home / "env/bin/python", "-c", script, cwd=home).split()
    assert [float(each) > 10 for each in decisions] == [True] * 3


def test_the_wheel_has_the_baseline(home):
    assert len(zenv(home, "compare", "baseline")["scored_games"]) == 3


def test_the_installed_package_trains_and_solves(home):
    small = "--set", "evaluation.games=100", "--set", "evaluation.final_games=100"
    short = "-o", "goal=5"  # the full game takes far longer to solve
    folder = zenv(home, "train", "zombie-dice", "--steps", 3e5, *short, *small)["folder"]
    assert zenv(home, "solve", "zombie-dice", "--agent", folder, *short)["win_rate"] > 0.55


def test_the_installed_package_serves_its_pages(home):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = home / "env/bin/zenv", "serve", "--port", str(port), "--data", home / "data"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    static = ROOT / "zenv/ui/web/static"
    uncompiled = ENVIRONMENT | {"NUMBA_DISABLE_JIT": "1"}
    with subprocess.Popen(command, cwd=home, env=uncompiled) as server:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                assert server.poll() is None
                time.sleep(0.1)
            assert b"<html" in direct.open(f"http://127.0.0.1:{port}/").read()
            files = {file.relative_to(static): file for file in static.rglob("*") if file.is_file()}
            for file in ROOT.glob("zenv/games/*/table.*"):
                files[f"tables/{file.parent.name.replace('_', '-')}{file.suffix}"] = file
            for path, file in files.items():
                url = f"http://127.0.0.1:{port}/static/{path}"
                assert direct.open(url).read() == file.read_bytes()
        finally:
            server.kill()
