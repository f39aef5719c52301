"""Choosing what to time, and timing it: `zenv.benchmark`."""

import os
import platform
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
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
    if "ppo-sb3" in parts:
        missing_package = needs_package("sb3-contrib", "the part ppo-sb3")
        if missing_package:
            warnings.warn(missing_package, ZenvWarning, stacklevel=3)
            parts.remove("ppo-sb3")
    repeats = check_int("repeats", repeats, 1, 1000)
    seconds = check_float("seconds", seconds, 0.001, 600)
    sizes = [check_int("batch size", size, 1, MAX_GAMES) for size in batch_sizes or ()]

    games: list[Game | str] = []
    if game:
        games.append(game)
    elif not envs:
        games.extend(catalogue.game_names())
    plans = [_game_plan(Setup(each, options), sizes or BATCH_SIZES) for each in games]
    plans += [_env_plan(env_id, sizes or OTHER_BATCH_SIZES) for env_id in envs]
    with progress_bar(progress, "measuring") as bar:
        subjects = _carry_out(plans, parts, seconds, repeats, bar)
    return Benchmark(machine(), seconds, repeats, subjects)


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


def _game_plan(setup: Setup, sizes: Sequence[int]) -> _Plan:
    """Every job for one of zenv's games. Batch sizes that would not fit in memory are refused."""
    game = setup.game
    env_id = catalogue.env_id(game.name)
    largest = max(sizes)
    all_threads = thread_count()
    what = f"{largest:,} games of {game.name}"
    require_memory(largest * bytes_per_game(setup), what, "the batch sizes")

    env_arguments = {"options": setup.stored_options}
    jobs = [_Job("single", partial(workloads.single, env_id, env_arguments))]
    for size in sizes:
        for threads in _thread_counts(size):
            prepare = partial(workloads.vector, env_id, size, {**env_arguments, "threads": threads})
            jobs.append(_Job("vector", prepare, num_envs=size, threads=threads))
    bot_games = partial(workloads.bot_games, setup, game.default_opponent)
    jobs += [
        _Job("self-play", partial(workloads.self_play, setup, largest), num_envs=largest),
        _Job("pettingzoo", partial(workloads.aec, setup)),
        _Job("bots", bot_games, unit="games", threads=all_threads),
        _Job("ppo", partial(workloads.ppo, setup), threads=all_threads),
    ]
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
    """The jobs for another library's environment, which is made once now to see that it can be."""
    try:
        gymnasium.make(env_id).close()
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise ZenvError(f"cannot make {env_id}: {' '.join(str(error).split())}") from None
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
