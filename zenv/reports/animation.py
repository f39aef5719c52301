"""A sequence of pictures as a GIF, or as a player that a notebook shows."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from zenv.support.paths import StrPath
from zenv.support.writing import MARK, Purpose, atomic, require_writable

_GIF = Purpose("a GIF", rb"\AGIF.*" + MARK.encode())

# The controls are inline handlers, so that several players on one page share no name.
_PLAYER = """<div>{frames}<div style="display:flex;gap:1em;align-items:center">
<button onclick="const bar = this.nextElementSibling, stop = () => {{
    this.timer = clearInterval(this.timer); this.textContent = 'Play'; }};
  if (this.timer) return stop();
  if (bar.value == bar.max) {{ bar.value = 0; bar.oninput(); }}
  this.textContent = 'Pause';
  this.timer = setInterval(() => {{
    bar.stepUp(); bar.oninput(); if (bar.value == bar.max) stop();
  }}, {milliseconds})">Play</button>
<input type="range" aria-label="Move" value="0" max="{last}" style="width:24em"
  oninput="this.parentNode.parentNode.querySelectorAll('figure').forEach(
    (frame, number) => frame.style.display = number == this.value ? '' : 'none')">
</div></div>"""


@dataclass(frozen=True, repr=False)
class Animation:
    """Pictures with captions. A notebook shows them with a slider and a Play button."""

    frames: Sequence[np.ndarray]
    """Each is uint8 `[height, width, 3]`."""
    captions: Sequence[str]
    seconds: float
    """How long each frame is shown."""

    def save_gif(self, path: StrPath, overwrite: bool = False) -> None:
        """Write a GIF that loops, and rests three times as long on its last frame."""
        images = self._images()
        milliseconds = [round(1000 * self.seconds) for _ in images]
        milliseconds[-1] = round(3000 * self.seconds)
        require_writable(path, overwrite, _GIF)
        with atomic(path) as draft:
            images[0].save(
                draft,
                "GIF",
                save_all=True,
                append_images=images[1:],
                duration=milliseconds if len(images) > 1 else milliseconds[0],
                loop=0,
                comment=MARK,
            )

    def _images(self) -> list[Any]:
        """Pillow images with a palette, which makes these flat drawings several times smaller."""
        from PIL import Image

        octree = Image.Quantize.FASTOCTREE
        return [Image.fromarray(frame).quantize(64, octree) for frame in self.frames]

    def __repr__(self) -> str:
        return "\n".join(self.captions)

    def _repr_html_(self) -> str:
        figures = []
        for number, (image, caption) in enumerate(zip(self._images(), self.captions, strict=True)):
            figures.append(_html_figure(image, caption, is_shown=number == 0))
        return _PLAYER.format(
            frames="".join(figures),
            last=len(figures) - 1,
            milliseconds=round(1000 * self.seconds),
        )


def _html_figure(image: Any, caption: str, is_shown: bool) -> str:
    """A `<figure>` element with a Pillow image embedded in it."""
    png = io.BytesIO()
    image.save(png, "PNG")
    data = base64.b64encode(png.getvalue()).decode()
    display = "" if is_shown else "display:none"
    return (
        f'<figure style="margin:0;{display}"><img alt="The table" '
        f'src="data:image/png;base64,{data}">'
        f'<figcaption style="min-height:3em">{escape(caption)}</figcaption></figure>'
    )
