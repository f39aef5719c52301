"""The solver's compiled loops, as a template for `build`. A call takes under a second.

The *code* of some dice has a digit in base `DIE_CODES` for each, the first die lowest. A die's
digit is 6 * colour + value.
"""

import numpy as np

from zenv.engine import Record, clone
from zenv.engine._numba.intrinsics import lowest
from zenv.engine._numba.jit import kernel
from zenv.games.undead_dice import rules
from zenv.games.undead_dice.numbering import BOARD_COUNT, board_number, position_number
from zenv.games.undead_dice.state import ASK_DICE, HAND, PASSING, PLACING, ROLLING

DIE_CODES = 19
EMPTY_BOARD = DIE_CODES**HAND
"""Added to the code of dice that are left over beside an empty board."""


def play_forced_moves(s: Record, passing: bool) -> None:
    """Play on to the next roll or the turn's end. Without `passing`, stop before passing dice."""
    while True:
        if s.stage == PLACING:
            rules.place_next_die(s)
        elif s.stage == PASSING and passing:
            rules.pass_next_die(s)
        elif ASK_DICE < s.stage < ROLLING:
            rules.answer(s, lowest(rules.choices(s)))
        else:
            return


@kernel
def roll_each(boards: np.ndarray, hand: np.ndarray, results: np.ndarray) -> None:
    """Apply every roll of `hand` (dice by colour) to seat 0 of every record in `boards`.

    `results [boards, rolls, 3]` gets the new board, the code of the dice left, and 1 to roll again.
    """
    for i in range(len(boards)):
        for roll in range(results.shape[1]):
            s = clone(boards[i])
            rules.take(s, hand[0], hand[1], hand[2])
            rules.land(s, rules.values_of(roll))
            play_forced_moves(s, passing=False)
            code = 0
            for die in range(s.held if s.stage in (ROLLING, PASSING) else 0):
                code += (6 * s.colours[die] + s.values[die]) * DIE_CODES**die
            results[i, roll, 0] = board_number(s, 0)
            results[i, roll, 1] = code + EMPTY_BOARD * (s.boards[0] == 0)
            results[i, roll, 2] = s.stage == ROLLING


@kernel
def pass_each(boards: np.ndarray, codes: np.ndarray, results: np.ndarray) -> None:
    """Write `results [boards, codes]`: seat 0's board after seat 1 passes it the coded dice."""
    for i in range(len(boards)):
        for j in range(len(codes)):
            s = clone(boards[i])
            s.roller, s.stage, s.boards[1] = 1, PASSING, 0b11 * (codes[j] < EMPTY_BOARD)
            code = codes[j] % EMPTY_BOARD
            while code:
                die = code % DIE_CODES - 1
                s.colours[s.held], s.values[s.held] = die // 6, 1 + die % 6
                s.held, code = s.held + 1, code // DIE_CODES
            play_forced_moves(s, passing=True)
            results[i, j] = board_number(s, 0)


@kernel
def play_on(states: np.ndarray, rolls: np.ndarray, next_positions: np.ndarray) -> None:
    """Apply `rolls[i]` where a roll is due, play on, and write the next mover's position."""
    for i in range(len(states)):
        s = states[i]
        if s.stage == ROLLING:
            rules.land(s, rules.values_of(rolls[i]))
        play_forced_moves(s, passing=True)
        next_positions[i] = position_number(s, 1 - s.roller)


@kernel
def locate(states: np.ndarray, positions: np.ndarray) -> None:
    for i in range(len(states)):
        positions[i] = position_number(states[i], states[i].roller)


@kernel
def combine(
    turns: np.ndarray,  # [turns]: both boards, and the range `first:last` of its endings
    endings: np.ndarray,  # [endings]: the mover's board, the dice left, and the chance
    passed: np.ndarray,  # [boards, codes]: the other board after those dice are passed
    sums: np.ndarray,  # [positions]: scratch space, all zero
    starts: np.ndarray,  # [turns + 1], output: CSR row pointers
    targets: np.ndarray,  # output: CSR column indices
    chances: np.ndarray,  # output: CSR values
) -> None:
    """Build the transition matrix `[turns, next positions]`. Self-loops go in `turn.stay`."""
    count = 0
    for i in range(len(turns)):
        turn = turns[i]
        unchanged = turn.other * BOARD_COUNT + turn.own
        for e in range(turn.first, turn.last):
            target = passed[turn.other, endings[e].dice] * BOARD_COUNT + endings[e].board
            if target == unchanged:
                turn.stay += endings[e].chance
                continue
            if sums[target] == 0:
                targets[count] = target
                count += 1
            sums[target] += endings[e].chance
        for entry in range(starts[i], count):
            chances[entry], sums[targets[entry]] = sums[targets[entry]], 0
        starts[i + 1] = count
