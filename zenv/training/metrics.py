"""A run's metrics: a row for each update, in `metrics.csv` and in TensorBoard."""

import csv
import io
import itertools
import math
from collections.abc import Sequence
from pathlib import Path

from zenv.errors import ZenvError
from zenv.support.checking import Between
from zenv.support.reading import read_text
from zenv.support.wording import brief
from zenv.support.writing import write
from zenv.training.run_folder import RunFolder, skipping_if_open
from zenv.training.tensorboard_log import TensorBoardLog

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
    "eval/win_rate": "the win rate with the likeliest moves, against `evaluation.opponent`",
    "eval/ci_low": "the lower end of its 95% interval",
    "eval/ci_high": "the upper end",
}
SCORE_METRICS = {
    "rollout/score": "in a rollout with a draw or a shared win: the learner's mean score",
    "eval/score": "in an evaluation with a draw or a shared win: the mean score",
    "eval/score_ci_low": "the lower end of its 95% interval",
    "eval/score_ci_high": "the upper end",
    "eval/draws": "the share of that evaluation's games that were drawn",
}
EXACT_METRICS = {
    "exact/win_rate": "with `evaluation.exact`: the solver's figure for `eval/win_rate`",
    "exact/score": "the same for `eval/score`",
    "exact/gap": "with `evaluation.exact`: how far the score is below that of the best reply",
    "exact/exploitability": "with `evaluation.exact`: what the best response scores, minus a half",
}
TRAINING_SECONDS = "time/training_seconds"
"""A tracked run's `time/seconds`, without the time spent on measurements."""
RESERVED = {"steps", TRAINING_SECONDS, *EXACT_METRICS}
RESERVED |= {name for name in METRICS | SCORE_METRICS if name.startswith(("time/", "eval/"))}
"""What a `Tracker` records itself, and its user may not log."""
MAX_CSV_BYTES = 1 << 30
MAX_STEPS = 10**15
_REQUIRED_COLUMNS = ("steps", "time/seconds", "eval/win_rate")
_RATE_OF_SCORE = {
    "rollout/score": "rollout/win_rate",
    "eval/score": "eval/win_rate",
    "eval/score_ci_low": "eval/ci_low",
    "eval/score_ci_high": "eval/ci_high",
    "exact/score": "exact/win_rate",
}

Row = dict[str, float]


def has_scores(rows: Sequence[Row]) -> bool:
    """Whether any of a run's games were drawn or shared, so that its win rates do not tell all."""
    return any("eval/score" in row or "rollout/score" in row for row in rows)


def by_score(row: Row) -> Row:
    """The row with each score that it has in the place of the win rate, and so for the interval."""
    return row | {rate: row[score] for score, rate in _RATE_OF_SCORE.items() if score in row}


def read_metrics(path: Path) -> list[Row]:
    """The rows of a `metrics.csv`. Empty cells are left out of their rows."""
    text = read_text(path, MAX_CSV_BYTES)
    reader = csv.DictReader(io.StringIO(text, newline=""))
    try:
        for name in _REQUIRED_COLUMNS:
            if name not in (reader.fieldnames or ()):
                raise ValueError(f"it has no {name} among its comma-separated names")
        return [_parse_row(cells) for cells in reader if any(cells.values())]
    except (TypeError, ValueError, csv.Error) as error:
        cause = "it does not fit the header" if isinstance(error, TypeError) else str(error)[:100]
        raise ZenvError(f"{path}, line {reader.line_num}: not a row of metrics: {cause}") from None


def _parse_row(cells: dict[str, str]) -> Row:
    """A line's cells as numbers, without the empty ones. Any other text raises `ValueError`."""
    row = {}
    for name, cell in cells.items():
        try:
            if name == "steps":  # which a spreadsheet may have saved as 1.00E+06
                row[name] = Between(0, MAX_STEPS).check(cell, int)
            elif cell:
                row[name] = float(cell)
        except ValueError:
            raise ValueError(f"{name} is {brief(cell)}, which is not a number") from None
    return row


def training_seconds(rows: Sequence[Row], source: Path) -> list[float]:
    """For each row of the file `source`, the time so far without the time spent on evaluations.

    A tracked run records it. For `train`, an evaluation's time is what its row took beyond
    `steps / steps_per_second`.
    """
    times: list[float] = []
    evaluation_seconds = 0.0
    previous_steps = 0.0
    previous_seconds = 0.0
    for row in rows:
        steps = row["steps"]
        if times and steps <= previous_steps:
            raise ZenvError(f"{source}: steps must rise, but {steps} follows {previous_steps}")
        if "time/seconds" not in row:
            raise ZenvError(f"{source}: a row has no time/seconds")
        seconds = row["time/seconds"]
        if TRAINING_SECONDS in row:
            evaluation_seconds = seconds - row[TRAINING_SECONDS]
        elif "eval/win_rate" in row:
            speed = row.get("time/steps_per_second")
            if not speed:
                raise ZenvError(f"{source}: time/steps_per_second is 0 or missing in a row")
            update_seconds = (steps - previous_steps) / speed
            evaluation_seconds += max(0.0, seconds - previous_seconds - update_seconds)
        times.append(seconds - evaluation_seconds)
        previous_steps = steps
        previous_seconds = seconds
    return times


class Metrics:
    """A run's rows. On resuming at `steps`, the saved rows up to there are kept."""

    def __init__(self, folder: RunFolder, steps: int = 0) -> None:
        self._folder = folder
        self.rows: list[Row] = []
        if steps and folder.latest_metrics.exists():
            saved_rows = read_metrics(folder.latest_metrics)
            self.rows = [row for row in saved_rows if row["steps"] <= steps]
        self._tensorboard = TensorBoardLog(folder.path / "tensorboard", first_step=steps + 1)

    def add(self, row: Row) -> None:
        """Add a row, or merge it into the last one if their steps are equal. NaN is left out."""
        row = {name: value for name, value in row.items() if math.isfinite(value)}
        if self.rows and self.rows[-1]["steps"] == row["steps"]:
            self.rows[-1] |= row
        else:
            self.rows.append(row)
        scalars = {name: value for name, value in row.items() if name != "steps"}
        self._tensorboard.add(int(row["steps"]), scalars)

    def save(self) -> None:
        """Write `metrics.csv`; or if another program holds that open, the pending file instead."""
        text = self._to_csv()
        with skipping_if_open(self._folder.metrics):
            write(self._folder.metrics, text, MAX_CSV_BYTES)
            self._folder.pending_metrics.unlink(missing_ok=True)
            return
        write(self._folder.pending_metrics, text, MAX_CSV_BYTES)

    def _to_csv(self) -> str:
        """The rows as text: the columns of `METRICS`, and then any others that a row has."""
        text = io.StringIO()
        columns = dict.fromkeys(itertools.chain(METRICS, *self.rows))
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        for row in self.rows:
            rounded = {name: f"{value:.6g}" for name, value in row.items()}
            writer.writerow({**rounded, "steps": row["steps"]})
        return text.getvalue()
