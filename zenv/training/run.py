"""One training run, from top to bottom."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from zenv.arena.evaluation import Evaluation
from zenv.arena.summaries import unfinished_notes
from zenv.envs.sb3 import GameVecEnv
from zenv.errors import DivergedError, NoSolverError, StopTraining, ZenvError
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import AgentLike, resolve
from zenv.players.network import NetworkAgent
from zenv.players.stored import Description, save_policy
from zenv.support import files, plots
from zenv.support.reports import Heading, Part, Picture
from zenv.support.results import Estimate, Result
from zenv.support.signals import stop_requests
from zenv.support.tables import Column, Table, title
from zenv.training.checkpoint import load_checkpoint, save_checkpoint
from zenv.training.config import Config
from zenv.training.curves import draw_curve
from zenv.training.initialising import Initialisation, Source, initialise, load_source
from zenv.training.learner import CompiledLearner
from zenv.training.metrics import Metrics, Row, read_metrics
from zenv.training.opponents import Pool, load_opponents
from zenv.training.presets import load_config
from zenv.training.protocol import EvaluationProtocol
from zenv.training.run_folder import RunFolder
from zenv.training.sb3_learner import SB3Learner
from zenv.training.sizes import require_room

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Watcher = Callable[[Row, int], None]
"""Called with each update's metrics, and the steps that the run will take in all."""


@dataclass(frozen=True)
class TrainingResult(Result):
    """What `train` returns."""

    folder: Path
    steps: int
    seconds: float
    evaluations: list[Evaluation]
    """The last policy against each bot, the default opponent first; or one co-operative match."""
    init: Initialisation | None = None

    @property
    def win_rate(self) -> float:
        """In the first of the final matches."""
        return self.evaluations[0].agents[0].win_rate

    def __fspath__(self) -> str:
        """The result stands for its folder, and so is an agent."""
        return str(self.folder)

    def _report(self) -> Iterator[Part]:
        first = self.evaluations[0]
        if self.init:
            yield self.init._in_words()
        yield f"Trained for {self.steps:,} steps in {self.seconds:.0f} s."
        if first.cooperative:
            yield from first._report()
        else:
            rows = [
                {"against": match.agents[1].name, **win_rate_cells(match.agents[0])}
                | {"games": match.games, "truncated": match.truncated}
                for match in self.evaluations
            ]
            counts = [Column.number(key, key) for key in ("games", "truncated")]
            yield Heading(f"{title(first.game, first.options)}, on new games")
            yield Table(
                rows, [Column.text("against", "against"), *win_rate_columns(first), *counts]
            )
            forfeited = sum(match.forfeited for match in self.evaluations)
            agents = (agent for match in self.evaluations for agent in match.agents)
            yield from unfinished_notes(0, forfeited, agents)
        yield Picture(lambda: _learning_curve(RunFolder(self.folder)), "The learning curve")
        yield f"Saved in {self.folder}"


def _learning_curve(folder: RunFolder) -> "Figure":
    config = load_config(folder.config)
    heading = f"{config.setup().game.title}, seed {config.seed}"
    return draw_curve(read_metrics(folder.metrics), heading)


def win_rate_cells(result: Any) -> dict[str, object]:
    """The values for `win_rate_columns`, from an `AgentResult` or a `SeedsResult`."""
    cells = {key: getattr(result, key) for key in ("win_rate", "ci_low", "ci_high")}
    rate = result.adjusted
    return cells | {"adjusted": rate and Estimate(rate.win_rate, rate.ci_low, rate.ci_high)}


def win_rate_columns(match: Evaluation) -> list[Column]:
    adjusted = [Column.margin("luck-adjusted %", "adjusted")] if match.agents[0].adjusted else []
    return [Column.percent("policy wins", "win_rate"), Column.interval(), *adjusted]


class TrainingInterrupted(KeyboardInterrupt):
    """A signal stopped the run, which has been saved."""

    def __init__(self, folder: Path, steps: int, signal: int) -> None:
        super().__init__(folder, steps, signal)
        self.folder, self.steps, self.signal = folder, steps, signal


