"""Our measurements and run folder, for a training loop of your own: `zenv.Tracker`."""

import math
import re
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from zenv.benchmarking.tasks import REWARD, Task
from zenv.benchmarking.tracker_plans import plan_of_game, plan_of_task
from zenv.engine import Game
from zenv.engine.setup import Setup, merge_options
from zenv.errors import NoSolverError, ZenvError, ZenvWarning
from zenv.measuring.match_results import Evaluation
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, resolve
from zenv.players.policy import encoding_of
from zenv.players.trained_with import playing_variants
from zenv.reports import plots
from zenv.support.checking import check_int
from zenv.support.entry_points import entry_point
from zenv.support.folder_kinds import FolderKind, kind_of
from zenv.support.paths import StrPath
from zenv.support.threads import thread_count
from zenv.support.wording import brief
from zenv.support.writing import write
from zenv.training.config import Evaluating
from zenv.training.curves import draw_curve
from zenv.training.metrics import MAX_STEPS, RESERVED, TRAINING_SECONDS, Metrics, Row, read_metrics
from zenv.training.protocol import EvaluationProtocol
from zenv.training.run_folder import RunFolder, Tracking, first_difference, skipping_if_open

MAX_ROWS = 1_000_000
MAX_SCALARS = 1000
SECONDS_BETWEEN_SAVES = 30.0

_SCALAR_NAME = re.compile(r"\w[^\0-\x1f\x7f-\x9f]{0,199}")  # a spreadsheet would run `=name`


