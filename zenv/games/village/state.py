"""The record of a game of Village, its actions and its events."""

import enum
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from zenv.engine import Options, Record
from zenv.engine.game import Limits
from zenv.games.village.cards import CARDS, COPIES, KINDS, NO_CARD, RANK_NAMES, RANKS
from zenv.games.village.deal import PLACES, VILLAGE
from zenv.games.village.reserve import MAX_PILES, PILE_CAP
from zenv.support.checking import Between, one_of

MAX_PLAYERS = 4

DRAW_A, DRAW_B, CURE_VILLAGE, CURE_RESERVE, BANK, DISCARD, DONE = range(7)
# A free action is one of the first four plus a rank. CURE_TEAMMATE + k cures k + 1 seats leftwards.
SPEND_ON_VILLAGE = DONE + 1
SPEND_ON_RESERVE = SPEND_ON_VILLAGE + RANKS
DETONATE = SPEND_ON_RESERVE + RANKS
DROP = DETONATE + RANKS
CURE_TEAMMATE = DROP + RANKS
FREE_ACTIONS = (SPEND_ON_VILLAGE, SPEND_ON_RESERVE, DETONATE, DROP)

PHASES = ("draw", "black", "room", "wrap-up")
DRAWING, HOLDING_BLACK, MAKING_ROOM, WRAPPING_UP = range(4)

ENDINGS = ("won", "overrun", "overflow", "exhausted")
WON, OVERRUN, OVERFLOW, EXHAUSTED = range(4)

STATE = [
    ("reserve", "i1"),
    ("zombie_pile", "i1"),
    ("refill_cured", "i1"),
    ("discard_overflow", "i1"),
    ("phase", "i1"),
    ("hand", "i1"),
    ("made_bomb", "i1"),  # this turn, in the actor's own Reserve
    ("attacked", "i1"),
    ("last_zombie", "i1"),  # for display
    ("deck", "i1", CARDS),  # see deal.py
    ("dealt_to_pile", "i1"),
    ("left", "i1", (MAX_PLAYERS, 2)),  # in piles A and B
    ("zombies_left", "i1"),
    ("face_up", "i1", PLACES),
    ("piles", "i1", (MAX_PLAYERS, RANKS, MAX_PILES, 2)),  # oldest first; cards by colour
    ("discards", "i1", (RANKS, 2)),
    # Derived from the fields above, and kept up to date for speed.
    ("top_of_b", "i1", MAX_PLAYERS),
    ("unseen", "i1", (RANKS, 2)),
    ("showing", "i1", RANKS),  # face-up reds in the Village
    ("all_showing", "i1"),
    ("face_down", "i1"),
    ("held", "i1", (MAX_PLAYERS, RANKS, 2)),  # cards in each Reserve, by colour
    ("pile_count", "i1", (MAX_PLAYERS, RANKS)),
    ("spaces_used", "i1", MAX_PLAYERS),
]


class VillageOptions(Options):
    players: Annotated[int, Between(1, MAX_PLAYERS)] = 1
    """How many play, as one team."""
    reserve: Annotated[int, Between(1, RANKS)] = pydantic.Field(
        default_factory=lambda options: 7 if options.get("players") == 1 else 4
    )
    """Spaces in each player's Reserve: by default 7 alone, and 4 in company."""
    zombie_pile: Annotated[int, Between(1, 60)] = 20
    """Cards in the zombie pile, which also takes those that cannot be dealt evenly."""
    refill_cured: bool = True
    """Whether a cured or bombed place is refilled from the zombie pile."""
    overflow: Annotated[Literal["lose", "discard"], one_of("lose", "discard")] = "lose"
    """Whether a red with no room loses the game, or is thrown away."""

    def configure(self, s: Record) -> None:
        super().configure(s)
        s.discard_overflow = self.overflow == "discard"

    @classmethod
    def implied_by(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        options = super().implied_by(fields)
        if fields.get("discard_overflow"):
            options["overflow"] = "discard"
        return options


def limits(states: np.ndarray, blank: Record) -> Limits:
    """Each field's least and greatest value, for checking records that come from a file."""
    fixed = "reserve", "zombie_pile", "refill_cured", "discard_overflow"
    per_pile = states["dealt_to_pile"].astype(int)
    return {
        **{name: (blank[name], blank[name]) for name in fixed},
        **dict.fromkeys(("made_bomb", "attacked", "face_up"), (0, 1)),
        **dict.fromkeys(("hand", "last_zombie", "deck", "top_of_b"), (NO_CARD, KINDS - 1)),
        **dict.fromkeys(("discards", "unseen", "showing", "held"), (0, COPIES)),
        **dict.fromkeys(("all_showing", "face_down"), (0, PLACES)),
        "phase": (0, WRAPPING_UP),
        "dealt_to_pile": (0, VILLAGE // (2 * blank.players)),
        "left": (0, per_pile[:, None, None]),
        "zombies_left": (0, VILLAGE - 2 * blank.players * per_pile),
        "piles": (0, PILE_CAP),
        "pile_count": (0, MAX_PILES),
        "spaces_used": (0, blank.reserve),
    }


class EventKind(enum.IntEnum):
    """What can happen. A comment names the values that the event carries."""

    TURN = enum.auto()
    DRAW = enum.auto()  # card, pile
    STORE = enum.auto()  # card, whose Reserve, whether it made a bomb
    NO_ROOM = enum.auto()  # card
    DISCARD = enum.auto()  # card
    CURE_VILLAGE = enum.auto()  # red card, place, whether the black was banked
    CURE_RESERVE = enum.auto()  # red card, whose Reserve, whether the black was banked
    DETONATE = enum.auto()  # red card, hits in the Village, hits in other piles
    DROP = enum.auto()  # card
    ZOMBIE = enum.auto()  # card
    ATTACK = enum.auto()  # reds turned up, blacks turned up
    REPLACE = enum.auto()  # blacks discarded, cards that took their places
    END = enum.auto()  # ending


def action_names(players: int) -> list[str]:
    """The name of each action, in the order of the constants above."""
    plain = ["draw-a", "draw-b", "cure-village", "cure-reserve", "bank", "discard", "done"]
    verbs = ("spend-on-village", "spend-on-reserve", "detonate", "drop")
    free = [f"{verb}-{rank.lower()}" for verb in verbs for rank in RANK_NAMES]
    for_teammates = [f"cure-teammate-{steps}" for steps in range(1, players)]
    return plain + free + for_teammates
