"""The engine. This module exports what the author of a game needs."""

from zenv.engine._numba.intrinsics import clone
from zenv.engine._numba.jit import compiled, inlined
from zenv.engine.canvas import text_picture
from zenv.engine.chance import bot_randint, randint, shuffle
from zenv.engine.endings import (
    count_turn,
    draw,
    finish,
    is_over,
    payoff,
    share_win,
    team_payoff,
    win,
)
from zenv.engine.events import Event, emit
from zenv.engine.game import Bot, Drawing, Game, MaxTurns, Options, Symmetry
from zenv.engine.layout import PLAYERS, Field
from zenv.engine.scripts import merge_point
from zenv.engine.state import Record, seat_after
from zenv.support.checking import Between

__all__ = [
    "PLAYERS",
    "Between",
    "Bot",
    "Drawing",
    "Event",
    "Field",
    "Game",
    "MaxTurns",
    "Options",
    "Record",
    "Symmetry",
    "bot_randint",
    "clone",
    "compiled",
    "count_turn",
    "draw",
    "emit",
    "finish",
    "inlined",
    "is_over",
    "merge_point",
    "payoff",
    "randint",
    "seat_after",
    "share_win",
    "shuffle",
    "team_payoff",
    "text_picture",
    "win",
]
