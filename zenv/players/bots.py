"""A game's built-in bots, as agents."""

import re
from typing import cast

import numpy as np

from zenv.engine import Bot, Game
from zenv.engine._numba.build import RANDOM, all_bots
from zenv.engine.batch import Batch
from zenv.engine.exact.solver import TabularSolver
from zenv.engine.lineup import CompiledBot, OnFault, pack
from zenv.engine.setup import Setup
from zenv.engine.solver import solver_for
from zenv.players.agent import Agent
from zenv.support.checking import canonical_name, check_int

OPTIMAL, OPTIMAL_SUMMARY = "optimal", "has the best chance of winning, if the game is small enough"


class BotAgent(Agent):
    compiled: CompiledBot
    thread_safe = True

    def __init__(self, name: str, setup: Setup, bot: Bot, setting: int) -> None:
        super().__init__(name, setup)
        code = all_bots(setup.game).index(bot)
        table = {"table": bot.table(setup.options)} if bot.table else {}
        self.compiled = CompiledBot(code, setting, **table)
        self._packed = pack([self.compiled])
        self._is_random = bot is RANDOM

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        self.setup.kernels.advise(batch.states, rows, *self._packed, actions)
        return actions

    def probabilities(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        if not self._is_random:
            return super().probabilities(batch, rows)
        masks = batch.masks(rows)
        return masks / masks.sum(axis=1, keepdims=True)


class SolvedAgent(Agent):
    """`optimal`, in a game that has no solver of its own."""

    thread_safe = True

    def __init__(self, name: str, setup: Setup) -> None:
        super().__init__(name, setup)
        solver_for(setup)  # solves the game, or says why it cannot

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        return cast(TabularSolver, solver_for(self.setup)).best_actions(batch, rows)


def best_play(setup: Setup) -> Agent:
    """The agent that plays as the setup's solver does."""
    return (setup.game.solver and find_bot(OPTIMAL, setup)) or SolvedAgent(OPTIMAL, setup)


def bot_names(game: Game) -> list[str]:
    """A playable name for each bot; a family such as `brains-N` gives its example."""
    return [
        bot.name.removesuffix("N") + str(bot.setting) if bot.settings else bot.name
        for bot in all_bots(game)
    ]


def match_bot(name: str, game: Game) -> tuple[Bot, int] | None:
    """The bot that has this name, and its setting: `brains-4` is `brains-N` with setting 4."""
    name = canonical_name(name)
    for bot in all_bots(game):
        if bot.settings is None:
            if name == bot.name:
                return bot, bot.setting or 0
        elif found := re.fullmatch(re.escape(bot.name.removesuffix("N")) + r"(\d+|n)", name):
            low, high = bot.settings[0], bot.settings[-1]
            return bot, check_int(f"the N of {bot.name}", found[1], low, high)
    return None


def find_bot(name: str, setup: Setup) -> BotAgent | None:
    found = match_bot(name, setup.game)
    return BotAgent(canonical_name(name), setup, *found) if found else None
