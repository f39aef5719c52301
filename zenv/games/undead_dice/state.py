"""The record of a game of Dice of the Undead, its actions and its events."""

import enum
import itertools

import numpy as np

from zenv.engine import Record
from zenv.engine.endings import RUNNING
from zenv.engine.game import Limits
from zenv.games.undead_dice import cards
from zenv.games.undead_dice.cards import Settings
from zenv.games.undead_dice.ring import BLUE, COLOUR_COUNT, FULL, SIDES, SPACES, SPACES_PER_COLOUR

MAX_PLAYERS = 4
BRAINS_IN_BOX = 13
MAX_BRAINS = (BRAINS_IN_BOX - 1) // 2 + 1
HAND = 3  # dice

_HANDS = ["".join(hand) for hand in itertools.combinations_with_replacement("ryb", HAND)]
HANDS = np.array([[hand.count(colour) for colour in "ryb"] for hand in _HANDS])
"""`[hands, colours]`: for each choice of dice, how many it takes of each colour."""
RAINBOW = _HANDS.index("ryb")

ACTIONS = (
    *(f"choose-{hand}" for hand in _HANDS),
    "draw",
    "play-on",
    *(f"space-{space}" for space in range(SPACES)),
    *(f"player-{steps}" for steps in range(1, MAX_PLAYERS)),
)
DRAW = ACTIONS.index("draw")
PLAY_ON = ACTIONS.index("play-on")
FIRST_SPACE = ACTIONS.index("space-0")
FIRST_PLAYER = ACTIONS.index("player-1")

# A turn is always at one stage: a question, a wait for the dice, or something automatic.
QUESTIONS = (
    "dice",
    "straight",
    "place",
    "receive",
    "start",
    "gain",
    "lose",
    "strike",
    "receiver",
    "victim",
)
ASK_DICE, ASK_STRAIGHT = range(2)
ASK_PLACE, ASK_RECEIVE, ASK_START, ASK_GAIN, ASK_LOSE, ASK_STRIKE = range(2, 8)  # which space
ASK_RECEIVER, ASK_VICTIM = range(8, 10)  # which player
ROLLING, PLACING, PASSING, DRAWING_CARD, NEXT_STEP, ENDING_TURN, ENDING_ROUND = range(10, 17)

FIRST_ANSWER = np.array([0, DRAW, *[FIRST_SPACE] * 6, *[FIRST_PLAYER] * 2])
"""`[questions]`: the action that stands for choice 0."""

GREEN_DECK, RED_DECK = range(2)
NO_CARD = -1
BEFORE_FIRST_STEP = -1
GREEN_TRAITS = (
    "fewer-rolls",
    "more-rolls",
    "no-passing",
    "same-pair",
    "mixed-pair",
    "one-way",
    *(f"wild-{value}" for value in range(1, 7)),
    "must-draw",
    "never-draw",
    "rot",
    "rainbow",
)

# Fields that serve as indices are unsigned, which skips Numba's check for negative indices.
STATE = [
    ("brains", "i1"),  # the number that wins the game
    ("round_number", "i1"),
    ("scores", "i1", MAX_PLAYERS),
    ("boards", "i2", MAX_PLAYERS),
    ("cogwheels", "i1", MAX_PLAYERS),
    ("supply", "i1", COLOUR_COUNT),
    *((setting, "u1") for setting in Settings.model_fields),  # the green card in force
    # The turn
    ("roller", "u1"),  # whose turn it is; `actor` is who must decide
    ("stage", "u1"),
    ("rolls_left", "i1"),
    ("has_placed", "i1"),
    ("held", "i1"),
    ("colours", "u1", HAND),  # of the dice held, in placing order
    ("values", "u1", HAND),  # 0 before the first roll
    ("die", "u1"),  # the place in hand of the die being placed or passed
    ("target", "u1"),  # whose board the question is about
    # The steps being carried out
    ("script", "u4"),  # the packed red card
    ("step", "i1"),
    ("repeats", "i1"),  # dice still to move in this step
    ("spared", "i1"),  # opponents whom a plague has yet to reach
    # The decks. A card is known by its place in the deck's file.
    ("face_up", "i1", 2),
    ("deck_sizes", "i1", 2),
    ("unseen", "i1", 2),  # so many cards at the start of each pile; the last of them is drawn next
    ("green_traits", "i1", len(GREEN_TRAITS)),  # tallies of the unseen cards
    ("red_steps", "i2", len(cards.STEPS)),
    ("red_amounts", "i2", len(cards.COUNTED_STEPS)),
    ("piles", "i1", (2, cards.MAX_CARDS)),
    ("cards", "u4", (2, cards.MAX_CARDS)),  # see `piles.pack`
]


