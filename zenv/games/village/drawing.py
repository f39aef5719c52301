"""Village as text and as a picture."""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.games.village.cards import BLACK, COLOURS, RANK_NAMES, RED
from zenv.games.village.dead_ends import why_lost
from zenv.games.village.deal import PILE_NAMES
from zenv.games.village.scene import RESULTS, Card, Pile, Place, Scene, make_scene
from zenv.games.village.sentences import cards_discarded, cards_turned_up, explain, narrate
from zenv.games.village.state import EventKind

SIDE = 4  # places in a row of the Village


def _headline(scene: Scene, names: Sequence[str]) -> str:
    """The prompt; in a team's running game, addressed to the actor by name."""
    if scene.actor is None or len(scene.seats) == 1:
        return scene.prompt
    return f"{names[scene.actor]}: {scene.prompt[0].lower()}{scene.prompt[1:]}"


def _headline_with_remark(scene: Scene, names: Sequence[str]) -> str:
    headline = _headline(scene, names)
    return f"{headline}. {scene.remark}" if scene.remark else headline


def text(scene: Scene, names: Sequence[str]) -> str:
    lines = [_headline(scene, names), "", *_village_lines(scene)]
    for number in range(len(scene.seats)):
        lines += ["", *_seat_lines(scene, number, names[number])]
    lines += ["", *_unseen_lines(scene)]
    lines += ["", "r red, b black, ## face down, * bomb"]
    return "\n".join(lines)


def _village_lines(scene: Scene) -> list[str]:
    """The Village's four rows, each with a note beside it."""
    notes = (
        f"Zombie pile  {scene.zombies_left}",
        f"Last shown   {scene.last_zombie or 'none'}",
        f"Attacked     {'yes' if scene.attacked else 'not yet'}",
        f"In hand      {scene.hand or 'none'}",
    )
    lines = []
    for row, note in enumerate(notes):
        places = scene.village[SIDE * row : SIDE * (row + 1)]
        cells = "".join(f"{_cell(place):>4}" for place in places)
        lines.append(f"{cells}     {note}")
    return lines


def _cell(place: Place) -> str:
    if place.card:
        return place.card.short
    return "##" if place.face_down else "."


def _seat_lines(scene: Scene, number: int, name: str) -> list[str]:
    """A line for one seat's piles A and B, and one for the spaces of its Reserve."""
    seat = scene.seats[number]
    marker = ">" if number == scene.actor else " "
    top = f", showing {seat.top_of_b}" if seat.top_of_b else ""
    spaces = []
    for pile in seat.reserve:
        cards = " ".join(card.short for card in pile.cards)
        spaces.append(f"[{cards}]*" if pile.bomb else f"[{cards}]")
    free_spaces = scene.spaces - len(seat.reserve)
    spaces += ["[ ]"] * free_spaces
    return [
        f"{marker} {name}   A: {seat.cards_in_a}   B: {seat.cards_in_b}{top}",
        "  " + " ".join(spaces),
    ]


def _unseen_lines(scene: Scene) -> list[str]:
    """The counts of the unseen cards, with a column for each rank and a line for each colour."""
    lines = ["Unseen" + "".join(f"{rank:>3}" for rank in RANK_NAMES)]
    for colour, counts in scene.unseen.items():
        lines.append(f"{colour:<6}" + "".join(f"{count:>3}" for count in counts.values()))
    return lines


# In pixels
_WIDTH = 640
_SEATS_TOP = 312
_SEAT_HEIGHT = 104
_CARD_SIZE = (42, 54)

_CARD_INK = {COLOURS[RED]: "#c0281d", COLOURS[BLACK]: paint.DARK}
_CARD_BACK = "#34506b"


def picture(scene: Scene, names: Sequence[str]) -> np.ndarray:
    canvas = Canvas(_WIDTH, _SEATS_TOP + _SEAT_HEIGHT * len(scene.seats) + 16)
    canvas.text((20, 28), "Village", 20, paint.ACCENT)
    canvas.text((620, 28), _headline(scene, [name[:24] for name in names]), 15, paint.INK, "rm")

    _draw_village(canvas, scene)
    _draw_zombie_pile_and_hand(canvas, scene)
    _draw_unseen(canvas, scene)
    for number, name in enumerate(names):
        _draw_seat(canvas, scene, number, name)
    return canvas.pixels()


def _draw_village(canvas: Canvas, scene: Scene) -> None:
    canvas.box((20, 52), (212, 252), paint.PANEL)
    for number, place in enumerate(scene.village):
        row, column = divmod(number, SIDE)
        _draw_card(canvas, 31 + 49 * column, 61 + 60 * row, place.card, place.face_down)


