"""`search`: a bot's or a policy's play, improved by trying each move in many possible worlds.

A *world* is the position with its hidden cards and future dice drawn afresh. In each world, the
bot's *usual* move and each other *candidate* are rolled out, with the bot playing on. A candidate's
*gain* is its return less the usual move's. The number of worlds doubles in rounds, and after each
round the candidates without promise are dropped.
"""

from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.chance import derive
from zenv.engine.lineup import OnFault, pack
from zenv.engine.setup import Setup
from zenv.players import search_kernels
from zenv.players.agent import Agent
from zenv.support.checking import Between, Checked
from zenv.support.threads import map_in_threads, map_slices, thread_count

SUMMARY = "a bot's move, unless rollouts clearly favour another"

FIRST_LOOK = 16  # every move is tried in so many worlds before any is dropped
WORLDS_PER_CALL = 512  # a kernel returns after so many, so that Python can see a Ctrl-C


class SearchArguments(Checked):
    key_noun: ClassVar[str] = "argument"
    bot: str | None = None
    """The bot or stored policy to roll out; by default, the game's default opponent."""
    rollouts: Annotated[int, Between(2, 1_000_000)] = 256
    """The most worlds in which to try a move."""
    evidence: Annotated[float, Between(0, 10)] = 1.5
    """By how many standard errors a move must beat the bot's."""


class _Search(NamedTuple):
    """The state of the search in some games. Arrays are updated in place."""

    batch: Batch
    rows: np.ndarray
    """`[games]`"""
    keys: np.ndarray
    """`[games]`: the seeds from which the worlds are drawn."""
    usual: np.ndarray
    """`[games]`: the bot's own moves."""
    candidates: np.ndarray
    """bool `[games, actions]`: the other moves that are still being tried."""
    gains: np.ndarray
    """`[games, actions, 2]`: the sum over worlds of a move's gain on `usual`, and of its square."""


class _Trials(NamedTuple):
    """Rollouts of candidates, with one entry for each. All are `[rollouts]`."""

    games: np.ndarray  # indices into `_Search.rows`
    actions: np.ndarray
    gains: np.ndarray


