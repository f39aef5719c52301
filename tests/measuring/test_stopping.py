"""Matches that end once the answer is clear, each game's outcome, and cross-play."""

import csv
import json

import pytest

import zenv
from zenv.measuring.match_results import LEVEL, UNDECIDED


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
    assert (
        half_width(match) <= 0.005 < half_width(play(games=match.games * 3 // 4, precision=0.005))
    )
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
