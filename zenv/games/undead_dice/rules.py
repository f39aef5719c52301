"""The rules of Dice of the Undead: rounds and turns.

Chance is kept apart from its consequences. `answer` and `land` take a choice and a roll as given,
and `carry_on` plays on until the next one is due, so with no decks they draw no random number.
"""

import numpy as np

from zenv.engine import (
    Record,
    compiled,
    count_turn,
    emit,
    inlined,
    is_over,
    randint,
    seat_after,
    win,
)
from zenv.engine._numba.bits import count, lowest
from zenv.engine._numba.vectors import add_flags
from zenv.games.undead_dice.boards import (
    dice_that_fit,
    fill,
    fitting,
    let_go,
    return_hand,
    start_board,
)
from zenv.games.undead_dice.cards import MIXED_PAIR, MUST_DRAW, NEVER_DRAW, SAME_PAIR, RedCard
from zenv.games.undead_dice.piles import PLAIN_RULES, draw, pack, restock, settings_of
from zenv.games.undead_dice.ring import FULL, OF_COLOUR, SEGMENT_OF_PAIR, open_spaces
from zenv.games.undead_dice.state import (
    ACTIONS,
    ASK_DICE,
    ASK_GAIN,
    ASK_PLACE,
    ASK_RECEIVE,
    ASK_RECEIVER,
    ASK_START,
    ASK_STRAIGHT,
    ASK_STRIKE,
    ASK_VICTIM,
    DRAW,
    DRAWING_CARD,
    ENDING_ROUND,
    ENDING_TURN,
    FIRST_ANSWER,
    GREEN_DECK,
    HAND,
    HANDS,
    MAX_PLAYERS,
    NEXT_STEP,
    NO_CARD,
    PASSING,
    PLACING,
    PLAY_ON,
    RAINBOW,
    RED_DECK,
    ROLLING,
    EventKind,
)
from zenv.games.undead_dice.steps import draw_red_card, gain_or_remove, gain_pair, next_step

CHOOSE_DRAW, CHOOSE_PLAY_ON = 0, PLAY_ON - DRAW

_ACTIONS = len(ACTIONS)
_ROLLS = 1 + np.array([roll[::-1] for roll in np.ndindex(6, 6, 6)], np.int8)
_ROT = pack(RedCard(name="Rot", steps=("lose 1",)).digits())
_AFFORDABLE = np.array(
    [
        (np.array(stock) >= HANDS).all(axis=1) @ (1 << np.arange(len(HANDS)))
        for stock in np.ndindex(4, 4, 4)
    ]
).reshape(4, 4, 4)
"""By the supply of each colour, up to three, the set of hands that it can fill."""


@compiled
def start(s: Record) -> None:
    for deck in (GREEN_DECK, RED_DECK):
        s.face_up[deck] = NO_CARD
        restock(s, deck)
    begin_round(s)
    begin_turn(s)


@inlined
def legal(s: Record, mask: np.ndarray) -> None:
    add_flags(mask, choices(s) << int(FIRST_ANSWER[s.stage]), _ACTIONS)


@compiled
def apply(s: Record, action: int) -> None:
    answer(s, int(action - FIRST_ANSWER[s.stage]))
    while True:  # `while carry_on(s)` would compile two copies of it
        if not carry_on(s):
            return
        land(s, values_of(randint(s, len(_ROLLS))))


@inlined
def carry_on(s: Record) -> bool:
    """Do all that needs neither a player nor a roll of the hand. True if a roll is due."""
    while not is_over(s):
        if s.stage == ROLLING:
            return True
        if s.stage < ROLLING:
            allowed = choices(s)
            if s.stage <= ASK_STRAIGHT or count(allowed) > 1:
                break
            if allowed:
                answer(s, lowest(allowed))
            else:
                question, s.stage = s.stage, NEXT_STEP  # a card found no die to take
                emit(s, EventKind.NO_DIE, s.target, question)
        elif s.stage == PLACING:
            place_next_die(s)
        elif s.stage == PASSING:
            pass_next_die(s)
        elif s.stage == DRAWING_CARD:
            draw_red_card(s)
        elif s.stage == NEXT_STEP:
            next_step(s)
        else:
            end_turn(s)
    return False


