"""Estimates that the bots and the features share. None of them looks at a hidden card.

They combine the entries of `lookups.py`, which treat each colour's part of the ring on its own.
Sets are integers with a bit for each member. Where a test is multiplied instead of branched on,
that is because dice make the branch unpredictable.
"""

from typing import NamedTuple

import numpy as np

from zenv.engine import Record, compiled, inlined, seat_after
from zenv.engine._numba.intrinsics import count
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import spaces_for
from zenv.games.undead_dice.lookups import (
    CERTAIN,
    DISTANCE,
    FILLS_HIGH,
    FILLS_LOW,
    IF_AFTER,
    IF_BEFORE,
    OPENING,
    PLACES,
    TURN,
    WILD_KIND,
    window_of,
)
from zenv.games.undead_dice.ring import (
    BLUE,
    COLOUR_COUNT,
    FIRST_SEGMENT,
    FULL,
    OF_COLOUR,
    RED,
    SIDES,
    SPACES,
    YELLOW,
    open_spaces,
)
from zenv.games.undead_dice.rules import dice_wanted, opponent_count, others_take_dice
from zenv.games.undead_dice.state import HAND, HANDS, RED_DECK

TIE_TOLERANCE = 1e-6
"""Estimates this close count as tied, so that rounding never decides a choice."""
VERY_LOW = -100.0
"""Below the value of any choice."""
WHOLE_HAND = (1 << HAND) - 1

ByColour = tuple[int, int, int]
Chances = tuple[float, float, float]
"""A probability for each colour."""
ExpectedDice = tuple[float, float]
"""About how many dice are placed, and how many are passed."""


@compiled
def distance(s: Record, board: int) -> float:
    """About how many turns one player needs to fill this board."""
    return np.float64(DISTANCE[s.one_way, board])


@compiled
def board_after(s: Record, space: int) -> int:
    """The target's board after `space` is chosen: a starting pair, or that space toggled."""
    if s.stage == state.ASK_START:
        segment = space // 2
        return FIRST_SEGMENT << (2 * segment)
    return int(s.boards[s.target]) ^ (1 << space)


# Which dice fit a board. A set of *faces*, or (colour, value) pairs, is one integer with a lane of
# bits for each colour. Within a lane, bit 2 * (value - 1) stands for the value.

_LANE_BITS = 21  # the ring's 12, and room to shift them by the cogwheel
_EACH_LANE = sum(1 << (_LANE_BITS * colour) for colour in range(COLOUR_COUNT))
_OWN_SPACES = sum(int(OF_COLOUR[colour]) << (_LANE_BITS * colour) for colour in range(COLOUR_COUNT))
_EVEN_BITS = 0b010101010101 * _EACH_LANE
_SHARES = np.arange(SIDES + 1)[:, None] / np.arange(SIDES, 0, -1)
"""`[a, b]`: a / (6 - b), the chance that a die shows one of a values, given none of b others."""


@inlined
def faces_that_fit(s: Record, seat: int, board: int) -> int:
    """The set of faces that a board's open spaces accept, under the cogwheel of `seat`."""
    in_every_lane = int(open_spaces(board, s.one_way)) * _EACH_LANE
    spaces = in_every_lane & _OWN_SPACES
    segments = (spaces | (spaces >> 1)) & _EVEN_BITS  # both spaces of one take the same value
    # Rotate from segments to values: shift, and wrap around what passes the end of the ring.
    shifted = segments << (2 * max(int(s.cogwheels[seat]) - 1, 0))
    return (shifted | (shifted >> SPACES)) & _EVEN_BITS


@compiled
def of_colour(faces: int, colour: int) -> int:
    """One colour's lane of a set of faces: bit 2 * (value - 1) is set for each value."""
    return (faces >> (_LANE_BITS * colour)) & FULL


