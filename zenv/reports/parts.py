"""A report is a sequence of parts. This module renders one as terminal text, or as HTML."""

import base64
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, TextIO

from zenv.reports import plots
from zenv.reports.tables import Table
from zenv.support.console import console
from zenv.support.wording import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2428; max-width: 68rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; }
footer { color: #5a676d; margin-top: 2rem; } img { max-width: 100%; display: block; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1rem; }
th, td { padding: .3rem .7rem; white-space: nowrap; } tr { border-bottom: 1px solid #e0e5e8; }
pre { background: #f4f6f7; padding: .7rem 1rem; overflow-x: auto; }
"""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Preformatted:
    """Text whose layout matters, such as a position."""

    text: str
    highlights: Mapping[str, str] = field(default_factory=dict)
    """Regular expressions, each with the style that a terminal gives to its matches."""
    indent: int = 0


@dataclass(frozen=True)
class Picture:
    """A plot. It is drawn only for a whole HTML page; elsewhere `as_text` stands in for it."""

    draw: Callable[[], "Figure"]
    description: str
    as_text: str = ""


Part = str | Heading | Table | Preformatted | Picture
"""A plain string is a paragraph. A table without rows is not shown."""


def print_report(parts: Iterable[Part], stream: TextIO) -> None:
    from rich.text import Text

    out = console(stream)
    for number, part in enumerate(filter(None, map(_without_picture, parts))):
        if number:
            out.print()
        match part:
            case Table():
                if part.title:
                    out.print(printable(f"{part.title}:\n"), soft_wrap=True)
                out.print(part)
            case Heading(text):
                out.print(printable(text), style="bold", soft_wrap=True)
            case Preformatted(text, highlights, indent):
                styled = Text(textwrap.indent(printable(text), " " * indent))
                for pattern, style in highlights.items():
                    styled.highlight_regex(pattern, style)
                out.print(styled, soft_wrap=True)
            case str():
                out.print(printable(part), soft_wrap=True)


def html_fragment(parts: Iterable[Part]) -> str:
    """For a notebook, which has styles of its own, and should not wait for plots."""
    return "\n".join(_html(part, "h4") for part in map(_without_picture, parts) if part)


def html_page(title: str, parts: Iterable[Part]) -> str:
    """One self-contained page, with its plots."""
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        *(_html(part, "h2") for part in parts if part),
        "<footer>Made by zenv.</footer></html>",
    ]
    return "\n".join(lines) + "\n"


def _without_picture(part: Part) -> Part:
    if isinstance(part, Picture):
        return part.as_text and Preformatted(part.as_text)
    return part


def _html(part: Part, heading_tag: str) -> str:
    match part:
        case Table():
            title = f"<p><b>{escape(part.title)}</b></p>" if part.title else ""
            return title + part._repr_html_()
        case Heading(text):
            return f"<{heading_tag}>{escape(text)}</{heading_tag}>"
        case Preformatted(text):
            return f"<pre>{escape(text)}</pre>"
        case Picture(draw, description):
            data = base64.b64encode(plots.png(draw())).decode()
            return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'
    return f"<p>{escape(part)}</p>"
