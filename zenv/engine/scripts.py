"""Scripted chance: running the rules once for each way in which the dice can fall.

A *scripted* record is a game's record followed by a list of choices, from which `randint` reads
instead of drawing. One run of a move under one script is a *path*. The type of record is known at
compile time, so ordinary play pays nothing.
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
"""A path that is less likely than this is given up."""

UNIFORM = -1
"""In place of the size of the first kind: the draw is of a number, and not among three kinds."""
NO_CHOICE = -1
"""What a record that has no script, or has left it, gives for its next choice."""

# Why a path has left its script. It then runs to its end on random numbers, and is discarded.
ON_SCRIPT, AT_MERGE_POINT, TOO_UNLIKELY, TOO_LONG = range(4)


@functools.cache
def scripted_dtype(state: np.dtype) -> np.dtype:
    """A game's record, followed by a script and the progress of its path.

    The first field is renamed, or else Numba would accept this type as a plain record.
    """
    later_fields = [(name, state[name]) for name in (state.names or ())[1:]]
    return record_dtype(
        [
            ("scripted", "i1"),
            *later_fields,
            ("path_snapshot", "u8", state.itemsize // 8),  # the record at a merge point
            ("path_chance", "f8"),  # the probability of the choices so far
            ("path_prefix", "i8"),  # how many of the first choices only lead back to a merge point
            ("path_prefix_chance", "f8"),  # the total probability of the paths that meet there
            ("path_depth", "i8"),  # choices read so far
            ("path_length", "i8"),  # choices in the script; any further one starts at 0
            ("path_halt", "i8"),  # ON_SCRIPT, or why the path has left its script
            ("path_choices", "i4", MAX_CHOICES),
            ("path_options", "i4", MAX_CHOICES),  # for each choice, how many values it can take
        ]
    )


def scripted_choice(s: Record, total: int, first: int, second: int) -> int:
    """The script's next value for `randint_among`, or for `randint(total)` if `first` is UNIFORM.

    It is NO_CHOICE if `s` has no script, or has left it.
    """
    return _next_choice(s, total, first, second) if "scripted" in s.dtype.names else NO_CHOICE


@overload(scripted_choice, jit_options={"forceinline": True})
def _compiled_scripted_choice(s, total, first, second):  # type: ignore[no-untyped-def]
    """`scripted_choice` in compiled code, where the record's type picks the branch."""
    if "scripted" in s.fields:
        return lambda s, total, first, second: _next_choice(s, total, first, second)
    return lambda s, total, first, second: NO_CHOICE


@compiled
def _next_choice(s: Record, total: int, first: int, second: int) -> int:
    """`scripted_choice` for a scripted record. It multiplies the path's chance by the choice's."""
    if first == UNIFORM:
        number = _read_script(s, total)
        if number != NO_CHOICE:
            s.path_chance /= total
        return number

    third = total - first - second
    possible_kinds = int(first > 0) + int(second > 0) + int(third > 0)
    kind = _read_script(s, possible_kinds)
    if kind == NO_CHOICE:
        return NO_CHOICE
    # The script counts only the kinds that can come up, so skip the others.
    if first == 0:
        kind += 1
    if kind == 1 and second == 0:
        kind += 1
    s.path_chance *= (first, second, third)[kind] / total
    return kind


@compiled
def _read_script(s: Record, options: int) -> int:
    """The script's next choice, from 0 to `options - 1`; or NO_CHOICE if the path halts.

    A choice of one option takes no place in the script. Past its end, the script grows by a 0.
    """
    if s.path_halt != ON_SCRIPT:
        return NO_CHOICE
    if options <= 1:
        return 0
    depth = s.path_depth
    if depth == MAX_CHOICES:
        s.path_halt = TOO_LONG
        return NO_CHOICE
    if depth >= s.path_prefix and s.path_chance < NEGLIGIBLE:
        s.path_halt = TOO_UNLIKELY
        return NO_CHOICE
    if depth == s.path_length:
        s.path_choices[depth] = 0
        s.path_length = depth + 1
    s.path_options[depth] = options
    s.path_depth = depth + 1
    return int(s.path_choices[depth])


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
    """`merge_point` in compiled code, where the record's type picks the branch."""
    if "scripted" in s.fields:
        return lambda s, stale=None, also=None: _merge_here(s, stale, also)
    return lambda s, stale=None, also=None: None


@compiled
def _merge_here(s: Record, stale: np.ndarray | None, also: np.ndarray | None) -> None:
    """Halt the path at this merge point, and take a snapshot by which to compare it with others.

    Merge points within the script's prefix were handled earlier, so the path goes through them. At
    the last of those, it takes on the probability of all the paths that met there.
    """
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
