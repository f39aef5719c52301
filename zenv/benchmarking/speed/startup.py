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
observation, info = env.reset(seed=0)
mask = {**(observation if isinstance(observation, dict) else {}), **info}.get("action_mask")
if mask is None and env.has_wrapper_attr("action_masks"):
    mask = env.get_wrapper_attr("action_masks")()
if mask is None:
    env.step(env.action_space.sample())
else:
    from zenv.benchmarking.masks import sample_legal
    env.step(sample_legal(env.action_space, mask))
"""


def seconds_to_run(arguments: Sequence[str], repeats: int, environment: Mapping[str, str]) -> float:
    """The median wall time of `python` with these arguments."""
    command = [sys.executable, *arguments]
    variables = {**os.environ, **environment}
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.run(command, env=variables, capture_output=True, text=True)
        if process.returncode:
            raise ZenvError(f"a new process failed to start: {process.stderr.splitlines()[-1]}")
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def warm_start(env_id: str, repeats: int) -> float:
    """The seconds to import, make and first step, with the compiled code already on disk."""
    arguments = ["-c", FIRST_STEP, env_id]
    seconds_to_run(arguments, repeats=1, environment={})  # which fills the cache
    return seconds_to_run(arguments, repeats, environment={})


def cold_start(env_id: str) -> float:
    """The seconds to import, make and first step, with an empty cache."""
    arguments = ["-c", FIRST_STEP, env_id]
    with tempfile.TemporaryDirectory() as empty:
        return seconds_to_run(arguments, repeats=1, environment={"ZENV_CACHE_DIR": empty})
