"""`search`: a bot's or a policy's play, improved by trying each move in many possible worlds."""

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


class SearchAgent(Agent):
    positional = False
    games_at_once = 64

    def __init__(self, name: str, setup: Setup, arguments: SearchArguments, bot: Agent) -> None:
        super().__init__(name, setup)
        self._bot, self._arguments = bot, arguments

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        usual, keys = self._bot.choose(batch, rows), batch.bot_bits(rows)
        candidates = batch.masks(rows).copy()
        candidates[np.arange(len(rows)), usual] = False
        gains = np.zeros((*candidates.shape, 2))
        search = _Search(batch, rows, keys, usual, candidates, gains)

        tried, budget = 0, self._arguments.rollouts
        while tried < budget and candidates.any():
            worlds = tried, min(max(2 * tried, FIRST_LOOK), budget)
            try_moves = self._try_with_bot if self._bot.compiled else self._try_with_network
            try_moves(search, worlds)
            tried = worlds[1]
            candidates &= self._promising(candidates, *_mean_and_error(gains, tried), tried)
        if tried == 0:
            return usual

        mean, error = _mean_and_error(gains, tried)
        is_clear = candidates & (mean > self._arguments.evidence * error)
        best = np.where(is_clear, mean, 0).argmax(axis=1)
        return np.where(is_clear.any(axis=1), best, usual)

    def _promising(
        self, candidates: np.ndarray, mean: np.ndarray, error: np.ndarray, tried: int
    ) -> np.ndarray:
        """Moves that could still be proved better within the budget, and are not far from the best.

        A move that has made no difference in any world is dropped too.
        """
        final_error = error * np.sqrt(tried / self._arguments.rollouts)
        best = np.where(candidates, mean, -np.inf).max(axis=1, keepdims=True)
        return mean + error > np.maximum(self._arguments.evidence * final_error, best - error)

    def _try_with_bot(self, search: _Search, worlds: tuple[int, int]) -> None:
        """Add to `search.gains` the results in the worlds numbered `range(*worlds)`."""
        batch, rows, keys, usual, candidates, gains = search
        kernel = build(self.setup.game, search_kernels).try_moves
        undecided, bots = np.flatnonzero(candidates.any(axis=1)), pack([self._bot.compiled])

        def try_games(part: slice) -> None:
            for i in undecided[part].tolist():
                one = slice(i, i + 1)
                for first in range(*worlds, WORLDS_PER_CALL):
                    some = first, min(first + WORLDS_PER_CALL, worlds[1])
                    position = batch.states, rows[one], keys[one], some
                    kernel(*position, usual[one], candidates[one], *bots, gains[one])

        map_slices(try_games, len(undecided), thread_count(), min_slice=4)

    def _try_with_network(self, search: _Search, worlds: tuple[int, int]) -> None:
        """Like `_try_with_bot`, but many worlds at once, since a network needs large batches."""
        batch, rows, keys, usual, candidates, gains = search
        undecided, numbers = np.flatnonzero(candidates.any(axis=1)), np.arange(*worlds)
        games, numbers = np.repeat(undecided, len(numbers)), np.tile(numbers, len(undecided))

        def gains_in(first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            some = games[first : first + WORLDS_PER_CALL]
            world_keys = derive(keys[some], numbers[first : first + WORLDS_PER_CALL])
            world, moves = np.nonzero(candidates[some])
            every = np.append(np.arange(len(some)), world)  # the usual move, then the others
            actions = np.append(usual[some], moves)
            worth = self._roll_out(batch.take(rows[some[every]]), world_keys[every], actions)
            return some[world], moves, worth[len(some) :] - worth[world]

        firsts = range(0, len(games), WORLDS_PER_CALL)
        for game, move, gain in map_in_threads(gains_in, firsts, thread_count()):
            np.add.at(gains, (game, move), np.column_stack([gain, gain**2]))

    def _roll_out(self, starts: Batch, keys: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The actor's return from each action, `[games]`, in the world that its key draws."""
        kernel = build(self.setup.game, search_kernels).step_rollouts
        worlds, rows = starts.take(starts.rows), starts.rows
        worlds.resample(rows, keys)
        worth, going_on = np.zeros(len(rows)), np.ones(len(rows), bool)
        for _ in range(search_kernels.MAX_ROLLOUT_MOVES):
            kernel(worlds.states, rows, actions, starts.states, keys, worth, going_on)
            if not len(rows := rows[going_on[rows]]):
                break
            actions = self._bot.choose(worlds, rows)
        return worth


def _mean_and_error(gains: np.ndarray, worlds: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean gain and its standard error, both `[games, actions]`, from `_Search.gains`."""
    mean = gains[..., 0] / worlds
    variance = np.maximum(gains[..., 1] / worlds - mean**2, 0)
    return mean, np.sqrt(variance / (worlds - 1))
