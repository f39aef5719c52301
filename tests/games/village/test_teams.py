"""Village through the environments and through `zenv eval`, which treat a team as one side."""

import json

import numpy as np
import pytest

import zenv
from tests.games.village.positions import played_out
from tests.suite import make
from zenv.games.village.state import ENDINGS

GAMES = 600


def test_agents_play_the_same_deals_and_differences_are_paired():
    result = zenv.evaluate("village", ["heuristic", "greedy", "heuristic"], GAMES, seed=3)
    wins = [played_out(bot, GAMES, 3).states["won"][:, 0] for bot in ("heuristic", "greedy")]
    assert [agent.wins for agent in result.agents] == [wins[0].sum(), wins[1].sum(), wins[0].sum()]
    better, same, _ = result.differences
    gaps = wins[0] - wins[1]
    assert better.difference == pytest.approx(gaps.mean())
    width = 2 * 1.96 * gaps.std() / np.sqrt(GAMES)
    assert better.ci_high - better.ci_low == pytest.approx(width, rel=0.1)
    # Unpaired, the interval would reach five points either way.
    assert -0.01 < same.ci_low <= same.difference == 0 <= same.ci_high < 0.01


def test_an_agent_plays_every_seat_and_the_endings_are_counted():
    result = zenv.evaluate("village", "heuristic", GAMES, seed=3, players=3).agents[0]
    batch = played_out("heuristic", GAMES, 3, players=3)
    endings = [batch.setup.endings[code] for code in batch.states["ending"]]
    assert result.endings == {name: endings.count(name) for name in ENDINGS}
    assert result.wins == result.endings["won"] > 0


def test_named_teammates_take_the_other_seats_as_they_rotate():
    seats = {"agent": set(), "teammate": set()}

    def bot(role):
        def act(view):
            seats[role].add(view.seat)
            return view.legal_actions[0]

        return act

    zenv.evaluate("village", bot("agent"), 1, teammates=bot("teammate"), players=3)
    assert seats == {"agent": {0}, "teammate": {1, 2}}
    result = zenv.evaluate("village", "heuristic", GAMES, teammates="random", players=3)
    assert (result.teammates, result.agents[0].games_by_seat) == (["random"], [GAMES // 3] * 3)


def test_the_command_reports_losses_and_differences(cli):
    command = ["eval", "village", "heuristic", "greedy", "--games", "200"]
    printed = cli(*command)[1]
    assert all(words in printed for words in (*ENDINGS[1:], "heuristic minus greedy"))
    reported = json.loads(cli(*command, "--json")[1])
    assert reported == zenv.evaluate("village", ["heuristic", "greedy"], 200).to_dict()


def test_the_learner_shares_its_teammates_result():
    env = make("village", players=3)
    agent = zenv.load_agent("heuristic", "village", players=3)
    results = set()
    for seed in range(30):
        env.reset(seed=seed)
        done = False
        batch = env.episodes.batch
        while not done:
            _, reward, done, _, info = env.step(agent.choose(batch, batch.rows)[0])
        results.add((info["ending"], info["is_success"], reward))
    assert {("won", True, 1), ("overflow", False, -1), ("exhausted", False, -1)} <= results


def test_a_forfeit_costs_the_whole_team():
    aec = zenv.pettingzoo_env("village", players=2)
    aec.reset(seed=0)
    with pytest.warns(UserWarning, match="illegal"):
        aec.step(6)
    assert aec.rewards == {"player_0": -1, "player_1": -1}


@pytest.mark.slow
def test_the_example_bot_beats_greedy_alone_and_plays_legally_in_company():
    bots = ["agents/village_bot.py:act", "greedy"]
    assert zenv.evaluate("village", bots, 150).differences[0].ci_low > 0
    assert sum(zenv.evaluate("village", bots, 20, players=3).agents[0].endings.values()) == 20
