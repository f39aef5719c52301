"""The kernel that writes observations: a template, copied for each game and each encoding."""

from types import ModuleType
from typing import Any

import numpy as np

from zenv.engine._numba.intrinsics import assign, clear, clone, copy_clipped
from zenv.engine._numba.jit import inlined_in_kernel, kernel
from zenv.engine.kernels import LEARNER, THE_ACTOR, THE_LEARNER
from zenv.engine.state import Record

# Placeholders that `build` replaces.
engine = ModuleType("engine")  # the game's copy of `kernels.py`
fill_in: Any = None  # that of one of the game's forms
write: Any = None  # one of the `write_*` functions below


@kernel
def encode(
    states: np.ndarray,
    rows: np.ndarray,
    observer: int,
    blank: np.ndarray,  # [1]: the scratch record, with room for the most players
    copies: np.ndarray,  # which of the scratch record's numbers go where
    bounds: np.ndarray,  # [2, numbers]: the low and high clipping bounds
    observations: np.ndarray,  # [rows, size], output
    masks: np.ndarray,  # [rows, actions], output
) -> None:
    """Have the game fill in a scratch record, and copy out the part for this number of players."""
    low, high = bounds[0], bounds[1]
    for i in range(len(rows)):
        s = engine.visit(states, rows, i)
        scratch = clone(blank[0])
        clear(scratch)  # zeroing is quicker than copying zeros, and the compiler drops the copy
        fill_in(s, seat_of(s, observer), scratch)
        write(scratch.numbers, copies, low, high, observations[i])
        assign(masks[i], s.legal)


def seat_of(s: Record, observer: int) -> int:
    """Resolve an observer to a seat. `THE_LEARNER` is its acting seat, or else its first seat."""
    if observer != THE_LEARNER:
        return s.actor if observer == THE_ACTOR else observer
    first_seat = 0
    for seat in range(len(s.agent) - 1, -1, -1):  # leaving the loop early would be mispredicted
        first_seat = seat if s.agent[seat] == LEARNER else first_seat
    return s.actor if s.agent[s.actor] == LEARNER else first_seat


@inlined_in_kernel
def write_clipped(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    """`out[target] = clip(numbers[source])` for each copy, of one number or a block of them."""
    for i in range(len(copies)):
        source, target = copies[i].source, copies[i].target
        if copies[i].is_block:
            copy_clipped(out, numbers, low, high, target, source)
        else:
            out[target] = min(max(numbers[source], low[target]), high[target])


@inlined_in_kernel
def write_scaled(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    """`out[i] = (clip(number) - low) / (high - low)`, which lies in [0, 1]."""
    for i in range(len(copies)):
        number = min(max(numbers[copies[i].source], low[i]), high[i])
        out[i] = (number - low[i]) / (high[i] - low[i])


@inlined_in_kernel
def write_one_hot(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    """Write each clipped number as a one-hot vector that starts at its copy's `target`."""
    clear(out)
    for i in range(len(copies)):
        number = min(max(numbers[copies[i].source], low[i]), high[i])
        out[np.uint32(copies[i].target + number - low[i])] = 1
