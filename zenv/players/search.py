"""`search`: a bot's play, improved by trying each move in many possible worlds."""

from typing import Annotated, ClassVar

import numpy as np

from zenv.checking import Between, Checked
from zenv.engine.batch import Batch
from zenv.engine.build import build
from zenv.engine.lineup import OnFault, pack
from zenv.engine.setup import Setup
from zenv.engine.threads import spread, thread_count
from zenv.errors import unknown
from zenv.players import search_kernels
from zenv.players.agent import Agent
from zenv.players.bots import bot_names, find_bot

SUMMARY = "a bot's move, unless rollouts clearly favour another"

FIRST_LOOK = 16  # worlds before any move is given up
WORLDS_PER_CALL = 512  # then Python gets a turn, and with it Ctrl-C


class SearchArguments(Checked):
    key_noun: ClassVar[str] = "argument"
    bot: str | None = None
    """The bot to roll out; by default, the game's default opponent."""
    rollouts: Annotated[int, Between(2, 1_000_000)] = 256
    """The most worlds in which to try a move."""
    evidence: Annotated[float, Between(0, 10)] = 1.5
    """By how many standard errors a move must beat the bot's."""


class SearchAgent(Agent):
    positional = False
    games_at_once = 64

    def __init__(self, name: str, setup: Setup, arguments: SearchArguments) -> None:
        super().__init__(name, setup)
        bot = find_bot(arguments.bot or setup.game.default_opponent, setup)
        if bot is None:
            raise unknown("bot to roll out", arguments.bot, bot_names(setup.game))
        self._bot, self._arguments, self._packed = bot, arguments, pack([bot.compiled])

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        usual, keys = self._bot.choose(batch, rows), batch.bot_bits(rows)
        candidates = batch.masks(rows).copy()
        candidates[np.arange(len(rows)), usual] = False
        gains = np.zeros((*candidates.shape, 2))

        tried, budget = 0, self._arguments.rollouts
        while tried < budget and candidates.any():
            worlds = tried, min(max(2 * tried, FIRST_LOOK), budget)
            self._try(batch, rows, keys, worlds, usual, candidates, gains)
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

    def _try(
        self,
        batch: Batch,
        rows: np.ndarray,
        keys: np.ndarray,
        worlds: tuple[int, int],
        usual: np.ndarray,
        candidates: np.ndarray,
        gains: np.ndarray,
    ) -> None:
        kernel = build(self.setup.game, search_kernels).try_moves
        undecided = np.flatnonzero(candidates.any(axis=1))

        def search(part: slice) -> None:
            for i in undecided[part].tolist():
                one = slice(i, i + 1)
                for first in range(*worlds, WORLDS_PER_CALL):
                    some = first, min(first + WORLDS_PER_CALL, worlds[1])
                    position = batch.states, rows[one], keys[one], some
                    kernel(*position, usual[one], candidates[one], *self._packed, gains[one])

        spread(search, len(undecided), thread_count(), grain=4)


def _mean_and_error(gains: np.ndarray, worlds: int) -> tuple[np.ndarray, np.ndarray]:
    mean = gains[..., 0] / worlds
    variance = np.maximum(gains[..., 1] / worlds - mean**2, 0)
    return mean, np.sqrt(variance / (worlds - 1))
