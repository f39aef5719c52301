"""One style for every plot. Figures are made without pyplot, so no window or backend is needed."""

import functools
import io
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from zenv.errors import ZenvWarning
from zenv.support.checking import choice
from zenv.support.paths import StrPath
from zenv.support.writing import MARK, Purpose, atomic, require_writable

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness; brown replaces their yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8c6d31")
MUTED = "#9aa5ab"

_PICTURE = Purpose("a plot", rb"\A(\x89PNG|%PDF|<\?xml).*" + MARK.encode())
_CJK_FONTS = re.compile("CJK|YaHei|Malgun|Yu Gothic|PingFang|Hiragino|WenQuanYi|Droid Sans Fall")


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (7, 4)
) -> tuple["Figure", Any]:
    """A figure and a flat array of its axes."""
    from matplotlib.figure import Figure

    picture = Figure(figsize=size, dpi=130, layout="constrained")
    # Without this, a notebook shows a figure only once pyplot has been used.
    vars(picture)["_repr_png_"] = functools.partial(png, picture, dpi=80)
    axes = picture.subplots(rows, columns, squeeze=False).ravel()
    for each in axes:
        each.set_prop_cycle(color=COLOURS)
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e6eaec", linewidth=0.8)
        each.set_axisbelow(True)
    return picture, axes


def as_percent(axis: "Axis") -> None:
    """Label an axis of fractions with percentages."""
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1))


def literal(text: str) -> str:
    """Escape a user's text, since Matplotlib reads what is between dollar signs as a formula."""
    return text.replace("$", r"\$")


def label(name: str, limit: int = 28) -> str:
    """A name or path that fits beside an axis. A long one keeps its end, which differs most."""
    if len(name) > limit:
        kept = limit - 1
        name = f"…{name[-kept:]}"
    return literal(name)


def check_path(path: StrPath, overwrite: bool = False) -> str:
    """Check that a picture can be written there, and return the format that its suffix names."""
    require_writable(path, overwrite, _PICTURE)
    kind = Path(path).suffix.removeprefix(".") or "png"
    return choice("kind of picture", kind, ("png", "svg", "pdf"))


def save(picture: "Figure", path: StrPath, overwrite: bool = False) -> None:
    """Write a figure atomically, in the format that the path's suffix names."""
    kind = check_path(path, overwrite)
    with atomic(path) as draft:
        render(picture, draft, kind, metadata={"Software" if kind == "png" else "Creator": MARK})


def png(picture: "Figure", **settings: Any) -> bytes:
    """A figure as the bytes of a PNG file. `settings` are for `savefig`."""
    stream = io.BytesIO()
    render(picture, stream, "png", metadata={"Software": None}, **settings)
    return stream.getvalue()


def render(picture: "Figure", target: Path | BinaryIO, kind: str, **settings: Any) -> None:
    """`savefig`, in which labels that Matplotlib's own font lacks use the system's CJK fonts."""
    from matplotlib.font_manager import fontManager
    from matplotlib.text import Text

    installed = sorted({font.name for font in fontManager.ttflist if _CJK_FONTS.search(font.name)})
    for text in picture.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(["DejaVu Sans", *installed])
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        picture.savefig(target, format=kind, **settings)
    if any("Glyph" in str(each.message) for each in caught):
        message = "no installed font has every character of the plot's labels; try Noto Sans CJK"
        warnings.warn(message, ZenvWarning, stacklevel=2)
