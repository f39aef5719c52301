"""The engine's compiled loops, as a template that `jit.specialise` copies for each game.

Kernels work on `rows`, an array of indices into `states`, and check no bounds.
"""

from typing import Any

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.engine._numba.memory import assign, clear, clone, prefetch
from zenv.engine._numba.vectors import copy_clipped
from zenv.engine.chance import BOTS, DICE, SEATING, below, bot_bits, derive, fraction
from zenv.engine.state import FORFEIT, RUNNING, TRUNCATED, Record, forfeit, is_over

game: Any = None  # the game's functions: see `build.py`

# An order is an action, or one of these.
NO_ACTION, NEW_GAME, RESIGN = -1, -2, -3

# An observer is a seat, or one of these.
THE_ACTOR, THE_LEARNER = -1, -2

IN_PYTHON = -1  # the kind of an agent that is not a compiled bot
LEARNER = 0  # the learner's place in the line-up of a table
RANDOM_SEAT = -1
NEXT_STEP, SAME_STEP = range(2)

MOVES_PER_CALL = 250_000  # then Python gets a turn, and with it Ctrl-C
MAX_REDEALS = 10_000


def visit(states: np.ndarray, rows: np.ndarray, i: int) -> Record:
    """The game in `rows[i]`. A batch outgrows the cache, so the next is fetched meanwhile."""
    prefetch(states[rows[min(i + 1, len(rows) - 1)]])
    return states[rows[i]]


def begin(s: Record, blank: Record, key: Any) -> None:
    serial = s.serial + 1
    assign(s, blank)
    s.serial = serial
    reseed(s, key)
    game.start(s)
    refresh_mask(s)


def reseed(s: Record, key: Any) -> None:
    s.dice_stream = derive(key, DICE)
    s.bot_stream = derive(key, BOTS)


def refresh_mask(s: Record) -> None:
    clear(s.legal)
    if is_over(s):
        s.legal[0] = True  # an empty mask would make a sampler's probabilities NaN
    else:
        game.legal(s, s.legal)


def move(s: Record, action: int) -> None:
    """Play one action in a running game. An illegal one forfeits it."""
    s.decisions += 1
    if 0 <= action < len(s.legal) and s.legal[action]:
        game.apply(s, action)
    else:
        forfeit(s, game.cooperative)
    refresh_mask(s)


def run_bots(s: Record, bots: np.ndarray, lookups: np.ndarray, budget: int) -> int:
    """Let compiled bots move until somebody else must. Returns what is left of the budget."""
    while budget > 0 and not is_over(s):
        bot = bots[s.agent[s.actor]]
        if bot.code == IN_PYTHON:
            break
        move(s, game.play_bot(s, bot, lookups))
        budget -= 1
    return budget


def redraw(s: Record, key: Any) -> None:
    """Replace everything that the players cannot know."""
    reseed(s, key)
    game.resample(s)


def collect(s: Record, seat: int, shaped: bool) -> float:
    """The reward that a seat has earned since it last collected."""
    if not shaped or s.ending == TRUNCATED or s.ending == FORFEIT:
        return game.payoff(s, seat)
    earned = game.shaped(s, seat)
    reward = earned - s.paid[seat]
    s.paid[seat] = earned
    return reward


@kernel
def deal(states: np.ndarray, rows: np.ndarray, blank: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(rows)):
        begin(states[rows[i]], blank[0], keys[i])


