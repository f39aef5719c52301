"""Playing the learner's games for one update, and estimating each decision's advantage.

A decision is *complete* once its seat is asked again, or its game ends. When the learner has one
seat, that is at the next step. When it has several, some are still pending at a rollout's end, and
are carried into the next. Dropping them would drop the moves that ended a turn, such as busts.
"""

from typing import NamedTuple, cast

import numpy as np
from gymnasium.spaces import Box

from zenv.engine._numba.jit import kernel
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.episodes import Episodes
from zenv.networks.network import Network, kernels_of
from zenv.players.agent import Agent
from zenv.support.threads import map_slices
from zenv.training.config import PPO
from zenv.training.ppo import Samples

MIN_GAMES_PER_THREAD = 128
NO_STEP, GAME_OVER = -1, -2


class Tally(NamedTuple):
    """Totals over one rollout."""

    games: int  # that ended, counted once for each of the learner's seats
    wins: int
    reward: float


class Feedback(NamedTuple):
    """What followed each decision. A decision's successor is its seat's next decision."""

    rewards: np.ndarray  # [steps, games]
    successors: np.ndarray  # [steps, games], a step, or GAME_OVER, or NO_STEP while incomplete
    last_values: np.ndarray  # [steps, games], the value of a truncated game's last position, or 0
    pending: np.ndarray  # [games, seats], the step of the seat's incomplete decision, or NO_STEP
    movers: np.ndarray  # [games], the seat that made the last move
    results: np.ndarray  # [games, 2], how many episodes have ended, and how many were won


