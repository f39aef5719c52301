"""Draws and shared wins are called that, and scored so, wherever people see a game."""

import io

import pytest
from rich.console import Console

import zenv
from tests.ui.endings import CHOOSE, ended_by
from zenv.analysis.advice import advice_from, note_on_chances, strongest_coach
from zenv.ui.final_moves import final_moves
from zenv.ui.live import LiveGame
from zenv.ui.terminal import Terminal
from zenv.ui.web.messages import position


@pytest.mark.parametrize(
    ("players", "move", "words", "outcome", "score"),
    [
        (1, "win", "Won", "win", 1),
        (1, "lose", "Lost (beaten)", "loss", 0),
        (1, "draw", "A draw", "draw", 1 / 2),
        (2, "lose", "Won by Bo", "loss", 0),
        (2, "draw", "A draw", "draw", 1 / 2),
        (3, "draw", "A draw", "draw", 1 / 3),
        (3, "share", "The win is shared by Al and Cy", "shared-win", 1 / 2),
    ],
)
def test_an_ending_is_the_same_everywhere(players, move, words, outcome, score):
    replay = ended_by(move, players)
    message = position(LiveGame(replay))
    assert (message["result"]["text"], message["outcomes"][0]) == (words, outcome)
    assert "legal_actions" not in message["table"]
    assert replay.show().captions[-1].endswith(f"{words}.")

    screen = io.StringIO()
    Terminal(Console(file=screen)).watch(replay, pause=False, viewer=replay.viewer())
    assert f"Game over. {words}." in screen.getvalue()

    review = zenv.review_replay(replay, lambda view: "win", rollouts=100)
    assert f"1 move. {words}." in str(review)
    assert review.measure == "expected score"
    assert review.seats[0].win_chances == pytest.approx([1, score])
    assert review.seats[0].given_up.value == pytest.approx(1 - score)


def test_final_moves_are_marked_by_their_outcome():
    sure = {"win": "wins", "lose": "loses", "draw": "draws", "toss": "ends"}
    assert final_moves(ended_by(None, 3).position()) == {**sure, "share": "shares"}
    assert final_moves(ended_by(None, 1).position()) == {**sure, "share": "wins"}


def test_a_sure_draw_beats_one_win_in_five():
    replay = ended_by("draw", 1)
    (seat,) = zenv.review_replay(replay, lambda view: "toss", rollouts=200).seats
    assert seat.verdict == "better"
    assert seat.given_up.ci_low < 0.2 - 0.5 < seat.given_up.ci_high

    sizes = {"games": 20, "rollouts": 100, "top": 1, "players": 1}
    review = zenv.review(CHOOSE, lambda view: "toss", lambda view: "draw", **sizes)
    assert review.total_cost == pytest.approx(0.5 - 0.2, abs=0.08)
    assert "of expected score" in str(review)


@pytest.mark.slow
def test_the_coach_does_not_call_half_a_draw_a_win_chance():
    start = ended_by(None, 2).position()
    advice = advice_from(strongest_coach(start.setup), start)
    assert {rating.move: rating.win_chance for rating in advice.moves}["draw"] == 0.5
    assert "Each expected score is exact" in note_on_chances(advice, start)
