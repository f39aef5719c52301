"""A run's metrics: a row for each update, in `metrics.csv` and in TensorBoard."""

import csv
import io
import itertools
import math
import time
from collections.abc import Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from zenv.errors import ZenvError
from zenv.support import files
from zenv.training.run_folder import RunFolder

METRICS = {
    "steps": "the learner's decisions so far",
    "time/seconds": "time spent training, evaluations included, over all resumptions",
    "time/steps_per_second": "the speed of this rollout and its update",
    "rollout/games": "games that ended in this rollout",
    "rollout/win_rate": "the share of them that the learner won, sampling its moves",
    "rollout/reward": "the rollout's reward, divided by those games",
    "rollout/game_length": "the rollout's steps, divided by those games",
    "train/learning_rate": "the optimiser's step size in this update",
    "train/ent_coef": "the weight of the entropy bonus in this update",
    "train/entropy": "the policy's mean entropy, in nats; near 0 it no longer explores",
    "train/policy_gradient_loss": "PPO's clipped objective, negated; near 0 by construction",
    "train/value_loss": "the mean squared error of the value against its λ-return",
    "train/explained_variance": "the share of the λ-return's variance that the value explains",
    "train/approx_kl": "how far the update moved the policy; above 0.02 suggests a lower rate",
    "train/clip_fraction": "the share of steps at which the clip was reached",
    "eval/win_rate": "the win rate with the likeliest moves, against the default opponent",
    "eval/ci_low": "the lower end of its 95% interval",
    "eval/ci_high": "the upper end",
}
EXACT_METRICS = {
    "exact/win_rate": "with `evaluation.exact`: the solver's figure for `eval/win_rate`",
    "exact/exploitability": "with `evaluation.exact`: what the best response wins, minus a half",
}
TRAINING_SECONDS = "time/training_seconds"
"""Of a tracked run: `time/seconds` without the measurements."""
MAX_CSV_BYTES = 1 << 30
MAX_STEPS = 10**15
_ALWAYS_THERE = ("steps", "time/seconds", "eval/win_rate")

Row = dict[str, float]


def read_metrics(path: Path) -> list[Row]:
    rows = csv.DictReader(io.StringIO(files.read_text(path, MAX_CSV_BYTES), newline=""))
    try:
        if missing := [name for name in _ALWAYS_THERE if name not in (rows.fieldnames or ())]:
            raise ValueError(f"it has no {missing[0]} among its comma-separated names")
        return [
            {"steps": int(row.pop("steps")), **{name: float(x) for name, x in row.items() if x}}
            for row in rows
            if any(row.values())
        ]
    except (TypeError, ValueError, csv.Error) as error:
        cause = "it does not fit the header" if isinstance(error, TypeError) else str(error)[:100]
        raise ZenvError(f"{path}, line {rows.line_num}: not a row of metrics: {cause}") from None


def training_seconds(rows: Sequence[Row]) -> list[float]:
    """Each row's time without the measurements, which a method may take as often as it likes.

    Our trainer's rows do not state it. There, an update that ends in a measurement took as long
    as its speed says.
    """
    times, measuring, steps, seconds = [], 0.0, 0.0, 0.0
    for row in rows:
        if TRAINING_SECONDS in row:
            measuring = row["time/seconds"] - row[TRAINING_SECONDS]
        elif "eval/win_rate" in row:
            learning = (row["steps"] - steps) / row["time/steps_per_second"]
            measuring += max(0.0, row["time/seconds"] - seconds - learning)
        steps, seconds = row["steps"], row["time/seconds"]
        times.append(seconds - measuring)
    return times


class Metrics:
    """Rows up to `steps` are taken over from an earlier process; later ones were not saved."""

    def __init__(self, folder: RunFolder, steps: int = 0) -> None:
        self._folder = folder
        earlier = read_metrics(folder.metrics) if steps and folder.metrics.exists() else []
        self.rows = [row for row in earlier if row["steps"] <= steps]
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}.zenv"
        # This tells TensorBoard to drop what a killed process logged past its checkpoint.
        restart = Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
        self._append(Event(file_version="brain.Event:2"), restart)

    def add(self, row: Row) -> None:
        """A row at the same step as the last one joins it."""
        row = {name: value for name, value in row.items() if math.isfinite(value)}
        if self.rows and self.rows[-1]["steps"] == row["steps"]:
            self.rows[-1] |= row
        else:
            self.rows.append(row)
        values = [Summary.Value(tag=k, simple_value=v) for k, v in row.items() if k != "steps"]
        self._append(Event(step=int(row["steps"]), summary=Summary(value=values)))

    def _append(self, *events: Event) -> None:
        """Written at once: torch's writer has a thread, which dies silently on a full disk."""
        try:
            self._events.parent.mkdir(exist_ok=True)
            with self._events.open("ab") as file:
                for event in events:
                    event.wall_time = time.time()
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise ZenvError(f"cannot write {self._events}: {error.strerror}") from error

    def save(self) -> None:
        text = io.StringIO()
        columns = dict.fromkeys(itertools.chain(METRICS, *self.rows))
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        for row in self.rows:
            writer.writerow({k: v if k == "steps" else f"{v:.6g}" for k, v in row.items()})
        files.write(self._folder.metrics, text.getvalue(), MAX_CSV_BYTES)
