"""From a tournament's counts to its ratings, win rates and cross table."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.arena.counts import Counts
from zenv.arena.intervals import paired_difference, wilson
from zenv.arena.ratings import bradley_terry
from zenv.arena.results import Estimate, Result
from zenv.engine.setup import Setup

RESAMPLES = 1000


@dataclass(frozen=True)
class Standing(Result):
    name: str
    rating: float
    rating_low: float
    rating_high: float
    games: int
    """One for each seat that it took; in co-op, one for each deal."""
    win_rate: float
    ci_low: float
    ci_high: float
    forfeits: int
    first_fault: str | None


@dataclass(frozen=True)
class Tournament(Result):
    game: str
    options: dict[str, Any]
    games: int
    """At each table."""
    tables: int
    seed: int
    cooperative: bool
    complete: bool
    truncated: int
    agents: list[Standing]
    """In the order given."""
    cross_table: list[list[Estimate | None]]
    """The row's agent against the column's: its share of the games that one of the two won, or in
    a co-operative game its win rate minus the other's, on the same deals."""

    def ranking(self) -> list[int]:
        """The agents' places in `agents`, best first."""
        return sorted(range(len(self.agents)), key=lambda agent: -self.agents[agent].rating)


def summarise(
    setup: Setup, names: Sequence[str], counts: Counts, seed: int, tables: int, complete: bool
) -> Tournament:
    used = int(counts.played.any(axis=1).sum())
    draws = np.random.default_rng(seed).multinomial(used, np.full(used, 1 / used), RESAMPLES)
    weights = np.vstack([np.ones(used), draws])  # row 0 is the tournament itself
    played, won, beats = (
        np.tensordot(weights, each[:used], 1) for each in (counts.played, counts.won, counts.beats)
    )
    ratings = bradley_terry(beats)
    lows, highs = np.quantile(ratings[1:], [0.025, 0.975], axis=0)

    standings = []
    for agent, name in enumerate(names):
        rate = _rate(won[:, agent], played[:, agent])
        standings.append(
            Standing(
                name=name,
                rating=float(ratings[0, agent]),
                rating_low=float(min(lows[agent], ratings[0, agent])),
                rating_high=float(max(highs[agent], ratings[0, agent])),
                games=int(played[0, agent]),
                win_rate=rate.value,
                ci_low=rate.ci_low,
                ci_high=rate.ci_high,
                forfeits=counts.forfeits[agent],
                first_fault=counts.first_faults.get(agent, (0, None))[1],
            )
        )

    cross_table: list[list[Estimate | None]] = [[None] * len(names) for _ in names]
    for i, j in itertools.permutations(range(len(names)), 2):
        if setup.game.cooperative:
            ahead, behind = int(beats[0, i, j]), int(beats[0, j, i])
            interval = paired_difference(ahead, behind, counts.deals)
            cross_table[i][j] = Estimate((ahead - behind) / counts.deals, *interval)
        elif (decided := beats[:, i, j] + beats[:, j, i])[0]:
            cross_table[i][j] = _rate(beats[:, i, j], decided)
    return Tournament(
        game=setup.game.name,
        options=setup.stored_options,
        games=counts.deals,
        tables=tables,
        seed=seed,
        cooperative=setup.game.cooperative,
        complete=complete,
        truncated=counts.truncated,
        agents=standings,
        cross_table=cross_table,
    )


def _rate(successes: np.ndarray, trials: np.ndarray) -> Estimate:
    """Wilson's interval, for as many independent games as would vary as the resamples do."""
    rate, games = float(successes[0] / trials[0]), float(trials[0])
    variance = np.var((successes[1:] - rate * trials[1:]) / games)
    if variance > 1e-18:
        games = rate * (1 - rate) / float(variance)
    return Estimate(rate, *wilson(rate * games, games))
