import tracemalloc

import numpy as np
import pytest
from scipy import stats

import zenv
from tests.conftest import ROOT
from zenv import ZenvError
from zenv.stats.rates import paired_difference, wilson

SAMPLE = ROOT / "tests/samples/run-v1"


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (10, 10), (3, 7), (5900, 10_000)])
def test_wilson_intervals_match_scipys(wins, games):
    expected = stats.binomtest(wins, games).proportion_ci(method="wilson")
    found = wilson(wins, games)
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected))


def test_paired_intervals_cover_the_true_difference_95_times_in_100():
    samples = np.random.default_rng(0).multinomial(400, [0.1, 0.06, 0.84], 4000)
    intervals = [paired_difference(first, second, 400) for first, second, _ in samples]
    covered = np.mean([each.ci_low <= 0.04 <= each.ci_high for each in intervals])
    assert covered == pytest.approx(0.95, abs=4 * (0.95 * 0.05 / 4000) ** 0.5)


def coin(view):
    return view.rng.choice(view.legal_actions)


@pytest.mark.parametrize(
    ("agents", "games"),
    [
        (["random", "heuristic", "stop-at-1"], 5000),
        ([f"{SAMPLE}:sample=true", "random"], 2500),
        ([coin, SAMPLE], 100),
    ],
)
def test_the_result_depends_on_the_seed_alone(agents, games):
    def play(seed=1, **settings):
        return zenv.evaluate("zombie-dice", agents, games, seed, **settings)

    assert play(batch_size=37, threads=1) == play(batch_size=4096, threads=2) == play()
    assert play().agents != play(seed=2).agents


def test_seats_rotate_and_every_game_is_counted():
    result = zenv.evaluate("zombie-dice", ["heuristic", "random", "stop-at-1"], games=1000)
    assert result.options["players"] == 3
    assert [agent.games_by_seat for agent in result.agents] == [
        [334, 333, 333],
        [333, 334, 333],
        [333, 333, 334],
    ]
    assert sum(agent.wins for agent in result.agents) == 1000
    first = result.agents[0]
    assert np.dot(first.by_seat, first.games_by_seat) == pytest.approx(first.wins)


def test_a_match_plays_the_simulators_games():
    outcomes = zenv.Simulator("zombie-dice", 300, seed=5).play_out("heuristic")
    result = zenv.evaluate("zombie-dice", ["heuristic"] * 2, games=300, seed=5)
    assert result.agents[0].wins == (outcomes[0::2, 0] > 0).sum() + (outcomes[1::2, 1] > 0).sum()


def test_truncated_games_are_reported_and_won_by_nobody():
    result = zenv.evaluate("zombie-dice", ["stop-at-2"], games=1000, max_turns=10)
    assert 0 < result.truncated == 1000 - sum(agent.wins for agent in result.agents) < 1000
    assert result.agents[0].endings["truncated"] == result.truncated


def test_games_that_end_before_anybody_decides_count_too():
    result = zenv.evaluate("zombie-dice", [coin, coin], games=300, max_turns=1)
    assert (result.truncated, result.agents[0].mean_turns) == (300, 1)


def test_the_last_agent_or_the_default_fills_the_table():
    def names(*agents):
        return [a.name for a in zenv.evaluate("zombie-dice", agents, games=3, players=3).agents]

    assert names("random") == ["random", "stop-at-2", "stop-at-2 #2"]
    assert names("random", "heuristic") == ["random", "heuristic", "heuristic #2"]
    with pytest.raises(ZenvError, match="4 agents cannot fill 3 seats"):
        names(*["random"] * 4)


def test_memory_does_not_grow_with_the_number_of_games():
    def peak(games):
        tracemalloc.start()
        zenv.evaluate("zombie-dice", ["stop-at-1"], games, goal=1, batch_size=2000, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(400_000) < 1.2 * peak(40_000)
