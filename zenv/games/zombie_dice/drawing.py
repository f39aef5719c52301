"""Zombie Dice as text and as a picture."""

import math
from collections.abc import Sequence

import numpy as np

from zenv.engine import Drawing
from zenv.engine import canvas as paint
from zenv.engine.canvas import Canvas
from zenv.engine.phrases import counted, verdict
from zenv.games.zombie_dice.rules import COLOURS
from zenv.games.zombie_dice.scene import Scene, explain, make_scene, narrate


def headline(scene: Scene, names: Sequence[str]) -> str:
    return verdict(scene.winners, names) if scene.actor is None else scene.aim


def _short_headline(scene: Scene, names: Sequence[str]) -> str:
    """The first line of the `ansi` rendering, which the environment's id fixes."""
    if scene.actor is None:
        return verdict(scene.winners, names)
    if scene.tie_break:
        return "Tie-break"
    return "Last round" if max(scene.scores) >= scene.goal else f"First to {scene.goal} brains"


def text(scene: Scene, names: Sequence[str]) -> str:
    def by_colour(dice: list[str]) -> str:
        return ", ".join(f"{dice.count(colour)} {colour}" for colour in COLOURS if colour in dice)

    lines = [_short_headline(scene, names)]
    width = max(map(len, names))
    for seat, score in enumerate(scene.scores):
        marker = ">" if seat == scene.actor else " "
        note = f"  +{scene.turn_brains} at stake" if seat == scene.actor else ""
        lines.append(f"{marker} {names[seat]:<{width}} {score:>3}{note}")
    if scene.actor is not None:
        rows = {
            "Rolled": ", ".join(map(str, scene.rolled)),
            "Brains": by_colour(scene.brains),
            "Footprints": by_colour(scene.footprints),
            "Shotguns": by_colour(scene.shotguns),
            "Cup": by_colour(scene.cup),
        }
        lines += ["", *(f"{label:<11}{dice or 'none'}" for label, dice in rows.items())]
    return "\n".join(lines)


_PAINT = {"green": paint.GREEN, "yellow": paint.YELLOW, "red": paint.RED}


def picture(scene: Scene, names: Sequence[str]) -> np.ndarray:
    canvas = Canvas(640, 400)
    canvas.text((20, 28), "Zombie Dice", 20, paint.ACCENT)
    canvas.text((620, 28), headline(scene, names), 15, paint.DIM, "rm")
    _draw_scores(canvas, scene, names)

    _draw_last_roll(canvas, scene)
    _draw_shelf(canvas, 0, "Brains", scene.brains, face="brain")
    _draw_shelf(canvas, 1, "Shotguns", scene.shotguns, face="shotgun")
    _draw_shelf(canvas, 2, "Cup", scene.cup, face="")
    return canvas.pixels()


def _draw_last_roll(canvas: Canvas, scene: Scene) -> None:
    canvas.box((236, 56), (384, 132), paint.PANEL)
    canvas.text((250, 74), "Last roll", 13, paint.DIM)
    canvas.text((606, 74), f"{counted(scene.turn_brains, 'brain')} this turn", 13, paint.INK, "rm")
    for place, die in enumerate(scene.rolled):
        _draw_die(canvas, 332 + 96 * place, 132, 76, die.colour, die.face)


def _draw_shelf(canvas: Canvas, row: int, label: str, colours: list[str], face: str) -> None:
    """Draw a labelled row of small dice, which all show one face."""
    top = 198 + 63 * row
    canvas.box((236, top), (384, 56), paint.PANEL)
    canvas.text((250, top + 12), label, 12, paint.DIM)
    for place, colour in enumerate(colours):
        _draw_die(canvas, 262 + 27.6 * place, top + 36, 24, colour, face)


def _draw_scores(canvas: Canvas, scene: Scene, names: Sequence[str]) -> None:
    """Draw a panel for each seat, with its name, its score and a bar towards the goal."""
    for seat, score in enumerate(scene.scores):
        top = 56 + 41 * seat
        ink = paint.DIM if scene.out[seat] else paint.INK
        is_marked = seat == scene.actor or seat in scene.winners
        canvas.box((20, top), (204, 37), paint.PANEL, paint.ACCENT if is_marked else None)
        canvas.text((32, top + 15), names[seat][:18], 14, ink)
        canvas.text((212, top + 15), str(score), 16, ink, "rm")
        canvas.line([(32, top + 29), (212, top + 29)], paint.EDGE, 3)
        if score:
            reach = 32 + 180 * min(1, score / scene.goal)
            canvas.line([(32, top + 29), (reach, top + 29)], paint.ACCENT, 3)


def _draw_die(canvas: Canvas, x: float, y: float, size: float, colour: str, face: str) -> None:
    """Draw a die centred on (x, y). With no face, it shows the first letter of its colour."""
    fill = _PAINT[colour]
    unit = size / 10
    canvas.box((x - size / 2, y - size / 2), (size, size), fill, radius=round(size / 6))
    if face == "brain":
        _draw_brain(canvas, x, y, unit, fill)
    elif face == "footprint":
        _draw_footprints(canvas, x, y, unit)
    elif face == "shotgun":
        _draw_blast(canvas, x, y, unit)
    else:
        canvas.text((x, y), colour[0].upper(), size / 2, paint.DARK, "mm")


def _draw_brain(canvas: Canvas, x: float, y: float, unit: float, background: str) -> None:
    """Draw three round lobes on either side of a cleft. `unit` is a tenth of the die's width."""
    for side in (-1, 1):
        for across, down, radius in ((1.1, -1.5, 1.4), (2.1, -0.1, 1.5), (1.3, 1.4, 1.5)):
            centre = x + side * across * unit, y + down * unit
            canvas.oval(centre, (radius * unit, radius * unit), paint.DARK)
    canvas.line([(x, y - 3 * unit), (x, y + 3 * unit)], background, unit / 2.5)


def _draw_footprints(canvas: Canvas, x: float, y: float, unit: float) -> None:
    """Draw two feet, each as a sole and a heel."""
    for across, down in ((-1.5, 0.8), (1.5, -0.8)):
        foot_x, foot_y = x + across * unit, y + down * unit
        canvas.oval((foot_x, foot_y - 0.9 * unit), (1.05 * unit, 1.7 * unit), paint.DARK)
        canvas.oval((foot_x, foot_y + 1.9 * unit), (0.8 * unit, 0.8 * unit), paint.DARK)


def _draw_blast(canvas: Canvas, x: float, y: float, unit: float) -> None:
    """Draw a shotgun's blast, as a star."""
    spikes = 9
    outline = []
    for corner in range(2 * spikes):
        is_tip = corner % 2 == 1
        radius = (3.9 if is_tip else 1.7) * unit
        angle = corner * math.pi / spikes
        outline.append((x + radius * math.sin(angle), y + radius * math.cos(angle)))
    canvas.polygon(outline, paint.DARK)


DRAWING = Drawing(
    make_scene,
    text,
    picture,
    narrate,
    explain=explain,
    headline=headline,
    highlights={rf"(\d+ )?\b{colour}\b( brain| footprint| shotgun)?": colour for colour in COLOURS},
)