class Tracker:
    """Measures your own training loop as `train` measures ours, in a folder that `compare` reads.

    Use it in a `with` block, or call `close`. Its clock starts when it is made. It imports no
    deep-learning library.

    Args:
        game: A game, or one of `tasks()`, which fixes the options and who has the other seats.
        method: Your algorithm's name.
        seed: The run's seed, which fixes the deals of its measurements.
        out: The run folder, which must be new or empty; by default, `runs/METHOD-GAME-N`.
        resume: Whether to go on with the run that `out` holds, if it holds one. If the first
            step that you then record is an earlier one, the old metrics are kept in `superseded/`.
        opponent: The name or path of the agent to measure against; by default, the game's
            default opponent. In a co-operative game, your agent takes every seat.
        games: How many games each measurement plays; by default 10,000, or the task's 5,000.
        reward: What you train on, `win` or `shaped`, for `compare` to show. A task's is `win`.
        exact: Whether each measurement also asks the solver, where there is one.
    """

    folder: Path
    """The run folder."""
    steps: int
    """The last step that was recorded, also before resuming; 0 in a new run."""

    @entry_point
    def __init__(
        self,
        game: Game | str | Task,
        method: str,
        seed: int = 0,
        *,
        out: StrPath | None = None,
        resume: bool = False,
        opponent: StrPath | None = None,
        games: int | None = None,
        reward: str | None = None,
        exact: bool = False,
        threads: int | None = None,
        options: Mapping[str, Any] | None = None,
        **more_options: Any,
    ) -> None:
        options = merge_options(options, more_options)
        task = None
        if isinstance(game, Task):
            task = game
            plan = plan_of_task(game, options, opponent)
        else:
            plan = plan_of_game(Setup(game, options), opponent)
        setup = plan.variants.setups[0]
        games = plan.games if games is None else games
        self._setup = setup
        self._task = task
        self._plan = plan
        self._tracking = Tracking.check(
            {
                "method": method,
                "seed": seed,
                "games": games,
                "game": setup.game.name,
                "options": plan.variants.fixed_options,
                "opponent": plan.opponent,
                "task": task.name if task else None,
                "reward": REWARD if task and reward is None else reward,
            }
        )
        held_out = task.held_out if task else {}
        settings = Evaluating.check({"games": games, "exact": exact, "vary": held_out})
        self._protocol = EvaluationProtocol(
            plan.variants, self._tracking.seed, settings, thread_count(threads), plan.partner
        )
        with ExitStack() as stack:
            folder = self._open_folder(out, resume, stack)
            saved = folder.latest_metrics
            self._earlier_rows = read_metrics(saved) if saved.exists() else []
            self._lock: ExitStack | None = stack.pop_all()  # None once the tracker is closed
        self.folder = folder.path
        self._files = RunFolder(folder.path.absolute())  # the loop may change the working directory
        self.steps = int(self._earlier_rows[-1]["steps"]) if self._earlier_rows else 0
        self._metrics: Metrics | None = None  # opened by the first call that records something
        self._scalar_names = {name for row in self._earlier_rows for name in row} - RESERVED
        self._seconds = 0.0
        self._training_seconds = 0.0  # the same, less the time spent in the tracker's calls
        self._last_call_end = time.perf_counter()
        self._saved_at = self._last_call_end
        self._drawn_at = -math.inf

    def _open_folder(self, out: StrPath | None, resume: bool, stack: ExitStack) -> RunFolder:
        """The folder of the run to resume, or else a new one. `stack` gets its lock."""
        if resume and out is None:
            raise ZenvError("resume needs out, the folder of the run")
        if resume and out is not None and kind_of(out):
            folder = RunFolder.existing(out, FolderKind.TRACKED)
            stack.enter_context(folder.locked())
            self._require_same_run(folder)
            self._tracking = self._with_encoding(folder.read_tracking().encoding)
            return folder
        problem = self._tracking.task or self._tracking.game
        words = re.findall(r"\w+", f"{self._tracking.method[:40]} {problem}")
        folder = stack.enter_context(RunFolder.create(out, name="-".join(words)))
        folder.begin(self._tracking)
        return folder

    @entry_point
    def measure(self, agent: AgentLike, steps: int) -> dict[str, float]:
        """Play the standard match, and save its result with all that has been logged.

        Args:
            agent: A `Policy`, or any other agent that `load_agent` takes.
            steps: The decisions that it has trained on so far. They may not go down.

        Returns:
            The row of metrics, with `eval/win_rate`, `eval/ci_low` and `eval/ci_high`; and with
            `exact`, `exact/win_rate`, `exact/gap` and `exact/exploitability`. If games were drawn
            or shared, it also has `eval/score` with its interval, `eval/draws`, and `exact/score`.
        """
        with self._recording(steps) as steps:
            player = self._load(agent)
            metrics = self._add(steps, self._protocol.measure(player))
            self._record_encoding(player)
            self._save(metrics)
            if time.perf_counter() - self._drawn_at >= SECONDS_BETWEEN_SAVES:  # drawing is slow
                self._draw(metrics)
        return dict(metrics.rows[-1])

    @entry_point
    def log(self, scalars: Mapping[str, float], steps: int) -> None:
        """Record numbers of your own, such as a loss.

        TensorBoard gets them at once, and `metrics.csv` with the next measurement, or the first
        call after 30 seconds.

        Args:
            scalars: Numbers by name. NaN and infinity are left out. `rollout/win_rate`, or
                `rollout/score` in a game with draws, is also drawn in the curve.
            steps: The decisions that have been trained on so far. They may not go down.
        """
        with self._recording(steps) as steps:
            metrics = self._add(steps, self._check_scalars(scalars))
            if time.perf_counter() - self._saved_at >= SECONDS_BETWEEN_SAVES:
                self._save(metrics)

    @entry_point
    def finish(self, agent: AgentLike, steps: int, games: int | None = None) -> Evaluation:
        """Play the final match, on deals that no measurement has used, and close the tracker.

        Without it, the run's result is its last measurement.

        Args:
            agent: The agent as training left it.
            steps: The decisions that it has trained on in all.
            games: How many games to play; by default 100,000, or the task's 50,000.

        Returns:
            The match, which `results.json` holds too.
        """
        games = self._plan.final_games if games is None else games
        with self._recording(steps) as steps:
            player = self._load(agent)
            matches = [self._protocol.final_match(player, games)]
            if self._task and self._task.held_out:
                matches.append(self._protocol.final_match(player, games, as_trained=True))
            metrics = self._add(steps, self._exact_values(player))  # they end at the final step
            self._record_encoding(player)
            self._save(metrics)
            evaluations = [match.to_dict() for match in matches]
            results = {"steps": steps, "seconds": self._seconds, "evaluations": evaluations}
            self._files.write_results(results)
        self.close()
        return matches[0]

    def _load(self, agent: AgentLike) -> Agent:
        with playing_variants(self._plan.variants):
            return resolve(agent, self._setup)

    def _exact_values(self, agent: Agent) -> Row:
        """The solver's metrics, in a task that has a solver and for an agent that it can judge."""
        if not (self._task and self._task.is_solved):
            return {}
        try:
            return self._protocol.solve(agent)
        except NoSolverError as error:
            warnings.warn(f"this run has no exact gap: {error}", ZenvWarning, stacklevel=4)
            return {}

    def _record_encoding(self, agent: Agent) -> None:
        """Store what the agent sees. Once any agent of the run has seen `features`, that stays."""
        encoding = encoding_of(agent)
        if encoding and self._tracking.encoding not in (encoding, "features"):
            self._tracking = self._with_encoding(encoding)
            self._files.write_settings(self._tracking)

    def _with_encoding(self, encoding: str | None) -> Tracking:
        return self._tracking.model_copy(update={"encoding": encoding})

    def close(self) -> None:
        """Save, mark the run as finished, and let go of the folder."""
        self._close(finished=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._close(finished=error is None)

    def _close(self, finished: bool) -> None:
        """Save and release the folder, unless that has been done. `finished` marks the run so."""
        if self._lock is None:
            return
        lock = self._lock
        self._lock = None
        with lock:
            if self._metrics:
                self._metrics.save()
                self._draw(self._metrics)
            if finished:
                self._files.write_settings(self._tracking.model_copy(update={"finished": True}))

    def _require_same_run(self, folder: RunFolder) -> None:
        """Refuse to resume a run that has another method, task, seed or number of games."""
        ignored = {"version", "finished", "encoding"}
        stored = folder.read_tracking().model_dump(exclude=ignored)
        given = self._tracking.model_dump(exclude=ignored)
        difference = first_difference(stored, given)
        if difference:
            raise difference.as_error(folder.path)

    def _check_scalars(self, scalars: Mapping[str, float]) -> Row:
        """A user's numbers as a row of floats. Their names are counted towards the run's limit."""
        if not isinstance(scalars, Mapping):
            raise ZenvError(f"log takes a dict such as {{'loss': 0.5}}, not {brief(scalars)}")
        row = {}
        for name, value in scalars.items():
            if name in RESERVED:
                raise ZenvError(f"the tracker writes {name} itself: choose another name")
            if not (isinstance(name, str) and _SCALAR_NAME.fullmatch(name)):
                raise ZenvError(
                    f"a scalar's name starts with a letter or digit, and has up to 200 printable "
                    f"characters, not {brief(name)}"
                )
            try:
                row[name] = float(value.item() if hasattr(value, "item") else value)
            except (TypeError, ValueError, OverflowError, RuntimeError):
                raise ZenvError(f"{name}: {brief(value)} is not a single number") from None
        if len(self._scalar_names | row.keys()) > MAX_SCALARS:
            raise ZenvError(f"a run may log up to {MAX_SCALARS:,} different names")
        self._scalar_names |= row.keys()
        return row

    @contextmanager
    def _recording(self, steps: int) -> Iterator[int]:
        """Yield the validated steps. Time outside this block counts as training; inside, not."""
        if self._lock is None:
            raise ZenvError(f"the tracker of {self.folder} is closed")
        steps = check_int("steps", steps, 0, MAX_STEPS)
        if self._metrics and steps < self.steps:
            raise ZenvError(f"steps may not go down: {steps:,} comes after {self.steps:,}")
        entered_at = time.perf_counter()
        self._training_seconds += entered_at - self._last_call_end
        self._seconds += entered_at - self._last_call_end
        try:
            yield steps
        finally:
            self._last_call_end = time.perf_counter()
            self._seconds += self._last_call_end - entered_at

    def _add(self, steps: int, values: Row) -> Metrics:
        """Record these values at `steps`, with the times and the speed. Returns all the metrics."""
        if self._metrics is None:
            self._metrics = self._open_metrics(steps)
        metrics = self._metrics
        is_new_log_row = steps > self.steps and "eval/win_rate" not in values
        if is_new_log_row and len(metrics.rows) >= MAX_ROWS:
            raise ZenvError(f"a run may have up to {MAX_ROWS:,} rows: log less often")

        times = {"time/seconds": self._seconds, TRAINING_SECONDS: self._training_seconds}
        previous = next((row for row in reversed(metrics.rows) if row["steps"] < steps), {})
        seconds_since = self._training_seconds - previous.get(TRAINING_SECONDS, 0)
        if seconds_since > 0:
            times["time/steps_per_second"] = (steps - previous.get("steps", 0)) / seconds_since
        metrics.add({"steps": steps, **times, **values})
        self.steps = steps
        return metrics

    def _open_metrics(self, steps: int) -> Metrics:
        """Open the metrics at the first call's `steps`, and carry over the earlier times."""
        if steps < self.steps:  # a resumed loop may restart from an older checkpoint
            self._go_back_to(steps)
        self._files.write_settings(self._tracking)  # which says that it is not finished
        self._files.results.unlink(missing_ok=True)
        metrics = Metrics(self._files, steps)
        if metrics.rows:
            last = metrics.rows[-1]
            if last["steps"] == steps:  # that row already holds the time up to this step
                self._seconds = 0.0
                self._training_seconds = 0.0
            self._seconds += last.get("time/seconds", 0)
            self._training_seconds += last.get(TRAINING_SECONDS, 0)
        self._earlier_rows = []
        return metrics

    def _go_back_to(self, steps: int) -> None:
        """Keep a copy of the rows that are about to be dropped, and warn if any is a measurement.

        Going back to step 0 of a finished run is refused.
        """
        if steps == 0 and self._files.read_tracking().finished:
            raise ZenvError(
                f"{self.folder} holds a finished run of {self.steps:,} steps, which step 0 would "
                "replace. Go on from tracker.steps, or choose another folder"
            )
        backup = self._back_up()
        lost = sum("eval/win_rate" in row and row["steps"] > steps for row in self._earlier_rows)
        if lost:
            dropped = f"later measurements dropped: {lost}; they are kept in {backup}"
            message = f"{self.folder} goes on from step {steps:,}; {dropped}"
            warnings.warn(message, ZenvWarning, stacklevel=6)

    def _back_up(self) -> Path:
        """Copy the metrics and the results to a new folder `superseded/N`, and return that."""
        parent = self._files.path / "superseded"
        earlier_backups = len(list(parent.glob("*")))
        backup = parent / str(earlier_backups + 1)
        for file in (self._files.latest_metrics, self._files.results):
            if file.exists():
                write(backup / file.name, file.read_bytes())
        return backup

    def _save(self, metrics: Metrics) -> None:
        metrics.save()
        self._saved_at = time.perf_counter()

    def _draw(self, metrics: Metrics) -> None:
        title = f"{self._setup.game.title}, {self._tracking.method}, seed {self._tracking.seed}"
        with skipping_if_open(self._files.curve):
            curve = draw_curve(metrics.rows, title, self._setup.is_team)
            plots.save(curve, self._files.curve, overwrite=True)
        self._drawn_at = time.perf_counter()
