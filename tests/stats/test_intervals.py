"""Every kind of interval covers at least 93% at every size: exactly, or by seeded simulation."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from zenv.arena.played import Played, Round
from zenv.arena.seating import tournament_matches
from zenv.engine.batch import Results
from zenv.engine.endings import Outcome
from zenv.measuring import group_results
from zenv.measuring.tournament_summary import TournamentSummary
from zenv.stats import ratings
from zenv.stats.means import mean_of, mean_over_seeds, skewed_mean
from zenv.stats.moments import Moments
from zenv.stats.rates import mean_share, paired_difference, rate, wilson


def ends(estimates):
    return np.transpose([(each.ci_low, each.ci_high) for each in estimates])


def assert_covers(hits):
    """By column, to within two standard errors."""
    coverage = np.mean(hits, axis=0)
    assert coverage.min() >= 0.93 - 2 * math.sqrt(0.93 * 0.07 / len(hits)), coverage


@pytest.mark.parametrize("games", [1, 2, 3, 5, 8, 13, 20, 50, 200, 1100])
def test_a_rate(games):
    wins, truths = np.arange(games + 1), np.geomspace(1e-5, 0.5, 300)[:, None]
    low, high = ends(rate(count, games) for count in wins)
    chances = stats.binom.pmf(wins, games, truths)
    assert (chances * ((low <= truths) & (truths <= high))).sum(axis=1).min() >= 0.93


@pytest.mark.parametrize(("wins", "games"), [(500, 1001), (500, 10**9), (60, 200)])
def test_a_rate_from_enough_games_has_wilsons_interval(wins, games):
    assert rate(wins, games) == wilson(wins, games)


@pytest.mark.parametrize("games", [1, 2, 3, 4, 6, 10, 20, 50])
def test_a_paired_difference(games):
    counts = np.array(
        [(a, b, games - a - b) for a in range(games + 1) for b in range(games + 1 - a)]
    )
    low, high = ends(paired_difference(a, b, games) for a, b, _ in counts)
    for first in np.linspace(0.01, 0.97, 25):
        for second in np.linspace(0.001, 0.99 - first, 5):
            chances = stats.multinomial.pmf(counts, games, [first, second, 1 - first - second])
            assert chances[(low <= first - second) & (first - second <= high)].sum() >= 0.93


@pytest.mark.parametrize("runs", [2, 3, 10])
@pytest.mark.parametrize("games", [1, 20, 200])
def test_a_mean_across_runs(runs, games):
    rng, hits = np.random.default_rng(0), []
    truths, spreads = np.array([0.001, 0.02, 0.3, 0.5]), np.array([0, 0.004, 0.05, 0])
    for _ in range(400):
        rates = rng.binomial(games, rng.normal(truths, spreads, (runs, 4))) / games
        low, high = ends(mean_over_seeds(each, runs * games) for each in rates.T.tolist())
        hits.append((low <= truths) & (truths <= high))
    assert_covers(hits)


def test_a_group_whose_rival_has_fewer_runs():
    rng, hits = np.random.default_rng(0), []
    for _ in range(400):
        rates = 0.5 + rng.normal(0, 0.01, 10) - np.tile(rng.normal(0, 0.05, 2), 5)
        others = {"name": "", "by_seat": [], "games": 10_000, "adjusted": None, "first_fault": None}
        others |= dict.fromkeys(("forfeits", "draws", "shared_wins", "withdrawn"), 0)
        own = [SimpleNamespace(win_rate=each, score=each, **others) for each in rates]
        group = group_results._pool("mine", own, size=10, sets=2)
        hits.append([group.ci_low <= 0.5 <= group.ci_high])
    assert_covers(hits)


@pytest.mark.parametrize("games", [1, 2, 5, 20, 100, 1000])
def test_a_skewed_mean_such_as_a_games_length_or_a_reviews_cost(games):
    rng, size = np.random.default_rng(0), (1000, games)
    lengths, costs = 1 + rng.poisson(rng.gamma(2, 5, size)), rng.random(size) < min(3 / games, 0.3)
    cases = [(lengths, 11, lengths.mean(axis=1)), (costs, min(3 / games, 0.3), np.ones(1000))]
    for samples, truth, surprises in cases:
        pairs = zip(samples.std(axis=1), surprises, strict=True)
        margins = [mean_of(0, deviation, games, surprise).ci_high for deviation, surprise in pairs]
        assert_covers((abs(samples.mean(axis=1) - truth) <= margins)[:, None])


@pytest.mark.parametrize("games", [3, 20, 200])
@pytest.mark.parametrize("draw", [1 / 2, 1 / 3])
def test_a_score_with_draws(games, draw):
    counts = np.array(
        [(a, b, games - a - b) for a in range(games + 1) for b in range(min(games - a, 25) + 1)]
    )
    values = np.array([1, 0, draw])
    means = counts @ values / games
    scatters = counts @ values**2 - games * means**2
    low, high = ends(mean_share(*each, games) for each in zip(means, scatters, strict=True))
    for wins in np.geomspace(1e-3, 0.9, 25):
        for losses in (1e-4, 0.01, 0.04):
            chances = [wins, losses, 1 - wins - losses]
            is_covered = (low <= values @ chances) & (values @ chances <= high)
            assert stats.multinomial.pmf(counts, games, chances)[is_covered].sum() >= 0.93


@pytest.mark.parametrize("games", [10, 200])
@pytest.mark.parametrize("noise", [0, 0.02, 0.2])
def test_a_mean_with_a_rare_blunder_that_costs_a_whole_game(games, noise):
    rng = np.random.default_rng(0)
    for expected_blunders in (0.5, 2, 2.9, 4, 7)[: 2 if games == 10 else None]:
        truth, hits = 0.9 - expected_blunders / games, []
        for _ in range(400):
            blunders = rng.random(games) < expected_blunders / games
            moments = Moments()
            moments.add(rng.normal(0.9, noise, games) - blunders, np.ones(games))
            mean = skewed_mean(moments)
            hits.append([mean.ci_low <= truth <= mean.ci_high])
        assert_covers(hits)


def test_moments_are_those_of_the_ratio_in_any_order():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=40_000), rng.integers(3, size=40_000)
    whole, backwards = Moments(), Moments()
    whole.add(values, weights)
    for part in np.array_split(np.arange(40_000)[::-1], 7):
        backwards.add(values[part], weights[part])
    residuals = values - values.sum() / weights.sum() * weights
    assert whole.squared_residuals() == pytest.approx((residuals**2).sum())
    assert whole.cubed_residuals() == pytest.approx((residuals**3).sum())
    assert skewed_mean(whole, -1) == skewed_mean(backwards, -1)


def test_moments_do_not_overflow_for_an_agent_at_many_tables():
    moments = Moments()
    moments.add(np.tile([100.0, 100, 100, 140], 5000), np.full(20_000, 255))
    assert moments.cubed_residuals() == pytest.approx(5000 * (3 * (-10) ** 3 + 30**3))


def simulated_tournament(strengths, players, deals, shared_luck, rng):
    """The best of strength, seat and luck wins. With `players=1`, whoever passes a mark wins."""
    count, numbers = len(strengths), np.arange(deals)
    setup = SimpleNamespace(players=players, stored_options={}, endings=range(4))
    setup.game, setup.is_team = SimpleNamespace(name=""), players == 1
    of_the_deal, by_match = rng.gumbel(size=(deals, players)), {}
    matches = tournament_matches(setup, [SimpleNamespace(name="")] * count, 0)
    for number, match in enumerate(matches):
        seated = match.seated(range(deals))
        is_shared = rng.random((deals, 1)) < shared_luck
        luck = np.where(is_shared, of_the_deal, rng.gumbel(size=seated.shape))
        scores = np.array(strengths)[seated] + luck + 0.2 * np.arange(players)
        won = scores > 1 if players == 1 else scores == scores.max(axis=1, keepdims=True)
        results = Results(np.where(won, Outcome.WIN, Outcome.LOSS), won.astype(float))
        by_match[number] = Played(range(deals), seated, results, 0 * numbers, 0 * numbers)
    summary = TournamentSummary(matches)
    summary.add(Round(range(deals), by_match))
    return summary.result(complete=True)


def figures(result):
    cells = (
        cell for row in result.cross_table for cell in row[:1] if row is not result.cross_table[0]
    )
    return np.array(
        [(a.rating, a.rating_low, a.rating_high) for a in result.agents]
        + [(a.win_rate, a.ci_low, a.ci_high) for a in result.agents]
        + [(cell.value, cell.ci_low, cell.ci_high) if cell else (0.5, 0, 1) for cell in cells]
    ).T


@pytest.mark.parametrize(
    ("strengths", "players", "shared_luck", "sizes"),
    [
        ([0, 0.4], 2, 0, [2, 20, 600]),
        ([0, 4], 2, 0, [4, 100]),
        ([0, 0.1, 0.5, 2], 2, 0.7, [2, 20]),
        ([0, 0.3, 0.8, 0.9], 4, 0, [24, 48, 120]),
        ([0, 1], 4, 0, [2, 20]),
        ([-5, -1, 0, 0.2], 1, 0.6, [1, 30, 300]),
    ],
)
@pytest.mark.slow
def test_a_tournaments_intervals_cover(strengths, players, shared_luck, sizes, monkeypatch):
    monkeypatch.setattr(ratings, "RESAMPLES", 200)
    rng = np.random.default_rng(0)
    truths = figures(simulated_tournament(strengths, players, 240_000, shared_luck, rng))[0]
    for deals in sizes:
        results = (
            simulated_tournament(strengths, players, deals, shared_luck, rng) for _ in range(150)
        )
        assert_covers(
            [(low <= truths) & (truths <= high) for _, low, high in map(figures, results)]
        )
