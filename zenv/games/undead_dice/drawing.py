"""Dice of the Undead as text and as a picture."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas, Point
from zenv.engine.phrases import counted, verdict
from zenv.games.undead_dice.details import DETAILS
from zenv.games.undead_dice.ring import COLOURS, SPACES
from zenv.games.undead_dice.scene import Board, Deck, Scene, Space, make_scene
from zenv.games.undead_dice.sentences import explain, narrate


def _headline(scene: Scene, names: Sequence[str]) -> str:
    if scene.turn is not None:
        return f"Round {scene.round}, first to {counted(scene.goal, 'brain')}"
    return verdict(scene.winners, names)


def _rolls_left(scene: Scene) -> str:
    return f"{counted(scene.rolls_left, 'roll')} left"


_TEXT_WIDTH = 78
_LABEL_WIDTH = 12


def text(scene: Scene, names: Sequence[str]) -> str:
    lines = [_headline(scene, names), "", *_board_lines(scene, names), ""]
    for label, words in _notes(scene).items():
        lines += textwrap.wrap(
            words,
            _TEXT_WIDTH,
            initial_indent=label.ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
        )
    if scene.question and scene.actor is not None:
        lines += ["", f"{names[scene.actor]}: {scene.question.prompt}"]
    return "\n".join(lines)


def _board_lines(scene: Scene, names: Sequence[str]) -> list[str]:
    """A heading, a line for each seat's ring and brains, and a legend."""
    width = max(map(len, [*names, "Space"]))
    numbers = "".join(f"{space:^4}" for space in range(SPACES))
    lines = [f"  {'Space':<{width}} {numbers} Brains"]
    for seat, board in enumerate(scene.boards):
        marker = ">" if seat == scene.turn else " "
        cells = "".join(map(_cell, board.spaces))
        lines.append(f"{marker} {names[seat]:<{width}} {cells} {board.brains}")
    lines.append(f"  {'':<{width}} [R1] filled, (r1) open; space 11 is next to space 0")
    return lines


def _notes(scene: Scene) -> dict[str, str]:
    """The supply, the cards and the hand in words, by their labels. What is absent is left out."""
    notes = {"Supply": ", ".join(f"{count} {colour}" for colour, count in scene.supply.items())}
    for label, deck in (("Green card", scene.green), ("Red card", scene.red)):
        if deck.face_up:
            notes[label] = f"{deck.face_up.name}: {deck.face_up.description}"
    if scene.red.cards:
        unseen = [f"{card.unseen} {card.name}" for card in scene.red.cards if card.unseen]
        notes["Red deck"] = ", ".join(unseen)
    if scene.hand:
        notes["Hand"] = f"{', '.join(map(str, scene.hand))} ({_rolls_left(scene)})"
    return notes


def _cell(space: Space) -> str:
    """A space as text: `[R1]` if filled, `(r1)` if open, and otherwise ` r1 `."""
    label = f"{space.colour[0]}{space.value or '-'}"
    if space.filled:
        return f"[{label.upper()}]"
    if space.open:
        return f"({label})"
    return f" {label} "


_DICE = {"red": paint.RED, "yellow": paint.YELLOW, "blue": paint.BLUE}
_SEGMENTS = {
    "red": "#5c2b2a",
    "orange": "#66421f",
    "yellow": "#5f5622",
    "green": "#2b5236",
    "blue": "#29455f",
    "purple": "#48325f",
}
_PIPS = {  # (across, down) from the centre of a die, in quarters of its width
    None: [],
    1: [(0, 0)],
    2: [(1, -1), (-1, 1)],
    3: [(1, -1), (-1, 1), (0, 0)],
    4: [(1, -1), (1, 1), (-1, 1), (-1, -1)],
    5: [(1, -1), (1, 1), (-1, 1), (-1, -1), (0, 0)],
    6: [(1, -1), (1, 1), (1, 0), (-1, 1), (-1, -1), (-1, 0)],
}

# In pixels. Each seat has a panel, and below those is a footer with the dice and the two decks.
_PANEL_WIDTH = 294
_PANEL_HEIGHT = 320
_GAP = 12
_TOP = 52
_FOOTER_HEIGHT = 132


