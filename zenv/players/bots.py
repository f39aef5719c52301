"""A game's built-in bots, as agents."""

import re
from collections.abc import Callable
from typing import cast

import numpy as np

from zenv.engine import Bot, Game
from zenv.engine._numba.build import RANDOM, all_bots
from zenv.engine._numba.jit import bind_arguments
from zenv.engine.batch import Batch
from zenv.engine.exact.solver import TabularSolver
from zenv.engine.lineup import CompiledBot, OnFault, pack
from zenv.engine.setup import Setup
from zenv.engine.solver import Reply, solver_for
from zenv.errors import NoSolverError
from zenv.players.agent import Agent
from zenv.support.checking import canonical_name, check_int

OPTIMAL = "optimal"
OPTIMAL_SUMMARY = "gets the best score, if the game is small enough"


class BotAgent(Agent):
    """One of a game's compiled bots. `setting` is the N of a family such as `brains-N`."""

    compiled: CompiledBot
    thread_safe = True

    def __init__(self, name: str, setup: Setup, bot: Bot, setting: int) -> None:
        super().__init__(name, setup)
        self.bot = bot
        code = all_bots(setup.game).index(bot)
        if bot.table:
            lookup = bot.table(setup.options)
            self.compiled = CompiledBot(code, setting, lookup)
        else:
            self.compiled = CompiledBot(code, setting)
        self._packed_bots, self._lookups = pack([self.compiled])

    def bound_to(self, batch: Batch) -> Callable[[], int]:
        action = np.empty(1, np.int64)
        bots = self._packed_bots, self._lookups
        advise = bind_arguments(self.setup.kernels.advise, batch.states, batch.rows, *bots, action)

        def choose() -> int:
            advise()
            return action.item()

        return choose

    def for_setup(self, setup: Setup) -> Agent:
        bot = all_bots(setup.game)[self.compiled.code]
        return BotAgent(self.name, setup, bot, self.compiled.setting)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        self.setup.kernels.advise(batch.states, rows, self._packed_bots, self._lookups, actions)
        return actions

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """The chances of `random`, or certainty of the action. Other draws of lots are refused."""
        if self.bot is RANDOM:
            masks = batch.masks(rows)
            return masks / masks.sum(axis=1, keepdims=True)
        streams = batch.states["bot_stream"]
        before = streams[rows]
        certainties = super().probabilities(batch, rows)
        if (streams[rows] != before).any():
            streams[rows] = before
            raise NoSolverError(f"{self.name} uses bot_randint, so its chances cannot be known")
        if (certainties > batch.masks(rows)).any():
            raise NoSolverError(f"{self.name} plays an illegal move with these options")
        return certainties


class SolvedAgent(Agent):
    """`optimal`, in a game that has no solver of its own."""

    thread_safe = True

    def __init__(self, name: str, setup: Setup) -> None:
        super().__init__(name, setup)
        solver_for(setup)  # solves the game, or says why it cannot

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        return cast(TabularSolver, solver_for(self.setup)).best_actions(batch, rows)


class ReplyAgent(Agent):
    """A solver's best reply to some agent."""

    def __init__(self, name: str, setup: Setup, reply: Reply) -> None:
        super().__init__(name, setup)
        self.reply = reply

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        return self.reply.choose(batch, rows).astype(np.int64)


def best_play(setup: Setup) -> Agent:
    """The agent that plays as the setup's solver does: the game's own `optimal`, if it has one."""
    found = match_bot(OPTIMAL, setup.game) if setup.game.solver else None
    if found is None:
        return SolvedAgent(OPTIMAL, setup)
    bot, setting = found
    return BotAgent(OPTIMAL, setup, bot, setting)


def bot_names(game: Game) -> list[str]:
    """A playable name for each bot; a family such as `brains-N` gives its example."""
    return [
        bot.name.removesuffix("N") + str(bot.setting) if bot.settings else bot.name
        for bot in all_bots(game)
    ]


def match_bot(name: str, game: Game) -> tuple[Bot, int] | None:
    """The bot that has this name, and its setting: `brains-4` is `brains-N` with setting 4.

    None if the game has no such bot. A setting outside the family's range is refused.
    """
    name = canonical_name(name)
    for bot in all_bots(game):
        if bot.settings is None:
            if name == bot.name:
                return bot, bot.setting or 0
            continue
        family = re.escape(bot.name.removesuffix("N"))
        found = re.fullmatch(rf"{family}(\d+|n)", name)  # a literal N gets the range's message
        if found:
            setting = check_int(f"the N of {bot.name}", found[1], bot.settings[0], bot.settings[-1])
            return bot, setting
    return None
