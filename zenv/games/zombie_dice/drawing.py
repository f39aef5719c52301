"""Zombie Dice as text and as a picture."""

import math
from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.engine.phrases import counted, verdict
from zenv.games.zombie_dice.rules import COLOURS
from zenv.games.zombie_dice.scene import Scene, explain, narrate, scene


def headline(table: Scene, names: Sequence[str]) -> str:
    return verdict(table.winners, names) if table.actor is None else table.aim


def _short_headline(table: Scene, names: Sequence[str]) -> str:
    """The first line of the `ansi` rendering, which the environment's id fixes."""
    if table.actor is None:
        return verdict(table.winners, names)
    if table.tie_break:
        return "Tie-break"
    return "Last round" if max(table.scores) >= table.goal else f"First to {table.goal} brains"


def text(table: Scene, names: Sequence[str]) -> str:
    def by_colour(dice: list[str]) -> str:
        return ", ".join(f"{dice.count(colour)} {colour}" for colour in COLOURS if colour in dice)

    lines = [_short_headline(table, names)]
    width = max(map(len, names))
    for seat, score in enumerate(table.scores):
        marker = ">" if seat == table.actor else " "
        note = f"  +{table.turn_brains} at stake" if seat == table.actor else ""
        lines.append(f"{marker} {names[seat]:<{width}} {score:>3}{note}")
    if table.actor is not None:
        rows = {
            "Rolled": ", ".join(map(str, table.rolled)),
            "Brains": by_colour(table.brains),
            "Footprints": by_colour(table.footprints),
            "Shotguns": by_colour(table.shotguns),
            "Cup": by_colour(table.cup),
        }
        lines += ["", *(f"{label:<11}{dice or 'none'}" for label, dice in rows.items())]
    return "\n".join(lines)


_PAINT = {"green": paint.GREEN, "yellow": paint.YELLOW, "red": paint.RED}


def picture(table: Scene, names: Sequence[str]) -> np.ndarray:
    canvas = Canvas(640, 400)
    canvas.text((20, 28), "Zombie Dice", 20, paint.ACCENT)
    canvas.text((620, 28), headline(table, names), 15, paint.DIM, "rm")
    _draw_scores(canvas, table, names)

    canvas.box((236, 56), (384, 132), paint.PANEL)
    canvas.text((250, 74), "Last roll", 13, paint.DIM)
    canvas.text((606, 74), f"{counted(table.turn_brains, 'brain')} this turn", 13, paint.INK, "rm")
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
    """Draw a die centred on (x, y). With no face, it shows the first letter of its colour."""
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
    explain=explain,
    headline=headline,
    highlights={rf"(\d+ )?\b{colour}\b( brain| footprint| shotgun)?": colour for colour in COLOURS},
)
