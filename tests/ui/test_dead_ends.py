"""Players are told at once that a game cannot be won, and may end it there."""

import io

import pytest
from rich.console import Console

import zenv
from tests.ui.days import hopeless_day, moves_of
from tests.ui.positions import at_a_dead_end, played_on, played_until
from zenv.games.village import GAME
from zenv.ui.challenge_store import ChallengeStore
from zenv.ui.live import LiveGame
from zenv.ui.terminal import Terminal

GIVEN_UP = "Lost: there was no way left to win"


def test_the_log_the_replay_and_the_review_name_the_same_move():
    live = at_a_dead_end()
    move = len(live.actions)
    reason = live.dead_end.reason
    assert live.log[-1].text == f"This game can no longer be won. {reason}"

    replay = played_on(live).replay()
    assert LiveGame(replay, retold=0).dead_end == live.dead_end
    assert reason in replay.show(move - 1, move).captions[-1]
    review = zenv.review_replay(replay, rollouts=100)
    assert f"After move {move} the game could no longer be won.\n{reason}" in str(review)
    (seat,) = review.seats
    assert seat.decisions <= move
    assert not any(seat.win_chances[move:])


def test_the_terminal_offers_to_end_it(monkeypatch, cli, tmp_path):
    live, screen = at_a_dead_end(), io.StringIO()
    monkeypatch.setattr("sys.stdin", io.StringIO("give-up\n"))
    Terminal(Console(file=screen)).play(live)
    assert "type give-up" in screen.getvalue()
    assert f"Game over. {GIVEN_UP}." in screen.getvalue()

    live.replay().save(tmp_path / "game.json")
    assert GIVEN_UP in cli("replay", tmp_path / "game.json", "--all")[1]
    assert zenv.review_replay(tmp_path / "game.json", rollouts=100).result == GIVEN_UP


def test_a_game_that_may_yet_be_won_is_not_given_up():
    with pytest.raises(zenv.ZenvError, match="only once it can no longer be won"):
        played_until("village", lambda _: True).give_up()


def test_a_challenge_that_is_given_up_is_stored_as_lost(tmp_path):
    day = hopeless_day()
    store = ChallengeStore(tmp_path, lambda: day)
    store.begin("me", GAME)
    for at, action in enumerate(moves_of(day)):
        live, _ = store.play("me", GAME, day, at, action)
        if live.is_hopeless:
            break
    store.give_up("me", GAME, day, len(live.actions))
    (attempt,) = store.standing("me", GAME).history
    assert (attempt.ending, attempt.won) == ("given-up", False)
    assert store.resume("me", GAME, day).result()["text"] == GIVEN_UP
    with pytest.raises(zenv.ZenvError, match="this game is over"):
        store.play("me", GAME, day, len(live.actions), live.legal[0])