@inlined
def passing_chances(s: Record, seat: int, board: int, is_passing: bool) -> Chances:
    """For each colour, P(a die fits an opponent of `seat` | it does not fit `board`).

    They are 0 unless `is_passing`.
    """
    theirs = 0
    for steps in range(1, 1 + opponent_count(s)):
        other = seat_after(s, seat, steps)
        theirs |= faces_that_fit(s, other, s.boards[other]) * is_passing
    own = faces_that_fit(s, seat, board)
    return (
        passing_chance(s, of_colour(own, RED), of_colour(theirs, RED)),
        passing_chance(s, of_colour(own, YELLOW), of_colour(theirs, YELLOW)),
        passing_chance(s, of_colour(own, BLUE), of_colour(theirs, BLUE)),
    )


@inlined
def passing_chance(s: Record, own: int, theirs: int) -> float:
    """P(a die shows one of `theirs` | none of `own`), for sets of values from `of_colour`."""
    wild_bit = (1 << (2 * int(s.wild))) >> 2  # 0 if no value is wild
    # The wild value fits wherever any value does.
    own |= wild_bit * int(own != 0)
    theirs |= wild_bit * int(theirs != 0)
    return _SHARES[count(theirs & ~own), count(own)]


# What a hand will do this turn

# Compiled code reads `TURN` flattened, so that a board's offset is worked out once for all hands.
_FLAT_TURN = TURN.ravel()
_ONE_WAY_STRIDE, _WILD_STRIDE, _ROLLS_STRIDE, _WINDOW_STRIDE, _DICE_STRIDE, _ = (
    stride // TURN.itemsize for stride in TURN.strides
)

_OPENING_PLACED = np.ascontiguousarray(OPENING.swapaxes(1, 2)[..., None] * HANDS / HAND)
"""`[pair rule, rolls, hand, colour]`: the expected dice placed on an empty board."""
_OPENING_LEFT_OVER = _OPENING_PLACED / 3  # two pairs in three leave a die over

_PENALTY = np.array([-np.inf, 0.0])  # added to the value of an illegal and of a legal hand

_HAND_OF = np.zeros((HAND + 1, HAND + 1), np.int64)
"""`[reds, yellows]`: the index in `HANDS` of the hand whose other dice are blue."""
_HAND_OF[HANDS[:, RED], HANDS[:, YELLOW]] = range(len(HANDS))


class Prospects(NamedTuple):
    """What `expected_dice` needs to know of the roller's board, for each colour."""

    offsets: ByColour
    """Where the board's entries start in `_FLAT_TURN`."""
    pass_chances: Chances
    """The chance that a die which is not placed is passed."""


class Outlook(NamedTuple):
    """What will become of some dice that have been rolled."""

    placed_now: int
    placed_later: float
    """The expected number placed by the turn's later rolls."""
    passed: float
    """The expected number passed to opponents."""


@inlined
def prospects_of(s: Record, board: int, rolls: int) -> Prospects:
    """The roller's prospects, if it had this board and so many rolls."""
    offsets = (
        offset_of(s, board, rolls, RED),
        offset_of(s, board, rolls, YELLOW),
        offset_of(s, board, rolls, BLUE),
    )
    return Prospects(offsets, passing_chances(s, s.roller, board, others_take_dice(s)))


@inlined
def offset_of(s: Record, board: int, rolls: int, colour: int) -> int:
    """The flat offset of `TURN[one_way, kind of wild, rolls, window]`, for one colour."""
    wild_kind = WILD_KIND[s.wild, s.cogwheels[s.roller], colour]
    return int(
        int(s.one_way) * _ONE_WAY_STRIDE
        + wild_kind * _WILD_STRIDE
        + int(rolls) * _ROLLS_STRIDE
        + window_of(int(board), colour) * _WINDOW_STRIDE
    )


