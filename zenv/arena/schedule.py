"""Who sits at which table of a tournament, and in which seats."""

import itertools
import math

import numpy as np

from zenv.arena.match import Match, rotations
from zenv.engine.setup import Setup
from zenv.players.agent import Agent

MAX_TABLES = 256
"""With more possible tables of three or more than this, a balanced sample of them plays."""


def tables(setup: Setup, agents: list[Agent], seed: int) -> list[Match]:
    """Every table has the same seed, and so the same deals."""
    count, players = len(agents), setup.players
    if setup.game.cooperative:
        return [Match(setup, agents, np.full((1, players), agent), seed) for agent in range(count)]
    seatings = _balanced_seatings(min(count, players), players)
    return [
        Match(setup, agents, np.array(group)[seatings], seed)
        for group in _groups(count, min(count, players), seed)
    ]


def _groups(count: int, size: int, seed: int) -> list[tuple[int, ...]]:
    if size == 2 or math.comb(count, size) <= MAX_TABLES:
        return list(itertools.combinations(range(count), size))
    # Each random group is used in all its rotations, so every agent sits at equally many tables.
    rng = np.random.default_rng(seed)
    drawn = [rng.choice(count, size, replace=False) for _ in range(MAX_TABLES // count)]
    return [tuple((group + shift) % count) for group in drawn for shift in range(count)]


def _balanced_seatings(agents: int, players: int) -> np.ndarray:
    """Seatings in which every agent has every seat equally often."""
    if agents < players:  # some take several seats
        return (np.arange(players) + np.arange(agents)[:, None]) % agents
    if players <= 4:  # every order, since it can matter who sits on one's left
        return np.array(list(itertools.permutations(range(players))))
    return np.concatenate([rotations(range(players)), rotations(range(players)[::-1])])