@inlined
def choices(s: Record) -> int:
    """The set of legal answers: hands, draw and play on, spaces, or seats from the actor's left."""
    if s.stage == ASK_DICE:
        hands = _AFFORDABLE[min(s.supply[0], 3), min(s.supply[1], 3), min(s.supply[2], 3)]
        return 1 << RAINBOW if s.rainbow and hands >> RAINBOW & 1 else int(hands)
    if s.stage == ASK_STRAIGHT:
        may_draw, may_play_on = int(s.straight != NEVER_DRAW), int(s.straight != MUST_DRAW)
        return may_draw << CHOOSE_DRAW | may_play_on << CHOOSE_PLAY_ON
    if s.stage in (ASK_PLACE, ASK_RECEIVE):
        return fitting(s, s.target, s.die)
    if s.stage == ASK_START:
        return FULL
    if s.stage == ASK_GAIN:
        return open_spaces(s.boards[s.target], s.one_way)
    if s.stage == ASK_RECEIVER:
        return receivers(s, s.die)
    if s.stage == ASK_VICTIM:
        return opponents_with_dice(s)
    return int(s.boards[s.target])


@inlined
def answer(s: Record, choice: int) -> None:
    """Carry out one of `choices`."""
    if s.stage == ASK_DICE:
        take(s, HANDS[choice, 0], HANDS[choice, 1], HANDS[choice, 2])
    elif s.stage == ASK_STRAIGHT:
        s.stage = DRAWING_CARD if choice == CHOOSE_DRAW else PLACING
        if choice == CHOOSE_PLAY_ON:
            emit(s, EventKind.PLAY_ON, s.roller)
    elif s.stage in (ASK_PLACE, ASK_RECEIVE):
        place(s, choice)
    elif s.stage == ASK_START:
        gain_pair(s, choice // 2)
    elif s.stage == ASK_RECEIVER:
        s.stage, s.target = PASSING, seat_after(s, s.roller, 1 + choice)
        emit(s, EventKind.PASS, s.roller, s.target, s.colours[s.die], s.values[s.die])
        s.stage, s.actor = ASK_RECEIVE, s.target
    elif s.stage == ASK_VICTIM:
        s.stage, s.target = NEXT_STEP, seat_after(s, s.roller, 1 + choice)
        emit(s, EventKind.VICTIM, s.roller, s.target)
        s.stage = ASK_STRIKE
    else:
        gain_or_remove(s, choice)


# Choosing and rolling


@inlined
def take(s: Record, reds: int, yellows: int, blues: int) -> None:
    s.supply[0] -= reds
    s.supply[1] -= yellows
    s.supply[2] -= blues
    s.stage, s.held = ROLLING, reds + yellows + blues
    for die in range(HAND):
        s.colours[die], s.values[die] = int(die >= reds) + int(die >= reds + yellows), 0
    emit(s, EventKind.TAKE, s.roller, reds, yellows, blues)


@compiled
def values_of(roll: int) -> tuple[int, int, int]:
    """One of the 216 ways for three dice to fall."""
    return int(_ROLLS[roll, 0]), int(_ROLLS[roll, 1]), int(_ROLLS[roll, 2])


@inlined
def land(s: Record, values: tuple[int, int, int]) -> None:
    """The dice in hand come up as the first of `values`."""
    a, b, c = rank(s, 0, values[0]), rank(s, 1, values[1]), rank(s, 2, values[2])
    first, last = min(a, b, c), max(a, b, c)
    for die, ranked in enumerate((first, a + b + c - first - last, last)):
        s.colours[die], s.values[die] = ranked & 3, ranked >> 2 & 7
    s.rolls_left -= 1
    s.stage = PLACING
    emit(s, EventKind.ROLL, s.roller)

    low, high = min(values), max(values)
    is_straight = high == low + 2 and values[0] + values[1] + values[2] == 3 * (low + 1)
    if s.held == HAND and low == high:
        s.stage = DRAWING_CARD
        emit(s, EventKind.TRIPLE, s.roller)
    elif s.held == HAND and is_straight and s.deck_sizes[RED_DECK]:
        s.stage = ASK_STRAIGHT


@compiled
def rank(s: Record, die: int, value: int) -> int:
    """A number that sorts dice into placing order: by value, then by colour, wild dice last."""
    return int(die >= s.held) << 6 | int(value == s.wild) << 5 | value << 2 | int(s.colours[die])


# Placing and passing


@inlined
def place_next_die(s: Record) -> None:
    s.actor = s.target = s.roller
    if s.boards[s.roller] == 0:
        place_starting_pair(s)
    dice = dice_that_fit(s, s.roller)
    if dice:
        s.stage, s.die = ASK_PLACE, lowest(dice)
    elif s.rolls_left and roll_could_help(s):
        s.stage = ROLLING
    else:
        s.stage = PASSING
        emit(s, EventKind.NO_ROLL, s.roller)


@compiled
def place_starting_pair(s: Record) -> None:
    for die in range(s.held - 1):  # dice of one value lie side by side
        value, first, second = s.values[die], s.colours[die], s.colours[die + 1]
        barred = MIXED_PAIR if first == second else SAME_PAIR
        if value == s.values[die + 1] and s.pair != barred:
            let_go(s, die)
            let_go(s, die)
            s.has_placed = True
            start_board(s, SEGMENT_OF_PAIR[first, second], value)
            return
        if value == s.values[die + 1]:
            emit(s, EventKind.NO_PAIR, s.roller, value)


@inlined
def place(s: Record, space: int) -> None:
    own, value = s.stage == ASK_PLACE, s.values[s.die]
    s.stage = PLACING if own else PASSING
    s.has_placed |= own
    let_go(s, s.die)
    fill(s, s.target, space)
    emit(s, EventKind.PLACE, s.target, space, value)


@inlined
def roll_could_help(s: Record) -> bool:
    in_hand = 0
    for die in range(HAND):
        in_hand |= OF_COLOUR[s.colours[die]] * (die < s.held)
    board = s.boards[s.roller]
    return board == 0 or open_spaces(board, s.one_way) & in_hand != 0


@inlined
def pass_next_die(s: Record) -> None:
    s.actor = s.roller
    dice = dice_wanted(s)
    if dice and s.boards[s.roller] and others_take_dice(s):
        s.stage, s.die = ASK_RECEIVER, lowest(dice)
        return
    for die in range(HAND):
        if dice >> die & 1:
            emit(s, EventKind.NO_PASS, s.roller, die)
    s.stage = ENDING_TURN
    if s.rot and not s.has_placed and s.boards[s.roller]:
        s.stage, s.script, s.step = NEXT_STEP, _ROT, -1
        emit(s, EventKind.ROT, s.roller)


@inlined
def others_take_dice(s: Record) -> bool:
    """Whether dice will be passed this turn, provided that the roller's own board has some."""
    return s.passing != 0 and count(opponents_with_dice(s)) == s.players - 1


@compiled
def opponents(s: Record) -> int:
    """The number of opponents. Stating its bound keeps LLVM from vectorising these tiny loops."""
    return min(s.players - 1, MAX_PLAYERS - 1)


@inlined
def dice_wanted(s: Record) -> int:
    """The set of dice in hand that fit an opponent's board."""
    found = 0
    for choice in range(opponents(s)):
        found |= dice_that_fit(s, seat_after(s, s.roller, 1 + choice))
    return found


@inlined
def receivers(s: Record, die: int) -> int:
    found = 0
    for choice in range(opponents(s)):
        if fitting(s, seat_after(s, s.roller, 1 + choice), die):
            found |= 1 << choice
    return found


@inlined
def opponents_with_dice(s: Record) -> int:
    found = 0
    for choice in range(opponents(s)):
        found |= int(s.boards[seat_after(s, s.roller, 1 + choice)] != 0) << choice
    return found


# Turns and rounds


@inlined
def end_turn(s: Record) -> None:
    round_won = s.stage == ENDING_ROUND
    last = s.target if round_won else s.roller
    return_hand(s)
    s.face_up[RED_DECK], s.script, s.step, s.repeats, s.spared = NO_CARD, 0, 0, 0, 0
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
    s.stage, s.round_number = ENDING_ROUND, s.round_number + 1
    for seat in range(s.players):
        s.boards[seat] = s.cogwheels[seat] = 0
    for colour in range(3):
        s.supply[colour] = s.players * count(OF_COLOUR[colour])
    card = draw(s, GREEN_DECK) if s.deck_sizes[GREEN_DECK] else PLAIN_RULES
    settings = settings_of(card)
    s.rolls, s.passing, s.pair, s.one_way, s.wild, s.straight, s.rot, s.rainbow = settings
    emit(s, EventKind.ROUND, s.roller, s.face_up[GREEN_DECK])
    restock(s, GREEN_DECK)


@inlined
def begin_turn(s: Record) -> None:
    s.actor = s.target = s.roller
    s.rolls_left, s.has_placed, s.die = s.rolls, False, 0
    emit(s, EventKind.TURN, s.roller)
    s.stage = ASK_DICE
    if s.supply[0] + s.supply[1] + s.supply[2] < HAND:
        take(s, s.supply[0], s.supply[1], s.supply[2])
