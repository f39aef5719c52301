"""What people are shown of a game, as plain data."""

from dataclasses import dataclass

import numpy as np

from zenv.engine import Record
from zenv.engine.endings import FIRST_GAME_ENDING, RUNNING
from zenv.games.village import state
from zenv.games.village.cards import BLACK, COLOURS, NO_CARD, RANK_NAMES, RANKS, RED
from zenv.games.village.deal import PILE_NAMES, PLACES, VILLAGE, A, B
from zenv.games.village.reserve import are_a_bomb
from zenv.games.village.rules import lowest_place
from zenv.games.village.state import VillageOptions


@dataclass(frozen=True)
class Card:
    rank: str
    colour: str

    def __str__(self) -> str:
        return f"{self.colour} {self.rank}"

    @property
    def short(self) -> str:
        return f"{self.rank}{self.colour[0]}"


@dataclass(frozen=True)
class Place:
    face_down: bool
    card: Card | None
    """None if the place is empty, or its card is face down."""


@dataclass(frozen=True)
class Pile:
    cards: list[Card]
    bomb: bool


@dataclass(frozen=True)
class Seat:
    cards_in_a: int
    cards_in_b: int
    top_of_b: Card | None
    reserve: list[Pile]
    """The used spaces, by rank and then oldest first."""


@dataclass(frozen=True)
class Scene:
    village: list[Place]
    """Four rows of four."""
    seats: list[Seat]
    spaces: int
    hand: Card | None
    curable: int | None
    """The place whose red the card in hand would cure."""
    zombies_left: int
    last_zombie: Card | None
    attacked: bool
    unseen: dict[str, dict[str, int]]
    """By colour, then by rank."""
    actor: int | None
    phase: str | None
    ending: str | None
    prompt: str
    """What the actor is asked, or how the game ended."""
    remark: str
    """Why a move that the actor would expect is not on offer; or no text."""


RESULTS = {
    "won": "Won: no zombie is left in the Village",
    "overrun": "Lost: zombies fill the Village",
    "overflow": "Lost: no room for a red card",
    "exhausted": "Lost: the cards have run out",
    "forfeit": "Lost by forfeit",
}


def shown(card: int) -> Card | None:
    """A card's number as a `Card`, or None for `NO_CARD`."""
    if card == NO_CARD:
        return None
    rank, colour = divmod(int(card), 2)
    return Card(RANK_NAMES[rank], COLOURS[colour])


def make_scene(s: Record, options: VillageOptions) -> Scene:
    is_running = s.ending == RUNNING
    ending_names = dict(enumerate(state.ENDINGS, FIRST_GAME_ENDING))
    ending = None if is_running else ending_names.get(int(s.ending), "forfeit")
    return Scene(
        village=[_place(s, place) for place in range(PLACES)],
        seats=[_seat(s, seat) for seat in range(s.players)],
        spaces=int(s.reserve),
        hand=shown(s.hand),
        curable=_curable(s),
        zombies_left=int(s.zombies_left),
        last_zombie=shown(s.last_zombie),
        attacked=bool(s.attacked),
        unseen={
            name: dict(zip(RANK_NAMES, s.unseen[:, colour].tolist(), strict=True))
            for colour, name in enumerate(COLOURS)
        },
        actor=int(s.actor) if is_running else None,
        phase=state.PHASES[s.phase] if is_running else None,
        ending=ending,
        prompt=RESULTS[ending] if ending else _question(s),
        remark="" if ending else _why_a_move_is_missing(s),
    )


def _place(s: Record, place: int) -> Place:
    card = s.deck[VILLAGE + place]
    if s.face_up[place]:
        return Place(face_down=False, card=shown(card))
    return Place(face_down=bool(card != NO_CARD), card=None)


def _curable(s: Record) -> int | None:
    """The place whose red the black in hand would cure, if there is one."""
    if s.hand == NO_CARD or not s.legal[state.CURE_VILLAGE]:
        return None
    matching_red = int(s.hand) - BLACK + RED
    return lowest_place(s, matching_red)


def _seat(s: Record, seat: int) -> Seat:
    reserve = [
        _pile(rank, s.piles[seat, rank, pile])
        for rank in range(RANKS)
        for pile in range(s.pile_count[seat, rank])
    ]
    return Seat(
        cards_in_a=int(s.left[seat, A]),
        cards_in_b=int(s.left[seat, B]),
        top_of_b=shown(s.top_of_b[seat]),
        reserve=reserve,
    )


def _pile(rank: int, counts: np.ndarray) -> Pile:
    """A Reserve pile, from its `counts [2]` of reds and blacks."""
    cards = [Card(RANK_NAMES[rank], colour) for colour in np.repeat(COLOURS, counts).tolist()]
    return Pile(cards, bomb=bool(are_a_bomb(counts[RED], counts[BLACK])))


def _question(s: Record) -> str:
    """What the actor of a running game is asked to do."""
    match state.PHASES[s.phase]:
        case "draw":
            piles = [name for pile, name in enumerate(PILE_NAMES) if s.left[s.actor, pile]]
            return f"Draw from pile {' or '.join(piles)}"
        case "black":
            return f"Play the {shown(s.hand)}"
        case "room":
            return f"Make room for the {shown(s.hand)}"
    has_bomb = s.legal[state.DETONATE : state.DETONATE + RANKS].any()
    if not s.left[s.actor].any():
        return f"Your piles are empty: last chance to {'detonate' if has_bomb else 'use a black'}"
    return "Detonate or wait" if has_bomb else "Use a banked black, or end the turn"


def _why_a_move_is_missing(s: Record) -> str:
    if s.phase == state.HOLDING_BLACK and not s.legal[state.BANK]:
        return "The Reserve has no room to bank it."
    if s.phase == state.DRAWING:
        for pile, name in enumerate(PILE_NAMES):
            if not s.left[s.actor, pile]:
                return f"Pile {name} is empty."
    return ""
