"""Playing the learner's games for one update, and estimating each decision's advantage.

A decision is *complete* once its seat is asked again, or its game ends. When the learner has one
seat, that is at the next step. When it has several, some decisions still wait at a rollout's end,
and are carried into the next: to drop them would drop the moves that ended a turn, such as busts.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.engine.episodes import Episodes
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.networks.network import Network, kernels_of
from zenv.players.agent import Agent
from zenv.support.threads import map_slices
from zenv.training.config import PPO
from zenv.training.ppo import Samples

MIN_GAMES_PER_THREAD = 128
NONE, GAME_OVER = -1, -2


@dataclass(frozen=True)
class Tally:
    """The learner's games that ended in a rollout, one for each of its seats; and all reward."""

    games: int
    wins: int
    reward: float


class Links(NamedTuple):
    """What came of each decision. The first three are by row and game, the rest by game first."""

    rewards: np.ndarray
    successors: np.ndarray
    """The row of the seat's next decision, or `GAME_OVER`; `NONE` until it is complete."""
    last_values: np.ndarray
    """After a truncated game, the value of its last position."""
    waiting: np.ndarray
    """By game and seat, the row of the decision that is not yet complete, or `NONE`."""
    movers: np.ndarray
    """The seat that made the last move."""
    results: np.ndarray
    """Games ended, and games won."""


