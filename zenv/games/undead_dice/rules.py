"""The rules of Dice of the Undead: rounds and turns.

`answer` applies a given choice, `land` applies a given roll, and `advance_to_roll` plays on until
either is due. With no decks none of them draws a random number, so the solver can enumerate rolls.

The *roller* is the seat whose turn it is, and the *target* is the seat whose board a question is
about. Sets of spaces, dice, hands or opponents are integers with a bit for each.
"""

import numpy as np

from zenv.engine import (
    Record,
    compiled,
    count_turn,
    emit,
    inlined,
    is_over,
    merge_point,
    randint,
    seat_after,
    win,
)
from zenv.engine._numba.intrinsics import add_flags, count, lowest
from zenv.games.undead_dice import cards, state
from zenv.games.undead_dice.boards import (
    dice_that_fit,
    fill,
    fitting,
    let_go,
    return_hand,
    start_board,
)
from zenv.games.undead_dice.cards import RedCard
from zenv.games.undead_dice.piles import PLAIN_RULES, draw, pack, restock, settings_of
from zenv.games.undead_dice.red_cards import draw_red_card, gain_or_remove, gain_pair, next_step
from zenv.games.undead_dice.ring import (
    BLUE,
    COLOUR_COUNT,
    FULL,
    OF_COLOUR,
    RED,
    SEGMENT_OF_PAIR,
    SIDES,
    SPACES_PER_COLOUR,
    YELLOW,
    open_spaces,
)
from zenv.games.undead_dice.state import GREEN_DECK, HAND, HANDS, NO_CARD, RED_DECK, EventKind

CHOOSE_DRAW, CHOOSE_PLAY_ON = 0, state.PLAY_ON - state.DRAW

_ACTION_COUNT = len(state.ACTIONS)
_ROLLS = 1 + np.array([roll[::-1] for roll in np.ndindex(SIDES, SIDES, SIDES)], np.int8)
"""`[216, HAND]`: the values of every roll. The first die's changes fastest."""
_ROT = pack(RedCard(name="Rot", steps=("lose 1",)).digits())

# The bits of a die's `sort_key`, from the least significant: colour, value, wild, unused.
_COLOUR_MASK, _VALUE_MASK = 0b11, 0b111
_VALUE_SHIFT, _WILD_SHIFT, _UNUSED_SHIFT = 2, 5, 6


def _affordable_hands() -> np.ndarray:
    """`[reds, yellows, blues]` in the supply, capped at 3: the bit set of hands it can fill."""
    hand_bits = 1 << np.arange(len(HANDS))
    affordable = np.zeros((HAND + 1,) * COLOUR_COUNT, np.int64)
    for supply in np.ndindex(affordable.shape):
        has_enough = (np.array(supply) >= HANDS).all(axis=1)
        affordable[supply] = hand_bits[has_enough].sum()
    return affordable


_AFFORDABLE = _affordable_hands()


@compiled
def start(s: Record) -> None:
    for deck in (GREEN_DECK, RED_DECK):
        s.face_up[deck] = NO_CARD
        restock(s, deck)
    begin_round(s)
    begin_turn(s)


@inlined
def legal(s: Record, mask: np.ndarray) -> None:
    legal_actions = choices(s) << int(state.FIRST_ANSWER[s.stage])
    add_flags(mask, legal_actions, _ACTION_COUNT)


@compiled
def apply(s: Record, action: int) -> None:
    """Answer the pending question, and play on, rolling as needed, to the next real choice."""
    answer(s, int(action - state.FIRST_ANSWER[s.stage]))
    while True:  # `while advance_to_roll(s)` would compile two copies of it
        if not advance_to_roll(s):
            return
        merge_point(s, s.values)
        roll = randint(s, len(_ROLLS))
        land(s, values_of(roll))


