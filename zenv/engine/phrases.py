"""Words that every game's scenes and sentences need."""

from collections.abc import Sequence


def counted(number: int, one: str, many: str | None = None) -> str:
    """`1 brain`, `2 brains`; give `many` for a plural that is not made with an s."""
    plural = many or f"{one}s"
    return f"{number} {one if number == 1 else plural}"


def listed(words: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def verdict(winners: Sequence[int], names: Sequence[str]) -> str:
    """How a competitive game has ended, such as `Won by Ann`."""
    if not winners:
        return "Out of turns"
    return "Won by " + " and ".join(names[seat] for seat in winners)
