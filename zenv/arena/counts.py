"""The outcomes of games, and running totals of them whose size does not grow with their number."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from zenv.arena.luck.adjusted import AdjustedTotals
from zenv.arena.match import Match, forfeiters, winners
from zenv.engine.batch import Batch
from zenv.errors import AgentError
from zenv.players.external.agent import Conduct

BLOCKS = 251
"""Deal n is counted in block `n % BLOCKS`. It is prime, so every block gets every seating."""


class Forfeit(NamedTuple):
    game: int
    agent: int
    """An index into the table's agents."""
    cause: str


@dataclass(frozen=True)
class Outcomes:
    """How some consecutive games at one table ended.

    The *entrants* are the agents that are being judged. In a competitive game each seat has one.
    A co-operative table has just one, which is given the table's number, and `sides` is 1.
    """

    deals: range
    entrants: np.ndarray
    """int `[games, sides]`"""
    won: np.ndarray
    """bool `[games, sides]`"""
    endings: np.ndarray
    """int `[games]`: indices into `Setup.endings`."""
    turns: np.ndarray
    """int `[games]`"""
    decisions: int = 0
    """Of all games and seats together."""
    forfeits: Sequence[Forfeit] = ()
    adjusted: np.ndarray | None = None
    """float `[1 or 2, games, sides]`: the luck-adjusted results; and from a solver, the win
    chances given up."""
    conduct: Mapping[int, Conduct] = field(default_factory=dict)
    """For each of the table's agents that runs in another process."""
    histories: Mapping[int, list[int]] = field(default_factory=dict)
    """The actions of the games that may be recorded, by game."""

    def of(self, entrant: int) -> np.ndarray:
        """One entrant's value for each deal: won, and then any `adjusted`. `[1 to 3, games]`

        An entrant may have two seats in one deal and one in the next. Its deviations from an even
        share are then weighted so that each of its seats counts equally.
        """
        values = np.vstack([self.won[None], *([] if self.adjusted is None else [self.adjusted])])
        seated, sides = self.entrants == entrant, self.entrants.shape[1]
        if (mean_seats := sides / len(np.unique(self.entrants[0]))) == 1:
            return values[:, seated].astype(float)
        even = np.array([1 / sides, 1 / sides, 0][: len(values)])[:, None]
        return even + (values - even[..., None]).sum(axis=2, where=seated) / mean_seats


def read_outcomes(
    table: Match, number: int, deals: range, batch: Batch, errors: Mapping[int, AgentError]
) -> Outcomes:
    """From the finished games of table `number`. `errors` holds agents' failures, by row."""
    states, entrants = batch.states, entrants_of(table, number, deals)
    rows, agents = forfeiters(batch)
    return Outcomes(
        deals,
        entrants,
        won=winners(batch)[:, : entrants.shape[1]].copy(),
        endings=states["ending"].copy(),
        turns=states["turns"].astype(np.int64),
        decisions=int(states["decisions"].sum()),
        forfeits=[
            Forfeit(deals[row], agent, str(errors.get(row, "it played an illegal action")))
            for row, agent in zip(rows.tolist(), agents.tolist(), strict=True)
        ],
    )


def entrants_of(table: Match, number: int, deals: range) -> np.ndarray:
    """The `Outcomes.entrants` of table `number`."""
    if table.setup.game.cooperative:
        return np.full((len(deals), 1), number)
    return table.seated(deals)


class TableTotals:
    """The totals of one table."""

    def __init__(self, table: Match) -> None:
        self.played = np.zeros(len(table.seatings), np.int64)  # [seatings]
        self.wins = np.zeros(table.seatings.shape, np.int64)  # [seatings, seats]
        self.endings = np.zeros(len(table.setup.endings), np.int64)  # [endings]
        self.forfeits = np.zeros(len(table.agents), np.int64)  # [agents]
        self.first_forfeits: dict[int, Forfeit] = {}
        self.turns = self.squared_turns = self.decisions = 0

    def add(self, outcomes: Outcomes) -> None:
        cycle, won = len(self.played), np.ascontiguousarray(outcomes.won.T)  # [sides, games]
        for seating in range(cycle):
            games = won[:, (seating - outcomes.deals.start) % cycle :: cycle]
            self.played[seating] += games.shape[1]
            self.wins[seating] += games.sum(axis=1)  # a team's win counts for all of its seats
        self.endings += np.bincount(outcomes.endings, minlength=len(self.endings))
        for forfeit in outcomes.forfeits:
            self.forfeits[forfeit.agent] += 1
            self.first_forfeits.setdefault(forfeit.agent, forfeit)
        self.turns += int(outcomes.turns.sum())
        self.squared_turns += int(outcomes.turns @ outcomes.turns)
        self.decisions += outcomes.decisions


