"""A small drawing surface for `rgb_array` pictures."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

BACKGROUND, PANEL, EDGE = "#161a1d", "#232a2e", "#3c474d"
INK, DIM, ACCENT, DARK = "#eef1ea", "#98a5a3", "#b6e354", "#14171a"
RED, YELLOW, GREEN, BLUE = "#e2574c", "#f2c744", "#58b368", "#5b9bd5"

Point = tuple[float, float]

_SCALE = 2  # Pillow does not smooth edges, so draw large and shrink
_EDGE_WIDTH = 2 * _SCALE


@functools.cache
def _font(size: float) -> Any:  # Pillow's font, whose import is delayed
    from PIL import ImageFont

    return ImageFont.load_default(size * _SCALE)


class Canvas:
    """Coordinates are pixels from the top left."""

    def __init__(self, width: int, height: int) -> None:
        from PIL import Image, ImageDraw

        self._image = Image.new("RGB", (width * _SCALE, height * _SCALE), BACKGROUND)
        self._pen = ImageDraw.Draw(self._image)

    def box(
        self, corner: Point, size: Point, fill: str | None, edge: str | None = None, radius: int = 8
    ) -> None:
        """A rounded rectangle, from its top left corner. `fill` and `edge` are colours."""
        left, top = corner
        width, height = size
        corners = _scaled(corner, (left + width, top + height))
        self._pen.rounded_rectangle(corners, radius * _SCALE, fill, edge, _EDGE_WIDTH)

    def oval(self, centre: Point, radii: Point, fill: str | None, edge: str | None = None) -> None:
        x, y = centre
        across, down = radii
        corners = _scaled((x - across, y - down), (x + across, y + down))
        self._pen.ellipse(corners, fill, edge, _EDGE_WIDTH)

    def polygon(self, points: Sequence[Point], fill: str | None, edge: str | None = None) -> None:
        self._pen.polygon(_scaled(*points), fill, edge, _SCALE)

    def line(self, points: Sequence[Point], colour: str, width: float = 2) -> None:
        self._pen.line(_scaled(*points), colour, round(width * _SCALE), joint="curve")

    def text(
        self, at: Point, text: str, size: float = 14, colour: str = INK, anchor: str = "lm"
    ) -> None:
        """`anchor` is Pillow's: left, middle or right, then top, middle or baseline."""
        self._pen.text(_scaled(at)[0], text, colour, _font(size), anchor)

    def pixels(self) -> np.ndarray:
        """The finished picture, as uint8 `[height, width, 3]`."""
        return np.array(self._image.reduce(_SCALE))


def _scaled(*points: Point) -> list[Point]:
    return [(x * _SCALE, y * _SCALE) for x, y in points]


def text_picture(text: str) -> np.ndarray:
    """The picture of a game that has no drawing of its own."""
    lines = text.splitlines()
    line_height = 24
    canvas = Canvas(640, 32 + line_height * len(lines))
    for number, line in enumerate(lines):
        canvas.text((20, 28 + line_height * number), line)
    return canvas.pixels()
