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
    """For each evaluation, the win rate below which the trial is stopped. It may be empty."""


class TrialOutcome(NamedTuple):
    win_rates: list[float]
    """At each evaluation that the trial reached."""
    is_complete: bool
    """False if it was pruned, or diverged, or if its values make no valid config."""


def run_trial(agents: SharedAgents, job: TrialJob) -> TrialOutcome:
    """Train with the trial's values, until the end or until it falls below a threshold."""
    win_rates: list[float] = []
    steps = job.config.tune.steps or job.config.steps
    try:
        config = job.config.changed({"steps": steps, **job.values})
    except ZenvError:  # values that are each allowed, but not together
        return TrialOutcome(win_rates, is_complete=False)
    try:
        run = Run(config, agents.opponents)
        run.initialise(agents.init)
        for update in range(1, config.updates + 1):
            row = run.update()
            if "eval/win_rate" not in row:
                continue
            win_rates.append(row["eval/win_rate"])
            # Never prune in the first third: a low learning rate starts slowly.
            may_prune = config.updates / 3 <= update < config.updates
            if may_prune and _is_below_threshold(win_rates, job.pruning_thresholds):
                return TrialOutcome(win_rates, is_complete=False)
    except DivergedError:
        return TrialOutcome(win_rates, is_complete=False)
    return TrialOutcome(win_rates, is_complete=True)


def _is_below_threshold(win_rates: Sequence[float], thresholds: Sequence[float]) -> bool:
    """Whether the latest evaluation has a threshold, and falls short of it."""
    latest = len(win_rates) - 1
    return latest < len(thresholds) and win_rates[latest] < thresholds[latest]
