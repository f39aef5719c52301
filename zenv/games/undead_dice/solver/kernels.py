"""The solver's compiled loops, as a template for `build`. A call takes under a second.

Dice are coded as digits of base `DIE_CODES`, the first die lowest: 1 + 6 × colour + value - 1.
"""

import numpy as np

from zenv.engine import Record, clone
from zenv.engine._numba.bits import lowest
from zenv.engine._numba.jit import kernel
from zenv.games.undead_dice import rules
from zenv.games.undead_dice.numbering import BOARD_COUNT, board_number, position_number
from zenv.games.undead_dice.state import ASK_DICE, HAND, PASSING, PLACING, ROLLING

DIE_CODES = 19
EMPTY_BOARD = DIE_CODES**HAND
"""Added to the code of dice that are left over beside an empty board."""


def settle(s: Record, passing: bool) -> None:
    """Play on to the next roll or the end of the turn, or else to the passing."""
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
    """By board and roll of a hand: the new board, the dice to pass, and whether to roll again."""
    for i in range(len(boards)):
        for roll in range(results.shape[1]):
            s = clone(boards[i])
            rules.take(s, hand[0], hand[1], hand[2])
            rules.land(s, rules.values_of(roll))
            settle(s, passing=False)
            code = 0
            for die in range(s.held if s.stage in (ROLLING, PASSING) else 0):
                code += (6 * s.colours[die] + s.values[die]) * DIE_CODES**die
            results[i, roll, 0] = board_number(s, 0)
            results[i, roll, 1] = code + EMPTY_BOARD * (s.boards[0] == 0)
            results[i, roll, 2] = s.stage == ROLLING


@kernel
def pass_each(boards: np.ndarray, codes: np.ndarray, results: np.ndarray) -> None:
    """By seat 0's board and the dice that seat 1 has left, that board after the passing."""
    for i in range(len(boards)):
        for j in range(len(codes)):
            s = clone(boards[i])
            s.roller, s.stage, s.boards[1] = 1, PASSING, 0b11 * (codes[j] < EMPTY_BOARD)
            code = codes[j] % EMPTY_BOARD
            while code:
                die = code % DIE_CODES - 1
                s.colours[s.held], s.values[s.held] = die // 6, 1 + die % 6
                s.held, code = s.held + 1, code // DIE_CODES
            settle(s, passing=True)
            results[i, j] = board_number(s, 0)


@kernel
def play_on(states: np.ndarray, rolls: np.ndarray, next_positions: np.ndarray) -> None:
    """Land the dice where a roll is due, and settle. Notes how the next player would find it."""
    for i in range(len(states)):
        s = states[i]
        if s.stage == ROLLING:
            rules.land(s, rules.values_of(rolls[i]))
        settle(s, passing=True)
        next_positions[i] = position_number(s, 1 - s.roller)


@kernel
def locate(states: np.ndarray, positions: np.ndarray) -> None:
    for i in range(len(states)):
        positions[i] = position_number(states[i], states[i].roller)


@kernel
def combine(
    turns: np.ndarray,
    endings: np.ndarray,
    passed: np.ndarray,
    sums: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Add the passing to each turn's endings, as a sparse matrix over the next position.

    `sums` is scratch space, all zero. The turn's chance of changing nothing goes in its `stay`.
    """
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
