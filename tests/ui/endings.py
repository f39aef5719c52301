"""A tiny game in which the first move chooses the ending, for any way of playing."""

from typing import Annotated

from zenv.arena.replay import Replay
from zenv.engine import (
    Between,
    Field,
    Game,
    Options,
    compiled,
    draw,
    finish,
    randint,
    share_win,
    win,
)
from zenv.engine.setup import Setup

WIN, LOSE, DRAW, SHARE, TOSS = range(5)
NAMES = ("Al", "Bo", "Cy")


class Seats(Options):
    players: Annotated[int, Between(1, 3)] = 2
    """How many play."""


@compiled
def start(s):
    pass


@compiled
def legal(s, mask):
    for action in range(5):
        mask[action] = True


@compiled
def apply(s, action):
    if action == TOSS:
        action = WIN if randint(s, 5) == 0 else LOSE
    if action == DRAW:
        draw(s)
    elif action == SHARE:
        share_win(s, 0)
        share_win(s, s.players - 1)
    elif action == WIN:
        win(s, 0)
    elif s.players > 1:
        win(s, 1)
    else:
        finish(s, 1, False)


@compiled
def observe(s, seat, view):
    view.nothing = 0


CHOOSE = Game(
    name="choose-an-ending",
    title="Choose an ending",
    summary="The first move ends the game.",
    options=Seats,
    state=[("nothing", "i1")],
    actions=["win", "lose", "draw", "share", "toss"],
    start=start,
    legal=legal,
    apply=apply,
    view=[Field("nothing", "always 0")],
    observe=observe,
    endings=["won", "beaten"],
)


def ended_by(move, players):
    """The replay of that move, or for None the start."""
    setup = Setup(CHOOSE, {"players": players})
    return Replay(setup, 0, 0, NAMES[:players], [setup.check_action(move)] if move else [])
