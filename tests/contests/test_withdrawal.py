"""A withdrawal ends a bot's games, and every rate comes from those that were played."""

import sys

import pytest

import zenv

pytestmark = pytest.mark.slow

CONTEST = {"move_time": 5, "seed": 1, "threads": 1}


def broken(view):
    raise IndexError


def fragile(view):
    if view.rng.random() < 0.001:
        raise IndexError
    return "stop" if sum(view.shotguns) >= 2 else "roll"


@pytest.mark.parametrize("players", [2, 3])
@pytest.mark.parametrize("rule", [{}, {"precision": 0.001}], ids=["fixed", "precision"])
def test_a_match_ends_and_counts_no_walkover(players, rule):
    arguments = {"players": players, "outcomes": True, **rule, **CONTEST}
    match = zenv.evaluate("zombie-dice", [fragile, "random"], 10_000, **arguments)
    bot, rival, *_ = match.agents
    assert bot.withdrawn
    assert 0 < match.games == bot.games == len(match.outcomes.won) < 10_000
    assert rival.games == match.games - (bot.forfeits if players == 3 else 0)
    assert rival.win_rate < 0.3 < bot.ci_low
    assert "fragile was withdrawn" in str(match)


def test_without_a_game_there_is_no_rate_and_no_verdict():
    arguments = {"until_decided": True, "luck_adjusted": True, "goal": 3, **CONTEST}
    match = zenv.evaluate("zombie-dice", [broken, "random"], **arguments)
    assert (match.games, match.verdict) == (0, "undecided")
    assert [(agent.ci_low, agent.ci_high) for agent in match.agents] == [(0, 1)] * 2
    assert "0.00%" not in str(match)


def test_in_co_op_the_others_play_on():
    match = zenv.evaluate("village", ["heuristic", broken], 300, **CONTEST)
    assert match.agents[0] == zenv.evaluate("village", "heuristic", 300, seed=1).agents[0]
    assert match.agents[1].games == 0
    assert "minus" not in str(match)
    assert "games" in match.to_csv().splitlines()[0].split(",")


def test_a_teammates_withdrawal_is_told():
    match = zenv.evaluate("village", "heuristic", 100, teammates=broken, players=2, **CONTEST)
    assert (match.games, match.agents[0].withdrawn) == (0, False)
    assert "broken was withdrawn" in str(match)
    assert "IndexError" in str(match)


def test_a_group_goes_by_the_members_that_played():
    groups = {"a": ["heuristic", broken], "b": "random"}
    group, _ = zenv.evaluate_groups("zombie-dice", groups, 200, **CONTEST).agents
    alone = zenv.evaluate("zombie-dice", ["heuristic", "random"], 200, seed=1).agents[0]
    assert (group.withdrawn, group.games, group.win_rate) == (True, 200, alone.win_rate)


@pytest.mark.unix
def test_a_sweep_tells_of_a_withdrawal():
    result = zenv.sweep("zombie-dice", [f"exec:{sys.executable} -c pass"], {"goal": [3]}, 50)
    assert "was withdrawn after 0 games" in str(result)