@inlined
def look_up(prospects: Prospects, dice: ByColour, colour: int, column: int) -> int:
    """One `column` of `TURN` for the dice of one colour, in units of 1 / `CERTAIN`."""
    index = np.uint64(prospects.offsets[colour] + dice[colour] * _DICE_STRIDE + column)
    # The lookup gives 0 for no dice too, but the compiler cannot know that and skip it.
    return int(_FLAT_TURN[index]) * (dice[colour] > 0)


@inlined
def expected_dice(prospects: Prospects, dice: ByColour) -> ExpectedDice:
    """The expected dice placed and passed when rolling `dice` against a non-empty board.

    For each colour, placed = PLACES + IF_BEFORE * P(the previous colour fills its high end) +
    IF_AFTER * P(the next colour fills its low end), and passed = (dice - placed) * P(pass).
    """
    all_placed = all_passed = 0.0
    for colour in range(COLOUR_COUNT):
        if dice[colour]:
            previous = (colour + COLOUR_COUNT - 1) % COLOUR_COUNT
            following = (colour + 1) % COLOUR_COUNT
            unaided = look_up(prospects, dice, colour, PLACES)
            if_before = look_up(prospects, dice, colour, IF_BEFORE)
            if_after = look_up(prospects, dice, colour, IF_AFTER)
            before_is_filled = look_up(prospects, dice, previous, FILLS_HIGH)
            after_is_filled = look_up(prospects, dice, following, FILLS_LOW)
            aided = if_before * before_is_filled + if_after * after_is_filled
            placed = (unaided * CERTAIN + aided) / CERTAIN**2
            all_placed += placed
            all_passed += max(dice[colour] - placed, 0.0) * prospects.pass_chances[colour]
    return all_placed, all_passed


@inlined
def expected_from_hand(s: Record, prospects: Prospects, hand: int) -> ExpectedDice:
    """The expected dice placed and passed in a whole turn with one of `HANDS`."""
    if s.boards[s.roller]:
        return expected_dice(prospects, (HANDS[hand, RED], HANDS[hand, YELLOW], HANDS[hand, BLUE]))
    all_placed = all_passed = 0.0
    for colour in range(COLOUR_COUNT):
        if HANDS[hand, colour]:
            all_placed += _OPENING_PLACED[s.pair, s.rolls, hand, colour]
            left_over = _OPENING_LEFT_OVER[s.pair, s.rolls, hand, colour]
            all_passed += left_over * prospects.pass_chances[colour]
    return all_placed, all_passed


@compiled
def expected_by_hand(s: Record) -> tuple[ExpectedDice, ...]:
    """`expected_from_hand` for every hand. Unrolled, so that each hand is a compiled constant."""
    prospects = prospects_of(s, s.boards[s.roller], s.rolls)
    return (
        expected_from_hand(s, prospects, 0),
        expected_from_hand(s, prospects, 1),
        expected_from_hand(s, prospects, 2),
        expected_from_hand(s, prospects, 3),
        expected_from_hand(s, prospects, 4),
        expected_from_hand(s, prospects, 5),
        expected_from_hand(s, prospects, 6),
        expected_from_hand(s, prospects, 7),
        expected_from_hand(s, prospects, 8),
        expected_from_hand(s, prospects, 9),
    )


@inlined
def best_hand(expected: tuple[ExpectedDice, ...], allowed: int, cost_of_passing: float) -> int:
    """The hand in the bit set `allowed` that maximises placed - cost_of_passing * passed."""
    best = 0
    to_beat = VERY_LOW
    for hand in range(len(HANDS)):
        placed, passed = expected[hand]
        is_allowed = (allowed >> hand) & 1
        value = placed - cost_of_passing * passed + _PENALTY[is_allowed]
        if value > to_beat:
            best = hand
            to_beat = value + TIE_TOLERANCE
    return best


