"""One trial of a tuning study. It needs no access to the study, so it can run on any worker."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from zenv.errors import DivergedError, ZenvError
from zenv.players.agent import Agent
from zenv.training.config import Config
from zenv.training.initialising import Source
from zenv.training.run import Run


class SharedAgents(NamedTuple):
    """What all of a study's trials play with, loaded once."""

    opponents: Mapping[str, Agent]
    init: Source | None


class TrialJob(NamedTuple):
    config: Config
    """The study's."""
    values: Mapping[str, Any]
    """The trial's changes to that, by dotted key."""
    pruning_thresholds: Sequence[float]
    """For each evaluation, the score below which the trial is stopped. It may be empty."""


class TrialOutcome(NamedTuple):
    scores: list[float]
    """At each evaluation that the trial reached."""
    is_complete: bool
    """False if it was pruned, or diverged, or if its values make no valid config."""
    win_rate: float | None = None
    """At the last evaluation of a complete trial."""


def run_trial(agents: SharedAgents, job: TrialJob) -> TrialOutcome:
    """Train with the trial's values, until the end or until it falls below a threshold."""
    scores: list[float] = []
    win_rate = None
    steps = job.config.tune.steps or job.config.steps
    try:
        config = job.config.changed({"steps": steps, **job.values})
    except ZenvError:  # values that are each allowed, but not together
        return TrialOutcome(scores, is_complete=False)
    try:
        run = Run(config, agents.opponents)
        run.initialise(agents.init)
        for update in range(1, config.updates + 1):
            row = run.update()
            if "eval/win_rate" not in row:
                continue
            win_rate = row["eval/win_rate"]
            scores.append(row.get("eval/score", win_rate))
            # Never prune in the first third: a low learning rate starts slowly.
            may_prune = config.updates / 3 <= update < config.updates
            if may_prune and _is_below_threshold(scores, job.pruning_thresholds):
                return TrialOutcome(scores, is_complete=False)
    except DivergedError:
        return TrialOutcome(scores, is_complete=False)
    return TrialOutcome(scores, is_complete=True, win_rate=win_rate)


def _is_below_threshold(scores: Sequence[float], thresholds: Sequence[float]) -> bool:
    """Whether the latest evaluation has a threshold, and falls short of it."""
    latest = len(scores) - 1
    return latest < len(thresholds) and scores[latest] < thresholds[latest]