class Counts:
    """The totals of all tables. Every table plays the same deals."""

    def __init__(self, tables: Sequence[Match], rated: int = 0) -> None:
        """`rated` is the number of entrants whose games against each other to count, if any.

        Those are counted by block of deals, so that a bootstrap can resample whole deals.
        """
        self.deals, self._is_cooperative = 0, tables[0].setup.game.cooperative
        self.tables = [TableTotals(table) for table in tables]
        self.played = np.zeros((BLOCKS, rated), np.int64)  # [blocks, entrants]
        self.won = np.zeros((BLOCKS, rated), np.int64)  # [blocks, entrants]
        self.beats = np.zeros((BLOCKS, rated, rated), np.int64)  # [blocks, winners, losers]
        self.missed = np.zeros(rated, np.int64)  # [entrants]: games that withdrawal cost each
        self.adjusted: dict[int, AdjustedTotals] = defaultdict(AdjustedTotals)
        self.adjusted_against: dict[tuple[int, int], AdjustedTotals] = defaultdict(
            lambda: AdjustedTotals(least=-self._is_cooperative)
        )
        """One entrant's rate at tables with another; in co-op, its lead over that other."""

    def ended_by(self, ending: int) -> int:
        """How many games had this ending, at all tables."""
        return sum(int(table.endings[ending]) for table in self.tables)

    def add_round(self, deals: range, by_table: Mapping[int, Outcomes]) -> None:
        """Count the same deals at some tables, by their numbers. The others did not play them."""
        self.deals += len(deals)
        for number, outcomes in by_table.items():
            self.tables[number].add(outcomes)
        self._add_adjusted([each for each in by_table.values() if each.adjusted is not None])
        rated = self.played.shape[1]
        meetings = [(o.entrants, o.won) for o in by_table.values() if o.entrants[0, 0] < rated]
        if self._is_cooperative and meetings:  # a winner beats all who lost that deal
            entrants, won = map(np.hstack, zip(*meetings, strict=True))
            meetings = [(entrants, won)]
        for entrants, won in meetings:
            self._add_meetings(np.arange(deals.start, deals.stop) % BLOCKS, entrants, won)

    def _add_adjusted(self, by_table: Sequence[Outcomes]) -> None:
        """Tables share their deals, so an entrant's mean over its tables is one observation."""
        own: dict[int, list[np.ndarray]] = defaultdict(list)
        against: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        for outcomes in by_table:
            for agent in (present := np.unique(outcomes.entrants[0]).tolist()):
                own[agent].append(outcomes.of(agent))
                for rival in set(present) - {agent}:
                    against[agent, rival].append(own[agent][-1])
        if self._is_cooperative:
            rated = [agent for agent in own if agent < self.played.shape[1]]
            for agent, rival in itertools.permutations(rated, 2):
                against[agent, rival] = [(own[agent][0] - own[rival][0])[:2]]
        for agent, tables in own.items():
            self.adjusted[agent].add(*np.mean(tables, axis=0))
        for pair, tables in against.items():
            self.adjusted_against[pair].add(*np.mean(tables, axis=0))

    def _add_meetings(self, blocks: np.ndarray, entrants: np.ndarray, won: np.ndarray) -> None:
        """`blocks` is `[games]`, and the others are `[games, sides]`."""
        count = self.played.shape[1]
        cells = blocks[:, None] * count + entrants  # indices into the flattened [blocks, entrants]
        np.add.at(self.played.reshape(-1), cells.ravel(), 1)
        np.add.at(self.won.reshape(-1), cells[won], 1)
        for side in range(entrants.shape[1]):
            beaten = won[:, [side]] & ~won & (entrants != entrants[:, [side]])
            np.add.at(self.beats.reshape(-1), (cells[:, [side]] * count + entrants)[beaten], 1)
