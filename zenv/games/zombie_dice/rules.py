"""The rules of Zombie Dice. `s` is a game's record, with the fields of `STATE`."""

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
HAND = 3  # dice in a roll
FATAL_SHOTGUNS = 3

COLOURS = ("green", "yellow", "red")
COLOUR_COUNT = len(COLOURS)
GREEN, YELLOW, RED = range(COLOUR_COUNT)
FULL_CUP = (6, 4, 3)  # by colour

FACE_NAMES = ("brain", "footprint", "shotgun")
BRAIN, FOOTPRINT, SHOTGUN = range(3)
SIDE_COUNT = 6
SIDES = np.array(  # [colours, sides]: the face on each side of a die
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
    ("cup", "i1", COLOUR_COUNT),
    ("showing", "i1", (len(FACE_NAMES), COLOUR_COUNT)),  # the dice out of the cup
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
        "score": (0, np.inf),
        "turn_brains": (0, np.inf),
        "goal": (blank.goal, blank.goal),
        "cup": (0, in_cup),
        "showing": (0, FULL_CUP),
        "rolled_colours": (GREEN, RED),
        "rolled_faces": (BRAIN, SHOTGUN),
        "out": (0, 1),
        "tie_break": (0, 1),
    }


class EventKind(enum.IntEnum):
    """What can happen. A comment names the value that the event carries."""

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
    mask[STOP] = True
    mask[ROLL] = True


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
    """Make up a hand from the footprints and the cup, and roll it."""
    held = prepare_roll(s)
    for die in range(HAND):
        if die >= held:
            colour = randint_among(s, dice_in_cup(s), s.cup[GREEN], s.cup[YELLOW])
            draw(s, die, colour)
    faces = random_face(s, 0), random_face(s, 1), random_face(s, 2)
    for die in range(HAND):
        land(s, die, faces[die])
    emit(s, EventKind.ROLL, s.actor)


@inlined
def random_face(s: Record, die: int) -> int:
    """Throw one die of the hand, and return BRAIN, FOOTPRINT or SHOTGUN."""
    colour = s.rolled_colours[die]
    return randint_among(s, SIDE_COUNT, FACE_COUNTS[colour, BRAIN], FACE_COUNTS[colour, FOOTPRINT])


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
    """Whether the cup holds too few dice to make up a hand with the footprints."""
    return dice_in_cup(s) < HAND - dice_showing(s, FOOTPRINT)


@compiled
def refill(s: Record) -> None:
    """The brain dice go back in the cup. `turn_brains` still counts them."""
    for colour in range(COLOUR_COUNT):
        s.cup[colour] += s.showing[BRAIN, colour]
        s.showing[BRAIN, colour] = 0
    emit(s, EventKind.REFILL, s.actor)


@inlined
def pick_up_footprints(s: Record) -> int:
    """Put the footprint dice first in the hand, and return how many there were."""
    greens, yellows = s.showing[FOOTPRINT, GREEN], s.showing[FOOTPRINT, YELLOW]
    held = dice_showing(s, FOOTPRINT)
    for die in range(HAND):
        s.rolled_colours[die] = colour_at(die, greens, yellows)
    for colour in range(COLOUR_COUNT):
        s.showing[FOOTPRINT, colour] = 0
    return held


@inlined
def draw(s: Record, die: int, colour: int) -> None:
    """Take a die of this colour from the cup, and put it at the place `die` in the hand."""
    # Plain `s.cup[colour] -= 1` would keep the cup out of the processor's registers.
    for each in range(COLOUR_COUNT):
        s.cup[each] -= each == colour
    emit(s, EventKind.DRAW, s.actor, colour)
    s.rolled_colours[die] = colour


@inlined
def colour_at(place: int, greens: int, yellows: int) -> int:
    """The colour at a place in a row of dice: first the greens, then the yellows, then reds."""
    return int(place >= greens) + int(place >= greens + yellows)


@inlined
def land(s: Record, die: int, face: int) -> None:
    """Set aside one die of the hand with this face up, and count it if it is a brain."""
    s.rolled_faces[die] = face
    s.showing[face, s.rolled_colours[die]] += 1
    s.turn_brains += int(face == BRAIN)


@inlined
def bank(s: Record) -> None:
    """Add the turn's brains to the actor's score, and end the turn."""
    s.score[s.actor] += s.turn_brains
    emit(s, EventKind.BANK, s.actor, s.turn_brains)
    end_turn(s)


@inlined
def end_turn(s: Record) -> None:
    """Pass the cup to the next seat in the round, or end the round."""
    next_seat = next_in_round(s, s.actor + 1)
    if next_seat == s.players:
        end_round(s)
    else:
        s.actor = next_seat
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
        is_sole_leader = next_in_round(s, leader + 1) == s.players
        if is_sole_leader:
            win(s, leader, BY_TIE_BREAK if s.tie_break else BY_GOAL)
            emit(s, EventKind.WIN, leader)
            return
        s.tie_break = True
        emit(s, EventKind.TIE, leader)
    s.actor = next_in_round(s, 0)


@inlined
def begin_turn(s: Record) -> None:
    s.turn_brains = 0
    for colour in range(COLOUR_COUNT):
        s.cup[colour] = FULL_CUP[colour]
        for face in (BRAIN, FOOTPRINT, SHOTGUN):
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
    """Whether a seat has a turn to come in this round."""
    return seat > s.actor and not s.out[seat]


@inlined
def top_score(s: Record, except_seat: int = -1) -> int:
    """The highest banked score, leaving out that of `except_seat` if it is given."""
    best = 0
    for seat in range(s.players):
        if seat != except_seat:
            best = max(best, s.score[seat])
    return best


@inlined
def dice_in_cup(s: Record) -> int:
    return s.cup[GREEN] + s.cup[YELLOW] + s.cup[RED]


@inlined
def dice_showing(s: Record, face: int) -> int:
    return s.showing[face, GREEN] + s.showing[face, YELLOW] + s.showing[face, RED]
