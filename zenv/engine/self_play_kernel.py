"""The step of an environment without opponents, as a template with a copy for each game."""

from types import ModuleType

import numpy as np

from zenv.engine._numba.intrinsics import assign
from zenv.engine._numba.jit import kernel
from zenv.engine.endings import RUNNING, is_over
from zenv.engine.kernels import MAX_REDEALS, NEW_GAME, SAME_STEP
from zenv.engine.state import Record, seat_count

game = ModuleType("game")  # placeholder for the game's functions
engine = ModuleType("engine")  # placeholder for the game's copy of `kernels.py`


@kernel
def step_self_play(
    states: np.ndarray,
    rows: np.ndarray,
    commands: np.ndarray,  # [rows]: actions or NEW_GAME; overwritten
    slots: np.ndarray,  # [games]: each row's root key, and the number of its next episode
    finished: np.ndarray,  # [games]: with SAME_STEP, gets the last position of a finished game
    settings: np.ndarray,  # [variants]: a blank game, and how to reset and reward
    rewards: np.ndarray,  # [rows, players], output
    endings: np.ndarray,  # [rows], output
    won: np.ndarray,  # [rows, players], output
    actors: np.ndarray,  # [rows], output
) -> int:
    """Play one move in each row, for whichever seat is to act, and deal the games that need it.

    Returns 0, or 1 if a slot could not deal a game that has a decision in it.
    """
    shaped = settings[0].shaped
    resets_at_once = settings[0].autoreset == SAME_STEP
    # The games to deal are listed, by index into `rows`, in the used-up part of `commands`. Every
    # index is written, and only some are counted, since a branch would be mispredicted.
    to_deal = commands
    deal_count = 0
    for i in range(len(rows)):
        s = engine.visit(states, rows, i)
        command = commands[i]
        to_deal[deal_count] = i
        if command == NEW_GAME or is_over(s):  # a finished game ignores its action
            deal_count += 1
            endings[i] = RUNNING
            for seat in range(seat_count(s)):
                rewards[i, seat] = 0.0
                won[i, seat] = False
            continue
        engine.move(s, command)
        endings[i] = s.ending
        actors[i] = s.actor
        deal_count += is_over(s) & resets_at_once
        for seat in range(seat_count(s)):
            rewards[i, seat] = engine.collect(s, seat, shaped)
            won[i, seat] = s.won[seat]

    for place in range(deal_count):
        dealt = np.uint64(to_deal[place])  # an unsigned index skips the check for negative ones
        row = np.uint64(rows[dealt])
        if endings[dealt] != RUNNING:
            assign(finished[row], states[row])
        if not deal_a_decision(states[row], slots[row], settings):
            return 1
        actors[dealt] = states[row].actor
    return 0


def deal_a_decision(s: Record, slot: Record, settings: np.ndarray) -> bool:
    """Deal the slot's next games until one has a decision. Returns False if none does."""
    for _ in range(MAX_REDEALS):
        engine.begin_next(s, slot, settings)
        if not is_over(s):
            if settings[0].shaped:
                for seat in range(seat_count(s)):
                    s.paid[seat] = game.shaped(s, seat)  # the deal itself earns no reward
            return True
    return False
