"""How fast environments are, and what kind of problem each is: `zenv.benchmark`."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium

from zenv import catalogue
from zenv.benchmarking.profile.profiling import profile_env, profile_game, profile_task
from zenv.benchmarking.speed.report import Benchmark
from zenv.benchmarking.speed.suite import PARTS, Timing, machine, time_all
from zenv.benchmarking.tasks import Task, find_task
from zenv.engine import Game
from zenv.engine.batch import MAX_GAMES
from zenv.engine.setup import Setup, merge_options
from zenv.errors import ZenvError
from zenv.players.loading import as_list
from zenv.support.checking import check_float, check_int, choice
from zenv.support.entry_points import entry_point
from zenv.support.progress import Progress, progress_bar

PROFILE = "profile"


@entry_point
def benchmark(
    game: Game | str | None = None,
    *,
    envs: Sequence[str] = (),
    tasks: Sequence[Task | str] = (),
    parts: Sequence[str] = PARTS,
    batch_sizes: Sequence[int] | None = None,
    seconds: float = 0.3,
    repeats: int = 5,
    encoding: str = "features",
    reward: str = "win",
    difference: float | None = None,
    progress: Progress | bool | None = None,
    options: Mapping[str, Any] | None = None,
    **more_options: Any,
) -> Benchmark:
    """Measure speed, or make a [profile](benchmark.md#profiles) of each environment.

    A step is one decision by the learner, with its observation and mask. Opponents' moves are extra
    work, and not extra steps.

    Args:
        game: A game's name, or a registered `Game`. With no game, `envs` or `tasks`, every game.
        envs: Gymnasium ids of other libraries' environments, to measure in the same way.
        tasks: Tasks of the benchmark, or their names, to profile.
        parts: Which measurements to make. By default, all but `profile`.
        batch_sizes: The numbers of games at which to measure the vector environment.
        seconds: The least time that one repeat takes.
        repeats: How often to repeat each measurement. The median is reported.
        encoding: That of the games' environments.
        reward: Likewise.
        difference: A profile says how many episodes it takes to see this difference: in a game's
            score, by default 0.01; or in another environment's return.
    """
    options = merge_options(options, more_options)
    parts = [choice("part", part, [*PARTS, PROFILE]) for part in as_list(parts)]
    timing = Timing(
        parts=[part for part in parts if part != PROFILE],
        batch_sizes=[check_int("batch size", size, 1, MAX_GAMES) for size in batch_sizes or ()],
        seconds=check_float("seconds", seconds, 0.001, 600),
        repeats=check_int("repeats", repeats, 1, 1000),
        env_arguments={"encoding": encoding, "reward": reward},
    )
    envs = as_list(envs)
    chosen_tasks = [each if isinstance(each, Task) else find_task(each) for each in as_list(tasks)]
    games = [game] if game else [] if envs or tasks else catalogue.game_names()
    if difference is not None:
        difference = check_float("difference", difference, 1e-9, 1e12)
    if (tasks or difference) and PROFILE not in parts:
        raise ZenvError("tasks and difference are for the part profile: add --only profile")
    if not games and (options or encoding != "features" or reward != "win"):
        raise ZenvError("options, encoding and reward are for a game: name one")
    setups = [Setup(each, options) for each in games]
    for env_id in envs:
        _require_env(env_id)

    profilers = []
    if PROFILE in parts:
        arguments = {"options": options, **timing.env_arguments}
        profilers += [partial(profile_game, setup.game, arguments) for setup in setups]
        profilers += [partial(profile_task, task) for task in chosen_tasks]
        profilers += [partial(profile_env, env_id) for env_id in envs]
    profiles = []
    with progress_bar(progress, "measuring") as bar:
        subjects = time_all(setups, envs, timing, bar) if timing.parts else []
        for profiler in profilers:
            profiles.append(profiler(difference))
            bar(len(profiles), len(profilers))
    return Benchmark(machine(), timing.seconds, timing.repeats, subjects, profiles)


def _require_env(env_id: str) -> None:
    try:
        gymnasium.make(env_id).close()
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise ZenvError(f"cannot make {env_id}: {' '.join(str(error).split())}") from None