class Run:
    """A learner with its games and opponents. It is at step 0 until `complete` restores it."""

    def __init__(self, config: Config, opponents: Mapping[str, Agent] | None = None) -> None:
        self.config, self.setup = config, config.setup()
        require_room(config)
        is_sb3 = config.ppo.backend == "sb3"
        threads = config.threads or (1 if is_sb3 else None)
        arguments = {"encoding": config.encoding, "reward": config.reward, "threads": threads}
        env = GameVecEnv(
            config.game, config.num_envs, config.seed, options=config.options, **arguments
        )
        self.learner = (SB3Learner if is_sb3 else CompiledLearner)(config, env)
        self.network = self.learner.network
        self.agent = NetworkAgent("policy", self.setup, self.network, config.encoding)
        self.pool = Pool(config, self.network, opponents or load_opponents(config))
        self.pool.seat(env.episodes)
        env.reset()
        self.seconds = 0.0
        self.init: Initialisation | None = None
        self._protocol = EvaluationProtocol(
            self.setup, config.seed, config.evaluation, config.threads
        )

    def initialise(self, source: Source | None = None) -> None:
        """Take the first weights from the config's `init`, or from `source` in its place."""
        config, learner, began = self.config, self.learner, time.perf_counter()
        if config.init is None or self.init:
            return
        source = source or load_source(config.init, self.setup)
        self.init = initialise(config, source, self.network, self.pool, learner.episodes.threads)
        self._require_finite()
        for snapshot in self.pool.snapshots:
            snapshot.load(self.network.weights)
        self.seconds += time.perf_counter() - began

    def complete(self, folder: RunFolder, watch: Watcher | None) -> TrainingResult:
        """Train from the folder's checkpoint, if it has one, and play the final matches."""
        config, learner = self.config, self.learner
        self._begin_or_restore(folder)
        # An extension is written only now, so that a refused resumption changes nothing.
        if load_config(folder.config).steps != config.steps:
            folder.write_settings(config)
        with stop_requests() as stop, _suggesting_resume(folder):
            metrics = Metrics(folder, learner.steps)
            if not folder.checkpoint.exists():  # so that no policy is ever without one
                self.save_checkpoint(folder)
            last_saved = time.monotonic()
            with suppress(StopTraining):
                while learner.updates < config.updates and not stop:
                    metrics.add(row := self.update())
                    if config.evaluation.keep_policies and "eval/win_rate" in row:
                        self._save_policy(
                            folder.path / f"policies/step-{learner.steps}.safetensors"
                        )
                    if watch:
                        watch(row, config.updates * config.rollout)
                    if time.monotonic() - last_saved >= config.checkpoint_seconds:
                        self._save(folder, metrics)
                        last_saved = time.monotonic()
            self._save(folder, metrics)
            with files.atomic(folder.model) as draft:
                learner.save_model(draft)
            plots.save(_learning_curve(folder), folder.curve)
        if stop:
            raise TrainingInterrupted(folder.path, learner.steps, stop.signal)

        matches = self.final_matches()
        result = TrainingResult(folder.path, learner.steps, self.seconds, matches, self.init)
        folder.write_results(result.to_dict())
        return result

    def _begin_or_restore(self, folder: RunFolder) -> None:
        if folder.checkpoint.exists():
            info = load_checkpoint(folder, self.learner, self.pool)
            self.seconds, self.init = info.seconds, info.init
        elif folder.policy.exists() or folder.model.exists():
            raise ZenvError(
                f"{folder.path} has a policy but no checkpoint, so it cannot be resumed; to train "
                f"on from its weights, use --init {files.quoted(folder.path)}"
            )
        else:
            self.initialise()

    def update(self) -> Row:
        """One PPO update, then any snapshot or evaluation that is due. Returns its metrics."""
        config, learner, began = self.config, self.learner, time.perf_counter()
        row = learner.update()
        self._require_finite()
        row["time/steps_per_second"] = config.rollout / (time.perf_counter() - began)
        self.pool.take_snapshot_if_due(learner.steps)
        times = config.evaluation.times
        if times * learner.updates % config.updates < times:  # `times` evenly spaced updates
            row |= self._protocol.measure(self.agent)
        self.seconds += time.perf_counter() - began
        return {"steps": learner.steps, "time/seconds": self.seconds, **row}

    def _require_finite(self) -> None:
        if not np.isfinite(self.network.flat_weights).all():
            raise DivergedError(f"diverged at step {self.learner.steps:,}: lower ppo.learning_rate")

    def _save(self, folder: RunFolder, metrics: Metrics) -> None:
        """Save the checkpoint last, so that a crash never leaves the other files behind it."""
        metrics.save()
        self._save_policy(folder.policy)
        self.save_checkpoint(folder)

    def _save_policy(self, path: Path) -> None:
        description = Description.of(self.setup, self.config.encoding, self.config.network)
        save_policy(path, self.network, description)

    def save_checkpoint(self, folder: RunFolder) -> None:
        save_checkpoint(folder, self.learner, self.pool, self.seconds, self.init)

    def final_matches(self) -> list[Evaluation]:
        """A match against each bot, the default opponent first; in co-op, one with them all."""
        settings, play, bots = self.config.evaluation, self._protocol.final_match, []
        for name in bot_names(self.setup.game):
            with suppress(NoSolverError):  # a solver's bot may not exist for these options
                bots.append(resolve(name, self.setup))
        if self.setup.game.cooperative:
            return [play(self.agent, settings.final_games, bots)]
        others = [bot for bot in bots if bot.name != self.setup.game.default_opponent]
        return [
            play(self.agent, settings.final_games),
            *(play(self.agent, settings.games, [bot]) for bot in others),
        ]


def start(config: Config, init: AgentLike | None = None) -> Run:
    """A run with its initial weights. `init` may be a live agent, which no config can name."""
    source = None if init is None else load_source(init, config.setup())
    run = Run(config)
    run.initialise(source)
    return run


@contextmanager
def own_randomness() -> Iterator[None]:
    """Restore the global random generators afterwards, since Stable-Baselines3 reseeds them."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def _suggesting_resume(folder: RunFolder) -> Iterator[None]:
    """Add to the message of a failed write, as on a full disk, how to go on with the run."""
    try:
        yield
    except ZenvError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        kept = "The last checkpoint is intact; make" if folder.checkpoint.exists() else "Make"
        hint = f"use --resume {files.quoted(folder.path)}"
        raise ZenvError(f"{error}. {kept} room, then {hint}") from error
