"""What the generic solver merges, what it keeps apart, and what it refuses."""

import numpy as np
import pytest

import zenv
from examples.pig import PIG
from tests.engine.climb import CLIMB_GAME
from tests.engine.maze import MAZE, MOVER_WINS, Step, fixed_steps
from tests.games.solving import assert_simulated

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def without_disk_cache(monkeypatch):
    monkeypatch.setattr("zenv.engine.exact.solver.cached_solution", lambda _, __, solve: solve())


@pytest.mark.parametrize(
    ("options", "truth"),
    [
        ({"jackpot": 40}, 1),
        ({"jackpot": 40, "max_turns": 40}, 0.5),
        ({"jackpot": 599, "max_turns": 600}, 1),
        ({"jackpot": 600, "max_turns": 600}, 0.5),
    ],
)
def test_a_prize_beyond_a_fields_bound_is_won_if_there_is_time(options, truth):
    solution = zenv.solve(CLIMB_GAME, "optimal", options=options)
    assert (solution.best_win_rate, solution.win_rate) == pytest.approx((truth, truth))
    assert solution.error_bound < 1e-6


def test_a_field_that_may_matter_without_end_is_named(monkeypatch):
    monkeypatch.setattr("zenv.engine.exact.proofs.CHEAP_NODES", 1000)
    with pytest.raises(zenv.NoSolverError, match=r"values of.* height"):
        zenv.solve(CLIMB_GAME, jackpot=10**9)
    with pytest.raises(zenv.NoSolverError, match=r"values of.* height"):
        zenv.model(CLIMB_GAME, reward="shaped", jackpot=1)


def test_a_field_outside_the_view_is_named_only_if_it_matters():
    for function in (zenv.solve, zenv.model):
        with pytest.raises(zenv.NoSolverError, match="differ in dice look alike"):
            function(CLIMB_GAME, first_die_decides=True)
    model = zenv.model(CLIMB_GAME, jackpot=3)
    assert len(set(model.positions)) == len(model.positions)


@pytest.mark.parametrize(("decides", "count"), [(False, 3), (True, 4)])
def test_outcomes_that_look_alike_are_one_only_if_they_go_on_alike(decides, count):
    view = zenv.Simulator(CLIMB_GAME, first_die_decides=decides).view()
    outcomes = zenv.transitions(view, "climb")
    assert len(outcomes) == count
    reward = sum(
        first.probability * second.probability * second.rewards[0]
        for first in outcomes
        for second in zenv.transitions(first.view, "cash")
    )
    assert reward == 0


def test_a_compiled_bot_may_count_turns_but_not_read_what_its_view_hides():
    assert zenv.solve(CLIMB_GAME, "clock").win_rate == pytest.approx(1)
    with pytest.raises(zenv.NoSolverError, match=r"depend on.* heads"):
        zenv.solve(CLIMB_GAME, "peek")


def test_a_bot_that_plays_beyond_a_fields_bound_is_followed_there():
    def hold_at_130(view):
        return "hold" if view.at_stake >= 130 else "roll"

    solution = zenv.solve(PIG, hold_at_130, "hold-at-2", goal=3)
    chances = dict.fromkeys(range(130, 136), 1.0)
    for stake in reversed(range(130)):
        chances[stake] = sum(chances[stake + pips] for pips in range(2, 7)) / 6
    # Its rival banks a first roll of 3 or more and wins, or banks a 2, and then needs any bank.
    ours = chances[0]
    against_two = ours / (1 - (1 - ours) / 6)
    as_first = (ours + (1 - ours) * against_two / 6) / (1 - (1 - ours) / 6)
    assert solution.by_seat[0] == pytest.approx(as_first, abs=solution.error_bound + 1e-12)
    assert solution.error_bound < 1e-6 < as_first


def test_a_waiting_move_is_not_played_and_its_use_by_the_clock_is_in_the_bound(monkeypatch):
    wait = Step(ending=0, place=0, secret=0, passes=0, turns=1)
    fixed_steps(
        monkeypatch,
        left=[wait, wait],
        right=[wait._replace(ending=MOVER_WINS), wait._replace(passes=1)],
    )
    solution = zenv.solve(MAZE, number=-1, max_turns=1000)
    assert solution.first_seat_win_rate == pytest.approx(2 / 3)
    assert solution.error_bound >= 3 / 4 - 2 / 3  # by tossing only in the very last turn
    assert zenv.solve(MAZE, number=-1, max_turns=10).first_seat_score == pytest.approx(3 / 4)
    assert zenv.solve(MAZE, number=-1).first_seat_score == pytest.approx(2 / 3)


def test_a_low_limit_is_solved_as_it_is_played_and_has_no_model():
    solution = zenv.solve(PIG, "hold-at-8", "optimal", goal=20, max_turns=4)
    played = zenv.evaluate(PIG, ["hold-at-8", "optimal"], 100_000, goal=20, max_turns=4).agents[0]
    assert_simulated(solution.win_rate, played.win_rate, 100_000)
    assert_simulated(solution.score, played.score, 100_000)
    assert solution.score > solution.win_rate + 0.1
    assert "wins in seat 0" in str(solution)
    with pytest.raises(zenv.NoSolverError, match="differ in turns"):
        zenv.model(PIG, goal=20, max_turns=4)


def test_three_players_have_a_model_and_each_seat_its_own_views():
    model = zenv.model(PIG, goal=3, players=3)
    assert model.error_bound < 1e-6
    assert len(set(model.positions)) == len(model.positions)
    assert set(np.unique(model.actors)) == {0, 1, 2}
