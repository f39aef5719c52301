"""The `raw` encoding: the dice, the scores and the options, with no chance or distance."""

from zenv.engine import PLAYERS, Field, Record, inlined, seat_after
from zenv.engine.layout import fields_named
from zenv.engine.turns_left import TURNS_LEFT, turns_left
from zenv.games.zombie_dice.features import (
    FEATURES,
    describe_dice,
    describe_seat,
    describe_standing,
    total_of,
)
from zenv.games.zombie_dice.rules import MAX_GOAL

RAW = (
    *fields_named(FEATURES, "cup", "footprints", "brains", "shotguns", "turn_brains"),
    Field("goal", "the option of that name, / 8", high=MAX_GOAL / 8),
    Field("scores", "banked brains, / 8", (PLAYERS,), high=16, saturates=True),
    Field("at_goal", "1 if the total is at least the goal"),
    *fields_named(FEATURES, "standing", "last_round", "tie_break"),
    *fields_named(FEATURES, "acting", "yet_to_play", "left_out", "opens"),
    TURNS_LEFT,
)


@inlined
def observe_raw(s: Record, seat: int, raw: Record) -> None:
    """Fill in `RAW` for the observer `seat`. Per-seat fields start at the observer."""
    describe_dice(s, raw)
    describe_standing(s, seat, raw)
    raw.goal = s.goal / 8
    raw.at_goal = total_of(s, seat) >= s.goal
    raw.turns_left = turns_left(s)
    for steps in range(s.players):
        other = seat_after(s, seat, steps)
        raw.scores[steps] = s.score[other] / 8
        describe_seat(s, other, steps, raw)