class Rollout:
    """A rollout buffer, whose arrays are `[steps, games, ...]`.

    Along `steps` come: with `all_seats`, a carried decision for each seat; then the `n_steps`
    steps; and last the next position, whose value the advantages bootstrap from.
    """

    def __init__(
        self, episodes: Episodes, network: Network, settings: PPO, all_seats: bool
    ) -> None:
        self.episodes, self.network, self.settings = episodes, network, settings
        games, players = len(episodes.batch), episodes.setup.players
        space = cast(Box, episodes.encoder.space())
        self._first = players if all_seats else 0
        shape = self._first + settings.n_steps + 1, games
        self.observations = np.zeros((*shape, *space.shape), space.dtype)
        self.masks = np.zeros((*shape, network.actions), np.int8)
        self.actions = np.zeros(shape, np.int64)
        self.log_probs, self.values, self.advantages = (np.zeros(shape, "f4") for _ in range(3))
        self.feedback = Feedback(
            rewards=np.zeros(shape, np.float32),
            successors=np.empty(shape, np.int32),
            last_values=np.zeros(shape, np.float32),
            pending=np.empty((games, players), np.int32),
            movers=np.zeros(games, np.int8),
            results=np.empty((games, 2), np.int64),
        )
        self._decisions = {
            name: getattr(self, name)
            for name in ("observations", "masks", "actions", "log_probs", "values")
        }
        self.carried = {name: a[: self._first].copy() for name, a in self._decisions.items()}
        """`[seats, games, ...]`: decisions pending between rollouts. Checkpoints hold them."""
        self.carried["is_waiting"] = np.zeros((self._first, games), bool)

    def collect(
        self, rng: np.random.Generator, teacher: Agent | None = None
    ) -> tuple[Samples, np.ndarray, Tally]:
        """Play `n_steps` steps of every game, with the network's moves or else the teacher's.

        Returns the samples, the rows of those that are complete, and the totals.
        """
        episodes, feedback, draws = self.episodes, self.feedback, rng.random(self.actions.shape)
        self._unpack_carried()
        # Each thread takes its games through all the steps, and never waits for another.
        games = len(episodes.batch)
        is_safe = episodes.lineup.thread_safe and (not teacher or teacher.thread_safe)
        min_slice = max(games // episodes.threads, MIN_GAMES_PER_THREAD) if is_safe else games
        map_slices(
            lambda part: self._play(part, draws, teacher), games, episodes.threads, min_slice
        )
        self._pack_carried()

        discounts = self.settings.gamma, self.settings.gae_lambda
        kernels_of(__name__).estimate_advantages(feedback, self.values, *discounts, self.advantages)
        decisions = self.observations, self.masks, self.actions, self.log_probs
        arrays = *decisions, self.advantages, self.advantages + self.values
        samples = Samples(*(array.reshape(self.actions.size, *array.shape[2:]) for array in arrays))
        complete = np.flatnonzero(feedback.successors != NO_STEP)
        reward = float(feedback.rewards.ravel()[complete].sum())
        ended, won = feedback.results.sum(axis=0).tolist()
        return samples, complete, Tally(ended, won, reward)

    def _play(self, part: slice, draws: np.ndarray, teacher: Agent | None) -> None:
        """Take one slice of the games through all the steps, and fill in its columns."""
        episodes, last = self.episodes, len(self.actions) - 1
        games, record = episodes.batch.rows[part], kernels_of(__name__).record_feedback
        for row in range(self._first, last + 1):
            at = row, part
            episodes.observe_into(games, self.observations[at], self.masks[at])
            chosen = self.network.choose(self.observations[at], self.masks[at], draws[at])
            self.actions[at], self.log_probs[at], self.values[at] = chosen
            if row == last:
                break
            if teacher:
                self.actions[at] = teacher.choose(episodes.batch, games)
            self.feedback.movers[part] = episodes.slots["seat"][part]
            episodes.play(games, self.actions[at])
            ended = games[episodes.slots["outcome"][part] != RUNNING]
            record(self.feedback, row, games, episodes.slots, *self._final_results(ended))

    def _final_results(self, games: np.ndarray) -> tuple[np.ndarray, ...]:
        """For ended games, each `[games, seats]`: last reward, won, and value if truncated."""
        episodes, finished = self.episodes, self.episodes.finished
        rewards = finished.collect_rewards(games, episodes.shaped)
        values = np.zeros(rewards.shape, np.float32)
        if (truncated := episodes.slots["outcome"][games] == TRUNCATED).any():
            for seat in range(episodes.setup.players):
                last = finished.observe(games[truncated], episodes.encoding, seat)
                values[truncated, seat] = self.network.choose(*last).values
        return rewards, finished.states["won"][games], values

    def _unpack_carried(self) -> None:
        """Start a rollout: forget old feedback, and put carried decisions in the first steps."""
        self.feedback.successors[:] = self.feedback.pending[:] = NO_STEP
        self.feedback.results[:] = 0
        seats, games = np.nonzero(self.carried["is_waiting"])
        self.feedback.pending[games, seats] = seats
        for name, array in self._decisions.items():
            array[: self._first] = self.carried[name]

    def _pack_carried(self) -> None:
        """End a rollout: copy each seat's pending decision to `carried`."""
        rows = self.feedback.pending.T[: self._first]
        self.carried["is_waiting"][:] = rows != NO_STEP
        for name, array in self._decisions.items():
            self.carried[name][:] = array[rows, self.episodes.batch.rows]


@kernel
def record_feedback(
    feedback: Feedback,
    row: int,
    games: np.ndarray,
    slots: np.ndarray,
    final_rewards: np.ndarray,  # [ended games, seats]
    won: np.ndarray,  # [ended games, seats]
    last_values: np.ndarray,  # [ended games, seats]
) -> None:
    """After step `row`, give a reward and a successor to each decision that it has completed.

    In a running game, that is the pending decision of the seat that is to move next. In a game that
    has ended, it is that of every seat.
    """
    ended = 0
    for game in games:
        slot, mover, pending = slots[game], feedback.movers[game], feedback.pending[game]
        pending[mover] = row
        for seat in range(len(pending)):
            at = pending[seat], game
            if pending[seat] == NO_STEP or (slot.outcome == RUNNING and seat != slot.seat):
                continue
            if slot.outcome == RUNNING:
                feedback.rewards[at], feedback.successors[at] = slot.reward, row + 1
            else:
                feedback.rewards[at] = slot.reward if seat == mover else final_rewards[ended, seat]
                feedback.successors[at] = GAME_OVER
                feedback.last_values[at] = last_values[ended, seat]
                feedback.results[game, 0] += 1
                feedback.results[game, 1] += won[ended, seat]
            pending[seat] = NO_STEP
        ended += slot.outcome != RUNNING


@kernel
def estimate_advantages(
    feedback: Feedback, values: np.ndarray, gamma: float, gae_lambda: float, advantages: np.ndarray
) -> None:
    """Generalised advantage estimation, where t' is the same seat's next decision after t.

    `A[t] = reward[t] + gamma * (V[t'] + gae_lambda * A[t']) - V[t]`, on arrays `[steps, games]`.
    """
    for row in range(len(values) - 1, -1, -1):
        for game in range(values.shape[1]):
            successor = feedback.successors[row, game]
            if successor == NO_STEP:
                advantages[row, game] = 0
                continue
            if successor == GAME_OVER:
                future = feedback.last_values[row, game]
            else:
                future = values[successor, game] + gae_lambda * advantages[successor, game]
            advantages[row, game] = feedback.rewards[row, game] + gamma * future - values[row, game]