def limits(states: np.ndarray, blank: Record) -> Limits:
    """Each field's least and greatest value, for checking records that come from a file."""
    last_card = cards.MAX_CARDS - 1
    largest_tally = cards.MAX_CARDS * cards.MAX_STEPS * cards.MAX_AMOUNT
    last_stage = np.where(states["ending"] == RUNNING, ASK_VICTIM, ENDING_ROUND)
    return {
        **{name: (blank[name], blank[name]) for name in ("brains", "deck_sizes", "cards")},
        **dict.fromkeys(("passing", "one_way", "rot", "rainbow", "has_placed"), (0, 1)),
        **dict.fromkeys(("wild", "values", "cogwheels"), (0, SIDES)),
        **dict.fromkeys(("roller", "target", "spared"), (0, blank.players - 1)),
        **dict.fromkeys(("rolls", "rolls_left"), (0, cards.MAX_ROLLS)),
        **dict.fromkeys(("red_steps", "red_amounts"), (0, largest_tally)),
        "pair": (0, cards.MIXED_PAIR),
        "straight": (0, cards.NEVER_DRAW),
        "colours": (0, BLUE),
        "round_number": (0, BRAINS_IN_BOX),
        "scores": (0, blank.brains),
        "boards": (0, FULL),
        "supply": (0, SPACES_PER_COLOUR * blank.players),
        "stage": (0, last_stage),
        "held": (0, HAND),
        "die": (0, HAND - 1),
        "step": (BEFORE_FIRST_STEP, cards.MAX_STEPS),
        "repeats": (0, cards.MAX_AMOUNT),
        "face_up": (NO_CARD, last_card),
        "unseen": (0, blank.deck_sizes),
        "green_traits": (0, cards.MAX_CARDS),
        "piles": (0, last_card),
    }


class EventKind(enum.IntEnum):
    """What can happen. A comment names the values that the event carries."""

    ROUND = enum.auto()  # the green card, or NO_CARD
    TURN = enum.auto()
    TAKE = enum.auto()  # reds, yellows, blues
    ROLL = enum.auto()
    TRIPLE = enum.auto()
    PLAY_ON = enum.auto()
    CARD = enum.auto()  # the red card
    SHUFFLE = enum.auto()  # the deck
    PAIR = enum.auto()  # segment, value
    PLACE = enum.auto()  # space, the value rolled
    PASS = enum.auto()  # receiver, colour, value
    GAIN = enum.auto()  # space
    VICTIM = enum.auto()  # victim
    REMOVE = enum.auto()  # owner, space, value
    CARD_ROLL = enum.auto()  # value
    SWAP = enum.auto()  # the other seat
    ROTATE = enum.auto()
    PURGE = enum.auto()  # value, dice lost
    ROT = enum.auto()
    RETURN = enum.auto()  # dice
    BRAIN = enum.auto()
    WIN = enum.auto()
    # Why something did not happen
    NO_PAIR = enum.auto()  # the value of the pair that the green card bars
    NO_ROLL = enum.auto()
    NO_PASS = enum.auto()  # the place in hand of a die that fits a rival's board
    NO_DIE = enum.auto()  # the question that had no answer
    # Why something did
    STRAIGHT = enum.auto()  # it draws a red card
