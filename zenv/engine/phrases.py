"""Words that every game's scenes and sentences need."""

from collections.abc import Sequence


def counted(number: int, one: str, many: str | None = None) -> str:
    """`1 brain`, `2 brains`; give `many` for a plural that is not made with an s."""
    return f"{number} {one if number == 1 else many or f'{one}s'}"


def verdict(winners: Sequence[int], names: Sequence[str]) -> str:
    """How a competitive game has ended."""
    return f"Won by {' and '.join(names[seat] for seat in winners)}" if winners else "Out of turns"