class SearchAgent(Agent):
    positional = False
    games_at_once = 64

    def __init__(self, name: str, setup: Setup, arguments: SearchArguments, bot: Agent) -> None:
        super().__init__(name, setup)
        self._bot = bot
        self._arguments = arguments

    def for_setup(self, setup: Setup) -> Agent:
        return SearchAgent(self.name, setup, self._arguments, self._bot.for_setup(setup))

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """The bot's own move in each game, unless some other has a clear gain on it."""
        usual = self._bot.choose(batch, rows)
        keys = batch.bot_bits(rows)
        candidates = batch.masks(rows).copy()
        candidates[np.arange(len(rows)), usual] = False
        gains = np.zeros((*candidates.shape, 2))
        search = _Search(batch, rows, keys, usual, candidates, gains)

        try_candidates = self._try_with_bot if self._bot.compiled else self._try_with_network
        budget = self._arguments.rollouts
        worlds_tried = 0
        while worlds_tried < budget and candidates.any():
            worlds_wanted = min(max(2 * worlds_tried, FIRST_LOOK), budget)
            try_candidates(search, range(worlds_tried, worlds_wanted))
            worlds_tried = worlds_wanted
            candidates &= self._is_promising(search, worlds_tried)
        if worlds_tried == 0:
            return usual

        mean, error = _mean_and_error(gains, worlds_tried)
        is_clearly_better = candidates & (mean > self._arguments.evidence * error)
        best = np.where(is_clearly_better, mean, 0).argmax(axis=1)
        return np.where(is_clearly_better.any(axis=1), best, usual)

    def _is_promising(self, search: _Search, worlds_tried: int) -> np.ndarray:
        """Which moves are worth more rollouts, as bool `[games, actions]`.

        Such a move could still be proved better within the budget, and is not far behind the best
        candidate. One that has made no difference in any world is not.
        """
        mean, error = _mean_and_error(search.gains, worlds_tried)
        error_at_budget = error * np.sqrt(worlds_tried / self._arguments.rollouts)
        gain_needed = self._arguments.evidence * error_at_budget
        best_mean = np.where(search.candidates, mean, -np.inf).max(axis=1, keepdims=True)
        return mean + error > np.maximum(gain_needed, best_mean - error)

    def _try_with_bot(self, search: _Search, worlds: range) -> None:
        """Add to `search.gains` the results in these worlds, with a compiled bot playing on."""
        try_moves = build(self.setup.game, search_kernels).try_moves
        undecided = np.flatnonzero(search.candidates.any(axis=1))
        bots, lookups = pack([self._bot.compiled])
        states = search.batch.states

        def try_games(part: slice) -> None:
            for game in undecided[part].tolist():
                for first_world in worlds[::WORLDS_PER_CALL]:
                    try_moves(
                        states,
                        search.rows[game : game + 1],
                        search.keys[game : game + 1],
                        first_world,
                        min(first_world + WORLDS_PER_CALL, worlds.stop),
                        search.usual[game : game + 1],
                        search.candidates[game : game + 1],
                        bots,
                        lookups,
                        search.gains[game : game + 1],
                    )

        map_slices(try_games, len(undecided), thread_count(), min_slice=4)

    def _try_with_network(self, search: _Search, worlds: range) -> None:
        """Like `_try_with_bot`, but many worlds at once, since a network needs large batches."""
        undecided = np.flatnonzero(search.candidates.any(axis=1))
        # Every pair of an undecided game and a world.
        games = np.repeat(undecided, len(worlds))
        world_numbers = np.tile(np.arange(worlds.start, worlds.stop), len(undecided))

        def try_from(first: int) -> _Trials:
            piece = slice(first, first + WORLDS_PER_CALL)
            return self._try_worlds(search, games[piece], world_numbers[piece])

        firsts = range(0, len(games), WORLDS_PER_CALL)
        for trials in map_in_threads(try_from, firsts, thread_count()):
            gains_and_squares = np.column_stack([trials.gains, trials.gains**2])
            np.add.at(search.gains, (trials.games, trials.actions), gains_and_squares)

    def _try_worlds(self, search: _Search, games: np.ndarray, world_numbers: np.ndarray) -> _Trials:
        """Roll out the usual move and each candidate, in one world of each of `games`."""
        world_count = len(games)
        world_keys = derive(search.keys[games], world_numbers)
        candidate_worlds, candidate_actions = np.nonzero(search.candidates[games])
        # One batch of rollouts: first the usual move in each world, and then all the candidates.
        worlds = np.append(np.arange(world_count), candidate_worlds)
        actions = np.append(search.usual[games], candidate_actions)
        starts = search.batch.take(search.rows[games[worlds]])
        returns = self._roll_out(starts, world_keys[worlds], actions)
        usual_returns = returns[:world_count]
        candidate_returns = returns[world_count:]
        gains = candidate_returns - usual_returns[candidate_worlds]
        return _Trials(games[candidate_worlds], candidate_actions, gains)

    def _roll_out(self, starts: Batch, keys: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The actor's return from each action, `[games]`, in the world that its key draws."""
        step_rollouts = build(self.setup.game, search_kernels).step_rollouts
        worlds = starts.take(starts.rows)
        rows = starts.rows
        worlds.resample(rows, keys)
        returns = np.zeros(len(rows))
        is_unfinished = np.ones(len(rows), bool)
        for _ in range(search_kernels.MAX_ROLLOUT_MOVES):
            step_rollouts(worlds.states, rows, actions, starts.states, keys, returns, is_unfinished)
            rows = rows[is_unfinished[rows]]
            if len(rows) == 0:
                break
            actions = self._bot.choose(worlds, rows)
        return returns


def _mean_and_error(gains: np.ndarray, worlds: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean gain and its standard error, both `[games, actions]`, from `_Search.gains`."""
    mean = gains[..., 0] / worlds
    mean_square = gains[..., 1] / worlds
    variance = np.maximum(mean_square - mean**2, 0)
    return mean, np.sqrt(variance / (worlds - 1))
