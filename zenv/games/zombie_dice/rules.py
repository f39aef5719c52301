"""The rules of Zombie Dice."""

import enum
from typing import Annotated

import numpy as np

from zenv.engine import (
    Between,
    MaxTurns,
    Options,
    Record,
    compiled,
    count_turn,
    emit,
    inlined,
    is_over,
    merge_point,
    win,
)
from zenv.engine.chance import randint_among
from zenv.engine.game import Limits

MAX_PLAYERS = 8
MAX_GOAL = 50
HAND = 3
FATAL_SHOTGUNS = 3

COLOURS = ("green", "yellow", "red")
FULL_CUP = (6, 4, 3)

FACE_NAMES = ("brain", "footprint", "shotgun")
BRAIN, FOOTPRINT, SHOTGUN = range(3)
SIDES = np.array(
    [
        [BRAIN, BRAIN, BRAIN, FOOTPRINT, FOOTPRINT, SHOTGUN],
        [BRAIN, BRAIN, FOOTPRINT, FOOTPRINT, SHOTGUN, SHOTGUN],
        [BRAIN, FOOTPRINT, FOOTPRINT, SHOTGUN, SHOTGUN, SHOTGUN],
    ],
    np.uint8,
)
FACE_COUNTS = np.array([np.bincount(sides) for sides in SIDES])  # by colour and face

ACTIONS = ("stop", "roll")
STOP, ROLL = range(2)

ENDINGS = ("goal", "tie-break")
BY_GOAL, BY_TIE_BREAK = range(2)

STATE = [
    ("score", "i4", MAX_PLAYERS),
    ("turn_brains", "i4"),
    ("goal", "i1"),
    ("cup", "i1", 3),  # by colour
    ("showing", "i1", (3, 3)),  # the dice out of the cup, by face and colour
    ("rolled_colours", "u1", HAND),  # the last roll, for display
    ("rolled_faces", "i1", HAND),
    ("out", "i1", MAX_PLAYERS),  # 1 for a seat that is not in the tie-break
    ("tie_break", "i1"),
]


class ZombieDiceOptions(Options):
    players: Annotated[int, Between(2, MAX_PLAYERS)] = 2
    """How many play."""
    goal: Annotated[int, Between(1, MAX_GOAL)] = 13
    """Banking this many brains makes the round the last."""
    max_turns: MaxTurns = 2000


def limits(states: np.ndarray, blank: Record) -> Limits:
    """Each field's least and greatest value, for checking records that come from a file."""
    in_cup = np.array(FULL_CUP) - states["showing"].sum(axis=1)
    return {
        **dict.fromkeys(("score", "turn_brains"), (0, np.inf)),
        "goal": (blank.goal, blank.goal),
        "cup": (0, in_cup),
        "showing": (0, FULL_CUP),
        **dict.fromkeys(("rolled_colours", "rolled_faces"), (0, 2)),
        **dict.fromkeys(("out", "tie_break"), (0, 1)),
    }


class EventKind(enum.IntEnum):
    TURN = enum.auto()
    REFILL = enum.auto()
    DRAW = enum.auto()  # colour
    ROLL = enum.auto()
    BUST = enum.auto()  # brains lost
    BANK = enum.auto()  # brains
    TIE = enum.auto()
    WIN = enum.auto()


@compiled
def start(s: Record) -> None:
    begin_turn(s)
    roll_until_decision(s)


@inlined
def legal(s: Record, mask: np.ndarray) -> None:
    mask[STOP] = mask[ROLL] = True


@inlined
def apply(s: Record, action: int) -> None:
    if action == STOP:
        bank(s)
    roll_until_decision(s)


@inlined
def roll_until_decision(s: Record) -> None:
    """Roll; after a bust the next player's first roll just happens, and so on."""
    while not is_over(s):
        roll(s)
        if not is_bust(s):
            return
        emit(s, EventKind.BUST, s.actor, s.turn_brains)
        end_turn(s)
        merge_point(s, s.rolled_colours, s.rolled_faces)


@inlined
def roll(s: Record) -> None:
    held = prepare_roll(s)
    for die in range(HAND):
        if die >= held:
            draw(s, die, randint_among(s, dice_in_cup(s), s.cup[0], s.cup[1]))
    faces = random_face(s, 0), random_face(s, 1), random_face(s, 2)
    for die in range(HAND):
        land(s, die, faces[die])
    emit(s, EventKind.ROLL, s.actor)


