"""Agents that answer for a whole batch of observations at once."""

import math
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
from zenv.players.agent import Agent, Opinion, one_hot
from zenv.players.network import NetworkAgent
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
        encoding: `features`, `raw`, `onehot` or `dict`.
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
    """A `Policy` as an agent. Whatever its function answers is read as a score for each action."""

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
        """Each game's best legal action, or a sampled one. An unusable answer forfeits its game."""
        try:
            scores, is_usable = self._scores(batch, rows)
        except _Failure as failure:
            return self._after_failure(failure, batch, rows, on_fault)
        if self.policy.sample:
            actions = _sampled(scores, fraction(batch.bot_bits(rows)))
        else:
            actions = scores.argmax(axis=1)
        for index in np.flatnonzero(~is_usable):
            error = self.blame("chose no legal action", batch.view(rows[index]))
            actions[index] = resign(rows[index], error, on_fault)
        return actions.astype(np.int64, copy=False)

    def _after_failure(
        self, failure: "_Failure", batch: Batch, rows: np.ndarray, on_fault: OnFault | None
    ) -> np.ndarray:
        """The actions `[games]` for games on which the function has failed as a batch.

        Each half is asked again, and so on, so that only the games that it fails on are forfeited.
        Without `on_fault`, the failure is raised.
        """
        if on_fault is not None and len(rows) > 1:
            halves = np.array_split(rows, 2)
            return np.concatenate([self.choose(batch, half, on_fault) for half in halves])
        error = self.blame(str(failure), batch.view(rows[0]))
        error.__cause__ = failure.__cause__
        return np.array([resign(rows[0], error, on_fault)], np.int64)

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.policy.sample:
            return self.opinion(batch, rows).probabilities
        return super().probabilities(batch, rows)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        """The function's probabilities over the legal actions; if it gives scores, its choice."""
        copies = batch.take(rows)  # so that sampling uses up none of the games' random numbers
        actions = self.choose(copies, np.arange(len(rows)))  # raises for any fault
        scores, _ = self._scores(batch, rows)
        weights = np.where(np.isneginf(scores), 0, scores)
        are_probabilities = not (weights < 0).any() and weights.sum(axis=1).all()
        if not are_probabilities:
            weights = one_hot(actions, self.setup)
        return Opinion(weights / weights.sum(axis=1, keepdims=True))

    def _scores(self, batch: Batch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores `[games, actions]`, with -inf for illegal actions; and which games' are usable."""
        observations, masks = batch.observe(rows, self.policy.encoding)
        answers = self._ask_in_blocks(observations, masks)
        scores = np.where(masks, answers, -np.inf)
        best_legal = scores.max(axis=1)
        is_usable = np.isfinite(best_legal)
        if self.policy.sample:
            are_probabilities = ((answers >= 0) | np.isneginf(answers)).all(axis=1)
            is_usable &= are_probabilities & (best_legal > 0)
        return scores, is_usable

    def _ask_in_blocks(self, observations: Any, masks: np.ndarray) -> np.ndarray:
        """The answers `[games, actions]`, asked `BLOCK` at a time. Repeats pad the last block."""
        games = len(masks)
        padded_games = math.ceil(games / BLOCK) * BLOCK
        blocks = np.arange(padded_games).reshape(-1, BLOCK) % games
        answers = [self._ask(select(observations, block), masks[block]) for block in blocks]
        return np.concatenate(answers)[:games]

    def _ask(self, observations: Any, masks: np.ndarray) -> np.ndarray:
        """Call the function on one block, and return its answer as `[games, actions]`.

        If it answers with actions, each one scores 1, and the others -inf.
        """
        try:
            with running(self.name, self._file):
                answer = self.policy.function(observations, masks)
            if hasattr(answer, "detach"):  # a torch tensor
                answer = answer.detach().cpu()
            answer = np.asarray(answer, float)
        except Exception as error:
            raise _Failure(f"raised {describe(error)}") from error
        games, actions = masks.shape
        if answer.shape == (games,):
            is_chosen = answer[:, None] == np.arange(actions)
            return np.where(is_chosen, 1.0, -np.inf)
        if answer.shape != masks.shape:
            raise _Failure(f"returned shape {answer.shape}, not ({games},) or {masks.shape}")
        return answer


def _sampled(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """An action for each game, drawn in proportion to its positive weights `[games, actions]`.

    `draws` is `[games]`, uniform in [0, 1).
    """
    cumulative = np.cumsum(np.maximum(weights, 0), axis=1)
    thresholds = draws[:, None] * cumulative[:, -1:]
    return (cumulative > thresholds).argmax(axis=1)


def encoding_of(agent: Agent) -> str | None:
    """The encoding of the observations that an agent takes; None if it takes none."""
    if isinstance(agent, PolicyAgent):
        return agent.policy.encoding
    return agent.encoding if isinstance(agent, NetworkAgent) else None


class _Failure(Exception):
    """The function failed on a whole block."""
