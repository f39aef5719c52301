"""Each game's result in a match, for people's own statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.arena.counts import Outcomes
from zenv.arena.match import Match
from zenv.reports.parts import Part
from zenv.reports.results import Result
from zenv.reports.tables import Column, Table

MAX_KEPT_GAMES = 2_000_000


@dataclass(frozen=True, eq=False)
class GameResults(Result):
    """Arrays of shape `[games, agents]`. Row n is game n, and the columns are those of `agents`.

    Its table, as from `to_csv`, has a row for each game and agent.
    """

    agents: list[str]
    won: np.ndarray
    seat: np.ndarray
    """An agent that has all the seats of a team gets 0."""
    ending: np.ndarray
    turns: np.ndarray
    adjusted: np.ndarray | None
    """The luck-adjusted results, if they were asked for. They may be below 0 or above 1."""

    def _report(self) -> Iterator[Part]:
        yield f"The results of {len(self.won):,} games of {', '.join(self.agents)}."

    def tables(self) -> list[Table]:
        """One table, with a row for each game and agent."""
        arrays = {"seat": self.seat, "won": self.won.astype(int), "ending": self.ending}
        arrays |= {"turns": self.turns} | (
            {} if self.adjusted is None else {"adjusted": self.adjusted}
        )
        games, agents = np.mgrid[: len(self.won), : len(self.agents)]
        arrays = {"game": games, "agent": np.array(self.agents, object)[agents], **arrays}
        cells = zip(*(array.ravel().tolist() for array in arrays.values()), strict=True)
        rows = (dict(zip(arrays, each, strict=True)) for each in cells)
        return [Table(rows, [Column.text(key, key) for key in arrays])]


def game_results(
    tables: Sequence[Match], names: list[str], rounds: Sequence[Sequence[Outcomes]]
) -> GameResults:
    """`rounds` has each table's outcomes in each round."""
    endings = np.array(tables[0].setup.endings)

    def columns(table: Match, outcomes: Outcomes) -> list[np.ndarray]:
        """Each array of the result, for one table's round: `[deals, its entrants]`."""
        sides = np.arange(outcomes.won.shape[1])
        seats = (table.seated(outcomes.deals)[:, None] == sides[:, None]).argmax(axis=2)
        by_seat = [outcomes.won, *([] if outcomes.adjusted is None else outcomes.adjusted[:1])]
        won, *adjusted = (np.take_along_axis(each, seats % len(sides), 1) for each in by_seat)
        shared = (
            each[:, None].repeat(len(sides), 1) for each in (outcomes.endings, outcomes.turns)
        )
        return [won, seats, endings[next(shared)], next(shared), *adjusted]

    parts = [[*map(columns, tables, by_table)] for by_table in rounds]
    won, seat, ending, turns, *adjusted = (
        np.block([[table[field] for table in by_table] for by_table in parts])
        for field in range(len(parts[0][0]))
    )
    return GameResults(names, won, seat, ending, turns, adjusted[0] if adjusted else None)
