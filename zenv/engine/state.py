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


@compiled
def is_over(s: Record) -> bool:
    """Whether the game has ended, in any way."""
    return s.ending != RUNNING


@compiled
def finish(s: Record, ending: int, won: bool) -> None:
    """End the game with the same result for all seats. `ending` is an index into `Game.endings`."""
    s.ending = FIRST_GAME_ENDING + ending
    for seat in range(len(s.won)):  # a fixed length, or this becomes a call to memset
        s.won[seat] = won and seat < s.players


@compiled
def win(s: Record, seat: int, ending: int = 0) -> None:
    """End the game with one winner. `ending` is an index into `Game.endings`."""
    finish(s, ending, False)
    s.won[seat] = True


@compiled
def share_win(s: Record, seat: int, ending: int = 0) -> None:
    """End the game, and add a seat to its winners. Call it once for each of them."""
    s.ending, s.won[seat] = FIRST_GAME_ENDING + ending, True


@compiled
def count_turn(s: Record) -> None:
    """Count a turn, and truncate the game at `max_turns`. Call it after any `win` or `finish`."""
    s.turns += 1
    if s.turns == s.max_turns and not is_over(s):
        s.ending = TRUNCATED


@compiled
def forfeit(s: Record, cooperative: bool) -> None:
    """End the game as a loss for the actor, and in a co-operative game for every seat."""
    s.ending = FORFEIT
    for seat in range(seat_count(s)):
        s.won[seat] = not cooperative and seat != s.actor


@compiled
def payoff(s: Record, seat: int) -> float:
    """A seat's `win` reward: winners share +1 and losers share -1. It is 0 unless both exist."""
    winners = 0
    for other in range(len(s.won)):
        winners += int(s.won[other])
    if winners == 0 or winners == s.players:
        return 0.0
    return 1 / winners if s.won[seat] else -1 / (s.players - winners)


@compiled
def team_payoff(s: Record, seat: int) -> float:
    """A seat's `win` reward in a co-operative game: +1 or -1, or 0 if running or truncated."""
    if s.ending == RUNNING or s.ending == TRUNCATED:
        return 0.0
    return 1.0 if s.won[seat] else -1.0
