import numpy as np
import pytest

import zenv
from tests.games.solving import assert_match, assert_rollouts_agree, exact
from tests.suite import positions
from zenv.analysis.exact_values import best_reply, solver_for
from zenv.engine.setup import Setup
from zenv.games.undead_dice.solver.positions import FAMILIES, WON
from zenv.games.undead_dice.state import ASK_DICE, ASK_PLACE, ASK_RECEIVE, RAINBOW

GAME = "undead-dice"
PLAIN = {"green_deck": "none", "red_deck": "none"}
ONE_ROUND = {**PLAIN, "brains": 1}
TWO_ROUNDS = {**PLAIN, "brains": 2}


@pytest.mark.slow
def test_the_solver_reproduces_the_known_figures_and_optimal_cannot_be_exploited():
    assert (WON, len(FAMILIES)) == (685, 78_205)
    solution = zenv.solve(GAME, "optimal", "optimal", **ONE_ROUND)
    assert solution.first_seat_win_rate == pytest.approx(0.5537, abs=5e-5)
    assert solution.by_seat[0] == pytest.approx(solution.first_seat_win_rate, abs=1e-9)
    assert abs(solution.exploitability) < 1e-9
    whole_game = solver_for(Setup(GAME, PLAIN))
    assert whole_game.first_seat_win_rate() == pytest.approx(0.5203, abs=5e-5)


@pytest.mark.slow
def test_exact_win_rates_match_the_engine():
    rates = exact(GAME, "random", "optimal", **TWO_ROUNDS)
    assert rates.error < 1e-12
    assert_match(GAME, ["random", "optimal"], rates.by_seat, 100_000, **TWO_ROUNDS)


@pytest.mark.slow
def test_a_round_that_both_players_stall_counts_as_a_win_for_neither():
    def reds_once_started(seen, masks):
        return np.where(seen["cogwheels"][:, 0], masks.argmax(axis=1), RAINBOW)

    stubborn = zenv.Policy(reds_once_started, "dict")
    options = {**ONE_ROUND, "max_turns": 500}
    rates = exact(GAME, stubborn, stubborn, **options)
    assert 0.1 < rates.mean < 0.45
    assert_match(GAME, [stubborn, stubborn], rates.by_seat, 4000, **options)
    assert rates.score == pytest.approx(0.5)
    # Its best reply could stall too, so the bound has to allow for that.
    assert zenv.solve(GAME, against=stubborn, **options).error_bound > 0


@pytest.mark.slow
def test_games_that_the_limit_may_decide_are_refused():
    def dawdle(seen, masks):
        useless = np.eye(masks.shape[1])[masks.argmax(axis=1)]
        return np.where(seen["cogwheels"][:, :1], 0.999 * useless + 0.001 * masks, masks)

    slow = zenv.Policy(dawdle, "dict", sample=True)
    assert zenv.evaluate(GAME, [slow, slow], 200, max_turns=500, **ONE_ROUND).truncated > 10
    with pytest.raises(zenv.NoSolverError, match="max_turns"):
        exact(GAME, slow, slow, max_turns=500, **ONE_ROUND)


@pytest.mark.slow
def test_the_best_reply_wins_what_the_solver_says():
    solution = zenv.solve(GAME, against="greedy", **ONE_ROUND)
    reply = best_reply(GAME, "greedy", **ONE_ROUND)
    assert_match(GAME, [reply, "greedy"], solution.best_by_seat, 60_000, **ONE_ROUND)


def test_win_chances_match_rollouts_at_every_kind_of_question():
    running, _ = positions(GAME, TWO_ROUNDS, games=300, keep=100_000)
    stages = running.states["stage"]
    rows = [np.flatnonzero(stages == stage)[:2] for stage in (ASK_DICE, ASK_PLACE, ASK_RECEIVE)]
    assert all(map(len, rows))
    assert_rollouts_agree(running.take(np.concatenate(rows)), 5000)


@pytest.mark.parametrize("options", [{}, {"red_deck": "none"}, {**PLAIN, "players": 3}])
def test_cards_or_more_players_have_no_solver(options):
    with pytest.raises(zenv.NoSolverError, match="players=2, green_deck=none and red_deck=none"):
        zenv.load_agent("optimal", GAME, **options)
    with pytest.raises(zenv.NoSolverError, match="players=2, green_deck=none and red_deck=none"):
        zenv.solve(GAME, **options)
