"""Scripted chance: running the rules once for each way in which the dice can fall.

A *scripted* record is a game's record followed by a list of choices, from which `randint` reads
instead of drawing. The type of record is known at compile time, so ordinary play pays nothing.
"""

import functools

import numpy as np
from numba.extending import overload

from zenv.engine._numba.intrinsics import assign, clear
from zenv.engine._numba.jit import compiled
from zenv.engine.state import Record, record_dtype

MAX_CHOICES = 2048
MAX_PATHS = 1_000_000
LEFT_OUT = 1e-12
"""The most probability that one move's outcomes may lack."""
NEGLIGIBLE = LEFT_OUT / 2 / MAX_PATHS

# Why a path has left its script. It then runs to its end on random numbers, and is discarded.
ON_SCRIPT, AT_MERGE_POINT, TOO_UNLIKELY, TOO_LONG = range(4)


@functools.cache
def scripted_dtype(state: np.dtype) -> np.dtype:
    """The first field is renamed, or else Numba would accept this type as a plain record."""
    return record_dtype(
        [
            ("scripted", "i1"),
            *((name, state[name]) for name in (state.names or ())[1:]),
            ("path_snapshot", "u8", state.itemsize // 8),  # the record at a merge point
            ("path_chance", "f8"),
            ("path_prefix", "i8"),  # so many choices only lead back to a merge point,
            ("path_prefix_chance", "f8"),  # which all the paths that meet there reach so often
            ("path_depth", "i8"),  # choices read so far
            ("path_length", "i8"),  # choices in the script; any further one starts at 0
            ("path_halt", "i8"),
            ("path_choices", "i4", MAX_CHOICES),
            ("path_options", "i4", MAX_CHOICES),  # for each choice, how many values it can take
        ]
    )


def scripted_choice(s: Record, total: int, first: int, second: int) -> int:
    """The script's value for `randint(total)`; or if `first` is not -1, for `randint_among`.

    It is -1 if `s` has no script, or has left it.
    """
    return _next_choice(s, total, first, second) if "scripted" in s.dtype.names else -1


@overload(scripted_choice, jit_options={"forceinline": True})
def _compiled_scripted_choice(s, total, first, second):  # type: ignore[no-untyped-def]
    if "scripted" in s.fields:
        return lambda s, total, first, second: _next_choice(s, total, first, second)
    return lambda s, total, first, second: -1


@compiled
def _next_choice(s: Record, total: int, first: int, second: int) -> int:
    third, choice, depth = total - first - second, 0, s.path_depth
    options = total if first < 0 else int(first > 0) + int(second > 0) + int(third > 0)
    if options > 1 and s.path_halt == ON_SCRIPT:
        if depth == MAX_CHOICES:
            s.path_halt = TOO_LONG
        elif depth >= s.path_prefix and s.path_chance < NEGLIGIBLE:
            s.path_halt = TOO_UNLIKELY
        else:
            if depth == s.path_length:
                s.path_choices[depth], s.path_length = 0, depth + 1
            s.path_options[depth], s.path_depth = options, depth + 1
            choice = int(s.path_choices[depth])
    if s.path_halt != ON_SCRIPT:
        return -1
    if first < 0:
        s.path_chance /= total
        return choice
    choice += int(first == 0)  # skip the kinds that cannot come up
    choice += int(choice == 1 and second == 0)
    s.path_chance *= (first, second, third)[choice] / total
    return choice


def merge_point(s: Record, stale: np.ndarray | None = None, also: np.ndarray | None = None) -> None:
    """Mark a place in the rules from which play depends on the record alone. In play it is free.

    `zenv.transitions` follows paths of chance that meet here only once. That matters where one move
    can lead to roll after roll. `stale` and `also` are arrays in `s` that will be overwritten
    before they are read, such as the last roll: paths that differ only in them meet too.
    """
    if "scripted" in s.dtype.names:
        _merge_here(s, stale, also)


@overload(merge_point, jit_options={"forceinline": True})
def _compiled_merge_point(s, stale=None, also=None):  # type: ignore[no-untyped-def]
    if "scripted" in s.fields:
        return lambda s, stale=None, also=None: _merge_here(s, stale, also)
    return lambda s, stale=None, also=None: None


@compiled
def _merge_here(s: Record, stale: np.ndarray | None, also: np.ndarray | None) -> None:
    if s.path_halt != ON_SCRIPT or s.path_depth < s.path_prefix:
        return
    if s.path_depth == s.path_prefix:
        s.path_chance = s.path_prefix_chance
        return
    if stale is not None:
        clear(stale)
    if also is not None:
        clear(also)
    s.path_halt = AT_MERGE_POINT
    assign(s.path_snapshot, s)
