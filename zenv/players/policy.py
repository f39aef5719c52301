"""Agents that answer for a whole batch of observations at once."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import fraction
from zenv.engine.encodings import ENCODINGS, select
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent, Opinion
from zenv.players.sources import SourceFile, describe, running
from zenv.support.checking import choice

BLOCK = 256
"""The fixed batch size for a user's function, since torch's last digits vary with that size."""


@dataclass(frozen=True)
class Policy:
    """A batched function of observations and masks, made usable wherever an agent is.

    Args:
        function: Called as `function(observations, masks)`, with observations of shape (256, size),
            or a dict of such arrays, and bool masks of shape (256, actions). A smaller batch is
            padded with repeats. It returns actions of shape (256,), or probabilities of shape (256,
            actions). Without `sample`, any scores will do, such as Q-values.
        encoding: `features`, `onehot` or `dict`.
        sample: Whether to draw each action by its probability, or take the best legal one.
        name: What reports call it; by default, the function's name.
    """

    function: Callable[[Any, np.ndarray], Any]
    encoding: str = "features"
    _: KW_ONLY
    sample: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        choice("encoding", self.encoding, ENCODINGS)
        if not callable(self.function):
            raise ZenvError("a Policy needs a function of observations and masks")


class PolicyAgent(Agent):
    def __init__(
        self,
        name: str,
        setup: Setup,
        policy: Policy,
        file: SourceFile | None = None,
    ) -> None:
        self._file = file  # first, so that unpickling runs the file before it looks for the policy
        super().__init__(name, setup)
        self.policy = policy

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        try:
            scores, usable = self._scores(batch, rows)
        except _Failure as failure:
            if on_fault is not None and len(rows) > 1:  # only the games that it fails on forfeit
                halves = np.array_split(rows, 2)
                return np.concatenate([self.choose(batch, half, on_fault) for half in halves])
            error = self.blame(str(failure), batch.view(rows[0]))
            error.__cause__ = failure.__cause__
            return np.array([resign(rows[0], error, on_fault)], np.int64)

        if self.policy.sample:
            totals = np.cumsum(np.maximum(scores, 0), axis=1)
            draws = fraction(batch.bot_bits(rows))[:, None] * totals[:, -1:]
            actions = (totals > draws).argmax(axis=1)
        else:
            actions = scores.argmax(axis=1)
        for i in np.flatnonzero(~usable):
            error = self.blame("chose no legal action", batch.view(rows[i]))
            actions[i] = resign(rows[i], error, on_fault)
        return actions.astype(np.int64, copy=False)

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.policy.sample:
            return self.opinion(batch, rows).probabilities
        return super().probabilities(batch, rows)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        actions = self.choose(batch.take(rows), np.arange(len(rows)))  # raises for any fault
        scores, _ = self._scores(batch, rows)
        weights = np.where(np.isneginf(scores), 0, scores)
        if (weights < 0).any() or not weights.sum(axis=1).all():
            weights = np.eye(scores.shape[1])[actions]  # they were scores, not probabilities
        return Opinion(weights / weights.sum(axis=1, keepdims=True))

    def _scores(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores `[games, actions]`, with -inf for illegal actions; and which rows are usable."""
        count = len(rows)
        observations, masks = batch.observe(rows, self.policy.encoding)
        blocks = np.arange(-(-count // BLOCK) * BLOCK).reshape(-1, BLOCK) % count
        answers = [self._ask(select(observations, block), masks[block]) for block in blocks]
        answer = np.concatenate(answers)[:count]

        scores = np.where(masks, answer, -np.inf)
        best = scores.max(axis=1)
        are_probabilities = (answer >= 0).all(axis=1)
        # Probabilities that are all on illegal actions are a fault. All-zero scores are just a tie.
        usable = np.isfinite(best) & ((best > 0) | ~are_probabilities | ~answer.any(axis=1))
        if self.policy.sample:
            usable &= are_probabilities & (best > 0)
        return scores, usable

    def _ask(self, observations: Any, masks: np.ndarray) -> np.ndarray:
        """Call the function on one block. Returns `[games, actions]`: an action becomes one-hot."""
        try:
            with running(self.name, self._file):
                answer = self.policy.function(observations, masks)
            answer = np.asarray(
                answer.detach().cpu() if hasattr(answer, "detach") else answer, float
            )
        except Exception as error:
            raise _Failure(f"raised {describe(error)}") from error
        count, actions = masks.shape
        if answer.shape == (count,):
            chosen = answer[:, None] == np.arange(actions)
            return np.where(chosen.any(axis=1, keepdims=True), chosen, np.nan)
        if answer.shape != masks.shape:
            raise _Failure(f"returned shape {answer.shape}, not ({count},) or {masks.shape}")
        return answer


class _Failure(Exception):
    """The function failed on a whole block."""
