"""Dice of the Undead as text and as a picture."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas, Point
from zenv.engine.phrases import counted, verdict
from zenv.games.undead_dice.ring import COLOURS, SPACES
from zenv.games.undead_dice.scene import Board, Deck, Scene, Space, explain, narrate, scene


def _headline(table: Scene, names: Sequence[str]) -> str:
    if table.turn is not None:
        return f"Round {table.round}, first to {counted(table.goal, 'brain')}"
    return verdict(table.winners, names)


def _rolls_left(table: Scene) -> str:
    return f"{counted(table.rolls_left, 'roll')} left"


def text(table: Scene, names: Sequence[str]) -> str:
    width = max(map(len, [*names, "Space"]))
    numbers = "".join(f"{space:^4}" for space in range(SPACES))
    lines = [_headline(table, names), "", f"  {'Space':<{width}} {numbers} Brains"]
    for seat, board in enumerate(table.boards):
        marker, cells = ">" if seat == table.turn else " ", "".join(map(_cell, board.spaces))
        lines.append(f"{marker} {names[seat]:<{width}} {cells} {board.brains}")
    lines += [f"  {'':<{width}} [R1] filled, (r1) open; space 11 is next to space 0", ""]

    rows = {"Supply": ", ".join(f"{n} {colour}" for colour, n in table.supply.items())}
    for label, deck in (("Green card", table.green), ("Red card", table.red)):
        if deck.face_up:
            rows[label] = f"{deck.face_up.name}: {deck.face_up.description}"
    if table.red.cards:
        rows["Red deck"] = ", ".join(f"{c.unseen} {c.name}" for c in table.red.cards if c.unseen)
    if table.hand:
        rows["Hand"] = f"{', '.join(map(str, table.hand))} ({_rolls_left(table)})"
    for label, words in rows.items():
        lines += textwrap.wrap(words, 78, initial_indent=f"{label:<12}", subsequent_indent=" " * 12)
    if table.question and table.actor is not None:
        lines += ["", f"{names[table.actor]}: {table.question.prompt}"]
    return "\n".join(lines)


def _cell(space: Space) -> str:
    """A space as text: `[R1]` if filled, `(r1)` if open, and otherwise ` r1 `."""
    label = f"{space.colour[0]}{space.value or '-'}"
    return f"[{label.upper()}]" if space.filled else f"({label})" if space.open else f" {label} "


_DICE = {"red": paint.RED, "yellow": paint.YELLOW, "blue": paint.BLUE}
_SEGMENTS = {
    "red": "#5c2b2a",
    "orange": "#66421f",
    "yellow": "#5f5622",
    "green": "#2b5236",
    "blue": "#29455f",
    "purple": "#48325f",
}
_PANEL, _GAP, _TOP, _FOOTER = 294, 12, 52, 132


def picture(table: Scene, names: Sequence[str]) -> np.ndarray:
    columns = 3 if len(table.boards) == 3 else 2
    rows = len(table.boards) // columns
    width, bottom = 28 + columns * (_PANEL + _GAP), _TOP + rows * (_PANEL + 26 + _GAP)
    canvas = Canvas(width, bottom + _FOOTER + 44)
    canvas.text((20, 28), "Dice of the Undead", 20, paint.ACCENT)
    canvas.text((width - 20, 28), _headline(table, names)[:48], 15, paint.DIM, "rm")
    for seat, name in enumerate(names):
        row, column = divmod(seat, columns)
        corner = 20 + column * (_PANEL + _GAP), _TOP + row * (_PANEL + 26 + _GAP)
        _draw_seat(canvas, corner, table, seat, name)

    third = (width - 40 - 2 * _GAP) / 3
    _draw_dice(canvas, (20, bottom), third, table)
    _draw_deck(canvas, (20 + third + _GAP, bottom), third, table.green, "Green", paint.GREEN)
    _draw_deck(canvas, (20 + 2 * (third + _GAP), bottom), third, table.red, "Red", paint.RED)
    if table.question and table.actor is not None:
        prompt = f"{names[table.actor][:18]}: {table.question.prompt}"
        canvas.text((20, bottom + _FOOTER + 22), prompt)
    return canvas.pixels()


def _draw_seat(canvas: Canvas, corner: Point, table: Scene, seat: int, name: str) -> None:
    (left, top), board = corner, table.boards[seat]
    marked = seat == table.turn or seat in table.winners
    canvas.box(corner, (_PANEL, _PANEL + 26), paint.PANEL, paint.ACCENT if marked else None)
    canvas.text((left + 14, top + 20), name[:18], 15)
    for brain in range(table.goal):
        centre = left + _PANEL - 4 - 16 * (table.goal - brain), top + 20
        canvas.oval(centre, (6, 6), paint.ACCENT if brain < board.brains else paint.EDGE)
    question = table.question
    offered = [a.space for a in question.answers] if question and question.board == seat else []
    _draw_ring(canvas, (left + _PANEL / 2, top + _PANEL / 2 + 24), board, offered)


def _draw_ring(canvas: Canvas, centre: Point, board: Board, offered: list[int | None]) -> None:
    """Draw a board around `centre`: segments, dice, cogwheel, and a frame on `offered` spaces."""

    def at(space: float, radius: float) -> Point:
        angle = (space - 0.5) * math.tau / SPACES
        return centre[0] + radius * math.sin(angle), centre[1] - radius * math.cos(angle)

    for first in range(0, SPACES, 2):
        arc = np.linspace(first - 0.48, first + 1.48, 16).tolist()
        outline = [*(at(space, 132) for space in arc), *(at(space, 66) for space in arc[::-1])]
        canvas.polygon(outline, _SEGMENTS[board.spaces[first].segment])
    for number, space in enumerate(board.spaces):
        (x, y), colour = at(number, 105), _DICE[space.colour]
        if number in offered:
            canvas.box((x - 20, y - 20), (40, 40), None, paint.INK)
        if space.filled:
            _draw_die(canvas, (x, y), 32, space.colour, space.value)
        elif space.open:
            canvas.box((x - 15, y - 15), (30, 30), paint.DARK, colour, 5)
            canvas.text((x, y), str(space.value), 16, colour, "mm")
        else:
            canvas.oval((x, y), (5, 5), colour)
        canvas.text(at(number, 75), str(number), 10, paint.INK, "mm")

    tooth = ((-0.34, 53), (-0.18, 62), (0.18, 62), (0.34, 53))
    teeth = [at(space + offset, radius) for space in range(SPACES) for offset, radius in tooth]
    canvas.polygon(teeth, paint.DIM if board.cogwheel else paint.EDGE)
    canvas.oval(centre, (14, 14), paint.PANEL)
    for first in range(0, SPACES if board.cogwheel else 0, 2):
        canvas.text(at(first + 0.5, 36), str(board.spaces[first].value), 17, paint.DARK, "mm")


def _draw_die(canvas: Canvas, centre: Point, size: float, colour: str, value: int | None) -> None:
    x, y = centre
    canvas.box((x - size / 2, y - size / 2), (size, size), _DICE[colour], radius=round(size / 6))
    pairs = [(1, -1), (1, 1), (1, 0)][: (value or 0) // 2]
    pips = [*pairs, *((-across, -down) for across, down in pairs), *[(0, 0)] * ((value or 0) % 2)]
    for across, down in pips:
        pip = x + across * size / 4, y + down * size / 4
        canvas.oval(pip, (size / 11, size / 11), paint.DARK)


def _draw_dice(canvas: Canvas, corner: Point, width: float, table: Scene) -> None:
    left, top = corner
    canvas.box(corner, (width, _FOOTER), paint.PANEL)
    canvas.text((left + 12, top + 18), "Hand", 13, paint.DIM)
    if table.turn is not None:
        canvas.text((left + width - 12, top + 18), _rolls_left(table), 13, paint.DIM, "rm")
    for place, die in enumerate(table.hand):
        x = left + width / 2 + 54 * (place - 1)
        if table.question and table.question.die == place:
            canvas.box((x - 26, top + 34), (52, 52), None, paint.INK)
        _draw_die(canvas, (x, top + 60), 44, die.colour, die.value)
    canvas.text((left + 12, top + 110), "Supply", 13, paint.DIM)
    for place, (colour, number) in enumerate(table.supply.items()):
        centre = left + width - 88 + 32 * place, top + 110
        _draw_die(canvas, centre, 26, colour, None)
        canvas.text(centre, str(number), 14, paint.DARK, "mm")


def _draw_deck(
    canvas: Canvas, corner: Point, width: float, deck: Deck, label: str, colour: str
) -> None:
    left, top = corner
    canvas.box(corner, (width, _FOOTER), paint.PANEL, colour if deck.face_up else None)
    canvas.text((left + 12, top + 18), f"{label} card", 13, paint.DIM)
    unseen = f"{sum(card.unseen for card in deck.cards)} unseen" if deck.cards else "no deck"
    canvas.text((left + width - 12, top + 18), unseen, 13, paint.DIM, "rm")
    if deck.face_up:
        canvas.text((left + 12, top + 44), deck.face_up.name[: int(width / 10)], 16, colour)
        lines = textwrap.wrap(deck.face_up.description, int(width / 6.6), max_lines=4)
        for row, line in enumerate(lines):
            canvas.text((left + 12, top + 67 + 16 * row), line, 12)


DRAWING = Drawing(
    scene,
    text,
    picture,
    narrate,
    explain=explain,
    highlights={
        **{rf"(\d+ )?\b{colour}\b(?! card| deck)( [1-6]\b)?": colour for colour in COLOURS},
        **{rf"\[{colour[0].upper()}\d\]": f"reverse {colour}" for colour in COLOURS},
        **{rf"\({colour[0]}\d\)": f"bold {colour}" for colour in COLOURS},
        **{rf"(?<= ){colour[0]}[-\d](?= )": f"dim {colour}" for colour in COLOURS},
    },
)
