"""A training run, from top to bottom."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from zenv import files
from zenv.arena.evaluation import Evaluation, evaluate
from zenv.arena.results import Result
from zenv.arena.signals import stop_requests
from zenv.envs.sb3 import GameVecEnv
from zenv.errors import DivergedError, NoSolverError, ZenvError
from zenv.files import StrPath
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import resolve
from zenv.players.networks import torch_threads
from zenv.players.stored import Description, NetworkAgent, save_policy
from zenv.training.checkpoint import load_checkpoint, save_checkpoint
from zenv.training.config import MAX_SEED, Config
from zenv.training.curves import draw_curve
from zenv.training.metrics import Metrics, Row
from zenv.training.opponents import Pool, load_opponents
from zenv.training.ppo import Learner
from zenv.training.presets import ConfigLike, configure, load_config
from zenv.training.run_folder import RunFolder, new_folder

# Added to the run's seed. No run can have such a seed, so none has trained on these deals.
_PERIODIC_GAMES, _FINAL_GAMES = MAX_SEED + 1, 2 * (MAX_SEED + 1)

Watcher = Callable[[Row, int], None]
"""Told each update's metrics, and the steps that the run will take in all."""


@dataclass(frozen=True)
class TrainingResult(Result):
    folder: Path
    steps: int
    seconds: float
    evaluations: list[Evaluation]
    """The last policy against each bot, the default opponent first; or one co-operative match."""

    @property
    def win_rate(self) -> float:
        return self.evaluations[0].agents[0].win_rate


class TrainingInterrupted(KeyboardInterrupt):
    """A signal stopped the run, which has been saved."""

    def __init__(self, folder: Path, steps: int, signal: int) -> None:
        super().__init__(folder, steps, signal)
        self.folder, self.steps, self.signal = folder, steps, signal


def train(
    config: ConfigLike = "zombie-dice",
    *,
    steps: int | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    overrides: Mapping[str, Any] | None = None,
    watch: Watcher | None = None,
    **options: Any,
) -> TrainingResult:
    """Train from a preset, a YAML file or a dict. `overrides` takes keys such as `ppo.gamma`."""
    chosen = configure(config, steps=steps, seed=seed, overrides=overrides, options=options)
    with own_randomness():
        run = Run(chosen)  # any mistake in the config shows before a folder is made
        folder = RunFolder(new_folder(out, chosen.game))
        with folder.held():
            folder.begin(run.config)
            return run.complete(folder, watch)


def resume(folder: StrPath, *, watch: Watcher | None = None) -> TrainingResult:
    """Go on from a run's last checkpoint, to the policy that it would have reached unbroken."""
    run_folder = RunFolder(Path(folder))
    if not run_folder.config.is_file():
        raise ZenvError(f"{folder} is not a run folder: it has no {run_folder.config.name}")
    with run_folder.held(), own_randomness():
        return Run(load_config(run_folder.config)).complete(run_folder, watch)


class Run:
    def __init__(self, config: Config, opponents: Mapping[str, Agent] | None = None) -> None:
        self.config, self.setup = config, config.setup()
        arguments = {
            "encoding": config.encoding,
            "reward": config.reward,
            "threads": config.threads,
        }
        env = GameVecEnv(config.game, config.num_envs, config.seed, **arguments, **config.options)
        with torch_threads(config.threads):
            self.learner = Learner(config, env)
        self.network = self.learner.policy.network
        self.agent = NetworkAgent("policy", self.setup, self.network, config.encoding)
        self.pool = Pool(config, self.network, opponents or load_opponents(config))
        self.pool.seat(env.table)
        env.reset()
        self.seconds = 0.0

    def complete(self, folder: RunFolder, watch: Watcher | None) -> TrainingResult:
        config, learner = self.config, self.learner
        if folder.checkpoint.exists():
            self.seconds = load_checkpoint(folder.checkpoint, learner, self.pool)
        metrics = Metrics(folder, learner.steps)

        with stop_requests() as stop, _keeping_the_checkpoint(folder):
            last_saved = time.monotonic()
            while learner.updates < config.updates and not stop:
                metrics.add(row := self.update())
                if watch:
                    watch(row, config.updates * config.rollout)
                if time.monotonic() - last_saved >= config.checkpoint_seconds:
                    self.save(folder, metrics)
                    last_saved = time.monotonic()
            self.save(folder, metrics)
            with files.atomic(folder.model) as draft:
                learner.save_model(draft)
            draw_curve(metrics.rows, f"{self.setup.game.title}, seed {config.seed}", folder.curve)
        if stop:
            raise TrainingInterrupted(folder.path, learner.steps, stop.signal)

        result = TrainingResult(folder.path, learner.steps, self.seconds, self.final_matches())
        files.write(folder.results, result.to_json() + "\n")
        return result

    def update(self) -> Row:
        config, learner, began = self.config, self.learner, time.perf_counter()
        with torch_threads(config.threads):
            row = learner.update()
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise DivergedError(f"diverged at step {learner.steps:,}: lower ppo.learning_rate")
        row["time/steps_per_second"] = config.rollout / (time.perf_counter() - began)
        self.pool.take_snapshot_if_due(learner.steps)

        times = config.evaluation.times
        if times * learner.updates % config.updates < times:  # so many times, evenly spaced
            mine = self.match([], config.evaluation.games, _PERIODIC_GAMES).agents[0]
            row |= {f"eval/{key}": getattr(mine, key) for key in ("win_rate", "ci_low", "ci_high")}
        self.seconds += time.perf_counter() - began
        return {"steps": learner.steps, "time/seconds": self.seconds, **row}

    def save(self, folder: RunFolder, metrics: Metrics) -> None:
        """The checkpoint goes last, so that nothing else is ever older than it."""
        metrics.save()
        description = Description.of(self.setup, self.config.encoding, self.config.network)
        save_policy(folder.policy, self.network, description)
        save_checkpoint(folder.checkpoint, self.learner, self.pool, self.seconds)

    def final_matches(self) -> list[Evaluation]:
        games, bots = self.config.evaluation, self._bots()
        if self.setup.game.cooperative:
            return [self.match(bots, games.final_games, _FINAL_GAMES)]
        others = [bot for bot in bots if bot.name != self.setup.game.default_opponent]
        return [
            self.match([], games.final_games, _FINAL_GAMES),
            *(self.match([bot], games.games, _FINAL_GAMES) for bot in others),
        ]

    def match(self, others: list[Agent], games: int, seed_offset: int) -> Evaluation:
        seed = self.config.seed + seed_offset
        return evaluate(self.setup.game, [self.agent, *others], games, seed, **self.config.options)

    def _bots(self) -> list[Agent]:
        bots = []
        for name in bot_names(self.setup.game):
            with suppress(NoSolverError):
                bots.append(resolve(name, self.setup))
        return bots


@contextmanager
def own_randomness() -> Iterator[None]:
    """Stable-Baselines3 seeds and uses the global generators; the caller gets theirs back."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def _keeping_the_checkpoint(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except ZenvError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        kept = "The last checkpoint is intact; make" if folder.checkpoint.exists() else "Make"
        raise ZenvError(f"{error}. {kept} room, then use --resume {folder.path}") from error
