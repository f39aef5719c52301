"""The step of an environment without opponents, as a template with a copy for each game."""

from typing import Any

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.engine._numba.memory import assign
from zenv.engine.kernels import MAX_REDEALS, NEW_GAME, SAME_STEP
from zenv.engine.state import RUNNING, Record, is_over, seat_count

game: Any = None  # the game's functions
engine: Any = None  # the game's copy of `kernels.py`


@kernel
def step_self_play(
    states: np.ndarray,
    rows: np.ndarray,
    commands: np.ndarray,
    slots: np.ndarray,
    finished: np.ndarray,
    settings: np.ndarray,
    rewards: np.ndarray,
    endings: np.ndarray,
    won: np.ndarray,
    actors: np.ndarray,
) -> bool:
    """One move in each row, for whichever seat is to act. The last four arrays get the results.

    It uses up `commands`. False if a slot could not deal a game that has a decision in it.
    """
    shaped, at_once = settings[0].shaped, settings[0].autoreset == SAME_STEP
    due, count = commands, 0  # the rows to deal overwrite the commands that have been carried out
    for i in range(len(rows)):
        s, command = engine.visit(states, rows, i), commands[i]
        due[count] = i
        if command == NEW_GAME or is_over(s):  # a finished game ignores its action
            endings[i], count = RUNNING, count + 1
            for seat in range(seat_count(s)):
                rewards[i, seat], won[i, seat] = 0.0, False
            continue
        engine.move(s, command)
        endings[i], actors[i] = s.ending, s.actor
        count += is_over(s) & at_once
        for seat in range(seat_count(s)):
            rewards[i, seat], won[i, seat] = engine.collect(s, seat, shaped), s.won[seat]

    # In a loop of their own, deals are not mispredicted, and so overlap in the processor.
    for place in range(count):
        dealt = np.uint64(due[place])
        row = np.uint64(rows[dealt])
        if endings[dealt] != RUNNING:
            assign(finished[row], states[row])
        if not deal_a_decision(states[row], slots[row], settings[0]):
            return False
        actors[dealt] = states[row].actor
    return True


def deal_a_decision(s: Record, slot: Record, settings: Record) -> bool:
    """Deal the slot's next game that is not over at once."""
    for _ in range(MAX_REDEALS):
        engine.begin(s, settings.blank, engine.next_key(slot))
        if not is_over(s):
            for seat in range(seat_count(s) if settings.shaped else 0):
                s.paid[seat] = game.shaped(s, seat)  # what the deal itself gave is nobody's reward
            return True
    return False