@inlined
def advance_to_roll(s: Record) -> bool:
    """Play on until a player must choose or the hand must be rolled. Returns True for a roll.

    A question with one answer is answered at once, except for the hand and a straight.
    """
    while not is_over(s):
        if s.stage == state.ROLLING:
            return True
        if s.stage < state.ROLLING:  # a question
            allowed = choices(s)
            if s.stage <= state.ASK_STRAIGHT or count(allowed) > 1:
                break
            if allowed:
                answer(s, lowest(allowed))
            else:
                question = s.stage  # a card found no die to take
                s.stage = state.NEXT_STEP
                emit(s, EventKind.NO_DIE, s.target, question)
        elif s.stage == state.PLACING:
            place_next_die(s)
        elif s.stage == state.PASSING:
            pass_next_die(s)
        elif s.stage == state.DRAWING_CARD:
            draw_red_card(s)
        elif s.stage == state.NEXT_STEP:
            next_step(s)
        else:
            end_turn(s)
    return False


@inlined
def choices(s: Record) -> int:
    """The legal answers as a bit set of hands, of draw and play on, of spaces, or of opponents."""
    if s.stage == state.ASK_DICE:
        supply = s.supply
        hands = _AFFORDABLE[
            min(supply[RED], HAND), min(supply[YELLOW], HAND), min(supply[BLUE], HAND)
        ]
        if s.rainbow and (hands >> state.RAINBOW) & 1:
            return 1 << state.RAINBOW
        return int(hands)
    if s.stage == state.ASK_STRAIGHT:
        may_draw = int(s.straight != cards.NEVER_DRAW)
        may_play_on = int(s.straight != cards.MUST_DRAW)
        return (may_draw << CHOOSE_DRAW) | (may_play_on << CHOOSE_PLAY_ON)
    if s.stage in (state.ASK_PLACE, state.ASK_RECEIVE):
        return fitting(s, s.target, s.die)
    if s.stage == state.ASK_START:
        return FULL
    if s.stage == state.ASK_GAIN:
        return open_spaces(s.boards[s.target], s.one_way)
    if s.stage == state.ASK_RECEIVER:
        return receivers(s, s.die)
    if s.stage == state.ASK_VICTIM:
        return opponents_with_dice(s)
    return int(s.boards[s.target])  # a die to lose or to strike


