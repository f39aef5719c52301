"""Matches that end once the answer is clear, each game's outcome, and cross-play."""

import csv
import json
import math

import numpy as np
import pytest

import zenv
from zenv.arena.stopping import LEVEL, UNDECIDED, StoppingRule, looks
from zenv.stats.estimate import Estimate
from zenv.stats.intervals import Z

RUNS = 2000


def simulated_verdicts(win_rate, most, margin):
    """The verdicts of `RUNS` matches between two agents, of which the first has this win rate."""
    rng, rule = np.random.default_rng(0), StoppingRule(None, margin)
    verdicts, wins, played = np.full(RUNS, UNDECIDED), np.zeros(RUNS), 0
    for games in looks(most, 2):
        wins, played = wins + rng.binomial(games - played, win_rate, RUNS), games
        for run in np.flatnonzero(verdicts == UNDECIDED):
            gap = 2 * wins[run] / games - 1
            half = Z * math.sqrt((1 - gap**2) / games)
            verdicts[run] = rule.verdict(Estimate(gap, gap - half, gap + half), games, ["a", "b"])
    return verdicts


@pytest.mark.parametrize(
    ("win_rate", "margin", "wrong"), [(0.5, 1e-9, ["a", "b"]), (0.51, 0.02, ["b", LEVEL])]
)
def test_repeated_looks_keep_the_error_rate_below_5_percent(win_rate, margin, wrong):
    errors = np.isin(simulated_verdicts(win_rate, 1_000_000, margin), wrong).mean()
    assert 0 < errors < 0.05 + 3 * math.sqrt(0.05 * 0.95 / RUNS)


@pytest.mark.parametrize("luck_adjusted", [False, True])
def test_precision_stops_soon_after_the_interval_is_narrow_enough(luck_adjusted):
    def play(**arguments):
        agents = ["brains-2", "heuristic"]
        return zenv.evaluate(
            "zombie-dice", agents, luck_adjusted=luck_adjusted, goal=3, **arguments
        )

    def half_width(match):
        rate = match.agents[0].adjusted or match.agents[0]
        return (rate.ci_high - rate.ci_low) / 2

    match = play(games=10**6, precision=0.005)
    assert half_width(match) <= 0.005 < half_width(play(games=match.games * 3 // 4))
    assert match == play(games=10**6, precision=0.005, batch_size=333)
    assert play(games=100, precision=0.005).games == 100


@pytest.mark.parametrize(
    ("agents", "games", "verdict"),
    [
        (["random", "heuristic"], 10**6, "heuristic"),
        (["stop-at-2", "stop-at-2"], 10**6, LEVEL),
        (["stop-at-2", "stop-at-2"], 200, UNDECIDED),
    ],
)
def test_until_decided_gives_a_verdict(agents, games, verdict):
    match = zenv.evaluate("zombie-dice", agents, games, until_decided=True)
    assert match.verdict == verdict
    assert (match.games == games) == (verdict == UNDECIDED)


def test_the_command_takes_precision_in_points(cli):
    match = json.loads(cli("eval", "zombie-dice", "random", "--precision", 1, "--json")[1])
    assert 0.015 < match["agents"][0]["ci_high"] - match["agents"][0]["ci_low"] <= 0.02


@pytest.mark.parametrize(
    ("game", "agents"),
    [("zombie-dice", ["random", "stop-at-2"]), ("village", ["greedy", "heuristic"])],
)
def test_each_games_outcome_adds_up_to_the_totals(cli, tmp_path, game, agents):
    match = zenv.evaluate(game, agents, 301, outcomes=True, batch_size=100)
    assert match.outcomes.won.shape == (301, 2)
    assert match.outcomes.won.sum(axis=0).tolist() == [agent.wins for agent in match.agents]
    cli("eval", game, *agents, "--games", 301, "--outcomes", tmp_path / "games.csv")
    rows = list(csv.DictReader((tmp_path / "games.csv").read_text().splitlines()))
    assert [int(row["won"]) for row in rows] == match.outcomes.won.ravel().tolist()


def test_cross_play_pairs_every_agent_with_every_other(cli):
    names = ["heuristic", "greedy"]
    table = zenv.tournament("village", names, 2000, players=2, cross_play=True).cross_play
    for i, agent in enumerate(names):
        for j, teammate in enumerate(names):
            alone = zenv.evaluate("village", agent, 2000, 1, teammates=teammate, players=2)
            cell = table[i][j]
            assert abs(cell.value - alone.agents[0].win_rate) < 1.5 * (cell.ci_high - cell.ci_low)
    assert table[0][0].ci_low > table[0][1].ci_high
    assert "co-operative" in cli("tournament", "zombie-dice", *names, "--cross-play")[2]
