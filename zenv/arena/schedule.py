"""Who sits at which table, and in which seats."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from zenv.arena.match import Match, rotations
from zenv.engine.game import Game, find_game
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats, resolve
from zenv.support.checking import canonical_name

MAX_TABLES = 256
"""If a tournament could form more tables of three or more, a balanced sample of them plays."""


def plan_matches(
    game: Game | str,
    sources: Sequence[Any],
    seed: int,
    teammates: AgentLike | Sequence[AgentLike] | None,
    options: Mapping[str, Any],
    load: Callable[[AgentLike, Setup], Agent] = resolve,
) -> list[Match]:
    """The tables of `evaluate`: one in a competitive game, or one for each agent in co-op.

    `load` turns each of `sources` into an agent.
    """
    game = find_game(game)
    if not sources:
        raise ZenvError("name at least one agent")
    if game.cooperative:
        return _team_matches(Setup(game, options), sources, seed, teammates, load)
    if teammates is not None:
        raise ZenvError(f"{game.name} is not co-operative, so it has no teammates")

    if len(sources) > 2 and "players" not in map(canonical_name, options):
        options = {**options, "players": len(sources)}
    setup = Setup(game, options)
    if len(sources) not in (1, 2, setup.players):
        raise ZenvError(f"{len(sources)} agents cannot fill {setup.players} seats")
    others = for_other_seats(list(sources[1:]) or None, setup, "opponents", load)
    agents = [load(sources[0], setup), *others * ((setup.players - 1) // len(others))]
    return [Match(setup, agents, rotations(range(setup.players)), seed)]


def _team_matches(
    setup: Setup,
    sources: Sequence[Any],
    seed: int,
    teammates: AgentLike | Sequence[AgentLike] | None,
    load: Callable[[AgentLike, Setup], Agent],
) -> list[Match]:
    if teammates is None:
        team, seatings = [], np.zeros((1, setup.players), int)
    else:
        team = for_other_seats(teammates, setup, "teammates", load)
        seatings = rotations([0, *(1 + k % len(team) for k in range(setup.players - 1))])
    return [Match(setup, [load(source, setup), *team], seatings, seed) for source in sources]


def tables(setup: Setup, agents: list[Agent], seed: int) -> list[Match]:
    """The tables of a tournament. All have the same `agents`, and by their seed the same deals."""
    count, players = len(agents), setup.players
    if setup.game.cooperative:
        return [Match(setup, agents, np.full((1, players), agent), seed) for agent in range(count)]
    seatings = _balanced_seatings(min(count, players), players)
    return [
        Match(setup, agents, np.array(group)[seatings], seed)
        for group in _groups(count, min(count, players), seed)
    ]


def _groups(count: int, size: int, seed: int) -> list[tuple[int, ...]]:
    """The groups of `size` among `count` agents that get a table."""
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
