"""Putting users' values into messages, briefly and safely."""

import difflib
import re
from collections.abc import Iterable

from zenv.errors import ZenvError


def unknown(kind: str, name: object, choices: Iterable[str]) -> ZenvError:
    """The error for a name that is not among `choices`, with the nearest one suggested."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return ZenvError(f"unknown {kind} {brief(name)}.{hint} Choose from: {', '.join(choices)}")


def brief(value: object, limit: int = 80) -> str:
    """`repr`, cut to fit a one-line message."""
    text = printable(" ".join(repr(value).split()))
    return text if len(text) <= limit else text[: limit - 3] + "..."


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal does not obey them."""

    def escape_code(found: re.Match[str]) -> str:
        return repr(found[0]).strip("'")

    return re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", escape_code, text)
