"""The parts that reports share: a self-contained HTML page, and text that is safe in a CSV."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2428; max-width: 68rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; }
h1 { margin-bottom: 0; } h1 + p, footer { color: #5a676d; } footer { margin-top: 2rem; }
.wide { overflow-x: auto; } img { max-width: 100%; display: block; margin: 1rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: right; white-space: nowrap; }
tr { border-bottom: 1px solid #e0e5e8; } .text { text-align: left; }
pre { background: #fbf1e8; padding: .7rem 1rem; white-space: pre-wrap; }
"""


def html_page(title: str, parts: Iterable[str], footer: str) -> str:
    """`parts` are HTML, and the others text."""
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        *parts,
        f"<footer>{escape(footer)}</footer></html>",
    ]
    return "\n".join(lines) + "\n"


def html_table(table: Sequence[Sequence[str]], text_columns: int = 2) -> str:
    """Headings, then rows. The first `text_columns` are set left, and numbers right."""

    def row(cells: Sequence[str], tag: str) -> str:
        tags = [f'{tag} class="text"'] * text_columns + [tag] * len(cells)
        return "".join(f"<{a}>{escape(cell)}</{tag}>" for a, cell in zip(tags, cells, strict=False))

    rows = [row(table[0], "th"), *(row(cells, "td") for cells in table[1:])]
    body = "\n".join(f"<tr>{each}</tr>" for each in rows)
    return f'<div class="wide"><table>{body}</table></div>'


def html_image(figure: "Figure", description: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'


def inert(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