@kernel
def play(states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for i in range(len(rows)):
        if not is_over(states[rows[i]]):
            move(states[rows[i]], actions[i])


@kernel
def play_logged(logged: np.ndarray, blank: np.ndarray, key: Any, command: int) -> None:
    if command == NEW_GAME:
        begin(logged[0], blank[0], key)
    else:
        move(logged[0], command)


@kernel
def advance(states: np.ndarray, rows: np.ndarray, bots: np.ndarray, lookups: np.ndarray) -> None:
    budget = MOVES_PER_CALL
    for i in range(len(rows)):
        budget = run_bots(visit(states, rows, i), bots, lookups, budget)


@kernel
def advise(
    states: np.ndarray, rows: np.ndarray, bots: np.ndarray, lookups: np.ndarray, actions: np.ndarray
) -> None:
    for i in range(len(rows)):
        actions[i] = game.play_bot(states[rows[i]], bots[0], lookups)


@kernel
def refresh_masks(states: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(rows)):
        refresh_mask(states[rows[i]])


@kernel
def resample(states: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(rows)):
        redraw(states[rows[i]], keys[i])


@kernel
def draw_bot_bits(states: np.ndarray, rows: np.ndarray, bits: np.ndarray) -> None:
    for i in range(len(rows)):
        bits[i] = bot_bits(states[rows[i]])


@kernel
def collect_all(states: np.ndarray, rows: np.ndarray, shaped: bool, rewards: np.ndarray) -> None:
    for i in range(len(rows)):
        s = states[rows[i]]
        for seat in range(s.players):
            rewards[i, seat] = collect(s, seat, shaped)


# Observations. A game fills in the fields of `scratch`, which `scratch.numbers` shows as one row;
# the encoding takes some of them, as `copies` says, and clips each number to its `bounds`.


@kernel
def encode_features(
    states: np.ndarray,
    rows: np.ndarray,
    observer: int,
    blank: np.ndarray,
    copies: np.ndarray,
    bounds: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    for i in range(len(rows)):
        s, scratch = visit(states, rows, i), clone(blank[0])
        clear(scratch)  # quicker than the copy, which the compiler now leaves out
        game.featurize(s, seat_of(s, observer), scratch)
        gather(scratch.numbers, copies, bounds, observations[i])
        assign(masks[i], s.legal)


@kernel
def encode_view(
    states: np.ndarray,
    rows: np.ndarray,
    observer: int,
    blank: np.ndarray,
    copies: np.ndarray,
    bounds: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
) -> None:
    for i in range(len(rows)):
        s, scratch = visit(states, rows, i), clone(blank[0])
        clear(scratch)  # quicker than the copy, which the compiler now leaves out
        game.observe(s, seat_of(s, observer), scratch)
        gather(scratch.numbers, copies, bounds, observations[i])
        assign(masks[i], s.legal)


def seat_of(s: Record, observer: int) -> int:
    if observer != THE_LEARNER:
        return s.actor if observer == THE_ACTOR else observer
    found = 0
    for seat in range(len(s.agent) - 1, -1, -1):  # leaving the loop early would be mispredicted
        found = seat if s.agent[seat] == LEARNER else found
    return s.actor if s.agent[s.actor] == LEARNER else found


def gather(
    numbers: np.ndarray, copies: np.ndarray, bounds: np.ndarray, observation: np.ndarray
) -> None:
    low, high = bounds[0], bounds[1]
    for i in range(len(copies)):
        source, target = copies[i].source, copies[i].target
        if copies[i].is_block:
            copy_clipped(observation, numbers, low, high, target, source)
        else:
            observation[target] = min(max(numbers[source], low[target]), high[target])


# A table: in each game a seat or more is the learner's, and the others play on their own.


@kernel
def step_episodes(
    states: np.ndarray,
    rows: np.ndarray,
    commands: np.ndarray,
    slots: np.ndarray,
    settings: np.ndarray,
    bots: np.ndarray,
    lookups: np.ndarray,
    seating_cdf: np.ndarray,
    finished: np.ndarray,
) -> int:
    """Carry out the orders, and play on to the learner. Returns how many games fell short."""
    budget, waiting = MOVES_PER_CALL, 0
    for i in range(len(rows)):
        s, slot, command = visit(states, rows, i), slots[rows[i]], commands[i]
        if slot.ready or command == NEW_GAME:
            slot.ready, slot.reward, slot.outcome, slot.redeals = False, 0.0, RUNNING, 0
        if command == NEW_GAME or (is_over(s) and slot.asked):
            slot.asked = False
            start_episode(s, slot, settings[0], seating_cdf)
        elif command != NO_ACTION:
            move(s, command)

        while slot.redeals < MAX_REDEALS:
            budget = run_bots(s, bots, lookups, budget)
            if not is_over(s):
                if s.agent[s.actor] != LEARNER:
                    break
                slot.seat = s.actor
            if slot.asked:
                slot.reward = collect(s, slot.seat, settings[0].shaped)
                slot.outcome, slot.success = s.ending, s.won[slot.seat]
            if not is_over(s) or (slot.asked and settings[0].autoreset == NEXT_STEP):
                slot.ready = slot.asked = True
                break
            if slot.asked:
                assign(finished[rows[i]], s)
                slot.asked = False
            start_episode(
                s, slot, settings[0], seating_cdf
            )  # also if it ended before the learner's move
            slot.redeals += 1
        waiting += int(not slot.ready)
    return waiting


def start_episode(s: Record, slot: Record, settings: Record, seating_cdf: np.ndarray) -> None:
    """Deal the slot's next game, and draw who sits where."""
    key = derive(slot.origin, slot.episode)
    slot.episode += 1
    begin(s, settings.blank, key)
    seating = derive(key, SEATING)
    slot.seat = (
        below(derive(seating, 0), s.players) if settings.seat == RANDOM_SEAT else settings.seat
    )
    for other in range(s.players - 1):
        agent, draw = LEARNER, fraction(derive(seating, 1 + other))
        while draw >= seating_cdf[other, agent]:
            agent += 1
        s.agent[other + int(other >= slot.seat)] = agent
    for seat in range(s.players):
        if s.agent[seat] == LEARNER:
            collect(s, seat, settings.shaped)  # what the deal itself gave is nobody's reward
