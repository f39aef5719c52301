import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

# Seeded, and with no deadline, since a first call may compile.
settings.register_profile(
    "zenv", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("zenv")

# Idle BLAS threads spin, which costs far more CPU time than these small matrices need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Without cached bytecode, each of the many subprocesses would spend a second compiling zenv.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# Subprocesses import this checkout, whether or not it is installed.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("unix"):
        pytest.skip("Windows has no counterpart of this")


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its status, stdout and stderr."""
    from zenv.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def python():
    """Runs a new interpreter with these arguments, and returns its stdout."""

    def run(*arguments, cwd=ROOT, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
