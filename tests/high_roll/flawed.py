"""An agent with a rare blunder or a rare forfeit, which is quick and fits any game."""

from typing import NamedTuple

import numpy as np

import zenv
from zenv.engine.chance import fraction

ILLEGAL = 99


class Flaw(NamedTuple):
    """Plays as `agent`, but takes `action` with this `chance` at each move."""

    agent: str
    chance: float
    action: int = ILLEGAL


class FlawedAgent(zenv.Agent):
    def __init__(self, flaw, sound):
        super().__init__(f"flawed {flaw.agent}", sound.setup)
        self._flaw = flaw
        self._sound = sound

    def choose(self, batch, rows, on_fault=None):
        slips = fraction(batch.bot_bits(rows)) < self._flaw.chance
        return np.where(slips, self._flaw.action, self._sound.choose(batch, rows))


def load(agents, game, options):
    """Agents from names and `Flaw`s."""

    def one(agent):
        if isinstance(agent, Flaw):
            return FlawedAgent(agent, one(agent.agent))
        return zenv.load_agent(agent, game, options=options)

    return [one(agent) for agent in agents]