class Rollout:
    """Arrays by row and game. The rows are: carried decisions, the steps, and the next position."""

    def __init__(
        self, episodes: Episodes, network: Network, settings: PPO, all_seats: bool
    ) -> None:
        self.episodes, self.network, self.settings = episodes, network, settings
        games, players = len(episodes.batch), episodes.setup.players
        space: Any = episodes.encoder.space()
        self._first = players if all_seats else 0
        shape = self._first + settings.n_steps + 1, games
        self.observations = np.zeros((*shape, *space.shape), space.dtype)
        self.masks = np.zeros((*shape, network.actions), np.int8)
        self.actions = np.zeros(shape, np.int64)
        self.log_probs, self.values, self.advantages = (np.zeros(shape, "f4") for _ in range(3))
        self.links = Links(
            rewards=np.zeros(shape, np.float32),
            successors=np.empty(shape, np.int32),
            last_values=np.zeros(shape, np.float32),
            waiting=np.empty((games, players), np.int32),
            movers=np.zeros(games, np.int8),
            results=np.empty((games, 2), np.int64),
        )
        self._decisions = {
            name: getattr(self, name)
            for name in ("observations", "masks", "actions", "log_probs", "values")
        }
        self.carried = {
            name: array[: self._first].copy() for name, array in self._decisions.items()
        }
        """By seat and game, the decisions that wait for the next rollout. Checkpoints hold them."""
        self.carried["is_waiting"] = np.zeros((self._first, games), bool)

    def collect(
        self, rng: np.random.Generator, teacher: Agent | None = None
    ) -> tuple[Samples, np.ndarray, Tally]:
        """Returns the samples, and which of them are complete. A teacher makes the moves."""
        episodes, links, draws = self.episodes, self.links, rng.random(self.actions.shape)
        self._unpack_carried()
        # Each thread takes its games through all the steps, and never waits for another.
        games = len(episodes.batch)
        is_safe = episodes.lineup.thread_safe and (not teacher or teacher.thread_safe)
        min_slice = max(games // episodes.threads, MIN_GAMES_PER_THREAD) if is_safe else games
        map_slices(
            lambda part: self._play(part, draws, teacher), games, episodes.threads, min_slice
        )
        self._pack_carried()

        rates = self.settings.gamma, self.settings.gae_lambda
        kernels_of(__name__).estimate_advantages(links, self.values, *rates, self.advantages)
        decisions = self.observations, self.masks, self.actions, self.log_probs
        arrays = *decisions, self.advantages, self.advantages + self.values
        samples = Samples(*(array.reshape(self.actions.size, *array.shape[2:]) for array in arrays))
        complete = np.flatnonzero(links.successors != NONE)
        reward = float(links.rewards.ravel()[complete].sum())
        ended, won = links.results.sum(axis=0).tolist()
        return samples, complete, Tally(ended, won, reward)

    def _play(self, part: slice, draws: np.ndarray, teacher: Agent | None) -> None:
        episodes, last = self.episodes, len(self.actions) - 1
        games, link = episodes.batch.rows[part], kernels_of(__name__).link
        for row in range(self._first, last + 1):
            at = row, part
            episodes.observe_into(games, self.observations[at], self.masks[at])
            chosen = self.network.choose(self.observations[at], self.masks[at], draws[at])
            self.actions[at], self.log_probs[at], self.values[at] = chosen
            if row == last:
                break
            if teacher:
                self.actions[at] = teacher.choose(episodes.batch, games)
            self.links.movers[part] = episodes.slots["seat"][part]
            episodes.play(games, self.actions[at])
            ended = games[episodes.slots["outcome"][part] != RUNNING]
            link(self.links, row, games, episodes.slots, *self._final_results(ended))

    def _final_results(self, games: np.ndarray) -> tuple[np.ndarray, ...]:
        """By game and seat: the last reward, whether it won, and if truncated the last value."""
        episodes, finished = self.episodes, self.episodes.finished
        rewards = finished.collect_rewards(games, episodes.shaped)
        values = np.zeros(rewards.shape, np.float32)
        if (is_cut := episodes.slots["outcome"][games] == TRUNCATED).any():
            for seat in range(episodes.setup.players):
                last = finished.observe(games[is_cut], episodes.encoding, seat)
                values[is_cut, seat] = self.network.choose(*last)[2]
        return rewards, finished.states["won"][games], values

    def _unpack_carried(self) -> None:
        self.links.successors[:], self.links.waiting[:], self.links.results[:] = NONE, NONE, 0
        seats, games = np.nonzero(self.carried["is_waiting"])
        self.links.waiting[games, seats] = seats
        for name, array in self._decisions.items():
            array[: self._first] = self.carried[name]

    def _pack_carried(self) -> None:
        rows = self.links.waiting.T[: self._first]
        self.carried["is_waiting"][:] = rows != NONE
        for name, array in self._decisions.items():
            self.carried[name][:] = array[rows, self.episodes.batch.rows]


@kernel
def link(
    links: Links,
    row: int,
    games: np.ndarray,
    slots: np.ndarray,
    final_rewards: np.ndarray,
    won: np.ndarray,
    last_values: np.ndarray,
) -> None:
    """After a step, complete the decision of the seat that is now asked, or those of all seats."""
    ended = 0
    for game in games:
        slot, mover, waiting = slots[game], links.movers[game], links.waiting[game]
        waiting[mover] = row
        for seat in range(len(waiting)):
            at = waiting[seat], game
            if waiting[seat] == NONE or (slot.outcome == RUNNING and seat != slot.seat):
                continue
            if slot.outcome == RUNNING:
                links.rewards[at], links.successors[at] = slot.reward, row + 1
            else:
                links.rewards[at] = slot.reward if seat == mover else final_rewards[ended, seat]
                links.successors[at], links.last_values[at] = GAME_OVER, last_values[ended, seat]
                links.results[game, 0] += 1
                links.results[game, 1] += won[ended, seat]
            waiting[seat] = NONE
        ended += slot.outcome != RUNNING


@kernel
def estimate_advantages(
    links: Links, values: np.ndarray, gamma: float, gae_lambda: float, advantages: np.ndarray
) -> None:
    """Generalised advantage estimation, along each seat's own chain of decisions."""
    for row in range(len(values) - 1, -1, -1):
        for game in range(values.shape[1]):
            successor = links.successors[row, game]
            if successor == NONE:
                advantages[row, game] = 0
                continue
            if successor == GAME_OVER:
                to_come = links.last_values[row, game]
            else:
                to_come = values[successor, game] + gae_lambda * advantages[successor, game]
            advantages[row, game] = links.rewards[row, game] + gamma * to_come - values[row, game]
