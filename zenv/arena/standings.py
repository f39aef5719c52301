"""From a tournament's counts to its ratings, win rates and cross table."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from zenv.arena.adjusted import Adjusted
from zenv.arena.counts import Counts
from zenv.arena.intervals import paired_difference, rate_interval
from zenv.arena.ratings import bradley_terry, rating_intervals
from zenv.engine.setup import Setup
from zenv.support.results import Estimate, Result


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
    adjusted: Adjusted | None = None
    """The win rate with the luck taken out, if that was asked for."""
    seconds_per_move: float | None = field(default=None, compare=False)
    """For a bot in another process, the mean time that it was charged."""
    faults: int = 0
    """How often such a bot failed."""
    withdrawn: bool = False
    """Whether it did not load or failed too often, and so forfeited the rest of its games."""


@dataclass(frozen=True)
class Tournament(Result):
    """What `tournament` returns."""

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
    adjusted_cross_table: list[list[Estimate | None]] | None = None
    """The row's luck-adjusted win rate against the column, if that was asked for."""

    def ranking(self) -> list[int]:
        """The indices of `agents`, from the highest rating down, with the withdrawn last."""
        keys = [(agent.withdrawn, -agent.rating) for agent in self.agents]
        return sorted(range(len(keys)), key=keys.__getitem__)


def summarise(
    setup: Setup,
    names: Sequence[str],
    counts: Counts,
    seed: int,
    tables: int,
    complete: bool,
    conduct: Sequence[Mapping[str, Any]] = (),
) -> Tournament:
    """`conduct` has, for each agent of a contest, the fields that say how it behaved."""
    conduct = conduct or [{}] * len(names)
    played, won, beats = (
        each[: counts.deals] for each in (counts.played, counts.won, counts.beats)
    )
    total, rivals = beats.sum(axis=0), len(names) - 1
    beaten_by_a_win = rivals if setup.game.cooperative else setup.players - 1
    most_in_a_deal = played.sum(axis=0) / counts.deals * beaten_by_a_win / rivals
    ratings = bradley_terry(total)
    lows, highs = rating_intervals(beats, most_in_a_deal, np.random.default_rng(seed))
    stayed = [agent for agent, facts in enumerate(conduct) if not facts.get("withdrawn")]
    if 2 <= len(stayed) < len(names):
        # Walkovers say nothing of the others' strength, and would make every interval vast.
        among = beats[:, stayed][:, :, stayed]
        own = bradley_terry(among.sum(axis=0))
        shift = own.mean() - ratings[stayed].mean()
        ratings, lows, highs = ratings + shift, lows + shift, highs + shift
        ratings[stayed], rng = own, np.random.default_rng(seed)
        lows[stayed], highs[stayed] = rating_intervals(among, most_in_a_deal[stayed], rng)

    standings = []
    for agent, name in enumerate(names):
        rate = _rate(won[:, agent], played[:, agent], counts.deals)
        games, totals = int(played[:, agent].sum()), counts.adjusted.get((agent, None))
        standings.append(
            Standing(
                name=name,
                rating=float(ratings[agent]),
                rating_low=float(lows[agent]),
                rating_high=float(highs[agent]),
                games=games,
                win_rate=rate.value,
                ci_low=rate.ci_low,
                ci_high=rate.ci_high,
                forfeits=counts.forfeits[agent],
                first_fault=counts.first_faults.get(agent, (0, None))[1],
                adjusted=totals.result(games, rate.ci_high - rate.ci_low) if totals else None,
            )
        )
        standings[-1] = replace(standings[-1], **conduct[agent])

    cross_table: list[list[Estimate | None]] = [[None] * len(names) for _ in names]
    for i, j in itertools.permutations(range(len(names)), 2):
        if setup.game.cooperative:
            ahead, behind = int(total[i, j]), int(total[j, i])
            interval = paired_difference(ahead, behind, counts.deals)
            cross_table[i][j] = Estimate((ahead - behind) / counts.deals, *interval)
        elif (decided := beats[:, i, j] + beats[:, j, i]).any():
            cross_table[i][j] = _rate(beats[:, i, j], decided, counts.deals)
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
        adjusted_cross_table=_adjusted_cross_table(counts, len(names)) if counts.adjusted else None,
    )


def _adjusted_cross_table(counts: Counts, agents: int) -> list[list[Estimate | None]]:
    return [
        [None if i == j else counts.adjusted[i, j].estimate() for j in range(agents)]
        for i in range(agents)
    ]


def _rate(successes: np.ndarray, trials: np.ndarray, deals: int) -> Estimate:
    """A rate from counts by block. Tables share deals, so it uses the effective sample size.

    The +1 adds one imagined deal whose games all go alike, which keeps a small sample cautious.
    """
    rate, per_deal = float(successes.sum() / trials.sum()), max(trials.sum() / deals, 1)
    games = trials.sum() / per_deal  # if a deal's games always went alike
    scatter = np.square((successes - rate * trials) / per_deal).sum()
    games = float(games * (games * rate * (1 - rate) + 1) / (scatter + 1))
    return Estimate(rate, *rate_interval(rate * games, games))
