"""The part of a game's record that all games share: seats, turns, endings and payoffs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zenv.engine._numba.jit import compiled
from zenv.errors import ZenvError

Record = Any
"""One element of a structured array, with its fields as attributes."""

RUNNING, TRUNCATED, FORFEIT, FIRST_GAME_ENDING = range(4)
ENGINE_ENDINGS = ("running", "truncated", "forfeit")


def state_dtype(fields: Sequence[tuple], max_players: int, actions: int) -> np.dtype:
    shared = [
        # Never read. A record with an event log renames it, so that Numba sees another type.
        ("unlogged", "i1"),
        ("players", "i1"),
        ("actor", "i1"),
        ("ending", "i1"),
        ("serial", "i4"),  # tells this game from the last one in the same row
        ("dice_stream", "u8"),
        ("bot_stream", "u8"),
        ("paid", "f8", max_players),  # the shaped reward handed out so far
        ("turns", "i4"),
        ("max_turns", "i4"),  # 0 for a game that always ends
        ("decisions", "i4"),
        ("won", "i1", max_players),
        ("agent", "i1", max_players),  # each seat's place in the line-up
        ("legal", "i1", actions),
    ]
    return record_dtype([*shared, *fields])


def record_dtype(fields: Sequence[tuple]) -> np.dtype:
    for name, *_ in fields:
        # Compiled code would read the field, and plain Python NumPy's attribute.
        if hasattr(np.record, name):
            raise ZenvError(f"a field cannot be called {name!r}: NumPy's records use that name")
    return np.dtype((np.record, np.dtype(list(fields), align=True)))


@compiled
def seat_after(s: Record, seat: int, steps: int) -> int:
    """The seat so many places to the left, from 0 to `players` of them."""
    seat += steps
    return seat - s.players if seat >= s.players else seat


@compiled
def is_over(s: Record) -> bool:
    return s.ending != RUNNING


@compiled
def finish(s: Record, ending: int, won: bool) -> None:
    """End the game alike for all seats. `ending` is a place in `Game.endings`."""
    s.ending = FIRST_GAME_ENDING + ending
    for seat in range(s.players):
        s.won[seat] = won


@compiled
def win(s: Record, seat: int, ending: int = 0) -> None:
    """End the game with one winner."""
    finish(s, ending, False)
    s.won[seat] = True


@compiled
def count_turn(s: Record) -> None:
    """Call at the end of each turn, once it is known whether that turn ended the game."""
    s.turns += 1
    if s.turns == s.max_turns and not is_over(s):
        s.ending = TRUNCATED


@compiled
def forfeit(s: Record, cooperative: bool) -> None:
    """The actor loses, and so does their team."""
    s.ending = FORFEIT
    for seat in range(s.players):
        s.won[seat] = not cooperative and seat != s.actor


@compiled
def payoff(s: Record, seat: int) -> float:
    """The `win` reward of a competitive game: the winners share +1 and the losers -1."""
    winners = 0
    for other in range(s.players):
        winners += int(s.won[other])
    if winners == 0 or winners == s.players:
        return 0.0
    return 1 / winners if s.won[seat] else -1 / (s.players - winners)


@compiled
def team_payoff(s: Record, seat: int) -> float:
    """The `win` reward of a co-operative game."""
    if s.ending == RUNNING or s.ending == TRUNCATED:
        return 0.0
    return 1.0 if s.won[seat] else -1.0
