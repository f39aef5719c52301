"""The loop that writes observations, as a template with a copy for each form that they take."""

from typing import Any

import numpy as np

from zenv.engine._numba.jit import inlined_in_kernel, kernel
from zenv.engine._numba.memory import assign, clear, clone
from zenv.engine._numba.vectors import copy_clipped
from zenv.engine.kernels import LEARNER, THE_ACTOR, THE_LEARNER
from zenv.engine.state import Record

engine: Any = None  # the game's copy of `kernels.py`
fill_in: Any = None  # the game's `observe` or `featurize`
write: Any = None  # one of the last three functions here


@kernel
def encode(
    states: np.ndarray,
    rows: np.ndarray,
    observer: int,
    blank: np.ndarray,
    copies: np.ndarray,
    bounds: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    """The game fills in the fields of a scratch record, which has room for the most players.

    `copies` says which of its numbers this game's players need. Each is clipped to its `bounds`.
    """
    low, high = bounds[0], bounds[1]
    for i in range(len(rows)):
        s, scratch = engine.visit(states, rows, i), clone(blank[0])
        clear(scratch)  # zeroing is quicker than copying zeros, and the compiler drops the copy
        fill_in(s, seat_of(s, observer), scratch)
        write(scratch.numbers, copies, low, high, observations[i])
        assign(masks[i], s.legal)


def seat_of(s: Record, observer: int) -> int:
    """For `THE_LEARNER`: the actor if that seat is the learner's, or else the first that is."""
    if observer != THE_LEARNER:
        return s.actor if observer == THE_ACTOR else observer
    found = 0
    for seat in range(len(s.agent) - 1, -1, -1):  # leaving the loop early would be mispredicted
        found = seat if s.agent[seat] == LEARNER else found
    return s.actor if s.agent[s.actor] == LEARNER else found


@inlined_in_kernel
def as_they_are(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(copies)):
        source, target = copies[i].source, copies[i].target
        if copies[i].is_block:
            copy_clipped(out, numbers, low, high, target, source)
        else:
            out[target] = min(max(numbers[source], low[target]), high[target])


@inlined_in_kernel
def scaled(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(copies)):
        number = min(max(numbers[copies[i].source], low[i]), high[i])
        out[i] = (number - low[i]) / (high[i] - low[i])


@inlined_in_kernel
def one_hot(
    numbers: np.ndarray, copies: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray
) -> None:
    clear(out)
    for i in range(len(copies)):
        number = min(max(numbers[copies[i].source], low[i]), high[i])
        out[np.uint32(copies[i].target + number - low[i])] = 1
