"""The kernels that run the rules, as functions of arrays of records."""

import functools
from typing import Any

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.game import find_game
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.solver import kernels as template


@functools.cache
def kernels() -> Any:
    return build(find_game("zombie-dice"), template)


def opening(goal: int = 1) -> np.ndarray:
    """One record, before the first roll of a game that has no limit on turns."""
    states = Setup("zombie-dice", {"goal": goal}).blank.copy()
    states["max_turns"], states["actor"] = 0, 1
    kernels().bank(states)  # an empty turn of the last seat hands seat 0 a full cup
    return states


def dice_codes(states: np.ndarray) -> np.ndarray:
    codes = np.empty(len(states), np.int64)
    kernels().dice_codes(states, codes)
    return codes


def standings(states: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(states), np.int64)
    kernels().standings(states, numbers)
    return numbers


def after_banking(states: np.ndarray, brains: np.ndarray) -> np.ndarray:
    """For each record and each of its row of `brains`, the game once those are banked."""
    after = np.repeat(states, brains.shape[-1])
    after["turn_brains"] = np.broadcast_to(brains, (len(states), brains.shape[-1])).ravel()
    after["max_turns"] = 0
    kernels().bank(after)
    return after