def picture(scene: Scene, names: Sequence[str]) -> np.ndarray:
    columns = 3 if len(scene.boards) == 3 else 2
    rows = len(scene.boards) // columns
    width = 28 + columns * (_PANEL_WIDTH + _GAP)
    bottom = _TOP + rows * (_PANEL_HEIGHT + _GAP)  # of the seats' panels
    canvas = Canvas(width, bottom + _FOOTER_HEIGHT + 44)
    canvas.text((20, 28), "Dice of the Undead", 20, paint.ACCENT)
    canvas.text((width - 20, 28), _headline(scene, names)[:48], 15, paint.DIM, "rm")
    for seat, name in enumerate(names):
        row, column = divmod(seat, columns)
        corner = 20 + column * (_PANEL_WIDTH + _GAP), _TOP + row * (_PANEL_HEIGHT + _GAP)
        _draw_seat(canvas, corner, scene, seat, name)

    third = (width - 40 - 2 * _GAP) / 3
    _draw_dice(canvas, (20, bottom), third, scene)
    _draw_deck(canvas, (20 + third + _GAP, bottom), third, scene.green, "Green", paint.GREEN)
    _draw_deck(canvas, (20 + 2 * (third + _GAP), bottom), third, scene.red, "Red", paint.RED)
    if scene.question and scene.actor is not None:
        prompt = f"{names[scene.actor][:18]}: {scene.question.prompt}"
        canvas.text((20, bottom + _FOOTER_HEIGHT + 22), prompt)
    return canvas.pixels()


def _draw_seat(canvas: Canvas, corner: Point, scene: Scene, seat: int, name: str) -> None:
    """Draw one seat's panel: its name, a dot for each brain of the goal, and its ring."""
    left, top = corner
    board = scene.boards[seat]
    is_marked = seat == scene.turn or seat in scene.winners
    edge = paint.ACCENT if is_marked else None
    canvas.box(corner, (_PANEL_WIDTH, _PANEL_HEIGHT), paint.PANEL, edge)
    canvas.text((left + 14, top + 20), name[:18], 15)
    for brain in range(scene.goal):
        centre = left + _PANEL_WIDTH - 4 - 16 * (scene.goal - brain), top + 20
        canvas.oval(centre, (6, 6), paint.ACCENT if brain < board.brains else paint.EDGE)

    offered = []
    if scene.question and scene.question.board == seat:
        offered = [answer.space for answer in scene.question.answers]
    ring_centre = left + _PANEL_WIDTH / 2, top + _PANEL_WIDTH / 2 + 24
    _draw_segments(canvas, ring_centre, board)
    _draw_spaces(canvas, ring_centre, board, offered)
    _draw_cogwheel(canvas, ring_centre, board)


def _on_ring(centre: Point, space: float, radius: float) -> Point:
    """The point `radius` pixels from the centre, towards a space. Segment 0 is at the top."""
    x, y = centre
    angle = (space - 0.5) * math.tau / SPACES
    return x + radius * math.sin(angle), y - radius * math.cos(angle)


def _draw_segments(canvas: Canvas, centre: Point, board: Board) -> None:
    """Draw the ring's six coloured arcs, each behind two spaces."""
    for first in range(0, SPACES, 2):
        arc = np.linspace(first - 0.48, first + 1.48, 16).tolist()
        outer_edge = [_on_ring(centre, space, 132) for space in arc]
        inner_edge = [_on_ring(centre, space, 66) for space in reversed(arc)]
        canvas.polygon(outer_edge + inner_edge, _SEGMENTS[board.spaces[first].segment])


def _draw_spaces(canvas: Canvas, centre: Point, board: Board, offered: list[int | None]) -> None:
    """Draw each space as a die, an open slot or a dot, with a frame if it is `offered`."""
    for number, space in enumerate(board.spaces):
        x, y = _on_ring(centre, number, 105)
        colour = _DICE[space.colour]
        if number in offered:
            canvas.box((x - 20, y - 20), (40, 40), None, paint.INK)
        if space.filled:
            _draw_die(canvas, (x, y), 32, space.colour, space.value)
        elif space.open:
            canvas.box((x - 15, y - 15), (30, 30), paint.DARK, colour, 5)
            canvas.text((x, y), str(space.value), 16, colour, "mm")
        else:
            canvas.oval((x, y), (5, 5), colour)
        canvas.text(_on_ring(centre, number, 75), str(number), 10, paint.INK, "mm")


