"""Numbers and titles as every report writes them."""

from collections.abc import Mapping
from typing import Any


def percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{rate:{sign}.2%}"


def interval(low: float, high: float, sign: str = "") -> str:
    return f"{100 * low:{sign}.2f} to {percent(high, sign)}"


def title(game: str, options: Mapping[str, Any]) -> str:
    """A game with its options; one too long to print, such as a deck, is called `custom`."""
    shown = (f"{k}={'custom' if isinstance(v, dict | list) else v}" for k, v in options.items())
    return f"{game} ({', '.join(shown)})"
