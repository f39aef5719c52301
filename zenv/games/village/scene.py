"""What people are shown: the table as plain data, and events as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.engine import Event, Record
from zenv.engine.endings import FIRST_GAME_ENDING, RUNNING
from zenv.engine.phrases import counted
from zenv.games.village import state
from zenv.games.village.cards import BLACK, COLOURS, NO_CARD, RANK_NAMES, RANKS, RED
from zenv.games.village.deal import PILE_NAMES, PLACES, VILLAGE, A, B
from zenv.games.village.reserve import make_a_bomb
from zenv.games.village.rules import lowest_place
from zenv.games.village.state import EventKind, VillageOptions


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


RESULTS = {
    "won": "Won: no zombie is left in the Village",
    "overrun": "Lost: zombies fill the Village",
    "overflow": "Lost: no room for a red card",
    "exhausted": "Lost: the cards have run out",
    "forfeit": "Lost by forfeit",
}


def shown(card: int) -> Card | None:
    """A card's number as a `Card`, or None for `NO_CARD`."""
    rank, colour = divmod(int(card), 2)
    return None if card == NO_CARD else Card(RANK_NAMES[rank], COLOURS[colour])


def scene(s: Record, options: VillageOptions) -> Scene:
    running = s.ending == RUNNING
    endings = dict(enumerate(state.ENDINGS, FIRST_GAME_ENDING))
    ending = None if running else endings.get(int(s.ending), "forfeit")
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
        actor=int(s.actor) if running else None,
        phase=state.PHASES[s.phase] if running else None,
        ending=ending,
        prompt=RESULTS[ending] if ending else _question(s),
    )


def _place(s: Record, place: int) -> Place:
    card = s.deck[VILLAGE + place]
    return Place(False, shown(card)) if s.face_up[place] else Place(bool(card != NO_CARD), None)


def _curable(s: Record) -> int | None:
    if s.hand == NO_CARD or not s.legal[state.CURE_VILLAGE]:
        return None
    return lowest_place(s, int(s.hand) - BLACK + RED)


def _seat(s: Record, seat: int) -> Seat:
    def pile(rank: int, age: int) -> Pile:
        colours = np.repeat(COLOURS, s.piles[seat, rank, age]).tolist()
        cards = [Card(RANK_NAMES[rank], colour) for colour in colours]
        return Pile(cards, bool(make_a_bomb(*s.piles[seat, rank, age])))

    piles = [pile(rank, age) for rank in range(RANKS) for age in range(s.pile_count[seat, rank])]
    return Seat(int(s.left[seat, A]), int(s.left[seat, B]), shown(s.top_of_b[seat]), piles)


def _question(s: Record) -> str:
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


# Events as sentences


def _some(count: int, noun: str) -> str:
    """`2 reds`, `1 red` or `no reds`."""
    return counted(count, noun) if count else f"no {noun}s"


def narrate(event: Event, names: Sequence[str], options: VillageOptions) -> str:
    first, second, _ = event.values
    match event.kind:
        case EventKind.TURN:
            return ""
        case EventKind.ATTACK:
            return f"Attack! It turns up {_some(first, 'red')} and {_some(second, 'black')}."
        case EventKind.REPLACE:
            places = f"{_some(second, 'place')} refilled"
            return f"The Village discards {_some(first, 'black')}, with {places}."
        case EventKind.END:
            return f"{RESULTS[state.ENDINGS[first]]}."
        case EventKind.ZOMBIE:
            return f"The zombie pile shows a {shown(first)}."
        case EventKind.NO_ROOM:
            return f"There is no room for the {shown(first)}."
    return f"{names[event.seat]} {_action_in_words(event, names)}."


def explain(event: Event, names: Sequence[str], options: VillageOptions) -> str:
    """The narration, with the reason for whatever a player might not expect."""
    s, narration = event.state, narrate(event, names, options)
    match event.kind:
        case EventKind.STORE if event.values[1] != event.seat:
            return f"{narration} {names[event.seat]} has no room for it."
        case EventKind.NO_ROOM:
            return f"{narration} Detonating a bomb, or using up a banked black, can free a space."
        case EventKind.DETONATE if not s.attacked:
            return f"{narration} The game cannot be won before the first attack."
        case EventKind.ATTACK if (card := shown(s.last_zombie)) and card.colour == COLOURS[BLACK]:
            return f"{narration} The zombie pile's last card attacks if no other has."
    return narration


def _action_in_words(event: Event, names: Sequence[str]) -> str:
    """What a player does with a card, as the rest of a sentence that starts with their name."""
    card, (second, third) = shown(event.values[0]), event.values[1:]
    assert card is not None
    banked = " with a banked black" if third else ""
    match event.kind:
        case EventKind.DRAW:
            return f"draws a {card} from pile {PILE_NAMES[second]}"
        case EventKind.STORE:
            bomb = ", making a bomb" if third else ""
            if card.colour == COLOURS[BLACK]:
                return f"banks the {card}{bomb}"
            return f"puts the {card} in {_reserve_of(second, event, names)}{bomb}"
        case EventKind.CURE_VILLAGE:
            return f"cures a {card} in the Village{banked}"
        case EventKind.CURE_RESERVE:
            return f"cures a {card} in {_reserve_of(second, event, names)}{banked}"
        case EventKind.DETONATE:
            more = f" and {third} in another pile" if third else ""
            hits = f"{_some(second, 'red')} in the Village{more}"
            return f"detonates the bomb of rank {card.rank}, which hits {hits}"
        case EventKind.DROP:
            return f"drops a banked {card}"
    return f"discards the {card}"


def _reserve_of(owner: int, event: Event, names: Sequence[str]) -> str:
    return "the Reserve" if owner == event.seat else f"the Reserve of {names[owner]}"
