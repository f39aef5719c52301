"""A game's built-in bots, as agents."""

import re

import numpy as np

from zenv.engine import Bot, Game
from zenv.engine._numba.build import RANDOM, all_bots
from zenv.engine.batch import Batch
from zenv.engine.lineup import CompiledBot, OnFault, pack
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.support.checking import canonical_name, check_int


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


def bot_names(game: Game) -> list[str]:
    """A playable name for each bot; a family such as `brains-N` gives its example."""
    return [
        bot.name.removesuffix("N") + str(bot.setting) if bot.settings else bot.name
        for bot in all_bots(game)
    ]


def find_bot(name: str, setup: Setup) -> BotAgent | None:
    name = canonical_name(name)
    for bot in all_bots(setup.game):
        if bot.settings is None:
            if name == bot.name:
                return BotAgent(name, setup, bot, bot.setting or 0)
        elif found := re.fullmatch(re.escape(bot.name.removesuffix("N")) + r"(\d+|n)", name):
            setting = check_int(f"the N of {bot.name}", found[1], bot.settings[0], bot.settings[-1])
            return BotAgent(name, setup, bot, setting)
    return None
