"""One of our own networks, as an agent."""

import math
from collections.abc import Callable

import numpy as np

from zenv.engine._numba.jit import bind_arguments
from zenv.engine.batch import Batch
from zenv.engine.chance import fraction
from zenv.engine.kernels import THE_ACTOR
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
        self.network = network
        self.encoding = encoding
        self.sample = sample
        bytes_per_game = 4 * setup.encoder(encoding).layout.size
        self._games_per_piece = max(OBSERVATION_BYTES // bytes_per_game, NETWORK_GAMES_PER_THREAD)

    def for_setup(self, setup: Setup) -> Agent:
        """This agent itself, since it sees the options only through its observations."""
        return self

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """The network's actions `[games]`. A game in which its output is NaN is forfeited."""

        def choose_in(piece: np.ndarray) -> tuple[np.ndarray, ...]:
            draws = fraction(batch.bot_bits(piece)) if self.sample else None
            observations, masks = batch.observe(piece, self.encoding)
            choices = self.network.choose(observations, masks, draws)
            return choices.actions, choices.log_probs

        actions, log_probs = self._in_pieces(choose_in, rows)
        (overflowed,) = np.isnan(log_probs).nonzero()  # which even finite weights can do
        for index in overflowed:
            error = self.blame("chose no legal action", batch.view(rows[index]))
            actions[index] = resign(rows[index], error, on_fault)
        return actions

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        if self.sample:
            return self._bound_sampler(batch)
        return self._bound_chooser(batch, np.empty(0))

    def _bound_sampler(self, batch: Batch) -> Callable[[], int]:
        bits = np.empty(1, np.uint64)
        draw_bits = bind_arguments(
            batch.setup.kernels.draw_bot_bits, batch.states, batch.rows, bits
        )
        draw = np.empty(1)
        choose = self._bound_chooser(batch, draw)

        def sample() -> int:
            draw_bits()
            draw[0] = fraction(bits[0])
            return choose()

        return sample

    def _bound_chooser(self, batch: Batch, draw: np.ndarray) -> Callable[[], int]:
        encoder = batch.setup.encoder(self.encoding)
        observation, mask = encoder.allocate(1)
        observe = encoder.filler(batch.states, THE_ACTOR, observation, mask)
        run, choices = self.network.bound_to(observation, mask, draw)

        def choose() -> int:
            observe()
            run()
            if math.isnan(choices.log_probs.item()):
                raise self.blame("chose no legal action", batch.view(0))
            return choices.actions.item()

        return choose

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if self.sample:
            return self.opinion(batch, rows).probabilities
        return super().probabilities(batch, rows)

    def opinion(self, batch: Batch, rows: np.ndarray) -> Opinion:
        """The network's distribution over the legal actions, and its values."""

        def evaluate(piece: np.ndarray) -> tuple[np.ndarray, ...]:
            observations, masks = batch.observe(piece, self.encoding)
            return self.network.evaluate(observations, masks)

        probabilities, values = self._in_pieces(evaluate, rows)
        totals = probabilities.sum(axis=1, keepdims=True, dtype=float)  # 1, but for rounding
        overflowed = np.flatnonzero(np.isnan(totals))
        if len(overflowed):
            raise self.blame("chose no legal action", batch.view(rows[overflowed[0]]))
        return Opinion(probabilities / totals, values)

    def _in_pieces(
        self, job: Callable[[np.ndarray], tuple[np.ndarray, ...]], rows: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """What `job(rows)` returns, but computed on threads, in pieces that fit the CPU's cache."""
        size = self._games_per_piece
        if len(rows) <= size:
            return job(rows)
        pieces = [rows[first : first + size] for first in range(0, len(rows), size)]
        answers = map_in_threads(job, pieces, thread_count())
        return tuple(np.concatenate(parts) for parts in zip(*answers, strict=True))
