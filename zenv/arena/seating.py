"""Who sits where: the matches of an evaluation, of a tournament, and of cross-play."""

import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zenv.arena.match import Match
from zenv.engine.game import Game, find_game
from zenv.engine.setup import Setup
from zenv.engine.variants import Variants, Vary, refuse_fixed_and_varied
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, for_other_seats, resolve
from zenv.players.trained_with import playing_variants
from zenv.support.checking import canonical_name

MAX_MATCHES = 256
"""If a tournament could form more matches of three or more, a balanced sample of them plays."""

Loader = Callable[[Any, Setup], Agent]
Teammates = AgentLike | Sequence[AgentLike] | None


def plan_matches(
    game: Game | str,
    sources: Sequence[Any],
    seed: int,
    teammates: Teammates,
    options: Mapping[str, Any],
    load: Loader = resolve,
    vary: Vary | None = None,
) -> list[Match]:
    """One match among rivals; or alone and in co-op, one for each agent, on the same deals.

    `load` turns each of `sources` into an agent.
    """
    if not sources:
        raise ZenvError("name at least one agent")
    setup = setup_for(find_game(game), len(sources), options)
    if vary is None or vary == {}:
        return _matches(setup, sources, seed, teammates, load)
    refuse_fixed_and_varied(options, vary)
    variants = Variants(setup, vary)
    with playing_variants(variants):
        matches = _matches(variants.setups[0], sources, seed, teammates, load)
    return [replace(match, variants=variants) for match in matches]


def _matches(
    setup: Setup, sources: Sequence[Any], seed: int, teammates: Teammates, load: Loader
) -> list[Match]:
    if teammates is not None and not setup.game.cooperative:
        raise ZenvError(f"{setup.game.name} is not co-operative, so it has no teammates")
    if setup.is_team:
        return _team_matches(setup, sources, seed, teammates, load)

    if len(sources) not in (1, 2, setup.players):
        raise ZenvError(f"{len(sources)} agents cannot fill {setup.players} seats")
    rivals = for_other_seats(list(sources[1:]) or None, setup, "opponents", load)
    if len(rivals) == 1:
        rivals *= setup.players - 1
    agents = [load(sources[0], setup), *rivals]
    return [Match(setup, agents, _rotations(range(setup.players)), seed)]


def setup_for(game: Game, agents: int, options: Mapping[str, Any]) -> Setup:
    """The setup for so many agents. Unless `players` is given, each rival gets a seat."""
    has_rivals = not game.cooperative and game.player_counts[-1] > 1
    if not has_rivals or "players" in map(canonical_name, options):
        return Setup(game, options)
    if agents > 2 or (agents == 2 and Setup(game, options).players == 1):
        return Setup(game, {**options, "players": agents})
    return Setup(game, options)


def _team_matches(
    setup: Setup, sources: Sequence[Any], seed: int, teammates: Teammates, load: Loader
) -> list[Match]:
    """In each match, agent 0 is the one that is measured."""
    if teammates is None:
        team = []
        seatings = np.zeros((1, setup.players), int)
    else:
        team = for_other_seats(teammates, setup, "teammates", load)
        other_seats = [1 + seat % len(team) for seat in range(setup.players - 1)]
        seatings = _rotations([0, *other_seats])
    return [Match(setup, [load(source, setup), *team], seatings, seed) for source in sources]


def tournament_matches(
    setup: Setup, agents: list[Agent], seed: int, left_out: Collection[int] = ()
) -> list[Match]:
    """All against all. The matches have the same `agents`, and by their seed the same deals.

    Alone and in co-op, match n is that of agent n.
    """
    if setup.is_team:
        seatings = [np.full((1, setup.players), agent) for agent in range(len(agents))]
    else:
        seated = np.setdiff1d(np.arange(len(agents)), list(left_out))
        size = min(len(seated), setup.players)
        orders = _balanced_seatings(size, setup.players)
        seatings = [seated[list(group)][orders] for group in _groups(len(seated), size, seed)]
    return [Match(setup, agents, each, seed) for each in seatings]


def mixed_teams(setup: Setup, agents: list[Agent], seed: int) -> dict[tuple[int, int], Match]:
    """For each (agent, teammate), a match in which the teammate has all the other seats.

    With two players the order makes no difference, so only one of each pair is there.
    """
    pairs = itertools.combinations if setup.players == 2 else itertools.permutations
    matches = {}
    for agent, teammate in pairs(range(len(agents)), 2):
        order = [agent] + [teammate] * (setup.players - 1)
        matches[agent, teammate] = Match(setup, agents, _rotations(order), seed)
    return matches


def _rotations(order: Sequence[int]) -> np.ndarray:
    """Seatings in which everybody moves one seat to the left from game to game."""
    return np.array([np.roll(order, shift) for shift in range(len(order))])


def _groups(agents: int, size: int, seed: int) -> list[tuple[int, ...]]:
    """The groups of `size` among so many agents that get a match."""
    if size == 2 or math.comb(agents, size) <= MAX_MATCHES:
        return list(itertools.combinations(range(agents), size))
    # Each random group is used in all its rotations, so every agent has equally many matches.
    rng = np.random.default_rng(seed)
    drawn = [rng.choice(agents, size, replace=False) for _ in range(MAX_MATCHES // agents)]
    return [tuple((group + shift) % agents) for group in drawn for shift in range(agents)]


def _balanced_seatings(agents: int, seats: int) -> np.ndarray:
    """`[seatings, seats]`, in which every agent has every seat equally often."""
    if agents < seats:  # some take several seats
        return (np.arange(seats) + np.arange(agents)[:, None]) % agents
    if seats <= 4:  # every order, since it can matter who sits on one's left
        return np.array(list(itertools.permutations(range(seats))))
    return np.concatenate([_rotations(range(seats)), _rotations(range(seats)[::-1])])
