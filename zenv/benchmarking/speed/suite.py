"""Choosing what to time, and timing it."""

import os
import platform
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from zenv import catalogue
from zenv.benchmarking.speed import startup, workloads
from zenv.benchmarking.speed.calls import everyday_calls
from zenv.benchmarking.speed.report import Measurement, Subject
from zenv.benchmarking.speed.timing import Work, measure
from zenv.engine.setup import Setup
from zenv.envs.base import bytes_per_game
from zenv.errors import ZenvWarning
from zenv.players.roster import for_any_table
from zenv.support.capacity import require_memory
from zenv.support.extras import needs_package
from zenv.support.progress import Progress
from zenv.support.threads import GAMES_PER_THREAD, thread_count

PARTS = (
    "single",
    "vector",
    "self-play",
    "pettingzoo",
    "calls",
    "bots",
    "ppo",
    "ppo-sb3",
    "start-up",
)
BATCH_SIZES = (64, 512, 4096, 40_960)
OTHER_BATCH_SIZES = (8, 64, 512)  # most environments are vectorised by a loop in Python


class Timing(NamedTuple):
    parts: Sequence[str]
    batch_sizes: Sequence[int]
    seconds: float
    repeats: int
    env_arguments: Mapping[str, Any]
    """For the environments of zenv's games, beside their options."""


@dataclass(frozen=True)
class _Job:
    """One figure to measure. `prepare` sets it up, and returns the work to time."""

    part: str
    prepare: Callable[[], Work]
    unit: str = "steps"
    num_envs: int | None = None
    threads: int | None = None


@dataclass(frozen=True)
class _Plan:
    """The jobs for one game, or for one of another library's environments."""

    name: str
    jobs: list[_Job]
    importable_id: str | None
    """An id that a new process can make, if there is one."""
    record_bytes: int | None = None


def time_all(
    setups: Sequence[Setup], envs: Sequence[str], settings: Timing, progress: Progress
) -> list[Subject]:
    """Time some games, and other libraries' environments."""
    parts = list(settings.parts)
    if "ppo-sb3" in parts:
        missing_package = needs_package("sb3-contrib", "the part ppo-sb3")
        if missing_package:
            warnings.warn(missing_package, ZenvWarning, stacklevel=4)
            parts.remove("ppo-sb3")
    sizes = settings.batch_sizes
    plans = [_game_plan(setup, sizes or BATCH_SIZES, settings.env_arguments) for setup in setups]
    plans += [_env_plan(env_id, sizes or OTHER_BATCH_SIZES) for env_id in envs]
    return _carry_out(plans, parts, settings.seconds, settings.repeats, progress)


def _carry_out(
    plans: list[_Plan], parts: Sequence[str], seconds: float, repeats: int, progress: Progress
) -> list[Subject]:
    """Make those measurements of each plan that are among `parts`."""
    total_jobs = sum(job.part in parts for plan in plans for job in plan.jobs)
    jobs_done = 0
    subjects = []
    for plan in plans:
        measurements = []
        for job in plan.jobs:
            if job.part in parts:
                rate = measure(job.prepare, seconds, repeats)
                measurements.append(
                    Measurement(job.part, job.unit, rate, job.num_envs, job.threads)
                )
                jobs_done += 1
                progress(jobs_done, total_jobs)
        cold_start = None
        warm_start = None
        if "start-up" in parts and plan.importable_id:
            is_our_game = plan.record_bytes is not None  # only those have a cache to be cold
            if is_our_game:
                cold_start = startup.cold_start(plan.importable_id)
            warm_start = startup.warm_start(plan.importable_id, min(repeats, 3))
        subjects.append(Subject(plan.name, measurements, plan.record_bytes, cold_start, warm_start))
    return subjects


def _game_plan(setup: Setup, sizes: Sequence[int], arguments: Mapping[str, Any]) -> _Plan:
    """Every job for one of zenv's games. Batch sizes that would not fit in memory are refused."""
    game = setup.game
    env_id = catalogue.env_id(game.name)
    largest = max(sizes)
    all_threads = thread_count()
    what = f"{largest:,} games of {game.name}"
    require_memory(largest * bytes_per_game(setup), what, "the batch sizes")

    env_arguments = {"options": setup.stored_options, **arguments}
    jobs = [_Job("single", partial(workloads.single, env_id, env_arguments))]
    for size in sizes:
        for threads in _thread_counts(size):
            prepare = partial(workloads.vector, env_id, size, {**env_arguments, "threads": threads})
            jobs.append(_Job("vector", prepare, num_envs=size, threads=threads))
    bot_games = partial(workloads.bot_games, setup, game.default_opponent)
    jobs += [
        _Job(
            "self-play", partial(workloads.self_play, setup, largest, **arguments), num_envs=largest
        ),
        _Job("pettingzoo", partial(workloads.aec, setup, **arguments)),
        _Job("bots", bot_games, unit="games", threads=all_threads),
        _Job("ppo", partial(workloads.ppo, setup), threads=all_threads),
    ]
    policy = next(reversed(for_any_table(game.name)), None)
    for call, prepare_call in everyday_calls(
        game.name, env_id, setup.stored_options, policy
    ).items():
        jobs.append(_Job("calls", prepare_call, unit=f"({call})"))
    for threads in sorted({1, all_threads}):
        jobs.append(_Job("ppo-sb3", partial(workloads.ppo, setup, "sb3", threads), threads=threads))
    is_built_in = game.start.__module__.startswith("zenv.")
    return _Plan(
        name=game.name,
        jobs=jobs,
        importable_id=f"zenv:{env_id}" if is_built_in else None,
        record_bytes=setup.dtype.itemsize,
    )


def _env_plan(env_id: str, sizes: Sequence[int]) -> _Plan:
    """The jobs for another library's environment."""
    jobs = [_Job("single", partial(workloads.single, env_id, {}))]
    for size in sizes:
        jobs.append(_Job("vector", partial(workloads.vector, env_id, size, {}), num_envs=size))
    return _Plan(env_id, jobs, importable_id=env_id if _is_importable(env_id) else None)


def _is_importable(env_id: str) -> bool:
    """Whether a new process could make this id: it names its module, or is Gymnasium's own."""
    return ":" in env_id or str(gymnasium.spec(env_id).entry_point).startswith("gymnasium.")


def _thread_counts(games: int) -> list[int]:
    """1, 2, 4, ... and all cores, as far as a batch of this size would use them."""
    most = max(1, min(thread_count(), games // GAMES_PER_THREAD))
    powers_of_two = {2**power for power in range(most.bit_length())}
    return sorted(powers_of_two | {most})


def machine() -> str:
    """One line on this computer: its processor, its cores, its system and its Python."""
    processor = platform.processor() or platform.machine()
    cpu_info = Path("/proc/cpuinfo")
    if cpu_info.exists():
        model_name = re.search(r"^model name\s*: (.+)$", cpu_info.read_text(), re.MULTILINE)
        if model_name:
            processor = model_name[1]
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {system}"
