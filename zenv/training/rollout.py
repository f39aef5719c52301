"""Playing the learner's games for one update, and estimating each decision's advantage.

A decision is *complete* once its seat is asked again, or its game ends. When the learner has one
seat, that is at the next step. When it has several, some are still pending at a rollout's end, and
are carried into the next. Dropping them would drop the moves that ended a turn, such as busts.
"""

from typing import NamedTuple, cast

import numpy as np
from gymnasium.spaces import Box

from zenv.engine._numba.jit import kernel
from zenv.engine.endings import RUNNING, TRUNCATED, Outcome
from zenv.engine.episodes import Episodes
from zenv.networks.network import Network, kernels_of
from zenv.players.agent import Agent
from zenv.support.threads import map_slices
from zenv.training.config import PPO
from zenv.training.ppo_kernels import Samples

MIN_GAMES_PER_THREAD = 128
NO_STEP = -1
GAME_OVER = -2


class Tally(NamedTuple):
    """Totals over one rollout."""

    games: int  # that ended, counted once for each of the learner's seats
    wins: int
    reward: float
    score: float
    shares: int  # games that were drawn, or won with others

    @classmethod
    def of(cls, outcome_counts: np.ndarray, score: float, reward: float) -> "Tally":
        """From the number of games with each `Outcome`, and the sums of scores and rewards."""
        counts = outcome_counts.tolist()
        return cls(
            games=sum(counts) - counts[Outcome.UNPLAYED],
            wins=counts[Outcome.WIN] + counts[Outcome.SHARED_WIN],
            reward=reward,
            score=score,
            shares=counts[Outcome.DRAW] + counts[Outcome.SHARED_WIN],
        )


class Collected(NamedTuple):
    """What a rollout gives to learn from."""

    samples: Samples
    complete_rows: np.ndarray  # the rows of `samples` whose decisions are complete
    tally: Tally


class Feedback(NamedTuple):
    """What followed each decision. A decision's successor is its seat's next decision."""

    rewards: np.ndarray  # [steps, games]
    successors: np.ndarray  # [steps, games], a step, or GAME_OVER, or NO_STEP while incomplete
    last_values: np.ndarray  # [steps, games], the value of a truncated game's last position, or 0
    pending: np.ndarray  # [games, seats], the step of the seat's incomplete decision, or NO_STEP
    movers: np.ndarray  # [games], the seat that made the last move
    outcome_counts: np.ndarray  # [games, outcomes], counted once for each of the learner's seats
    scores: np.ndarray  # [games], summed over those


class Endings(NamedTuple):
    """The results of the games that a step has ended. Each is `[ended games, seats]`."""

    rewards: np.ndarray  # what each seat has earned since its last decision
    outcomes: np.ndarray
    scores: np.ndarray
    last_values: np.ndarray  # the value of a truncated game's last position, or 0


class Teacher:
    """An agent that makes the learner's moves in some episodes, whatever options they have."""

    def __init__(self, agent: Agent, episodes: Episodes) -> None:
        self.thread_safe = agent.thread_safe
        self._episodes = episodes
        self._by_variant = [
            agent if agent.setup == setup else agent.for_setup(setup)
            for setup in episodes.variants.setups
        ]

    def choose(self, games: np.ndarray) -> np.ndarray:
        actions = np.empty(len(games), np.int64)
        for variant, part in self._episodes.by_variant(games):
            batch = self._episodes.games_as(variant)
            actions[part] = self._by_variant[variant].choose_or_raise(batch, games[part])
        return actions


