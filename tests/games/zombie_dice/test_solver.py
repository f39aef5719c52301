import math

import numpy as np
import pytest

import zenv
from tests.suite import positions
from zenv.arena.solving import best_reply, solver_for, win_chances
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.rules import ROLL, STOP

GAME = "zombie-dice"
SHORT = {"goal": 3}


def assert_simulated(rate, wins, games):
    assert wins / games == pytest.approx(rate, abs=4 * math.sqrt(0.25 / games))


def assert_match(agents, by_seat, games=400_000, **options):
    played = zenv.evaluate(GAME, agents, games, **options).agents[0]
    for exact, rate in zip(by_seat, played.by_seat, strict=True):
        assert_simulated(exact, rate * games / 2, games / 2)


def exact(agent, other, rarest=1e-9, **options):
    solver = solver_for(Setup(GAME, options))
    agents = (zenv.load_agent(each, GAME, **options) for each in (agent, other))
    return solver.win_rates(*(solver.study(a.probabilities, rarest, max) for a in agents))


def test_the_known_figures():
    solution = zenv.solve(GAME)
    figures = {each.name: each.value for each in solution.statistics}
    assert figures["first_roll_bust"] == pytest.approx(0.024346, abs=5e-7)
    assert figures["opening_brains"] == pytest.approx(2.07305, abs=1e-5)
    assert figures["most_brains"] == pytest.approx(2.2591, abs=1e-4)
    assert solution.first_seat_win_rate == pytest.approx(0.4648, abs=5e-5)
    assert solution.best_win_rate == pytest.approx(0.5990, abs=5e-5)


def test_optimal_cannot_be_exploited_and_wins_what_the_solver_says():
    solution = zenv.solve(GAME, "optimal", "optimal", **SHORT)
    assert abs(solution.exploitability) < 1e-5
    assert solution.by_seat[0] == pytest.approx(solution.first_seat_win_rate, abs=1e-5)
    assert_match(["optimal", "optimal"], solution.by_seat, **SHORT)


def test_a_bot_that_ignores_the_score_has_no_better_seat_and_the_bound_holds():
    rates = exact("stop-at-2", "stop-at-2", rarest=1e-7, **SHORT)
    assert 0 < abs(rates.by_seat[0] - 0.5) < rates.error < 0.05


@pytest.mark.parametrize(
    ("agent", "other", "options"),
    [
        ("heuristic", "random", SHORT),
        ("greedy", "brains-7", SHORT),  # far past the goal, where greedy play seldom goes
        ("brains-12", "brains-13", {"goal": 1, "max_turns": 500}),  # some games are truncated
    ],
)
def test_exact_win_rates_match_the_engine(agent, other, options):
    rates = exact(agent, other, **options)
    assert rates.error < 2e-3
    assert_match(
        [agent, other], rates.by_seat, 40_000 if "max_turns" in options else 400_000, **options
    )


def test_a_policy_that_samples_is_judged_by_its_probabilities():
    policy = zenv.Policy(lambda seen, masks: np.tile([0.7, 0.3], (len(masks), 1)), sample=True)
    assert_match([policy, "stop-at-1"], exact(policy, "stop-at-1", goal=2).by_seat, goal=2)


def test_the_best_reply_wins_what_the_solver_says():
    solution = zenv.solve(GAME, against="stop-at-1", **SHORT)
    reply = best_reply(GAME, "stop-at-1", **SHORT)
    assert_match([reply, "stop-at-1"], solution.best_by_seat, 200_000, **SHORT)
    assert solution.best_win_rate > exact("optimal", "stop-at-1", **SHORT).mean + 1e-3


def test_win_chances_match_rollouts_of_optimal():
    running, _ = positions(GAME, SHORT, keep=12)
    chances, games = win_chances(running, running.rows), 20_000
    lineup = Lineup([zenv.load_agent("optimal", GAME, **SHORT)])
    for row, action in np.ndindex(chances.shape):
        worlds = running.take(np.full(games, row))
        worlds.resample(worlds.rows, game_keys(row, worlds.rows))
        worlds.play(worlds.rows, np.full(games, action))
        lineup.play_out(worlds)
        wins = worlds.states["won"][:, running.states["actor"][row]].sum()
        assert_simulated(chances[row, action], wins, games)


@pytest.mark.parametrize("goal", [1, 3, 13])
def test_optimal_takes_the_better_chance(goal):
    running, _ = positions(GAME, {"goal": goal})
    chances = win_chances(running, running.rows)
    actions = zenv.load_agent("optimal", GAME, goal=goal).choose(running, running.rows)
    np.testing.assert_allclose(chances[running.rows, actions], chances.max(axis=1), atol=1e-7)


@pytest.mark.parametrize(
    ("scores", "turn_brains", "action"),
    [
        ((200, 0), 3, ROLL),
        ((45, 0), 40, ROLL),
        ((45, 0), 46, STOP),
        ((101, 100), 0, ROLL),
        ((101, 100), 2, STOP),
    ],
)
def test_optimal_is_sensible_past_the_cut_offs(scores, turn_brains, action):
    batch = Batch.dealt(Setup(GAME, SHORT), game_keys(0, 0))
    s = batch.states[0]
    s.actor, s.score[:2], s.turn_brains, s.tie_break = 1, scores, turn_brains, scores[1] > 3
    brains = min(turn_brains, 3)
    s.cup, s.showing = (4 - brains, 3, 3), [[brains, 0, 0], [2, 0, 0], [0, 1, 0]]
    assert zenv.load_agent("optimal", GAME, **SHORT).choose(batch, batch.rows)[0] == action
    chances = win_chances(batch, batch.rows)[0]
    assert chances[action] == chances.max()


def test_greedy_plays_at_any_table_and_optimal_says_so():
    result = zenv.evaluate(GAME, ["greedy", "stop-at-2"], 100_000, players=5)
    assert result.agents[0].ci_low > 1 / 5
    with pytest.raises(zenv.NoSolverError, match=r"players=2, not 5.*greedy"):
        zenv.load_agent("optimal", GAME, players=5)


def test_playing_loads_no_solver(python):
    program = (
        "import sys, zenv; zenv.evaluate('zombie-dice', 'heuristic', 10);"
        "print([name for name in sys.modules if 'dice.solver' in name or 'scipy.sparse' in name])"
    )
    assert python("-c", program).strip() == "[]"
