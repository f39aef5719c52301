"""One training run: the loop of updates, evaluations and checkpoints."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from zenv.errors import DivergedError, StopTraining, ZenvError, ZenvWarning
from zenv.measuring.match_results import Evaluation
from zenv.measuring.summaries import has_shares
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike
from zenv.players.network import NetworkAgent
from zenv.players.stored import Description, save_policy
from zenv.reports import plots
from zenv.support.extras import needs_package, require_package
from zenv.support.paths import quoted
from zenv.support.progress import Bar, no_progress, stage
from zenv.support.signals import StopRequest, stop_requests
from zenv.support.threads import thread_count
from zenv.support.writing import atomic
from zenv.training.checkpoint import load_checkpoint, save_checkpoint
from zenv.training.config import Config
from zenv.training.final_matches import play_final_matches
from zenv.training.footprint import require_room
from zenv.training.initialising import Initialisation, Source, initialise, load_source
from zenv.training.learner import CompiledLearner, Learner, new_episodes
from zenv.training.metrics import Metrics, Row, by_score, has_scores
from zenv.training.opponents import OpponentPool, load_opponents
from zenv.training.precompiling import precompile
from zenv.training.presets import load_config
from zenv.training.protocol import EvaluationProtocol
from zenv.training.results import TrainingInterrupted, TrainingResult, learning_curve
from zenv.training.run_folder import RunFolder, skipping_if_open

Watcher = Callable[[Row, int], None]
"""Called with each update's metrics, and the steps that the run will take in all."""


