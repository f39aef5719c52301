"""Village as text, as a picture, and as sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine import Drawing, Event, Record
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.engine.state import FIRST_GAME_ENDING, RUNNING
from zenv.games.village.cards import BLACK, COLOURS, NO_CARD, RANK_NAMES, RANKS, RED
from zenv.games.village.deal import PILE_NAMES, PLACES, VILLAGE, A, B
from zenv.games.village.reserve import make_a_bomb
from zenv.games.village.rules import ENDINGS, PHASES, Happened

SIDE = 4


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
    zombies_left: int
    last_zombie: Card | None
    attacked: bool
    discarded: int
    unseen: dict[str, dict[str, int]]
    """By colour, then by rank."""
    actor: int | None
    phase: str | None
    ending: str | None
    prompt: str
    """What the actor is asked, or how the game ended."""


_RESULTS = {
    "won": "Won: no zombie is left in the Village",
    "overrun": "Lost: zombies fill the Village",
    "overflow": "Lost: no room for a red card",
    "exhausted": "Lost: the cards have run out",
    "forfeit": "Lost by forfeit",
}


def _card(card: int) -> Card | None:
    rank, colour = divmod(int(card), 2)
    return None if card == NO_CARD else Card(RANK_NAMES[rank], COLOURS[colour])


def scene(s: Record, options: Any) -> Scene:
    running = s.ending == RUNNING
    endings = dict(enumerate(ENDINGS, FIRST_GAME_ENDING))
    ending = None if running else endings.get(int(s.ending), "forfeit")
    return Scene(
        village=[_place(s, place) for place in range(PLACES)],
        seats=[_seat(s, seat) for seat in range(s.players)],
        spaces=int(s.reserve),
        hand=_card(s.hand),
        zombies_left=int(s.zombies_left),
        last_zombie=_card(s.last_zombie),
        attacked=bool(s.attacked),
        discarded=int(s.discards.sum()),
        unseen={
            name: dict(zip(RANK_NAMES, s.unseen[:, colour].tolist(), strict=True))
            for colour, name in enumerate(COLOURS)
        },
        actor=int(s.actor) if running else None,
        phase=PHASES[s.phase] if running else None,
        ending=ending,
        prompt=_RESULTS[ending] if ending else _question(s),
    )


def _place(s: Record, place: int) -> Place:
    card = s.deck[VILLAGE + place]
    return Place(False, _card(card)) if s.face_up[place] else Place(bool(card != NO_CARD), None)


def _seat(s: Record, seat: int) -> Seat:
    def pile(rank: int, age: int) -> Pile:
        colours = np.repeat(COLOURS, s.piles[seat, rank, age]).tolist()
        cards = [Card(RANK_NAMES[rank], colour) for colour in colours]
        return Pile(cards, bool(make_a_bomb(*s.piles[seat, rank, age])))

    piles = [pile(rank, age) for rank in range(RANKS) for age in range(s.pile_count[seat, rank])]
    return Seat(int(s.left[seat, A]), int(s.left[seat, B]), _card(s.top_of_b[seat]), piles)


def _question(s: Record) -> str:
    match PHASES[s.phase]:
        case "draw":
            piles = [name for pile, name in enumerate(PILE_NAMES) if s.left[s.actor, pile]]
            return f"Draw from pile {' or '.join(piles)}"
        case "black":
            return f"Play the {_card(s.hand)}"
        case "room":
            return f"Make room for the {_card(s.hand)}"
    if s.made_bomb:
        return "Detonate or wait"
    return "Finish the turn" if s.left[s.actor].any() else "Last chance to use the Reserve"


def _headline(table: Scene, names: Sequence[str]) -> str:
    if table.actor is None or len(table.seats) == 1:
        return table.prompt
    return f"{names[table.actor]}: {table.prompt[0].lower()}{table.prompt[1:]}"


def text(table: Scene, names: Sequence[str]) -> str:
    cells = [p.card.short if p.card else "##" if p.face_down else "." for p in table.village]
    notes = (
        f"Zombie pile  {table.zombies_left}",
        f"Last shown   {table.last_zombie or 'none'}",
        f"Attacked     {'yes' if table.attacked else 'not yet'}",
        f"In hand      {table.hand or 'none'}",
    )
    lines = [_headline(table, names), ""]
    for row, note in enumerate(notes):
        lines.append("".join(f"{cell:>4}" for cell in cells[SIDE * row :][:SIDE]) + f"     {note}")
    for number, seat in enumerate(table.seats):
        top = f", showing {seat.top_of_b}" if seat.top_of_b else ""
        marker = ">" if number == table.actor else " "
        piles = [
            f"[{' '.join(card.short for card in pile.cards)}]{'*' * pile.bomb}"
            for pile in seat.reserve
        ]
        lines += [
            "",
            f"{marker} {names[number]}   A: {seat.cards_in_a}   B: {seat.cards_in_b}{top}",
            "  " + " ".join(piles + ["[ ]"] * (table.spaces - len(piles))),
        ]
    lines += ["", "Unseen" + "".join(f"{rank:>3}" for rank in RANK_NAMES)]
    for colour, counts in table.unseen.items():
        lines.append(f"{colour:<6}" + "".join(f"{count:>3}" for count in counts.values()))
    return "\n".join([*lines, "", "r red, b black, ## face down, * bomb"])


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    first, second, _ = event.values
    match event.kind:
        case Happened.TURN:
            return ""
        case Happened.ATTACK:
            return f"Attack! It turns up {_counted(first, 'red')} and {_counted(second, 'black')}."
        case Happened.REPLACE:
            places = f"{_counted(second, 'place')} refilled"
            return f"The Village discards {_counted(first, 'black')}, with {places}."
        case Happened.END:
            return f"{_RESULTS[ENDINGS[first]]}."
        case Happened.ZOMBIE:
            return f"The zombie pile shows a {_card(first)}."
        case Happened.NO_ROOM:
            return f"There is no room for the {_card(first)}."
    return f"{names[event.seat]} {_deed(event, names)}."


def _deed(event: Event, names: Sequence[str]) -> str:
    card, (second, third) = _card(event.values[0]), event.values[1:]
    assert card is not None
    banked = " with a banked black" if third else ""
    match event.kind:
        case Happened.DRAW:
            return f"draws a {card} from pile {PILE_NAMES[second]}"
        case Happened.STORE:
            bomb = ", making a bomb" if third else ""
            if card.colour == COLOURS[BLACK]:
                return f"banks the {card}{bomb}"
            return f"puts the {card} in {_reserve_of(second, event, names)}{bomb}"
        case Happened.CURE_VILLAGE:
            return f"cures a {card} in the Village{banked}"
        case Happened.CURE_RESERVE:
            return f"cures a {card} in {_reserve_of(second, event, names)}{banked}"
        case Happened.DETONATE:
            more = f" and {third} in another pile" if third else ""
            hits = f"{_counted(second, 'red')} in the Village{more}"
            return f"detonates the bomb of rank {card.rank}, which hits {hits}"
        case Happened.DROP:
            return f"drops a banked {card}"
    return f"discards the {card}"


def _reserve_of(owner: int, event: Event, names: Sequence[str]) -> str:
    return "the Reserve" if owner == event.seat else f"the Reserve of {names[owner]}"


_WIDTH, _SEATS_TOP, _SEAT_HEIGHT = 640, 312, 104
_CARD_INK = {COLOURS[RED]: "#c0281d", COLOURS[BLACK]: paint.DARK}
_CARD_BACK = "#34506b"


def picture(table: Scene, names: Sequence[str]) -> np.ndarray:
    canvas = Canvas(_WIDTH, _SEATS_TOP + _SEAT_HEIGHT * len(table.seats) + 16)
    canvas.text((20, 28), "Village", 20, paint.ACCENT)
    canvas.text((620, 28), _headline(table, [name[:24] for name in names]), 15, paint.INK, "rm")

    canvas.box((20, 52), (212, 252), paint.PANEL)
    for number, place in enumerate(table.village):
        row, column = divmod(number, SIDE)
        _draw_card(canvas, 31 + 49 * column, 61 + 60 * row, place.card, place.face_down)

    canvas.box((240, 52), (380, 122), paint.PANEL)
    stacks = (
        ("Zombie pile", None, table.zombies_left),
        ("Last shown", table.last_zombie, 0),
        ("In hand", table.hand, 0),
    )
    for column, (label, card, count) in enumerate(stacks):
        canvas.text((310 + 120 * column, 72), label, 13, paint.DIM, "mm")
        _draw_stack(canvas, 289 + 120 * column, 88, card, count)
    canvas.text((310, 158), "" if table.attacked else "no attack yet", 12, paint.DIM, "mm")

    _draw_unseen(canvas, table)
    for number, name in enumerate(names):
        _draw_seat(canvas, table, number, name)
    return canvas.pixels()


def _draw_unseen(canvas: Canvas, table: Scene) -> None:
    canvas.box((240, 182), (380, 122), paint.PANEL)
    canvas.text((254, 202), "Not yet seen", 13, paint.DIM)
    for row, (colour, counts) in enumerate(table.unseen.items()):
        y, ink = 254 + 26 * row, paint.RED if colour == COLOURS[RED] else paint.INK
        canvas.text((254, y), colour, 12, ink)
        for column, count in enumerate(counts.values()):
            canvas.text((308 + 24 * column, y), str(count), 14, ink if count else paint.EDGE, "mm")
    for column, rank in enumerate(RANK_NAMES):
        canvas.text((308 + 24 * column, 228), rank, 13, paint.DIM, "mm")


def _draw_seat(canvas: Canvas, table: Scene, number: int, name: str) -> None:
    seat, top = table.seats[number], _SEATS_TOP + _SEAT_HEIGHT * number
    edge = paint.ACCENT if number == table.actor else None
    canvas.box((20, top), (600, _SEAT_HEIGHT - 8), paint.PANEL, edge)
    canvas.text((32, top + 14), name[:14], 13)
    piles = ((None, seat.cards_in_a), (seat.top_of_b, seat.cards_in_b))
    for column, (card, count) in enumerate(piles):
        _draw_card(canvas, 31 + 49 * column, top + 25, card, count > 0)
        label = f"{PILE_NAMES[column]}: {count}"
        canvas.text((52 + 49 * column, top + 86), label, 11, paint.DIM, "mm")

    pitch = min(56, 468 / table.spaces)
    for space in range(table.spaces):
        left, width = 146 + pitch * space, min(42, pitch - 4)
        pile = seat.reserve[space] if space < len(seat.reserve) else Pile([], False)
        canvas.box((left, top + 10), (width, 66), None, paint.EDGE, 5)
        for depth, card in enumerate(pile.cards):
            fill = _CARD_INK[card.colour]
            canvas.box((left, top + 10 + 22 * depth), (width, 22), paint.INK, paint.PANEL, 5)
            canvas.text((left + width / 2, top + 21 + 22 * depth), card.short, 14, fill, "mm")
        if pile.bomb:
            canvas.text((left + width / 2, top + 85), "bomb", 11, paint.YELLOW, "mm")


def _draw_stack(canvas: Canvas, x: float, y: float, card: Card | None, count: int) -> None:
    _draw_card(canvas, x, y, card, count > 0)
    if count:
        canvas.text((x + 21, y + 27), str(count), 16, paint.INK, "mm")


def _draw_card(canvas: Canvas, x: float, y: float, card: Card | None, face_down: bool) -> None:
    """A card's face, or else its back, or else the outline of an empty place."""
    if card is None:
        canvas.box((x, y), (42, 54), _CARD_BACK if face_down else None, paint.EDGE, 5)
        return
    canvas.box((x, y), (42, 54), paint.INK, radius=5)
    canvas.text((x + 21, y + 22), card.rank, 22, _CARD_INK[card.colour], "mm")
    canvas.text((x + 21, y + 43), card.colour, 10, _CARD_INK[card.colour], "mm")


_RANK = f"(?:{'|'.join(RANK_NAMES)})"

DRAWING = Drawing(
    scene,
    text,
    picture,
    narrate,
    highlights={
        rf"\b(?:{_RANK}r|red {_RANK})\b": "bold red",
        rf"\b(?:{_RANK}b|black {_RANK})\b": "bold cyan",
        r"(?<=\])\*": "bold yellow",
    },
)
