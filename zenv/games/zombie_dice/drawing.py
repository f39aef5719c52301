"""Zombie Dice as text, as a picture, and as sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zenv.engine import Drawing, Event, Record
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.engine.state import RUNNING
from zenv.games.zombie_dice.rules import (
    BRAIN,
    COLOURS,
    FACE_NAMES,
    FOOTPRINT,
    FULL_CUP,
    SHOTGUN,
    Happened,
)


@dataclass(frozen=True)
class Die:
    colour: str
    face: str

    def __str__(self) -> str:
        return f"{self.colour} {self.face}"


@dataclass(frozen=True)
class Scene:
    """Dice are listed by the names of their colours."""

    goal: int
    scores: list[int]
    out: list[bool]
    tie_break: bool
    actor: int | None
    winners: list[int]
    turn_brains: int
    cup: list[str]
    rolled: list[Die]
    brains: list[str]
    footprints: list[str]
    shotguns: list[str]


def scene(s: Record, options: Any) -> Scene:
    def dice(counts: np.ndarray) -> list[str]:
        return np.repeat(COLOURS, counts).tolist()

    rolled = zip(s.rolled_colours, s.rolled_faces, strict=True)
    on_the_table = s.showing.sum() + s.cup.sum() == sum(FULL_CUP) and s.showing.any()
    return Scene(
        goal=int(s.goal),
        scores=s.score[: s.players].tolist(),
        out=s.out[: s.players].astype(bool).tolist(),
        tie_break=bool(s.tie_break),
        actor=int(s.actor) if s.ending == RUNNING else None,
        winners=np.flatnonzero(s.won).tolist(),
        turn_brains=int(s.turn_brains),
        cup=dice(s.cup),
        rolled=[Die(COLOURS[colour], FACE_NAMES[face]) for colour, face in rolled if on_the_table],
        brains=dice(s.showing[BRAIN]),
        footprints=dice(s.showing[FOOTPRINT]),
        shotguns=dice(s.showing[SHOTGUN]),
    )


def _headline(table: Scene, names: Sequence[str]) -> str:
    if table.actor is None:
        winners = " and ".join(names[seat] for seat in table.winners)
        return f"Won by {winners}" if winners else "Out of turns"
    if table.tie_break:
        return "Tie-break"
    return "Last round" if max(table.scores) >= table.goal else f"First to {table.goal} brains"


def _brains(count: int) -> str:
    return f"{count} brain" if count == 1 else f"{count} brains"


def text(table: Scene, names: Sequence[str]) -> str:
    def counted(dice: list[str]) -> str:
        return ", ".join(f"{dice.count(colour)} {colour}" for colour in COLOURS if colour in dice)

    lines = [_headline(table, names)]
    width = max(map(len, names))
    for seat, score in enumerate(table.scores):
        marker = ">" if seat == table.actor else " "
        note = f"  +{table.turn_brains} at stake" if seat == table.actor else ""
        lines.append(f"{marker} {names[seat]:<{width}} {score:>3}{note}")
    if table.actor is not None:
        rows = {
            "Rolled": ", ".join(map(str, table.rolled)),
            "Brains": counted(table.brains),
            "Footprints": counted(table.footprints),
            "Shotguns": counted(table.shotguns),
            "Cup": counted(table.cup),
        }
        lines += ["", *(f"{label:<11}{dice or 'none'}" for label, dice in rows.items())]
    return "\n".join(lines)


def narrate(event: Event, names: Sequence[str], options: Any) -> str:
    name, number = names[event.seat], event.values[0]
    match event.kind:
        case Happened.TURN:
            return f"{name} takes the cup."
        case Happened.REFILL:
            return "The cup is short, so the brain dice go back in. They still count."
        case Happened.ROLL:
            return f"{name} rolls {', '.join(map(str, scene(event.state, options).rolled))}."
        case Happened.BUST:
            return f"Three shotguns: {name} loses {_brains(number)}."
        case Happened.BANK:
            return f"{name} banks {_brains(number)}."
        case Happened.TIE:
            return "The leaders are level, and play another round."
        case Happened.WIN:
            return f"{name} wins with {_brains(event.state.score[event.seat])}."
    return ""  # a draw is told with its roll


_PAINT = {"green": paint.GREEN, "yellow": paint.YELLOW, "red": paint.RED}


def picture(table: Scene, names: Sequence[str]) -> np.ndarray:
    canvas = Canvas(640, 400)
    canvas.text((20, 28), "Zombie Dice", 20, paint.ACCENT)
    canvas.text((620, 28), _headline(table, names), 15, paint.DIM, "rm")
    _draw_scores(canvas, table, names)

    canvas.box((236, 56), (384, 132), paint.PANEL)
    canvas.text((250, 74), "Last roll", 13, paint.DIM)
    canvas.text((606, 74), f"{_brains(table.turn_brains)} this turn", 13, paint.INK, "rm")
    for place, die in enumerate(table.rolled):
        _draw_die(canvas, 332 + 96 * place, 132, 76, die.colour, die.face)

    shelves = [("Brains", table.brains, "brain"), ("Shotguns", table.shotguns, "shotgun")]
    for row, (label, dice, face) in enumerate([*shelves, ("Cup", table.cup, "")]):
        top = 198 + 63 * row
        canvas.box((236, top), (384, 56), paint.PANEL)
        canvas.text((250, top + 12), label, 12, paint.DIM)
        for place, colour in enumerate(dice):
            _draw_die(canvas, 262 + 27.6 * place, top + 36, 24, colour, face)
    return canvas.pixels()


def _draw_scores(canvas: Canvas, table: Scene, names: Sequence[str]) -> None:
    for seat, score in enumerate(table.scores):
        top, ink = 56 + 41 * seat, paint.DIM if table.out[seat] else paint.INK
        marked = seat == table.actor or seat in table.winners
        canvas.box((20, top), (204, 37), paint.PANEL, paint.ACCENT if marked else None)
        canvas.text((32, top + 15), names[seat][:18], 14, ink)
        canvas.text((212, top + 15), str(score), 16, ink, "rm")
        canvas.line([(32, top + 29), (212, top + 29)], paint.EDGE, 3)
        if score:
            reach = 32 + 180 * min(1, score / table.goal)
            canvas.line([(32, top + 29), (reach, top + 29)], paint.ACCENT, 3)


def _draw_die(canvas: Canvas, x: float, y: float, size: float, colour: str, face: str) -> None:
    fill, unit = _PAINT[colour], size / 10
    canvas.box((x - size / 2, y - size / 2), (size, size), fill, radius=round(size / 6))
    if face == "brain":
        for side in (-1, 1):
            for across, down, radius in ((1.1, -1.5, 1.4), (2.1, -0.1, 1.5), (1.3, 1.4, 1.5)):
                centre = x + side * across * unit, y + down * unit
                canvas.oval(centre, (radius * unit, radius * unit), paint.DARK)
        canvas.line([(x, y - 3 * unit), (x, y + 3 * unit)], fill, unit / 2.5)
    elif face == "footprint":
        for across, down in ((-1.5, 0.8), (1.5, -0.8)):
            left, top = x + across * unit, y + down * unit
            canvas.oval((left, top - 0.9 * unit), (1.05 * unit, 1.7 * unit), paint.DARK)
            canvas.oval((left, top + 1.9 * unit), (0.8 * unit, 0.8 * unit), paint.DARK)
    elif face == "shotgun":
        spikes = [((3.9 if k % 2 else 1.7) * unit, k * math.pi / 9) for k in range(18)]
        canvas.polygon([(x + r * math.sin(a), y + r * math.cos(a)) for r, a in spikes], paint.DARK)
    else:
        canvas.text((x, y), colour[0].upper(), size / 2, paint.DARK, "mm")


DRAWING = Drawing(
    scene,
    text,
    picture,
    narrate,
    highlights={rf"(\d+ )?\b{colour}\b( brain| footprint| shotgun)?": colour for colour in COLOURS},
)