class Rollout:
    """A rollout buffer, whose arrays are `[steps, games, ...]`.

    Along `steps` come: with `all_seats`, a carried decision for each seat; then the `n_steps`
    steps; and last the next position, whose value the advantages bootstrap from.
    """

    def __init__(
        self, episodes: Episodes, network: Network, settings: PPO, all_seats: bool
    ) -> None:
        self.episodes = episodes
        self.network = network
        self.settings = settings
        games = len(episodes.batch)
        players = episodes.setup.players
        self._carried_steps = players if all_seats else 0
        shape = (self._carried_steps + settings.n_steps + 1, games)

        space = cast(Box, episodes.encoder.space())
        self.observations = np.zeros((*shape, *space.shape), space.dtype)
        self.masks = np.zeros((*shape, network.actions), np.int8)
        self.actions = np.zeros(shape, np.int64)
        self.log_probs = np.zeros(shape, np.float32)
        self.values = np.zeros(shape, np.float32)
        self.advantages = np.zeros(shape, np.float32)
        self.feedback = Feedback(
            rewards=np.zeros(shape, np.float32),
            successors=np.empty(shape, np.int32),
            last_values=np.zeros(shape, np.float32),
            pending=np.empty((games, players), np.int32),
            movers=np.zeros(games, np.int8),
            outcome_counts=np.empty((games, len(Outcome)), np.int64),
            scores=np.empty(games),
        )
        self._decision_arrays = {
            "observations": self.observations,
            "masks": self.masks,
            "actions": self.actions,
            "log_probs": self.log_probs,
            "values": self.values,
        }
        self.carried = {
            name: array[: self._carried_steps].copy()
            for name, array in self._decision_arrays.items()
        }
        """`[seats, games, ...]`: decisions pending between rollouts. Checkpoints hold them."""
        self.carried["is_waiting"] = np.zeros((self._carried_steps, games), bool)

    def collect(self, rng: np.random.Generator, teacher: Teacher | None = None) -> Collected:
        """Play `n_steps` steps of every game, with the network's moves or else the teacher's."""
        feedback = self.feedback
        draws = rng.random(self.actions.shape)
        self._unpack_carried()
        self._play(draws, teacher)
        self._pack_carried()
        kernels_of(__name__).estimate_advantages(
            feedback, self.values, self.settings.gamma, self.settings.gae_lambda, self.advantages
        )

        samples = Samples(
            observations=self._flattened(self.observations),
            masks=self._flattened(self.masks),
            actions=self._flattened(self.actions),
            log_probs=self._flattened(self.log_probs),
            advantages=self._flattened(self.advantages),
            returns=self._flattened(self.advantages + self.values),
        )
        complete_rows = np.flatnonzero(feedback.successors != NO_STEP)
        tally = Tally.of(
            feedback.outcome_counts.sum(axis=0),
            score=float(feedback.scores.sum()),
            reward=float(feedback.rewards.ravel()[complete_rows].sum()),
        )
        return Collected(samples, complete_rows, tally)

    @staticmethod
    def _flattened(array: np.ndarray) -> np.ndarray:
        """A view of `[steps, games, ...]` as `[steps * games, ...]`."""
        return array.reshape(-1, *array.shape[2:])

    def _play(self, draws: np.ndarray, teacher: Teacher | None) -> None:
        """Fill the buffer. Each thread plays a slice of the games, and never waits for another."""
        games = len(self.episodes.batch)
        threads = self.episodes.threads
        is_thread_safe = self.episodes.lineup.thread_safe and (not teacher or teacher.thread_safe)
        min_slice = max(games // threads, MIN_GAMES_PER_THREAD) if is_thread_safe else games
        map_slices(lambda part: self._play_slice(part, draws, teacher), games, threads, min_slice)

    def _play_slice(self, part: slice, draws: np.ndarray, teacher: Teacher | None) -> None:
        """Take one slice of the games through all the steps, and fill in its columns.

        `draws` is `[steps, games]`: the uniform numbers with which actions are sampled.
        """
        episodes = self.episodes
        games = episodes.batch.rows[part]
        record_feedback = kernels_of(__name__).record_feedback
        bootstrap_step = len(self.actions) - 1
        for step in range(self._carried_steps, bootstrap_step + 1):
            observations = self.observations[step, part]
            masks = self.masks[step, part]
            episodes.observe_into(games, observations, masks)
            choices = self.network.choose(observations, masks, draws[step, part])
            self.actions[step, part] = choices.actions
            self.log_probs[step, part] = choices.log_probs
            self.values[step, part] = choices.values
            if step == bootstrap_step:  # only its value is wanted, and no move is made
                break
            if teacher:
                self.actions[step, part] = teacher.choose(games)
            self.feedback.movers[part] = episodes.slots["seat"][part]
            episodes.play(games, self.actions[step, part])
            ended = games[episodes.slots["outcome"][part] != RUNNING]
            record_feedback(self.feedback, step, games, episodes.slots, self._endings(ended))

    def _endings(self, games: np.ndarray) -> Endings:
        """Collect the results of these games, which have just ended."""
        episodes = self.episodes
        finished = episodes.finished
        rewards = finished.collect_rewards(games, episodes.shaped)
        last_values = np.zeros(rewards.shape, np.float32)
        is_truncated = episodes.slots["outcome"][games] == TRUNCATED
        if is_truncated.any():
            for seat in range(episodes.setup.players):
                observations, masks = finished.observe(games[is_truncated], episodes.encoding, seat)
                last_values[is_truncated, seat] = self.network.choose(observations, masks).values
        results = finished.results(games)
        return Endings(rewards, results.outcomes, results.scores, last_values)

    def _unpack_carried(self) -> None:
        """Start a rollout: forget old feedback, and put carried decisions in the first steps."""
        feedback = self.feedback
        feedback.successors[:] = NO_STEP
        feedback.pending[:] = NO_STEP
        feedback.outcome_counts[:] = 0
        feedback.scores[:] = 0
        seats, games = np.nonzero(self.carried["is_waiting"])
        feedback.pending[games, seats] = seats  # seat n's carried decision lies at step n
        for name, array in self._decision_arrays.items():
            array[: self._carried_steps] = self.carried[name]

    def _pack_carried(self) -> None:
        """End a rollout: copy each seat's pending decision to `carried`."""
        pending_steps = self.feedback.pending.T[: self._carried_steps]  # [seats, games]
        self.carried["is_waiting"][:] = pending_steps != NO_STEP
        for name, array in self._decision_arrays.items():
            self.carried[name][:] = array[pending_steps, self.episodes.batch.rows]


@kernel
def record_feedback(
    feedback: Feedback, step: int, games: np.ndarray, slots: np.ndarray, endings: Endings
) -> None:
    """After a step, give a reward and a successor to each decision that it has completed.

    In a running game, that is the pending decision of the seat that is to move next. In a game that
    has ended, it is that of every seat.
    """
    ending = 0  # the row of `endings` that belongs to the next game which has ended
    for game in games:
        slot = slots[game]
        mover = feedback.movers[game]
        pending = feedback.pending[game]
        pending[mover] = step
        has_ended = slot.outcome != RUNNING
        for seat in range(len(pending)):
            decided_at = pending[seat]
            if decided_at == NO_STEP:
                continue
            if has_ended:
                reward = slot.reward if seat == mover else endings.rewards[ending, seat]
                feedback.rewards[decided_at, game] = reward
                feedback.successors[decided_at, game] = GAME_OVER
                feedback.last_values[decided_at, game] = endings.last_values[ending, seat]
                feedback.outcome_counts[game, endings.outcomes[ending, seat]] += 1
                feedback.scores[game] += endings.scores[ending, seat]
                pending[seat] = NO_STEP
            elif seat == slot.seat:
                feedback.rewards[decided_at, game] = slot.reward
                feedback.successors[decided_at, game] = step + 1
                pending[seat] = NO_STEP
        if has_ended:
            ending += 1


@kernel
def estimate_advantages(
    feedback: Feedback, values: np.ndarray, gamma: float, gae_lambda: float, advantages: np.ndarray
) -> None:
    """Fill in `advantages` by generalised advantage estimation (Schulman and others, 2016).

    `A[t] = reward[t] + gamma * (V[t'] + gae_lambda * A[t']) - V[t]`, where t' is the same seat's
    next decision after t. The arrays are `[steps, games]`. An incomplete decision gets 0.
    """
    steps, games = values.shape
    for step in range(steps - 1, -1, -1):
        for game in range(games):
            successor = feedback.successors[step, game]
            if successor == NO_STEP:
                advantages[step, game] = 0
                continue
            if successor == GAME_OVER:
                future = feedback.last_values[step, game]
            else:
                future = values[successor, game] + gae_lambda * advantages[successor, game]
            lambda_return = feedback.rewards[step, game] + gamma * future
            advantages[step, game] = lambda_return - values[step, game]
