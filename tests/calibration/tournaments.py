"""`zenv.tournament`: rates, cross tables, ratings and cross-play."""

import functools
import itertools
from dataclasses import dataclass

import zenv
from tests.calibration.checking import covers, rate_claims
from tests.calibration.settings import LONG_COUNT, Setting
from zenv.stats.estimate import Estimate


def play(setting, agents, games, seed, method="counted"):
    cross_play = setting.is_team and setting.players > 1
    arguments = {"cross_play": cross_play, **setting.arguments(method)}
    return zenv.tournament(setting.game, setting.load(agents), games, seed, **arguments)


@functools.cache
def long_tournament(setting, agents):
    return play(setting, agents, LONG_COUNT // 2, 0)


@functools.cache
def true_adjusted_cell(setting, agents, row, column):
    """Among three or more rivals it is no counted figure, but the row's score beside the column."""
    if setting.is_team or setting.players == 2:
        return long_tournament(setting, agents).cross_table[row][column].value
    groups = itertools.combinations(range(len(agents)), min(setting.players, len(agents)))
    standings = [
        long_tournament(setting, tuple(agents[each] for each in group)).agents[group.index(row)]
        for group in groups
        if {row, column} <= set(group)
    ]
    return sum(each.score * each.games for each in standings) / sum(
        each.games for each in standings
    )


@dataclass(frozen=True)
class Tournament:
    setting: Setting
    agents: tuple
    method: str
    games: int

    def claims(self, seed):
        found = play(self.setting, self.agents, self.games, seed, self.method)
        truth = long_tournament(self.setting, self.agents)
        for place, (agent, true) in enumerate(zip(found.agents, truth.agents, strict=True)):
            name = f"agent {place}"
            yield from rate_claims("tournament: rates", name, agent, true, self.method)
            rating = Estimate(agent.rating, agent.rating_low, agent.rating_high)
            yield covers("tournament: ratings", "counted", name, rating, true.rating)
        for row, column in itertools.product(range(len(self.agents)), repeat=2):
            yield from self._cell_claims(found, truth, row, column)

    def _cell_claims(self, found, truth, row, column):
        name = f"cell {row}, {column}"
        if cell := found.cross_table[row][column]:
            true = truth.cross_table[row][column].value
            yield covers("tournament: cross tables", "counted", name, cell, true)
        if found.adjusted_cross_table and (cell := found.adjusted_cross_table[row][column]):
            true = true_adjusted_cell(self.setting, self.agents, row, column)
            yield covers("tournament: cross tables", self.method, name, cell, true)
        for method, grid in ("counted", found.cross_play), (self.method, found.adjusted_cross_play):
            if grid:
                true = truth.cross_play[row][column].value
                yield covers("tournament: cross-play", method, name, grid[row][column], true)
