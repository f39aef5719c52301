import numpy as np
import pytest

import zenv
from tests.games.solving import assert_match, assert_rollouts_agree, assert_simulated, exact
from tests.suite import positions
from zenv.analysis.exact_values import best_reply, win_chances
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.rules import ROLL, STOP

GAME = "zombie-dice"
SHORT = {"goal": 3}


@pytest.mark.slow
def test_the_solver_reproduces_the_known_figures():
    solution = zenv.solve(GAME)
    figures = {each.name: each.value for each in solution.statistics}
    assert figures["first_roll_bust"] == pytest.approx(0.024346, abs=5e-7)
    assert figures["opening_brains"] == pytest.approx(2.07305, abs=1e-5)
    assert figures["most_brains"] == pytest.approx(2.2591, abs=1e-4)
    assert solution.first_seat_win_rate == pytest.approx(0.4648, abs=5e-5)
    assert solution.best_win_rate == pytest.approx(0.5990, abs=5e-5)


@pytest.mark.slow
def test_optimal_cannot_be_exploited_and_wins_what_the_solver_says():
    solution = zenv.solve(GAME, "optimal", "optimal", rarest=1e-9, **SHORT)
    assert abs(solution.exploitability) < 1e-5
    assert solution.by_seat[0] == pytest.approx(solution.first_seat_win_rate, abs=1e-4)
    assert_match(GAME, ["optimal", "optimal"], solution.by_seat, **SHORT)


def test_a_bot_that_ignores_the_score_has_no_better_seat_and_the_bound_holds():
    rates = exact(GAME, "stop-at-2", "stop-at-2", rarest=1e-7, **SHORT)
    assert 0 < abs(rates.by_seat[0] - 0.5) < rates.error < 0.05


@pytest.mark.parametrize(
    ("agent", "other", "options"),
    [
        ("heuristic", "random", SHORT),
        ("greedy", "brains-7", SHORT),  # far past the goal, where greedy play seldom goes
        ("brains-12", "brains-13", {"goal": 1, "max_turns": 500}),  # some games are truncated
    ],
)
@pytest.mark.slow
def test_exact_win_rates_match_the_engine(agent, other, options):
    rates = exact(GAME, agent, other, **options)
    assert rates.error < 2e-3
    assert_match(
        GAME,
        [agent, other],
        rates.by_seat,
        40_000 if "max_turns" in options else 400_000,
        **options,
    )


@pytest.mark.slow
def test_a_policy_that_samples_is_judged_by_its_probabilities():
    policy = zenv.Policy(lambda seen, masks: np.tile([0.7, 0.3], (len(masks), 1)), sample=True)
    assert_match(
        GAME, [policy, "stop-at-1"], exact(GAME, policy, "stop-at-1", goal=2).by_seat, goal=2
    )


@pytest.mark.slow
def test_the_best_reply_wins_what_the_solver_says():
    solution = zenv.solve(GAME, against="stop-at-1", rarest=1e-8, **SHORT)
    reply = best_reply(GAME, "stop-at-1", **SHORT)
    assert_match(GAME, [reply, "stop-at-1"], solution.best_by_seat, 200_000, **SHORT)
    assert solution.best_win_rate > exact(GAME, "optimal", "stop-at-1", **SHORT).mean + 1e-3


@pytest.mark.slow
def test_a_game_that_is_cut_off_scores_a_half():
    options = {"goal": 13, "max_turns": 500}
    rates = exact(GAME, "brains-12", "brains-11", **options)
    played = zenv.evaluate(GAME, ["brains-12", "brains-11"], 20_000, **options)
    assert played.truncated > 200
    assert_simulated(rates.mean, played.agents[0].win_rate, 20_000)
    assert_simulated(rates.score, played.agents[0].score, 20_000)
    assert_simulated(2 * (rates.score - rates.mean), played.truncated / 20_000, 20_000)


def test_win_chances_near_the_limit_are_refused():
    batch = Batch.dealt(Setup(GAME, SHORT), game_keys(0, 0))
    batch.states["turns"] = batch.states["max_turns"] - 1
    with pytest.raises(zenv.NoSolverError, match="only 1 left"):
        win_chances(batch)


def test_win_chances_match_rollouts_of_optimal():
    assert_rollouts_agree(positions(GAME, SHORT, keep=12)[0], 20_000)


@pytest.mark.parametrize("goal", [1, 13])
def test_optimal_takes_the_better_chance(goal):
    running, _ = positions(GAME, {"goal": goal})
    chances = win_chances(running, running.rows)
    actions = zenv.load_agent("optimal", GAME, goal=goal).choose(running, running.rows)
    np.testing.assert_allclose(chances[running.rows, actions], chances.max(axis=1), atol=1e-6)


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
def test_optimal_stops_only_to_win_beyond_the_solvers_lookup(scores, turn_brains, action):
    batch = Batch.dealt(Setup(GAME, SHORT), game_keys(0, 0))
    s = batch.states[0]
    s.actor = 1
    s.score[:2] = scores
    s.turn_brains = turn_brains
    s.tie_break = scores[1] > 3
    brains = min(turn_brains, 3)
    s.cup = (4 - brains, 3, 3)
    s.showing = [[brains, 0, 0], [2, 0, 0], [0, 1, 0]]
    assert zenv.load_agent("optimal", GAME, **SHORT).choose(batch, batch.rows)[0] == action
    chances = win_chances(batch, batch.rows)[0]
    assert chances[action] == chances.max()


def test_greedy_plays_with_five_players_and_optimal_refuses():
    result = zenv.evaluate(GAME, ["greedy", "stop-at-2"], 100_000, players=5)
    assert result.agents[0].ci_low > 1 / 5
    with pytest.raises(zenv.NoSolverError, match=r"players=2, not 5.*greedy"):
        zenv.load_agent("optimal", GAME, players=5)


@pytest.mark.slow
def test_playing_loads_no_solver(python):
    program = (
        "import sys, zenv; zenv.evaluate('zombie-dice', 'heuristic', 10);"
        "print([name for name in sys.modules if 'dice.solver.' in name or 'scipy.sparse' in name])"
    )
    assert python("-c", program).strip() == "[]"