@inlined
def random_face(s: Record, die: int) -> int:
    colour = s.rolled_colours[die]
    return randint_among(s, 6, FACE_COUNTS[colour, BRAIN], FACE_COUNTS[colour, FOOTPRINT])


@inlined
def is_bust(s: Record) -> bool:
    return dice_showing(s, SHOTGUN) >= FATAL_SHOTGUNS


@inlined
def prepare_roll(s: Record) -> int:
    """Refill the cup if needed, and pick up the footprints. Returns how many dice are in hand."""
    if needs_refill(s):
        refill(s)
    return pick_up_footprints(s)


@inlined
def needs_refill(s: Record) -> bool:
    return dice_in_cup(s) < HAND - dice_showing(s, FOOTPRINT)


@compiled
def refill(s: Record) -> None:
    """The brain dice go back in the cup. `turn_brains` still counts them."""
    for colour in range(3):
        s.cup[colour] += s.showing[BRAIN, colour]
        s.showing[BRAIN, colour] = 0
    emit(s, EventKind.REFILL, s.actor)


@inlined
def pick_up_footprints(s: Record) -> int:
    """Put the footprint dice first in the hand, and return how many there were."""
    green, yellow = s.showing[FOOTPRINT, 0], s.showing[FOOTPRINT, 1]
    held = dice_showing(s, FOOTPRINT)
    for die in range(HAND):
        s.rolled_colours[die] = colour_at(die, green, yellow)
    for colour in range(3):
        s.showing[FOOTPRINT, colour] = 0
    return held


@inlined
def draw(s: Record, die: int, colour: int) -> None:
    for each in range(3):  # `s.cup[colour]` would keep the cup out of the processor's registers
        s.cup[each] -= each == colour
    emit(s, EventKind.DRAW, s.actor, colour)
    s.rolled_colours[die] = colour


@inlined
def colour_at(place: int, green: int, yellow: int) -> int:
    """The colour at a place in a row of dice: first the greens, then the yellows, then reds."""
    return int(place >= green) + int(place >= green + yellow)


@inlined
def land(s: Record, die: int, face: int) -> None:
    s.rolled_faces[die] = face
    s.showing[face, s.rolled_colours[die]] += 1
    s.turn_brains += int(face == BRAIN)


@inlined
def bank(s: Record) -> None:
    s.score[s.actor] += s.turn_brains
    emit(s, EventKind.BANK, s.actor, s.turn_brains)
    end_turn(s)


@inlined
def end_turn(s: Record) -> None:
    if next_in_round(s, s.actor + 1) == s.players:
        end_round(s)
    else:
        s.actor = next_in_round(s, s.actor + 1)
    count_turn(s)
    if not is_over(s):
        begin_turn(s)


@compiled
def end_round(s: Record) -> None:
    """Once the goal is reached, a sole leader wins, and tied leaders play another round."""
    best = top_score(s)
    if best >= s.goal:
        for seat in range(s.players):
            s.out[seat] = s.score[seat] < best
        leader = next_in_round(s, 0)
        if next_in_round(s, leader + 1) == s.players:
            win(s, leader, BY_TIE_BREAK if s.tie_break else BY_GOAL)
            emit(s, EventKind.WIN, leader)
            return
        s.tie_break = True
        emit(s, EventKind.TIE, leader)
    s.actor = next_in_round(s, 0)


@inlined
def begin_turn(s: Record) -> None:
    s.turn_brains = 0
    for colour in range(3):
        s.cup[colour] = FULL_CUP[colour]
        for face in range(3):
            s.showing[face, colour] = 0
    emit(s, EventKind.TURN, s.actor)


@inlined
def next_in_round(s: Record, seat: int) -> int:
    """The first seat from `seat` on that is still in the game, or `players` if there is none."""
    while seat < s.players and s.out[seat]:
        seat += 1
    return seat


@inlined
def is_yet_to_play(s: Record, seat: int) -> bool:
    return seat > s.actor and not s.out[seat]


@inlined
def top_score(s: Record, except_seat: int = -1) -> int:
    best = 0
    for seat in range(s.players):
        if seat != except_seat:
            best = max(best, s.score[seat])
    return best


@inlined
def dice_in_cup(s: Record) -> int:
    return s.cup[0] + s.cup[1] + s.cup[2]


@inlined
def dice_showing(s: Record, face: int) -> int:
    return s.showing[face, 0] + s.showing[face, 1] + s.showing[face, 2]
