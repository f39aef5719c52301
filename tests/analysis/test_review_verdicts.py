"""A review's verdicts, intervals and charts are right as often as they claim. See review_checks."""

import numpy as np
import pytest

import zenv
from tests.analysis import review_checks as checks
from zenv.analysis.advice import advice_from, strongest_coach
from zenv.arena.replay import Replay
from zenv.engine.setup import Setup

pytestmark = pytest.mark.filterwarnings("ignore:ppo-v2 was trained with")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "options", "games"),
    [("zombie-dice", {"players": 3}, 20), ("undead-dice", {"brains": 1}, 10)],
)
def test_random_play_is_found_out(game, options, games):
    assert checks.random_play_found_out(game, options, games).rate >= 0.9


@pytest.mark.slow
def test_equal_play_is_not_accused():
    count = checks.equal_play_left_alone("undead-dice", checks.PLAIN_DICE, 60, rollouts=100)
    assert count.trials > 40
    assert count.rate >= 0.9


@pytest.mark.slow
def test_intervals_cover_the_solvers_figures():
    for count in checks.intervals_that_cover(
        "zombie-dice", {"goal": 3}, "random", 150, rollouts=200
    ):
        assert count.trials > 80
        assert count.rate >= 0.93


@pytest.mark.slow
def test_a_chart_is_calibrated_for_other_options():
    options = {"players": 3, "goal": 3}
    thirds = checks.chart_calibration("zombie-dice", options, 300, rollouts=100)
    assert thirds[-1].shown > thirds[0].shown + 0.3
    for shown, scored, standard_error in thirds:
        assert abs(shown - scored) < 3 * standard_error


@pytest.mark.parametrize("zombie_pile", [8, 40])
def test_a_chart_starts_at_what_its_coach_wins(zombie_pile):
    setup = Setup("village", {"zombie_pile": zombie_pile})
    deals = [Replay(setup, seed, 0, ["Al"]) for seed in range(12)]
    reviews = [zenv.review_replay(deal, rollouts=100, seed=deal.seed) for deal in deals]
    counted = zenv.evaluate("village", "ppo-v2", 2000, zombie_pile=zombie_pile).agents[0].win_rate
    starts = [review.seats[0].win_chances[0] for review in reviews]
    assert np.mean(starts) == pytest.approx(counted, abs=0.06)
    assert "if ppo-v2 played on" in reviews[0].chart_note


@pytest.mark.parametrize(
    ("game", "options"),
    [("village", {"reserve": 5}), ("undead-dice", {"brains": 1}), ("zombie-dice", {"players": 3})],
)
def test_following_every_hint_is_no_mistake(game, options):
    setup = Setup(game, options)
    coach = strongest_coach(setup)
    replay = checks.played(setup, 0, lambda view: advice_from(coach, view.world()).move, "random")
    seat = checks.first_seat(replay)
    assert (seat.verdict, seat.mistakes, seat.given_up.value) == ("same", [], 0)


def test_too_few_rollouts_cannot_tell():
    replay = checks.played(Setup("undead-dice", {"brains": 2}), 0, "heuristic", "heuristic")
    review = zenv.review_replay(replay, "heuristic", seat=1, rollouts=100)
    assert (review.seats[0].verdict, review.seats[1].verdict) == (None, "same")
    seat = checks.first_seat(replay, rollouts=100)
    assert seat.given_up.ci_low < 0 < seat.given_up.ci_high
    assert "cannot tell" in seat.summary


def test_a_seats_review_is_the_same_alone_and_on_any_threads():
    replay = checks.played(Setup("zombie-dice", {"players": 3, "goal": 5}), 0, "random", "random")
    together = zenv.review_replay(replay, threads=2, rollouts=500).seats[2]
    assert zenv.review_replay(replay, seat=2, threads=1, rollouts=500).seats[2] == together
