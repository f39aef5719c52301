"""Choosing what to time, and timing it: `zenv.benchmark`."""

import itertools
import os
import platform
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from zenv import catalogue
from zenv.benchmarking.speed import startup, workloads
from zenv.benchmarking.speed.report import Benchmark, Measurement, Subject
from zenv.benchmarking.speed.timing import Work, measure
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.setup import Setup, merge_options
from zenv.envs.base import bytes_per_game
from zenv.errors import ZenvError, ZenvWarning
from zenv.support.capacity import require_memory
from zenv.support.checking import check_float, check_int, choice
from zenv.support.entry_points import entry_point
from zenv.support.extras import needs_package
from zenv.support.progress import Progress, progress_bar
from zenv.support.threads import GAMES_PER_THREAD, thread_count

PARTS = ("single", "vector", "self-play", "pettingzoo", "bots", "ppo", "ppo-sb3", "start-up")
BATCH_SIZES = (64, 512, 4096, 40_960)
OTHER_BATCH_SIZES = (8, 64, 512)  # most environments are vectorised by a loop in Python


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


@entry_point
def benchmark(
    game: Game | str | None = None,
    *,
    envs: Sequence[str] = (),
    parts: Sequence[str] = PARTS,
    batch_sizes: Sequence[int] | None = None,
    seconds: float = 0.3,
    repeats: int = 5,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Benchmark:
    """Measure speed. A step is one decision by the learner, with its observation and mask.

    Opponents' moves are extra work, and not extra steps.

    Args:
        game: A game's name, or a registered `Game`. With neither this nor `envs`, every game.
        envs: Gymnasium ids of other libraries' environments, to measure in the same way.
        parts: Which measurements to make.
        batch_sizes: The numbers of games at which to measure the vector environment.
        seconds: The least time that one repeat takes.
        repeats: How often to repeat each measurement. The median is reported.
    """
    options = merge_options(options, more_options)
    parts = [choice("part", part, PARTS) for part in parts]
    if "ppo-sb3" in parts and (skipped := needs_package("sb3-contrib", "the part ppo-sb3")):
        warnings.warn(skipped, ZenvWarning, stacklevel=3)
        parts.remove("ppo-sb3")
    repeats = check_int("repeats", repeats, 1, 1000)
    seconds = check_float("seconds", seconds, 0.001, 600)
    sizes = [check_int("batch size", size, 1, MAX_GAMES) for size in batch_sizes or ()]
    games: list[Game | str] = [game] if game else [] if envs else [*catalogue.game_names()]
    plans = [_game_plan(Setup(each, options), sizes or BATCH_SIZES) for each in games]
    plans += [_env_plan(env_id, sizes or OTHER_BATCH_SIZES) for env_id in envs]

    plans = [replace(p, jobs=[job for job in p.jobs if job.part in parts]) for p in plans]
    total, done = sum(len(plan.jobs) for plan in plans), itertools.count(1)

    def run(job: _Job) -> Measurement:
        rate = measure(job.prepare, seconds, repeats)
        bar(next(done), total)
        return Measurement(job.part, job.unit, rate, job.num_envs, job.threads)

    subjects = []
    with progress_bar(progress, "measuring") as bar:
        for plan in plans:
            measurements = list(map(run, plan.jobs))
            starts = _start_up_seconds(plan, repeats) if "start-up" in parts else (None, None)
            subjects.append(Subject(plan.name, measurements, plan.record_bytes, *starts))
    return Benchmark(machine(), seconds, repeats, subjects)


def _start_up_seconds(plan: _Plan, repeats: int) -> tuple[float | None, float | None]:
    """The time to a new process's first step, with a cold cache (our games only) and a warm one."""
    if plan.importable_id is None:
        return None, None
    cold = startup.cold_start(plan.importable_id) if plan.record_bytes else None
    return cold, startup.warm_start(plan.importable_id, min(repeats, 3))


def _game_plan(setup: Setup, sizes: Sequence[int]) -> _Plan:
    env_id, arguments = catalogue.env_id(setup.game.name), {"options": setup.stored_options}
    what = f"{max(sizes):,} games of {setup.game.name}"
    require_memory(max(sizes) * bytes_per_game(setup), what, "the batch sizes")
    jobs = [_Job("single", partial(workloads.single, env_id, arguments))]
    for size in sizes:
        for threads in _thread_counts(size):
            prepare = partial(workloads.vector, env_id, size, {**arguments, "threads": threads})
            jobs.append(_Job("vector", prepare, num_envs=size, threads=threads))
    matches = partial(workloads.bot_games, setup, setup.game.default_opponent)
    jobs += [
        _Job("self-play", partial(workloads.self_play, setup, max(sizes)), num_envs=max(sizes)),
        _Job("pettingzoo", partial(workloads.aec, setup)),
        _Job("bots", matches, "games", threads=thread_count()),
        _Job("ppo", partial(workloads.ppo, setup), threads=thread_count()),
    ]
    for threads in sorted({1, thread_count()}):
        jobs.append(_Job("ppo-sb3", partial(workloads.ppo, setup, "sb3", threads), threads=threads))
    built_in = setup.game.start.__module__.startswith("zenv.")
    return _Plan(
        setup.game.name, jobs, f"zenv:{env_id}" if built_in else None, setup.dtype.itemsize
    )


def _env_plan(env_id: str, sizes: Sequence[int]) -> _Plan:
    try:
        gymnasium.make(env_id).close()
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise ZenvError(f"cannot make {env_id}: {' '.join(str(error).split())}") from None
    jobs = [_Job("single", partial(workloads.single, env_id, {}))]
    jobs += [_Job("vector", partial(workloads.vector, env_id, n, {}), num_envs=n) for n in sizes]
    known = ":" in env_id or str(gymnasium.spec(env_id).entry_point).startswith("gymnasium.")
    return _Plan(env_id, jobs, env_id if known else None)


def _thread_counts(games: int) -> list[int]:
    """1, 2, 4, ... and all cores, as far as a batch of this size would use them."""
    most = max(1, min(thread_count(), games // GAMES_PER_THREAD))
    return sorted({most, *(2**power for power in range(most.bit_length()))})


def machine() -> str:
    processor = platform.processor() or platform.machine()
    if (details := Path("/proc/cpuinfo")).exists():
        found = re.search(r"^model name\s*: (.+)$", details.read_text(), re.MULTILINE)
        processor = found[1] if found else processor
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {system}"
