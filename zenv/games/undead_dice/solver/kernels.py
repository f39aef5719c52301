"""The solver's compiled loops, as a template for `build`. A call takes under a second.

The *code* of some dice has a digit in base `DIE_CODES` for each, the first die lowest. A die's
digit is 6 * colour + value, so 0 is no die.
"""

import numpy as np

from zenv.engine import Record, clone
from zenv.engine._numba.intrinsics import lowest
from zenv.engine._numba.jit import kernel
from zenv.games.undead_dice import rules
from zenv.games.undead_dice.numbering import BOARD_COUNT, board_number, position_number
from zenv.games.undead_dice.ring import BLUE, COLOUR_COUNT, FIRST_SEGMENT, RED, SIDES, YELLOW
from zenv.games.undead_dice.state import ASK_DICE, HAND, PASSING, PLACING, ROLLING

DIE_CODES = COLOUR_COUNT * SIDES + 1
EMPTY_BOARD = DIE_CODES**HAND
"""Added to the code of dice that are left over beside an empty board, which may not pass them."""
NEW_BOARD, DICE_LEFT, ROLLS_AGAIN = range(3)  # the columns of `roll_each`'s results


def play_forced_moves(s: Record, passing: bool) -> None:
    """Play on to the next roll or the turn's end. Without `passing`, stop before passing dice.

    Any question is between equivalent spaces, so it gets its first answer.
    """
    while True:
        if s.stage == PLACING:
            rules.place_next_die(s)
        elif s.stage == PASSING and passing:
            rules.pass_next_die(s)
        elif ASK_DICE < s.stage < ROLLING:
            rules.answer(s, lowest(rules.choices(s)))
        else:
            return


def code_of_hand(s: Record) -> int:
    """The code of the dice in hand."""
    code = 0
    for die in range(s.held):
        digit = SIDES * s.colours[die] + s.values[die]
        code += digit * DIE_CODES**die
    return code


def add_to_hand(s: Record, code: int) -> None:
    """Put the dice that a code stands for in the hand."""
    while code:
        digit = code % DIE_CODES
        s.colours[s.held] = (digit - 1) // SIDES
        s.values[s.held] = 1 + (digit - 1) % SIDES
        s.held += 1
        code //= DIE_CODES


@kernel
def roll_each(boards: np.ndarray, hand: np.ndarray, results: np.ndarray) -> None:
    """Apply every roll of `hand` (dice by colour) to seat 0 of every record in `boards`.

    `results [boards, rolls, 3]` gets the new board, the code of the dice left, and 1 to roll again.
    """
    for i in range(len(boards)):
        for roll in range(results.shape[1]):
            s = clone(boards[i])
            rules.take(s, hand[RED], hand[YELLOW], hand[BLUE])
            rules.land(s, rules.values_of(roll))
            play_forced_moves(s, passing=False)
            code = code_of_hand(s) if s.stage in (ROLLING, PASSING) else 0
            if s.boards[0] == 0:
                code += EMPTY_BOARD
            results[i, roll, NEW_BOARD] = board_number(s, 0)
            results[i, roll, DICE_LEFT] = code
            results[i, roll, ROLLS_AGAIN] = s.stage == ROLLING


@kernel
def pass_each(boards: np.ndarray, codes: np.ndarray, results: np.ndarray) -> None:
    """Write `results [boards, codes]`: seat 0's board after seat 1 passes it the coded dice."""
    for i in range(len(boards)):
        for j in range(len(codes)):
            s = clone(boards[i])
            s.roller = 1
            s.stage = PASSING
            # Of the passer's own board, it matters only whether it is started.
            s.boards[1] = FIRST_SEGMENT if codes[j] < EMPTY_BOARD else 0
            add_to_hand(s, codes[j] % EMPTY_BOARD)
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
    """Write each record's position number, with the roller as the mover, into `positions`."""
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
    """Build the transition matrix `[turns, next positions]`. Self-loops go in `turn.stay`.

    In a next position the other player is the mover, so its board comes first.
    """
    count = 0
    for i in range(len(turns)):
        turn = turns[i]
        unchanged = turn.other * BOARD_COUNT + turn.own
        for number in range(turn.first, turn.last):
            ending = endings[number]
            target = passed[turn.other, ending.dice] * BOARD_COUNT + ending.board
            if target == unchanged:
                turn.stay += ending.chance
                continue
            if sums[target] == 0:  # the first ending to lead there
                targets[count] = target
                count += 1
            sums[target] += ending.chance
        for entry in range(starts[i], count):
            chances[entry] = sums[targets[entry]]
            sums[targets[entry]] = 0
        starts[i + 1] = count
