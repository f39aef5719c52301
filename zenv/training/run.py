"""One training run, from top to bottom."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from zenv.errors import DivergedError, NoSolverError, StopTraining, ZenvError, ZenvWarning
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import METHODS, unfinished_notes
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import AgentLike, resolve
from zenv.players.network import NetworkAgent
from zenv.players.stored import Description, save_policy
from zenv.reports import plots
from zenv.reports.parts import Heading, Part, Picture
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table, interval, percent, title
from zenv.stats.estimate import Estimate
from zenv.support.extras import needs_package, require_package
from zenv.support.paths import quoted
from zenv.support.progress import Bar, no_progress, stage
from zenv.support.signals import stop_requests
from zenv.support.threads import thread_count
from zenv.support.writing import atomic
from zenv.training.checkpoint import load_checkpoint, save_checkpoint
from zenv.training.config import Config
from zenv.training.curves import draw_curve
from zenv.training.initialising import Initialisation, Source, initialise, load_source
from zenv.training.learner import CompiledLearner, Learner, new_episodes
from zenv.training.metrics import Metrics, Row, read_metrics
from zenv.training.opponents import Pool, load_opponents
from zenv.training.precompiling import precompile
from zenv.training.presets import load_config
from zenv.training.protocol import EvaluationProtocol
from zenv.training.run_folder import RunFolder, skipping_if_open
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
    """The last policy against `evaluation.opponent`, each other bot and each training opponent.
    In a co-operative game: beside the bots, and then with each teammate that it trained with."""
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
        if self.init and (began := self.init.win_rate):
            rates = (
                f"{percent(rate)} ({interval(each.ci_low, each.ci_high)})"
                for rate, each in ((began.value, began), (self.win_rate, first.agents[0]))
            )
            yield "On the same deals, it won {} at the start, and {} at the end.".format(*rates)
        if first.cooperative:
            for match in self.evaluations:
                yield from match._report()
        else:
            rows = [
                {"against": match.agents[1].name, **win_rate_cells(match.agents[0])}
                | {"games": match.games, "truncated": match.truncated}
                for match in self.evaluations
            ]
            counts = [Column.number(key, key) for key in ("games", "truncated")]
            yield Heading(f"{title(first.game, first.options)}, on new games")
            columns = win_rate_columns(self.evaluations)
            yield Table(rows, [Column.text("against", "against"), *columns, *counts])
            if rate := next(filter(None, (m.agents[0].adjusted for m in self.evaluations)), None):
                yield f"The luck is taken out by {METHODS[rate.method]}."
            forfeited = sum(match.forfeited for match in self.evaluations)
            agents = (agent for match in self.evaluations for agent in match.agents)
            yield from unfinished_notes(0, forfeited, agents)
        yield Picture(lambda: learning_curve(RunFolder(self.folder)), "The learning curve")
        yield f"Saved in {self.folder}"


def learning_curve(folder: RunFolder) -> "Figure":
    config = load_config(folder.config)
    heading = f"{config.setup().game.title}, seed {config.seed}"
    return draw_curve(read_metrics(folder.latest_metrics), heading)


def win_rate_cells(result: Any) -> dict[str, object]:
    """The values for `win_rate_columns`, from an `AgentResult` or a `SeedsResult`."""
    cells = {key: getattr(result, key) for key in ("win_rate", "ci_low", "ci_high")}
    rate = result.adjusted
    return cells | {"adjusted": rate and Estimate(rate.win_rate, rate.ci_low, rate.ci_high)}


def win_rate_columns(matches: Sequence[Evaluation]) -> list[Column]:
    is_adjusted = any(match.agents[0].adjusted for match in matches)
    adjusted = [Column.margin("luck-adjusted %", "adjusted")] if is_adjusted else []
    return [Column.percent("policy wins", "win_rate"), Column.interval(), *adjusted]


class TrainingInterrupted(KeyboardInterrupt):
    """A signal stopped the run, which has been saved."""

    def __init__(self, folder: Path, steps: int, signal: int) -> None:
        super().__init__(folder, steps, signal)
        self.folder, self.steps, self.signal = folder, steps, signal


class Run:
    """A learner with its games and opponents. It is at step 0 until `complete` restores it."""

    def __init__(
        self, config: Config, opponents: Mapping[str, Agent] | None = None, bar: Bar = no_progress
    ) -> None:
        """`opponents` is what `load_opponents` returns, if the caller has that already."""
        self.config, self.setup, self._bar = config, config.setup(), bar
        require_room(config)
        self._opponents = opponents = opponents or load_opponents(config)
        self.learner = _new_learner(config)
        self.network, episodes = self.learner.network, self.learner.episodes
        self.agent = NetworkAgent("policy", self.setup, self.network, config.encoding)
        self.pool = Pool(config, self.network, opponents)
        self.pool.seat(episodes)
        episodes.reset(episodes.batch.rows)
        self.seconds = 0.0
        self.init: Initialisation | None = None
        self._recent: deque[Row] = deque(maxlen=10)
        rival = opponents.get(config.evaluation.opponent or "")
        self.protocol = EvaluationProtocol(
            self.setup, config.seed, config.evaluation, config.threads, rival
        )

    def initialise(self, source: Source | None = None) -> None:
        """Take the first weights from the config's `init`, or from `source` in its place."""
        config, began = self.config, time.perf_counter()
        if config.init is None or self.init:
            return
        source = source or load_source(config.init, self.setup)
        self.init = initialise(self.learner, source, self.pool, stage(self._bar, "imitating"))
        self._require_finite()
        for snapshot in self.pool.snapshots:
            snapshot.load(self.network.weights)
        self.seconds += time.perf_counter() - began

    def complete(self, folder: RunFolder, watch: Watcher | None) -> TrainingResult:
        """Train from the folder's checkpoint, if it has one, and play the final matches."""
        self.train(folder, watch)
        return self.conclude(folder, self.final_matches())

    def train(self, folder: RunFolder, watch: Watcher | None) -> None:
        config, learner = self.config, self.learner
        self._begin_or_restore(folder)
        # An extension is written only now, so that a refused resumption changes nothing.
        if load_config(folder.config).steps != config.steps:
            folder.write_settings(config)
        with stop_requests() as stop, _suggesting_resume(folder):
            metrics = Metrics(folder, learner.steps)
            if not folder.checkpoint.exists():  # so that no policy is ever without one
                self.save_checkpoint(folder)
            if self.init and learner.updates == 0 < config.updates:
                self.init = replace(self.init, win_rate=self._starting_win_rate())
            last_saved = time.monotonic()
            with suppress(StopTraining):
                while learner.updates < config.updates and not stop:
                    metrics.add(row := self.update())
                    if config.evaluation.keep_policies and "eval/win_rate" in row:
                        name = f"policies/step-{learner.steps}.safetensors"
                        self.save_policy(folder.path / name)
                    self._report(row, watch)
                    if time.monotonic() - last_saved >= config.checkpoint_seconds:
                        self._save(folder, metrics)
                        last_saved = time.monotonic()
            self._save(folder, metrics)
            self._save_model(folder)
            with skipping_if_open(folder.curve):
                plots.save(learning_curve(folder), folder.curve)
        if stop:
            raise TrainingInterrupted(folder.path, learner.steps, stop.signal)

    def conclude(self, folder: RunFolder, matches: list[Evaluation]) -> TrainingResult:
        result = TrainingResult(folder.path, self.learner.steps, self.seconds, matches, self.init)
        folder.write_results(result.to_dict())
        return result

    def _report(self, row: Row, watch: Watcher | None) -> None:
        self._recent.append(row)
        games = sum(each["rollout/games"] for each in self._recent)
        wins = sum(each["rollout/games"] * each.get("rollout/win_rate", 0) for each in self._recent)
        note = f"winning {wins / max(games, 1):.1%}, {row['time/steps_per_second']:,.0f} steps/s"
        total = self.config.updates * self.config.rollout
        self._bar(row["steps"], total, note)
        if watch:
            watch(row, total)

    def _starting_win_rate(self) -> Estimate:
        games, shown = self.config.evaluation.final_games, stage(self._bar, "measuring the start")
        match = self.protocol.final_match(self.agent, games, luck_adjusted=False, progress=shown)
        mine = match.agents[0]
        return Estimate(mine.win_rate, mine.ci_low, mine.ci_high)

    def _begin_or_restore(self, folder: RunFolder) -> None:
        if folder.checkpoint.exists():
            info = load_checkpoint(folder, self.learner, self.pool)
            self.seconds, self.init = info.seconds, info.init
        elif folder.policy.exists() or folder.model.exists():
            raise ZenvError(
                f"{folder.path} has a policy but no checkpoint, so it cannot be resumed; to train "
                f"on from its weights, use --init {quoted(folder.path)}"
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
            row |= self.protocol.measure(self.agent)
        self.seconds += time.perf_counter() - began
        return {"steps": learner.steps, "time/seconds": self.seconds, **row}

    def _require_finite(self) -> None:
        if not np.isfinite(self.network.flat_weights).all():
            raise DivergedError(f"diverged at step {self.learner.steps:,}: lower ppo.learning_rate")

    def _save(self, folder: RunFolder, metrics: Metrics) -> None:
        """Save the checkpoint last, so that a crash never leaves the other files behind it."""
        metrics.save()
        self.save_policy(folder.policy)
        self.save_checkpoint(folder)

    def save_policy(self, path: Path) -> None:
        description = Description.of(self.setup, self.config.encoding, self.config.network)
        save_policy(path, self.network, description)

    def _save_model(self, folder: RunFolder) -> None:
        if skipped := needs_package("sb3-contrib", "writing model.zip"):
            warnings.warn(skipped, ZenvWarning, stacklevel=1)
            return
        from zenv.training.sb3_learner import save_model

        with atomic(folder.model) as draft:
            save_model(self.learner, draft)

    def save_checkpoint(self, folder: RunFolder) -> None:
        save_checkpoint(folder, self.learner, self.pool, self.seconds, self.init)

    def final_matches(self) -> list[Evaluation]:
        """The matches of `TrainingResult.evaluations`."""
        settings, game, bots = self.config.evaluation, self.setup.game, {}
        for name in bot_names(game):
            with suppress(NoSolverError):  # a solver's bot may not exist for these options
                bots[name] = resolve(name, self.setup)

        def play(games: int, *others: Agent, **arguments: Any) -> Evaluation:
            shown = stage(self._bar, "playing the bots")
            return self.protocol.final_match(self.agent, games, others, progress=shown, **arguments)

        if game.cooperative:
            teams = (play(settings.games, teammates=each) for each in self._opponents.values())
            return [play(settings.final_games, *bots.values()), *teams]
        others = bots | dict(self._opponents)
        others.pop(settings.opponent or game.default_opponent, None)
        return [
            play(settings.final_games),
            *(play(settings.games, each) for each in others.values()),
        ]


def _new_learner(config: Config) -> Learner:
    if config.ppo.backend == "compiled":
        if (threads := thread_count(config.threads)) > 1:
            precompile(config)
        return CompiledLearner(config, new_episodes(config, config.seed, threads))
    require_package("sb3-contrib", "ppo.backend: sb3")
    from zenv.training.sb3_learner import SB3Learner

    return SB3Learner(config, new_episodes(config, config.seed, config.threads or 1))


def start(config: Config, init: AgentLike | None = None, bar: Bar = no_progress) -> Run:
    """A run with its initial weights. `init` may be a live agent, which no config can name."""
    source = None if init is None else load_source(init, config.setup())
    run = Run(config, bar=bar)
    run.initialise(source)
    return run


@contextmanager
def _suggesting_resume(folder: RunFolder) -> Iterator[None]:
    """Add to the message of a failed write, as on a full disk, how to go on with the run."""
    try:
        yield
    except ZenvError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        kept = "The last checkpoint is intact; make" if folder.checkpoint.exists() else "Make"
        hint = f"use --resume {quoted(folder.path)}"
        raise ZenvError(f"{error}. {kept} room, then {hint}") from error
