"""A report is a sequence of parts. This module renders one as terminal text, or as HTML."""

import base64
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, TextIO

from zenv.reports import plots
from zenv.reports.tables import Table
from zenv.support.console import console
from zenv.support.wording import printable
from zenv.support.writing import MARK, Purpose

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FOOTER = f"<footer>{MARK}.</footer></html>"
PAGE = Purpose("a report", re.escape(_FOOTER).encode() + rb"\s*\Z")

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
    """Print the parts, with a blank line between each two, and text in place of pictures."""
    from rich.text import Text

    out = console(stream)
    for number, part in enumerate(_without_pictures(parts)):
        if number > 0:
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
    """HTML for a notebook: without styles, as it has its own, and without plots, which are slow."""
    return "\n".join(_html(part, "h4") for part in _without_pictures(parts))


def html_page(title: str, parts: Iterable[Part]) -> str:
    """One self-contained page, with its plots."""
    lines = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        *(_html(part, "h2") for part in parts if part),
        _FOOTER,
    ]
    return "\n".join(lines) + "\n"


def _without_pictures(parts: Iterable[Part]) -> Iterator[Part]:
    """Yield the parts that are not empty. A picture is replaced by its text, if it has any."""
    for part in parts:
        if isinstance(part, Picture):
            if part.as_text:
                yield Preformatted(part.as_text)
        elif part:
            yield part


def _html(part: Part, heading_tag: str) -> str:
    """One part as HTML, with all text escaped. A picture is drawn now, and embedded."""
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
