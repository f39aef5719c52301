"""Village as text and as a picture."""

from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.games.village.cards import BLACK, COLOURS, RANK_NAMES, RED
from zenv.games.village.deal import PILE_NAMES
from zenv.games.village.scene import RESULTS, Card, Pile, Scene, explain, narrate, scene

SIDE = 4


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
    explain=explain,
    endings=RESULTS,
    highlights={
        rf"\b(?:{_RANK}r|red {_RANK})\b": "bold red",
        rf"\b(?:{_RANK}b|black {_RANK})\b": "bold cyan",
        r"(?<=\])\*": "bold yellow",
    },
)
