"""Events: what happened between two decisions, for logs, replays and the browser.

A *logged* record is a game's record followed by a log. For other records `emit` compiles to
nothing.
"""

import enum
import functools
from typing import NamedTuple

import numpy as np
from numba.extending import overload

from zenv.engine._numba.intrinsics import assign
from zenv.engine._numba.jit import compiled
from zenv.engine.state import Record, record_dtype

CAPACITY = 1024
"""Events kept from one move; any further ones before the next decision are dropped."""

_LOG_COLUMNS = 5  # an event's kind, its seat, and its three values


class Event(NamedTuple):
    kind: enum.IntEnum
    seat: int
    values: tuple[int, int, int]
    state: Record
    """The whole game at that moment, hidden cards included: show it through `Drawing.scene`."""


@functools.cache
def logged_dtype(state: np.dtype) -> np.dtype:
    """A game's record, followed by a log with a row and a snapshot for each event.

    The first field is renamed, or else Numba would accept this type as a plain record.
    """
    later_fields = [(name, state[name]) for name in (state.names or ())[1:]]
    return record_dtype(
        [
            ("logged", "i1"),
            *later_fields,
            ("log_length", "i8"),
            ("log", "i4", (CAPACITY, _LOG_COLUMNS)),
            ("log_states", "u1", (CAPACITY, state.itemsize)),  # the plain record's bytes
        ]
    )


def read_log(logged: Record, state: np.dtype, kinds: type[enum.IntEnum]) -> list[Event]:
    """The events in a logged record, oldest first. `state` is the dtype of a plain record."""
    length = logged.log_length
    rows = logged.log[:length].tolist()
    snapshots = logged.log_states[:length].copy().view(state)[:, 0]
    return [
        Event(kinds(kind), seat, tuple(values), snapshot)
        for (kind, seat, *values), snapshot in zip(rows, snapshots, strict=True)
    ]


def emit(s: Record, kind: int, seat: int, a: int = 0, b: int = 0, c: int = 0) -> None:
    """Record an event for logs and replays, with a snapshot of the game. In training it is free.

    `kind` is a member of the game's `events`, `seat` is whom it concerns, and `a`, `b` and `c`
    become `Event.values`.
    """
    if "logged" in s.dtype.names:
        _append(s, kind, seat, a, b, c)


@overload(emit)
def _compiled_emit(s, kind, seat, a=0, b=0, c=0):  # type: ignore[no-untyped-def]
    """`emit` in compiled code. The record's type decides at compile time whether it logs."""
    if "logged" in s.fields:
        return lambda s, kind, seat, a=0, b=0, c=0: _append(s, kind, seat, a, b, c)
    return lambda s, kind, seat, a=0, b=0, c=0: None


@compiled
def _append(s: Record, kind: int, seat: int, a: int, b: int, c: int) -> None:
    """Add an event and a snapshot of the game to the log, unless the log is full."""
    if s.log_length < CAPACITY:
        for column, value in enumerate((kind, seat, a, b, c)):
            s.log[s.log_length, column] = value
        assign(s.log_states[s.log_length], s)
        s.log_length += 1