def _draw_cogwheel(canvas: Canvas, centre: Point, board: Board) -> None:
    """Draw the wheel inside the ring, and once the board is started, each segment's value."""
    tooth = ((-0.34, 53), (-0.18, 62), (0.18, 62), (0.34, 53))  # (offset in spaces, radius)
    outline = [
        _on_ring(centre, space + offset, radius)
        for space in range(SPACES)
        for offset, radius in tooth
    ]
    canvas.polygon(outline, paint.DIM if board.cogwheel else paint.EDGE)
    canvas.oval(centre, (14, 14), paint.PANEL)
    if board.cogwheel:
        for first in range(0, SPACES, 2):
            value = str(board.spaces[first].value)
            canvas.text(_on_ring(centre, first + 0.5, 36), value, 17, paint.DARK, "mm")


def _draw_die(canvas: Canvas, centre: Point, size: float, colour: str, value: int | None) -> None:
    """Draw a die with its pips. Without a value, it is blank."""
    x, y = centre
    canvas.box((x - size / 2, y - size / 2), (size, size), _DICE[colour], radius=round(size / 6))
    for across, down in _PIPS[value]:
        pip = x + across * size / 4, y + down * size / 4
        canvas.oval(pip, (size / 11, size / 11), paint.DARK)


def _draw_dice(canvas: Canvas, corner: Point, width: float, scene: Scene) -> None:
    """Draw the footer's panel with the hand and the supply. The die in question gets a frame."""
    left, top = corner
    canvas.box(corner, (width, _FOOTER_HEIGHT), paint.PANEL)
    canvas.text((left + 12, top + 18), "Hand", 13, paint.DIM)
    if scene.turn is not None:
        canvas.text((left + width - 12, top + 18), _rolls_left(scene), 13, paint.DIM, "rm")
    for place, die in enumerate(scene.hand):
        x = left + width / 2 + 54 * (place - 1)
        if scene.question and scene.question.die == place:
            canvas.box((x - 26, top + 34), (52, 52), None, paint.INK)
        _draw_die(canvas, (x, top + 60), 44, die.colour, die.value)
    canvas.text((left + 12, top + 110), "Supply", 13, paint.DIM)
    for place, (colour, number) in enumerate(scene.supply.items()):
        centre = left + width - 88 + 32 * place, top + 110
        _draw_die(canvas, centre, 26, colour, None)
        canvas.text(centre, str(number), 14, paint.DARK, "mm")


def _draw_deck(
    canvas: Canvas, corner: Point, width: float, deck: Deck, label: str, colour: str
) -> None:
    """Draw the footer's panel for one deck: how many cards are unseen, and the one face up."""
    left, top = corner
    canvas.box(corner, (width, _FOOTER_HEIGHT), paint.PANEL, colour if deck.face_up else None)
    canvas.text((left + 12, top + 18), f"{label} card", 13, paint.DIM)
    unseen = f"{sum(card.unseen for card in deck.cards)} unseen" if deck.cards else "no deck"
    canvas.text((left + width - 12, top + 18), unseen, 13, paint.DIM, "rm")
    if deck.face_up:
        canvas.text((left + 12, top + 44), deck.face_up.name[: int(width / 10)], 16, colour)
        lines = textwrap.wrap(deck.face_up.description, int(width / 6.6), max_lines=4)
        for row, line in enumerate(lines):
            canvas.text((left + 12, top + 67 + 16 * row), line, 12)


DRAWING = Drawing(
    make_scene,
    text,
    picture,
    narrate,
    explain=explain,
    details=DETAILS,
    highlights={
        **{rf"(\d+ )?\b{colour}\b(?! card| deck)( [1-6]\b)?": colour for colour in COLOURS},
        **{rf"\[{colour[0].upper()}\d\]": f"reverse {colour}" for colour in COLOURS},
        **{rf"\({colour[0]}\d\)": f"bold {colour}" for colour in COLOURS},
        **{rf"(?<= ){colour[0]}[-\d](?= )": f"dim {colour}" for colour in COLOURS},
    },
)