@inlined
def place_all_that_fit(s: Record, board: int, dice: int) -> tuple[int, int]:
    """Put each of the bit set `dice` on the lowest space that it fits, until no more fit.

    The game is not changed. Returns the roller's new board, and the dice that are left.
    """
    dice_before = 0
    while dice != dice_before:
        dice_before = dice
        for die in range(HAND):
            spaces = open_spaces(board, s.one_way) & spaces_for(s, s.roller, die)
            is_placed = (dice >> die) & int(spaces != 0)  # 1 or 0
            lowest_space = spaces & -spaces
            board |= lowest_space * is_placed
            dice ^= is_placed << die
    return board, dice


@compiled
def playing_on(s: Record, board: int, dice: int) -> Outlook:
    """The outlook for the bit set `dice` of the hand, if the roller had this board."""
    board, left = place_all_that_fit(s, board, dice)
    reds = yellows = 0
    for die in range(HAND):
        reds += (left >> die) & int(s.colours[die] == RED)
        yellows += (left >> die) & int(s.colours[die] == YELLOW)
    if board == 0:
        return Outlook(0, OPENING[s.pair, _HAND_OF[reds, yellows], s.rolls_left], 0.0)

    blues = count(left) - reds - yellows
    prospects = prospects_of(s, board, s.rolls_left)
    placed_later, passed = expected_dice(prospects, (reds, yellows, blues))
    if not placed_later:  # the dice will not be rolled again, so their values are known
        passed = float(count(left & dice_wanted(s)) * others_take_dice(s))
    return Outlook(count(dice ^ left), placed_later, passed)


# What a red card will do


@compiled
def expected_from_card(s: Record) -> tuple[float, float]:
    """The expected dice that the next red card gives the roller, and takes from each opponent.

    It averages the tallies of the unseen cards' steps, each capped by the dice that it can move.
    A board's *size* is the number of dice on it.
    """
    own_size = count(s.boards[s.roller])
    rivals = opponent_count(s)
    mean_rival_size = largest_rival_size = 0.0
    for steps in range(1, 1 + rivals):
        size = count(s.boards[seat_after(s, s.roller, steps)])
        mean_rival_size += size / rivals
        largest_rival_size = max(largest_rival_size, size)

    net_gain = own_gain_from_cards(s, own_size)
    taken = rival_loss_from_cards(s, mean_rival_size, largest_rival_size)
    left_size = count(s.boards[seat_after(s, s.roller, 1)])
    traded = (s.red_steps[cards.SWAP] + s.red_steps[cards.ROTATE]) * (left_size - own_size)
    unseen = max(int(s.unseen[RED_DECK]), 1)
    return (net_gain + traded) / unseen, (taken + traded / rivals) / unseen


@inlined
def own_gain_from_cards(s: Record, size: int) -> float:
    """The dice that all unseen red cards would add to a board of `size` dice, less those lost."""
    # A gamble counts as half a gain and half a loss.
    gambles = s.red_steps[cards.GAMBLE] / 2
    gambled_dice = s.red_amounts[cards.GAMBLE] / 2
    gains = s.red_steps[cards.GAIN] + gambles
    losses = s.red_steps[cards.LOSE] + gambles
    if size:
        gained = min(s.red_amounts[cards.GAIN] + gambled_dice, gains * (SPACES - size))
    else:
        gained = 2 * gains  # an empty board gains a starting pair
    lost = min(s.red_amounts[cards.LOSE] + gambled_dice, losses * size)
    purged = s.red_steps[cards.PURGE] * size / SIDES
    return gained - (lost + purged)


@inlined
def rival_loss_from_cards(s: Record, mean_size: float, largest_size: float) -> float:
    """The dice that all unseen red cards would remove from each opponent's board, on average."""
    steps, amounts = s.red_steps, s.red_amounts
    struck = min(float(amounts[cards.STRIKE]), steps[cards.STRIKE] * largest_size)
    plagued = min(float(amounts[cards.PLAGUE]), steps[cards.PLAGUE] * mean_size)
    purged = steps[cards.PURGE] * mean_size / SIDES
    return struck / opponent_count(s) + (plagued + purged)
