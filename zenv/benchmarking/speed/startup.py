"""How long a new process takes to get going."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence

from zenv.errors import ZenvError

FIRST_STEP = """
import sys, gymnasium
env = gymnasium.make(sys.argv[1])
mask = env.reset(seed=0)[1].get("action_mask")
env.step(env.action_space.sample() if mask is None else mask.argmax())
"""


def seconds_to_run(arguments: Sequence[str], repeats: int, environment: Mapping[str, str]) -> float:
    """The median wall time of `python` with these arguments."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        command, variables = [sys.executable, *arguments], {**os.environ, **environment}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        if done.returncode:
            raise ZenvError(f"a new process failed to start: {done.stderr.splitlines()[-1]}")
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def warm_start(env_id: str, repeats: int) -> float:
    """Import, make and first step, with the compiled code already on disk."""
    seconds_to_run(["-c", FIRST_STEP, env_id], 1, {})
    return seconds_to_run(["-c", FIRST_STEP, env_id], repeats, {})


def cold_start(env_id: str) -> float:
    """The same with an empty cache."""
    with tempfile.TemporaryDirectory() as empty:
        return seconds_to_run(["-c", FIRST_STEP, env_id], 1, {"ZENV_CACHE_DIR": empty})