class Run:
    """A learner with its games and opponents. It is at step 0 until `train` restores it."""

    def __init__(
        self, config: Config, opponents: Mapping[str, Agent] | None = None, bar: Bar = no_progress
    ) -> None:
        """`opponents` is what `load_opponents` returns, if the caller has that already."""
        self.config = config
        self.setup = config.setup()
        self._bar = bar
        require_room(config)
        self._opponents = opponents or load_opponents(config)
        self.learner = _new_learner(config)
        self.network = self.learner.network
        self.agent = NetworkAgent("policy", self.setup, self.network, config.encoding)
        self.pool = OpponentPool(config, self.network, self._opponents)

        episodes = self.learner.episodes
        self.pool.seat(episodes)
        episodes.reset(episodes.batch.rows)

        self.seconds = 0.0
        """Spent on training so far, over all resumptions."""
        self.init: Initialisation | None = None
        self._recent_rows: deque[Row] = deque(maxlen=10)
        settings = config.evaluation
        partner = self._opponents.get(settings.opponent or settings.teammate or "")
        self.protocol = EvaluationProtocol(
            config.variants(), config.seed, settings, config.threads, partner
        )

    def initialise(self, source: Source | None = None) -> None:
        """Take the first weights from the config's `init`, or from `source` in its place.

        It does nothing if the config has no `init`, or if this has been done already.
        """
        if self.config.init is None or self.init:
            return
        began = time.perf_counter()
        source = source or load_source(self.config.init, self.setup)
        self.init = initialise(self.learner, source, self.pool, stage(self._bar, "imitating"))
        self._require_finite()
        for snapshot in self.pool.snapshots:
            snapshot.load(self.network.weights)
        self.seconds += time.perf_counter() - began

    def complete(self, folder: RunFolder, watch: Watcher | None) -> TrainingResult:
        """Train from the folder's checkpoint, if it has one, and play the final matches."""
        self.train(folder, watch)
        progress = stage(self._bar, "playing the bots")
        matches = play_final_matches(
            self.agent, self._opponents, self.protocol, self.config.evaluation, progress
        )
        return self.conclude(folder, matches)

    def conclude(self, folder: RunFolder, matches: list[Evaluation]) -> TrainingResult:
        """Return the run's result with these final matches, and write it to the folder."""
        result = TrainingResult(folder.path, self.learner.steps, self.seconds, matches, self.init)
        folder.write_results(result.to_dict())
        return result

    def train(self, folder: RunFolder, watch: Watcher | None) -> None:
        """Make the updates that remain, and save the run in the folder.

        After Ctrl-C or SIGTERM it saves too, and then raises `TrainingInterrupted`.
        """
        self._begin_or_restore(folder)
        # A longer run's config is written only now, so that a refused resumption changes nothing.
        if load_config(folder.config).steps != self.config.steps:
            folder.write_settings(self.config)
        with stop_requests() as stop, _suggesting_resume(folder):
            metrics = Metrics(folder, self.learner.steps)
            if not folder.checkpoint.exists():  # so that no policy is ever without one
                self.save_checkpoint(folder)
            is_about_to_start = self.learner.updates == 0 and self.config.updates > 0
            if self.init and is_about_to_start:
                self.init = self._with_starting_rates(self.init)
            with suppress(StopTraining):
                self._update_until_done(folder, metrics, watch, stop)
            self._save(folder, metrics)
            self._save_sb3_model(folder)
            with skipping_if_open(folder.curve):
                plots.save(learning_curve(folder), folder.curve, overwrite=True)
        if stop:
            raise TrainingInterrupted(folder.path, self.learner.steps, stop.signal)

    def _begin_or_restore(self, folder: RunFolder) -> None:
        """Load the folder's checkpoint; or, in a folder with nothing trained yet, initialise."""
        if folder.checkpoint.exists():
            info = load_checkpoint(folder, self.learner, self.pool)
            self.seconds = info.seconds
            self.init = info.init
        elif folder.policy.exists() or folder.model.exists():
            raise ZenvError(
                f"{folder.path} has a policy but no checkpoint, so it cannot be resumed; to train "
                f"on from its weights, use --init {quoted(folder.path)}"
            )
        else:
            self.initialise()

    def _with_starting_rates(self, init: Initialisation) -> Initialisation:
        """Measure the policy as it is now, on the deals of the run's final match."""
        match = self.protocol.final_match(
            self.agent,
            self.config.evaluation.final_games,
            may_adjust_luck=False,
            progress=stage(self._bar, "measuring the start"),
        )
        policy = match.agents[0]
        score = policy.rates.score if has_shares([policy]) else None
        return replace(init, win_rate=policy.estimate, score=score)

    def _update_until_done(
        self, folder: RunFolder, metrics: Metrics, watch: Watcher | None, stop: StopRequest
    ) -> None:
        """Update, report and checkpoint, until the config's steps are done or `stop` is set."""
        config = self.config
        last_saved = time.monotonic()
        while self.learner.updates < config.updates and not stop:
            row = self.update()
            metrics.add(row)
            if config.evaluation.keep_policies and "eval/win_rate" in row:
                self.save_policy(folder.path / f"policies/step-{self.learner.steps}.safetensors")
            self._report_progress(row, watch)
            if time.monotonic() - last_saved >= config.checkpoint_seconds:
                self._save(folder, metrics)
                last_saved = time.monotonic()

    def update(self) -> Row:
        """One PPO update, then any snapshot or evaluation that is due. Returns its metrics."""
        began = time.perf_counter()
        row = self.learner.update()
        self._require_finite()
        row["time/steps_per_second"] = self.config.rollout_steps / (time.perf_counter() - began)
        self.pool.take_snapshot_if_due(self.learner.steps)
        if self._is_evaluation_due():
            is_last = self.learner.updates == self.config.updates
            row |= self.protocol.measure(self.agent, is_last)
        self.seconds += time.perf_counter() - began
        return {"steps": self.learner.steps, "time/seconds": self.seconds, **row}

    def _is_evaluation_due(self) -> bool:
        """Whether the last update has ended one of the run's `evaluation.times` equal parts."""
        times = self.config.evaluation.times
        parts_done = times * self.learner.updates // self.config.updates
        parts_done_before = times * (self.learner.updates - 1) // self.config.updates
        return parts_done > parts_done_before

    def _require_finite(self) -> None:
        if not np.isfinite(self.network.flat_weights).all():
            raise DivergedError(f"diverged at step {self.learner.steps:,}: lower ppo.learning_rate")

    def _report_progress(self, row: Row, watch: Watcher | None) -> None:
        """Show the speed and the last ten rollouts' result on the bar, and call `watch`."""
        self._recent_rows.append(row)
        games = 0.0
        points = 0.0
        for recent in self._recent_rows:
            games += recent["rollout/games"]
            points += recent["rollout/games"] * by_score(recent).get("rollout/win_rate", 0)
        verb = "scoring" if has_scores(self._recent_rows) else "winning"
        note = f"{verb} {points / max(games, 1):.1%}, {row['time/steps_per_second']:,.0f} steps/s"
        total_steps = self.config.updates * self.config.rollout_steps
        self._bar(row["steps"], total_steps, note)
        if watch:
            watch(row, total_steps)

    def _save(self, folder: RunFolder, metrics: Metrics) -> None:
        """Save the metrics, the policy and the checkpoint."""
        metrics.save()
        self.save_policy(folder.policy)
        self.save_checkpoint(folder)  # last, so that after a crash no other file is older than it

    def save_policy(self, path: Path) -> None:
        config = self.config
        description = Description.of(self.setup, config.encoding, config.network, config.vary)
        save_policy(path, self.network, description)

    def save_checkpoint(self, folder: RunFolder) -> None:
        save_checkpoint(folder, self.learner, self.pool, self.seconds, self.init)

    def _save_sb3_model(self, folder: RunFolder) -> None:
        """Write `model.zip`; or in a light install, warn that it is left out."""
        missing_package = needs_package("sb3-contrib", "writing model.zip")
        if missing_package:
            warnings.warn(missing_package, ZenvWarning, stacklevel=1)
            return
        from zenv.training.sb3_learner import save_model

        with atomic(folder.model) as draft:
            save_model(self.learner, draft)


def start(config: Config, init: AgentLike | None = None, bar: Bar = no_progress) -> Run:
    """A run with its initial weights. `init` may be a live agent, which no config can name."""
    source = None if init is None else load_source(init, config.setup())
    run = Run(config, bar=bar)
    run.initialise(source)
    return run


def _new_learner(config: Config) -> Learner:
    """A learner with the config's backend, random weights, and games of its own."""
    if config.ppo.backend == "compiled":
        threads = thread_count(config.threads)
        if threads > 1:
            precompile(config)
        return CompiledLearner(config, new_episodes(config, config.seed, threads))
    require_package("sb3-contrib", "ppo.backend: sb3")
    from zenv.training.sb3_learner import SB3Learner

    return SB3Learner(config, new_episodes(config, config.seed, config.threads or 1))


@contextmanager
def _suggesting_resume(folder: RunFolder) -> Iterator[None]:
    """Add to the message of a failed write, as on a full disk, how to go on with the run."""
    try:
        yield
    except ZenvError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        remedy = f"room, then use --resume {quoted(folder.path)}"
        if folder.checkpoint.exists():
            raise ZenvError(f"{error}. The last checkpoint is intact; make {remedy}") from error
        raise ZenvError(f"{error}. Make {remedy}") from error