def _draw_zombie_pile_and_hand(canvas: Canvas, scene: Scene) -> None:
    canvas.box((240, 52), (380, 122), paint.PANEL)
    _draw_stack(canvas, 0, "Zombie pile", face_down_count=scene.zombies_left)
    _draw_stack(canvas, 1, "Last shown", card=scene.last_zombie)
    _draw_stack(canvas, 2, "In hand", card=scene.hand)
    if not scene.attacked:
        canvas.text((310, 158), "no attack yet", 12, paint.DIM, "mm")


def _draw_unseen(canvas: Canvas, scene: Scene) -> None:
    canvas.box((240, 182), (380, 122), paint.PANEL)
    canvas.text((254, 202), "Not yet seen", 13, paint.DIM)
    for row, (colour, counts) in enumerate(scene.unseen.items()):
        y = 254 + 26 * row
        ink = paint.RED if colour == COLOURS[RED] else paint.INK
        canvas.text((254, y), colour, 12, ink)
        for column, count in enumerate(counts.values()):
            canvas.text((308 + 24 * column, y), str(count), 14, ink if count else paint.EDGE, "mm")
    for column, rank in enumerate(RANK_NAMES):
        canvas.text((308 + 24 * column, 228), rank, 13, paint.DIM, "mm")


def _draw_seat(canvas: Canvas, scene: Scene, number: int, name: str) -> None:
    """Draw one seat's panel: its name, its piles A and B, and its Reserve."""
    seat = scene.seats[number]
    top = _SEATS_TOP + _SEAT_HEIGHT * number
    edge = paint.ACCENT if number == scene.actor else None
    canvas.box((20, top), (600, _SEAT_HEIGHT - 8), paint.PANEL, edge)
    canvas.text((32, top + 14), name[:14], 13)
    piles = ((None, seat.cards_in_a), (seat.top_of_b, seat.cards_in_b))
    for column, (card, count) in enumerate(piles):
        _draw_card(canvas, 31 + 49 * column, top + 25, card, count > 0)
        label = f"{PILE_NAMES[column]}: {count}"
        canvas.text((52 + 49 * column, top + 86), label, 11, paint.DIM, "mm")

    pitch = min(56, 468 / scene.spaces)
    width = min(42, pitch - 4)
    for space in range(scene.spaces):
        pile = seat.reserve[space] if space < len(seat.reserve) else Pile([], bomb=False)
        _draw_reserve_space(canvas, 146 + pitch * space, top, width, pile)


def _draw_reserve_space(canvas: Canvas, left: float, top: float, width: float, pile: Pile) -> None:
    """Draw a space's outline, and its pile's cards one below another."""
    middle = left + width / 2
    canvas.box((left, top + 10), (width, 66), None, paint.EDGE, 5)
    for depth, card in enumerate(pile.cards):
        canvas.box((left, top + 10 + 22 * depth), (width, 22), paint.INK, paint.PANEL, 5)
        canvas.text((middle, top + 21 + 22 * depth), card.short, 14, _CARD_INK[card.colour], "mm")
    if pile.bomb:
        canvas.text((middle, top + 85), "bomb", 11, paint.YELLOW, "mm")


def _draw_stack(
    canvas: Canvas, column: int, label: str, card: Card | None = None, face_down_count: int = 0
) -> None:
    """Draw a label, and under it a card's face, or a face-down pile with its number of cards."""
    x, y = 289 + 120 * column, 88
    canvas.text((x + 21, 72), label, 13, paint.DIM, "mm")
    _draw_card(canvas, x, y, card, face_down_count > 0)
    if face_down_count:
        canvas.text((x + 21, y + 27), str(face_down_count), 16, paint.INK, "mm")


def _draw_card(canvas: Canvas, x: float, y: float, card: Card | None, face_down: bool) -> None:
    """A card's face, or else its back, or else the outline of an empty place."""
    if card is None:
        canvas.box((x, y), _CARD_SIZE, _CARD_BACK if face_down else None, paint.EDGE, 5)
        return
    canvas.box((x, y), _CARD_SIZE, paint.INK, radius=5)
    canvas.text((x + 21, y + 22), card.rank, 22, _CARD_INK[card.colour], "mm")
    canvas.text((x + 21, y + 43), card.colour, 10, _CARD_INK[card.colour], "mm")


_RANK = f"(?:{'|'.join(RANK_NAMES)})"

DRAWING = Drawing(
    make_scene,
    text,
    picture,
    narrate,
    explain=explain,
    headline=_headline_with_remark,
    endings=RESULTS,
    details={EventKind.ATTACK: cards_turned_up, EventKind.REPLACE: cards_discarded},
    why_lost=why_lost,
    highlights={
        rf"\b(?:{_RANK}r|red {_RANK})\b": "bold red",
        rf"\b(?:{_RANK}b|black {_RANK})\b": "bold cyan",
        r"(?<=\])\*": "bold yellow",
    },
)
