"""The part of a game's record that all games share, and its seats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zenv.engine._numba.jit import compiled
from zenv.errors import ZenvError

Record = Any
"""One element of a structured array, with its fields as attributes."""


def state_dtype(fields: Sequence[tuple], max_players: int, actions: int) -> np.dtype:
    """A game's record: the fields that the engine uses, followed by the game's own."""
    shared = [
        # Never read. A record with an event log renames it, so that Numba sees another type.
        ("unlogged", "i1"),
        ("players", "i1"),
        ("actor", "i1"),
        ("ending", "i1"),
        ("serial", "i4"),  # counts the games dealt into this row, so a bot can tell a new one
        ("dice_stream", "u8"),
        ("bot_stream", "u8"),
        ("paid", "f8", max_players),  # the shaped reward handed out so far
        ("turns", "i4"),
        ("max_turns", "i4"),  # 0 for a game that always ends
        ("decisions", "i4"),
        ("won", "i1", max_players),
        ("agent", "i1", max_players),  # for each seat, its agent's number in the `Lineup`
        ("legal", "i1", actions),
    ]
    return record_dtype([*shared, *fields])


def record_dtype(fields: Sequence[tuple]) -> np.dtype:
    """An aligned structured dtype whose fields can be read as attributes."""
    for name, *_ in fields:
        # `s.name` would be the field in compiled code, but NumPy's attribute in plain Python.
        if hasattr(np.record, name):
            raise ZenvError(f"a field cannot be called {name!r}: NumPy's records use that name")
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


@compiled
def seat_after(s: Record, seat: int, steps: int) -> int:
    """The seat `steps` places to the left, in the order of play. `steps` is 0 to `s.players`."""
    seat += steps
    return seat - s.players if seat >= s.players else seat


@compiled
def seat_count(s: Record) -> int:
    """`s.players`. Stating its bound keeps LLVM from vectorising a loop over so few seats."""
    return min(s.players, len(s.won))
