"""A table of agents: who sits where, and playing its numbered games.

Game n of a seed is the same in whatever batch it is played.
"""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import FORFEIT
from zenv.engine.game import Game, find_game
from zenv.engine.lineup import Lineup, OnFault
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.agent import Agent, ObservedAgent, OnMove
from zenv.players.loading import AgentLike, for_other_seats, resolve
from zenv.support.checking import canonical_name
from zenv.support.threads import map_slices

MAX_MATCH_GAMES = 10**10


@dataclass(frozen=True)
class Match:
    """One table: who plays, in which seats, and on which deals."""

    setup: Setup
    agents: Sequence[Agent]
    seatings: np.ndarray
    """Indices into `agents`, as `[seatings, seats]`. Game n takes row `n % len(seatings)`."""
    seed: int

    def seated(self, games: range) -> np.ndarray:
        """The index of the agent in each seat, as `[games, seats]`."""
        numbers = np.arange(games.start, games.stop, games.step)
        return self.seatings.astype(np.int8).take(numbers % len(self.seatings), axis=0)

    def seats_any(self, agents: Collection[int]) -> bool:
        return any(agent in agents for agent in self.seatings[0].tolist())

    def deal(self, games: range, threads: int = 1) -> Batch:
        numbers = np.arange(games.start, games.stop, games.step)
        batch = Batch(self.setup, np.zeros(len(numbers), self.setup.dtype))
        keys = game_keys(self.seed, numbers)
        map_slices(lambda part: batch.deal(batch.rows[part], keys[part]), len(batch), threads)
        batch.states["agent"][:, : self.setup.players] = self.seated(games)
        return batch

    def play(
        self,
        games: range,
        threads: int = 1,
        on_fault: OnFault | None = None,
        on_move: Sequence[OnMove] = (),
    ) -> Batch:
        """Play each of these games to its end: stopping early would favour the short ones."""
        batch = self.deal(games, threads)
        agents = [ObservedAgent(agent, on_move) if on_move else agent for agent in self.agents]
        Lineup(agents).play_out(batch, threads, on_fault)
        return batch

    @property
    def games_at_once(self) -> int:
        return min(agent.games_at_once for agent in self.agents)

    @property
    def bytes_per_game(self) -> int:
        """The memory for a game in flight. An agent in Python adds a copy and an observation."""
        record = self.setup.dtype.itemsize + 64
        if all(agent.compiled for agent in self.agents):
            return record
        observation = 4 * self.setup.encoder("features").layout.size
        return 2 * record + observation + 32 * len(self.setup.action_names)


def winners(batch: Batch) -> np.ndarray:
    """Whether each seat won, as `[games, seats]`. A team's seats all win together."""
    return batch.states["won"][:, : batch.setup.players].view(bool)


def forfeiters(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the forfeited games, and the number of the agent at fault in each."""
    states = batch.states
    rows = np.flatnonzero(states["ending"] == FORFEIT)
    return rows, states["agent"][rows, states["actor"][rows]]


def rotations(order: Sequence[int]) -> np.ndarray:
    """Seatings in which everybody moves one seat to the left from game to game."""
    return np.array([np.roll(order, shift) for shift in range(len(order))])


def pieces(games: int, size: int) -> Iterator[range]:
    """Split `range(games)` into consecutive ranges of at most `size`."""
    return (range(first, min(first + size, games)) for first in range(0, games, size))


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


def tournament_tables(
    setup: Setup, agents: list[Agent], seed: int, left_out: Collection[int] = ()
) -> list[Match]:
    """The tables of a tournament. All have the same `agents`, and by their seed the same deals."""
    players = setup.players
    if setup.game.cooperative:
        return [Match(setup, agents, np.full((1, players), a), seed) for a in range(len(agents))]
    seated = np.setdiff1d(np.arange(len(agents)), list(left_out))
    size = min(len(seated), players)
    return [
        Match(setup, agents, seated[list(group)][_balanced_seatings(size, players)], seed)
        for group in _groups(len(seated), size, seed)
    ]


def mixed_teams(setup: Setup, agents: list[Agent], seed: int) -> dict[tuple[int, int], Match]:
    """For each (agent, teammate), a table at which the teammate has all the other seats.

    With two players the order makes no difference, so only one of each pair is there.
    """
    pairs = itertools.combinations if setup.players == 2 else itertools.permutations
    return {
        (a, b): Match(setup, agents, rotations([a, *[b] * (setup.players - 1)]), seed)
        for a, b in pairs(range(len(agents)), 2)
    }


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
