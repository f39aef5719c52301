"""The dice game Pig as a zenv game: a model for adding your own.

Roll a die as often as you dare, adding up the pips. A 1 loses the turn's total; holding banks it.

    zenv --load examples/pig.py eval pig search hold-at-20 --games 200
    zenv --load examples/pig.py train pig
    zenv --load examples/pig.py serve
"""

from pathlib import Path
from typing import Annotated

import numpy as np

import zenv
from zenv.engine import (
    PLAYERS,
    Between,
    Bot,
    Field,
    Game,
    MaxTurns,
    Options,
    Record,
    compiled,
    count_turn,
    randint,
    seat_after,
    win,
)

MAX_PLAYERS = 4
HOLD, ROLL = range(2)


class PigOptions(Options):
    players: Annotated[int, Between(2, MAX_PLAYERS)] = 2
    """How many play."""
    goal: Annotated[int, Between(1, 100)] = 100
    """The first to bank this many points wins."""
    max_turns: MaxTurns = 1000


@compiled
def start(s: Record) -> None:
    """Nothing to deal: the record starts at zero, with the options filled in and seat 0 to act."""


@compiled
def legal(s: Record, mask: np.ndarray) -> None:
    mask[HOLD] = s.at_stake > 0
    mask[ROLL] = True


@compiled
def apply(s: Record, action: int) -> None:
    if action == ROLL:
        pips = 1 + randint(s, 6)
        if pips > 1:
            s.at_stake += pips
            return
    else:
        s.score[s.actor] += s.at_stake
        if s.score[s.actor] >= s.goal:
            win(s, s.actor)
    s.at_stake = 0
    s.actor = seat_after(s, s.actor, 1)
    count_turn(s)


@compiled
def observe(s: Record, seat: int, view: Record) -> None:
    view.at_stake = s.at_stake
    for steps in range(s.players):
        view.needed[steps] = s.goal - s.score[seat_after(s, seat, steps)]


def arrange(s: Record, fields: dict, options: PigOptions) -> int:
    """Undo `observe`, for positions by hand. The observer takes seat 0."""
    needed = fields.get("needed", options.goal)
    if np.min(needed) < 1 or np.max(needed) > options.goal:
        raise zenv.ZenvError(f"needed: while the game runs, each needs 1 to {options.goal} points")
    if fields.get("at_stake") == 1:
        raise zenv.ZenvError("at_stake: a 1 ends the turn, so a turn never has 1 point")
    s.score[: s.players] = options.goal - needed
    s.at_stake = fields.get("at_stake", 0)
    return 0


@compiled
def hold_at(s: Record, points: int) -> int:
    return HOLD if s.at_stake >= min(points, s.goal - s.score[s.actor]) else ROLL


PIG = Game(
    name="pig",
    title="Pig",
    summary="Roll for points, and hold before a 1 comes up.",
    options=PigOptions,
    state=[("goal", "i4"), ("at_stake", "i4"), ("score", "i4", MAX_PLAYERS)],
    actions=["hold", "roll"],
    start=start,
    legal=legal,
    apply=apply,
    view=[
        Field("at_stake", "the turn's points so far", high=100, saturates=True),
        Field("needed", "points still needed to win", (PLAYERS,), high=100, saturates=True),
    ],
    observe=observe,
    arrange=arrange,
    bots=[Bot("hold-at-N", "rolls until the turn has N points", hold_at, 20, range(1, 101))],
    default_opponent="hold-at-20",
    rules_file=Path(__file__).with_name("pig.md"),
    browser_table=Path(__file__).with_name("pig.js"),
)
zenv.register_game(PIG)
