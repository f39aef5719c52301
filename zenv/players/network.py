"""One of our own networks, as an agent."""

from collections.abc import Callable

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import fraction
from zenv.engine.lineup import NETWORK_GAMES_PER_THREAD, OnFault, resign
from zenv.engine.setup import Setup
from zenv.networks.network import Network
from zenv.players.agent import Agent, Opinion
from zenv.support.threads import map_in_threads, thread_count

OBSERVATION_BYTES = 1 << 19  # encoded at a time, so that the network finds them in the cache


class NetworkAgent(Agent):
    """Plays the network's most probable move, or with `sample` a random one by its probability."""

    thread_safe = True

    def __init__(
        self, name: str, setup: Setup, network: Network, encoding: str, sample: bool = False
    ) -> None:
        super().__init__(name, setup)
        self.network, self.encoding, self.sample = network, encoding, sample
        floats = setup.encoder(encoding).layout.size
        self._piece = max(OBSERVATION_BYTES // (4 * floats), NETWORK_GAMES_PER_THREAD)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        def choose(some: np.ndarray) -> tuple[np.ndarray, ...]:
            draws = fraction(batch.bot_bits(some)) if self.sample else None
            return self.network.choose(*batch.observe(some, self.encoding), draws)

        actions, log_probs, _ = self._in_pieces(choose, rows)
        for i in np.isnan(log_probs).nonzero()[0]:  # finite weights can still overflow
            error = self.blame("chose no legal action", batch.view(rows[i]))
            actions[i] = resign(rows[i], error, on_fault)
        return actions

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.sample:
            return self.opinion(batch, rows).probabilities
        return super().probabilities(batch, rows)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        def evaluate(some: np.ndarray) -> tuple[np.ndarray, ...]:
            return self.network.evaluate(*batch.observe(some, self.encoding))

        weights, values = self._in_pieces(evaluate, rows)
        totals = weights.sum(axis=1, keepdims=True, dtype=float)
        for i in np.isnan(totals[:, 0]).nonzero()[0]:
            raise self.blame("chose no legal action", batch.view(rows[i]))
        return Opinion(weights / totals, values)

    def _in_pieces(
        self, job: Callable[[np.ndarray], tuple[np.ndarray, ...]], rows: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """`job(rows)`, computed on threads, in pieces whose observations fit the cache."""
        if len(rows) <= self._piece:
            return job(rows)
        pieces = [rows[first : first + self._piece] for first in range(0, len(rows), self._piece)]
        answers = map_in_threads(job, pieces, thread_count())
        return tuple(np.concatenate(parts) for parts in zip(*answers, strict=True))
