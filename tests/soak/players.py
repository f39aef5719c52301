"""Who plays: skewed tastes, built-in bots and trained policies.

Sensible play keeps to a narrow path through a game, and uniform play loses before it gets far. So
a player follows an agent for a share of its moves, and a taste of its own for the rest.
"""

import functools
from typing import NamedTuple

import zenv

SPREADS = (0, 1, 3, 8)
"""Standard deviations of a taste's log weights: from uniform play to "always" and "never"."""
WHIMS = (0, 0, 0.03, 0.1, 0.4)


class Player(NamedTuple):
    name: str
    agent: zenv.Agent | None
    whim: float
    """The share of moves that follow the taste instead of the agent."""
    taste: list[float]
    """A weight for each action."""

    def choose_by_taste(self, rng, legal_actions):
        weights = [self.taste[action] for action in legal_actions]
        return rng.choices(legal_actions, weights)[0]


def draw_taste(rng, kinds):
    """A weight for each action, which is shared by those of one kind. `kinds` has each one's."""
    spread = rng.choice(SPREADS)
    weights = {kind: rng.lognormvariate(0, spread) for kind in dict.fromkeys(kinds)}
    return [weights[kind] for kind in kinds]


def draw_player(rng, kinds, bots, policies, load):
    """A third go by taste alone. The others follow a bot, or one of `policies` if there are any."""
    taste = draw_taste(rng, kinds)
    if rng.random() < 1 / 3:
        return Player("taste", None, whim=1, taste=taste)
    is_policy = policies and rng.random() < 1 / 2
    name = rng.choice(policies if is_policy else bots)
    return Player(name, load(name), whim=rng.choice(WHIMS), taste=taste)


@functools.cache
def shared_agent(name, game, players):
    """One agent for all options, so that it is loaded once, and asked for many games at once."""
    return zenv.load_agent(name, game, players=players)
