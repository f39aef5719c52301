"""A forfeit or a cut-off costs the chance that was left, in replays, reviews and the solver."""

from typing import Annotated

import gymnasium
import pettingzoo
import pytest

import zenv
from zenv import catalogue
from zenv.arena.replay import Replay
from zenv.engine import (
    Between,
    Bot,
    Field,
    Game,
    MaxTurns,
    Options,
    compiled,
    count_turn,
    finish,
    randint,
    win,
)


class Limits(Options):
    players: Annotated[int, Between(1, 1)] = 1
    """Seats."""
    max_turns: MaxTurns = 10


@compiled
def start(s):
    s.unused = 0


@compiled
def legal(s, mask):
    mask[0] = True
    mask[1] = True
    mask[2] = False


@compiled
def apply(s, action):
    if action == 1 and randint(s, 5) < 3:
        win(s, 0)
    elif action == 1:
        finish(s, 1, False)
    count_turn(s)


@compiled
def observe(s, seat, view):
    view.unused = s.unused


@compiled
def always(s, number):
    return number - 1


GAMBLE = Game(
    name="gamble",
    title="Gamble",
    summary="Wait, or take a bet that wins three times in five.",
    options=Limits,
    actions=["wait", "bet", "cheat"],
    state=[("unused", "i1")],
    start=start,
    legal=legal,
    apply=apply,
    view=[Field("unused", "nothing", high=1)],
    observe=observe,
    endings=["won", "lost"],
    bots=[Bot("do-N", "always makes move N", always, 1, range(1, 4))],
)
WAITER, CHEAT = "do-1", "do-3"


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setattr(catalogue, "_entries", dict(catalogue._entries))
    for library in (gymnasium, pettingzoo):
        monkeypatch.setattr(library, "register", lambda *_, **__: None)
    zenv.register_game(GAMBLE)


@pytest.mark.parametrize("limit", [499, 500])
def test_waiting_out_the_clock_gives_up_the_bet(limit, tmp_path):
    match = zenv.evaluate(GAMBLE, WAITER, 2, record=tmp_path, luck_adjusted=True, max_turns=limit)
    assert match.agents[0].adjusted.given_up == pytest.approx(0.6)
    seat = zenv.review_replay(tmp_path / "game-00000.json").seats[0]
    assert (seat.verdict, seat.end) == ("worse", 0)
    assert (seat.given_up.value, seat.skill, seat.luck) == pytest.approx((0.6, -0.6, 0))


def test_a_compiled_bots_illegal_move_is_recorded_and_not_solved(tmp_path):
    zenv.evaluate(GAMBLE, CHEAT, 2, record=tmp_path)
    assert [Replay.read(path).offender for path in tmp_path.glob("*.json")] == [0, 0]
    with pytest.raises(zenv.NoSolverError, match="illegal move"):
        zenv.solve(GAMBLE, CHEAT)


@pytest.mark.parametrize("coach", [None, "heuristic"])
def test_a_forfeit_is_in_the_replay_and_its_review(coach, tmp_path):
    def quitter(view):
        return None, "no idea"

    zenv.evaluate("zombie-dice", [quitter, "optimal"], 1, seed=1, record=tmp_path, goal=5)
    replay = Replay.read(tmp_path / "game-00000.json")
    assert replay.recorded_outcome() == {"ending": "forfeit", "winners": [1]}
    assert replay.show().captions[-1].endswith("quitter forfeited.")
    review = zenv.review_replay(replay, coach, rollouts=100)
    assert (review.ending, review.result) == ("forfeit", "quitter forfeited")
    assert review.seats[0].verdict == "worse"
    if review.exact:
        assert [seat.end for seat in review.seats] == [0, 1]
        assert review.seats[0].given_up.value == pytest.approx(review.seats[0].win_chances[-1])