@inlined
def answer(s: Record, choice: int) -> None:
    """Carry out one of `choices`.

    An event's snapshot is taken at an automatic stage, so that it shows no question.
    """
    if s.stage == state.ASK_DICE:
        take(s, HANDS[choice, RED], HANDS[choice, YELLOW], HANDS[choice, BLUE])
    elif s.stage == state.ASK_STRAIGHT:
        s.stage = state.DRAWING_CARD if choice == CHOOSE_DRAW else state.PLACING
        emit(s, EventKind.STRAIGHT if choice == CHOOSE_DRAW else EventKind.PLAY_ON, s.roller)
    elif s.stage in (state.ASK_PLACE, state.ASK_RECEIVE):
        place(s, choice)
    elif s.stage == state.ASK_START:
        gain_pair(s, choice // 2)  # the chosen space's segment
    elif s.stage == state.ASK_RECEIVER:
        s.target = seat_after(s, s.roller, 1 + choice)
        s.stage = state.PASSING
        emit(s, EventKind.PASS, s.roller, s.target, s.colours[s.die], s.values[s.die])
        s.stage = state.ASK_RECEIVE
        s.actor = s.target
    elif s.stage == state.ASK_VICTIM:
        s.target = seat_after(s, s.roller, 1 + choice)
        s.stage = state.NEXT_STEP
        emit(s, EventKind.VICTIM, s.roller, s.target)
        s.stage = state.ASK_STRIKE
    else:
        gain_or_remove(s, choice)


# Choosing and rolling


@inlined
def take(s: Record, reds: int, yellows: int, blues: int) -> None:
    """Move dice from the supply to the hand."""
    s.supply[RED] -= reds
    s.supply[YELLOW] -= yellows
    s.supply[BLUE] -= blues
    s.held = reds + yellows + blues
    s.stage = state.ROLLING
    for die in range(HAND):
        s.colours[die] = int(die >= reds) + int(die >= reds + yellows)  # reds first, blues last
        s.values[die] = 0
    emit(s, EventKind.TAKE, s.roller, reds, yellows, blues)


@compiled
def values_of(roll: int) -> tuple[int, int, int]:
    """The values of the three dice in one of the 216 rolls."""
    return int(_ROLLS[roll, 0]), int(_ROLLS[roll, 1]), int(_ROLLS[roll, 2])


@inlined
def land(s: Record, values: tuple[int, int, int]) -> None:
    """Apply a roll: sort the hand into placing order, and detect a triple or a straight."""
    keys = sort_key(s, 0, values[0]), sort_key(s, 1, values[1]), sort_key(s, 2, values[2])
    first, last = min(keys), max(keys)
    middle = keys[0] + keys[1] + keys[2] - first - last  # this sorts three without a branch
    for die, key in enumerate((first, middle, last)):
        s.colours[die] = key & _COLOUR_MASK
        s.values[die] = (key >> _VALUE_SHIFT) & _VALUE_MASK
    s.rolls_left -= 1
    s.stage = state.PLACING
    emit(s, EventKind.ROLL, s.roller)

    low, high = min(values), max(values)
    is_straight = high == low + 2 and values[0] + values[1] + values[2] == 3 * (low + 1)
    if s.held == HAND and low == high:
        s.stage = state.DRAWING_CARD
        emit(s, EventKind.TRIPLE, s.roller)
    elif s.held == HAND and is_straight and s.deck_sizes[RED_DECK]:
        s.stage = state.ASK_STRAIGHT


@compiled
def sort_key(s: Record, die: int, value: int) -> int:
    """A die's sort key: by value, then colour, with wild dice and then unused places last."""
    unused_bit = int(die >= s.held) << _UNUSED_SHIFT
    wild_bit = int(value == s.wild) << _WILD_SHIFT
    return unused_bit | wild_bit | (value << _VALUE_SHIFT) | int(s.colours[die])


# Placing and passing


@inlined
def place_next_die(s: Record) -> None:
    """Ask where the first die that fits goes. If none fits, roll again or start passing."""
    s.actor = s.target = s.roller
    if s.boards[s.roller] == 0:
        place_starting_pair(s)
    dice = dice_that_fit(s, s.roller)
    if dice:
        s.stage = state.ASK_PLACE
        s.die = lowest(dice)
    elif s.rolls_left and roll_could_help(s):
        s.stage = state.ROLLING
    else:
        s.stage = state.PASSING
        emit(s, EventKind.NO_ROLL, s.roller)


@compiled
def place_starting_pair(s: Record) -> None:
    """Start the roller's empty board with two dice of one value, if the green card allows."""
    for die in range(s.held - 1):  # dice of one value lie side by side
        value = s.values[die]
        if value != s.values[die + 1]:
            continue
        first, second = s.colours[die], s.colours[die + 1]
        barring_rule = cards.MIXED_PAIR if first == second else cards.SAME_PAIR
        if s.pair == barring_rule:
            emit(s, EventKind.NO_PAIR, s.roller, value)
            continue
        let_go(s, die)
        let_go(s, die)  # the second die has moved up into this place
        s.has_placed = True
        start_board(s, SEGMENT_OF_PAIR[first, second], value)
        return


@inlined
def place(s: Record, space: int) -> None:
    """Put the current die on a space of the target's board."""
    is_own_board = s.stage == state.ASK_PLACE
    value = s.values[s.die]
    s.stage = state.PLACING if is_own_board else state.PASSING
    s.has_placed |= is_own_board
    let_go(s, s.die)
    fill(s, s.target, space)
    emit(s, EventKind.PLACE, s.target, space, value)


@inlined
def roll_could_help(s: Record) -> bool:
    """Whether the board is empty, or a die in hand has the colour of an open space."""
    of_held_colours = 0
    for die in range(HAND):  # multiplying by the test is quicker than a loop of varying length
        of_held_colours |= OF_COLOUR[s.colours[die]] * (die < s.held)
    board = s.boards[s.roller]
    return board == 0 or (open_spaces(board, s.one_way) & of_held_colours) != 0


@inlined
def pass_next_die(s: Record) -> None:
    """Ask who gets the next die that fits an opponent. If there is none, end the turn."""
    s.actor = s.roller
    dice = dice_wanted(s)
    if dice and s.boards[s.roller] and others_take_dice(s):
        s.stage = state.ASK_RECEIVER
        s.die = lowest(dice)
        return
    for die in range(HAND):
        if (dice >> die) & 1:
            emit(s, EventKind.NO_PASS, s.roller, die)
    s.stage = state.ENDING_TURN
    if s.rot and not s.has_placed and s.boards[s.roller]:
        # Rot costs a die, which is carried out like a red card.
        s.stage = state.NEXT_STEP
        s.script = _ROT
        s.step = state.BEFORE_FIRST_STEP
        emit(s, EventKind.ROT, s.roller)


@inlined
def others_take_dice(s: Record) -> bool:
    """Whether dice will be passed this turn, provided that the roller's own board has some."""
    return s.passing != 0 and count(opponents_with_dice(s)) == s.players - 1


@compiled
def opponent_count(s: Record) -> int:
    """The number of opponents. Stating its bound keeps LLVM from vectorising these tiny loops."""
    return min(s.players - 1, state.MAX_PLAYERS - 1)


@inlined
def dice_wanted(s: Record) -> int:
    """The set of dice in hand that fit an opponent's board."""
    found = 0
    for choice in range(opponent_count(s)):
        found |= dice_that_fit(s, seat_after(s, s.roller, 1 + choice))
    return found


@inlined
def receivers(s: Record, die: int) -> int:
    """The bit set of opponents whose board a die fits. Bit 0 is the roller's left neighbour."""
    found = 0
    for choice in range(opponent_count(s)):
        if fitting(s, seat_after(s, s.roller, 1 + choice), die):
            found |= 1 << choice
    return found


@inlined
def opponents_with_dice(s: Record) -> int:
    """The bit set of opponents whose board is not empty. Bit 0 is the roller's left neighbour."""
    found = 0
    for choice in range(opponent_count(s)):
        found |= int(s.boards[seat_after(s, s.roller, 1 + choice)] != 0) << choice
    return found


# Turns and rounds


@inlined
def end_turn(s: Record) -> None:
    """Score a full ring, and unless the game is over, begin the next seat's turn."""
    round_won = s.stage == state.ENDING_ROUND
    last = s.target if round_won else s.roller  # play goes on to the left of this seat
    return_hand(s)
    s.face_up[RED_DECK] = NO_CARD
    s.script = 0
    s.step = 0
    s.repeats = 0
    s.spared = 0
    if round_won:
        s.scores[last] += 1
        emit(s, EventKind.BRAIN, last)
        if s.scores[last] == s.brains:
            win(s, last)
            emit(s, EventKind.WIN, last)
    count_turn(s)
    if not is_over(s):
        s.actor = s.roller = seat_after(s, last, 1)
        if round_won:
            begin_round(s)
        begin_turn(s)


@compiled
def begin_round(s: Record) -> None:
    """Clear the boards, refill the supply, and put the next green card into force."""
    s.stage = state.ENDING_ROUND
    s.round_number += 1
    for seat in range(s.players):
        s.boards[seat] = 0
        s.cogwheels[seat] = 0
    for colour in range(COLOUR_COUNT):
        s.supply[colour] = s.players * SPACES_PER_COLOUR
    card = draw(s, GREEN_DECK) if s.deck_sizes[GREEN_DECK] else PLAIN_RULES
    settings = settings_of(card)
    s.rolls = settings.rolls
    s.passing = settings.passing
    s.pair = settings.pair
    s.one_way = settings.one_way
    s.wild = settings.wild
    s.straight = settings.straight
    s.rot = settings.rot
    s.rainbow = settings.rainbow
    emit(s, EventKind.ROUND, s.roller, s.face_up[GREEN_DECK])
    restock(s, GREEN_DECK)


@inlined
def begin_turn(s: Record) -> None:
    """Ask the roller to choose dice; or if fewer than three are left, hand it all of them."""
    s.actor = s.target = s.roller
    s.rolls_left = s.rolls
    s.has_placed = False
    s.die = 0
    emit(s, EventKind.TURN, s.roller)
    s.stage = state.ASK_DICE
    if s.supply[RED] + s.supply[YELLOW] + s.supply[BLUE] < HAND:
        take(s, s.supply[RED], s.supply[YELLOW], s.supply[BLUE])
