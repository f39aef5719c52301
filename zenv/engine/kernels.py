"""The engine's compiled loops, as a template that `jit.specialise` copies for each game.

Kernels work on `rows`, an array of indices into `states`, and check no bounds.
"""

from types import ModuleType

import numpy as np

from zenv.engine._numba.intrinsics import assign, clear, prefetch
from zenv.engine._numba.jit import kernel
from zenv.engine.chance import BOTS, DICE, SEATING, VARIANT, Bits, below, bot_bits, derive, fraction
from zenv.engine.endings import FORFEIT, RUNNING, TRUNCATED, forfeit, is_over, outcome, score
from zenv.engine.state import Record, seat_count

game = ModuleType("game")  # placeholder: `build` replaces it with the game's functions

# A command is an action, or one of these. RESIGN is never legal, so it forfeits the game.
NO_ACTION = -1
NEW_GAME = -2
RESIGN = -3

# An observer is a seat, or one of these, which stand for a different seat in each game.
THE_ACTOR = -1
THE_LEARNER = -2

IN_PYTHON = -1  # the code of an agent that is not a compiled bot
LEARNER = 0  # the learner's number in the line-up of `Episodes`
RANDOM_SEAT = -1
ANY_VARIANT = -1  # a slot's `next_variant`, unless a reset has chosen one
NEXT_STEP, SAME_STEP = range(2)  # when a finished game is reset, as in Gymnasium

MOVES_PER_CALL = 250_000  # a kernel returns after so many moves, so that Python can see a Ctrl-C
MAX_REDEALS = 10_000  # games in a row that may end before the learner's first decision


def visit(states: np.ndarray, rows: np.ndarray, i: int) -> Record:
    """Return `states[rows[i]]`, and prefetch the next row's record into the processor's cache."""
    # An unsigned index skips Numba's check for negative indices.
    following = np.uint64(min(i + 1, len(rows) - 1))
    prefetch(states[np.uint64(rows[following])])
    return states[np.uint64(rows[i])]


def begin(s: Record, blank: Record, key: Bits) -> None:
    """Deal a new game into a record. `blank` holds the options, and `key` seeds the chance."""
    serial = s.serial + 1
    assign(s, blank)
    s.serial = serial
    reseed(s, key)
    game.start(s)
    refresh_mask(s)


def reseed(s: Record, key: Bits) -> None:
    """Restart the game's two random streams, for the dice and for the bots, from `key`."""
    s.dice_stream = derive(key, DICE)
    s.bot_stream = derive(key, BOTS)


def refresh_mask(s: Record) -> None:
    """Recompute `s.legal`. A finished game allows action 0 alone."""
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
    """Let compiled bots move until somebody else must, or `budget` moves have been made.

    `bots` and `lookups` come from `lineup.pack`. Returns what is left of the budget.
    """
    while budget > 0 and not is_over(s):
        bot = bots[s.agent[s.actor]]
        if bot.code == IN_PYTHON:
            break
        move(s, game.play_bot(s, bot, lookups))
        budget -= 1
    return budget


def redraw(s: Record, key: Bits) -> None:
    """Reseed the future dice from `key`, and redeal the hidden cards."""
    reseed(s, key)
    game.resample(s)


def collect(s: Record, seat: int, shaped: bool) -> float:
    """A seat's `win` reward; or with `shaped`, its shaped reward since the last call."""
    if not shaped or s.ending == TRUNCATED or s.ending == FORFEIT:
        return game.payoff(s, seat)
    earned = game.shaped(s, seat)
    reward = earned - s.paid[seat]
    s.paid[seat] = earned
    return reward


@kernel
def deal(states: np.ndarray, rows: np.ndarray, blank: np.ndarray, keys: np.ndarray) -> None:
    """Deal a new game into each row, from `keys [rows]`. `blank [1]` holds the options."""
    for i in range(len(rows)):
        begin(states[rows[i]], blank[0], keys[i])


@kernel
def play(states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    """Play `actions [rows]`, except in the games that are over."""
    for i in range(len(rows)):
        if not is_over(states[rows[i]]):
            move(states[rows[i]], actions[i])


@kernel
def play_for_rewards(
    states: np.ndarray, rows: np.ndarray, actions: np.ndarray, shaped: bool, rewards: np.ndarray
) -> None:
    """Play one action in each running game, and write `rewards [rows, players]`."""
    for i in range(len(rows)):
        s = visit(states, rows, i)
        if not is_over(s):
            move(s, actions[i])
            for seat in range(seat_count(s)):
                rewards[i, seat] = collect(s, seat, shaped)


@kernel
def play_logged(logged: np.ndarray, blank: np.ndarray, key: Bits, command: int) -> None:
    """Deal or move in `logged[0]`, a record with an event log."""
    if command == NEW_GAME:
        begin(logged[0], blank[0], key)
    else:
        move(logged[0], command)


@kernel
def advance(states: np.ndarray, rows: np.ndarray, bots: np.ndarray, lookups: np.ndarray) -> None:
    """Let the compiled bots move in each game."""
    budget = MOVES_PER_CALL
    for i in range(len(rows)):
        budget = run_bots(visit(states, rows, i), bots, lookups, budget)


@kernel
def advise(
    states: np.ndarray, rows: np.ndarray, bots: np.ndarray, lookups: np.ndarray, actions: np.ndarray
) -> None:
    """Write into `actions [rows]` what `bots[0]` would choose in each game, without playing it."""
    for i in range(len(rows)):
        actions[i] = game.play_bot(states[rows[i]], bots[0], lookups)


@kernel
def refresh_masks(states: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(rows)):
        refresh_mask(states[rows[i]])


@kernel
def resample(states: np.ndarray, rows: np.ndarray, observer: int, keys: np.ndarray) -> None:
    """Redraw each game's future dice, and what is hidden from a seat, from `keys [rows]`."""
    for i in range(len(rows)):
        redraw_for(states[rows[i]], observer, keys[i])


@kernel
def copy_for_views(
    states: np.ndarray,
    rows: np.ndarray,
    observer: int,  # the seat whose knowledge the copies keep, or THE_ACTOR
    worlds: np.ndarray,  # [rows], output
    keys: np.ndarray,  # [rows], output: what each copy was redrawn from
) -> None:
    """Copy some games, and redraw what is hidden in the copies."""
    for i in range(len(rows)):
        world = worlds[i]
        assign(world, states[rows[i]])
        keys[i] = derive(bot_bits(world), world.decisions)
        redraw_for(world, observer, keys[i])


def redraw_for(s: Record, observer: int, key: Bits) -> None:
    """A game's `resample` keeps only what its actor knows, so the observer acts meanwhile."""
    actor = s.actor
    s.actor = actor if observer == THE_ACTOR else observer
    redraw(s, key)
    s.actor = actor
    if observer != THE_ACTOR:
        refresh_mask(s)


@kernel
def load(states: np.ndarray, rows: np.ndarray, positions: np.ndarray, salts: np.ndarray) -> None:
    """Start games from `positions [1 or rows]`, each redrawn from its own bits and its salt."""
    for i in range(len(rows)):
        s = states[rows[i]]
        serial = s.serial + 1
        assign(s, positions[min(i, len(positions) - 1)])
        s.serial = serial
        redraw(s, derive(bot_bits(s), salts[rows[i]]))


@kernel
def draw_bot_bits(states: np.ndarray, rows: np.ndarray, bits: np.ndarray) -> None:
    """Write into `bits [rows]` the next 64 bits of each game's random stream for bots."""
    for i in range(len(rows)):
        bits[i] = bot_bits(states[rows[i]])


@kernel
def collect_all(states: np.ndarray, rows: np.ndarray, shaped: bool, rewards: np.ndarray) -> None:
    """Write into `rewards [rows, players]` what `collect` pays each seat."""
    for i in range(len(rows)):
        s = states[rows[i]]
        for seat in range(seat_count(s)):
            rewards[i, seat] = collect(s, seat, shaped)


@kernel
def read_results(states: np.ndarray, outcomes: np.ndarray, scores: np.ndarray) -> None:
    """Fill in `outcomes` and `scores`, which are both `[games, seats]`."""
    for row in range(len(states)):
        s = states[row]
        is_team = game.cooperative or s.players == 1
        for seat in range(seat_count(s)):
            outcomes[row, seat] = outcome(s, seat, is_team).value
            scores[row, seat] = score(s, seat, is_team)


# Episodes, in which opponents move between the learner's decisions. Each row has a *slot*, a record
# that outlasts its games, and that `episodes._SLOT` describes.

Opponents = tuple[np.ndarray, np.ndarray, np.ndarray]
"""`bots [variants, agents]`, their `lookups`, and `seating_cdf [other seats, agents]`.

The last is the cumulative chance that each agent takes the seat. Numba unpacks a plain tuple faster
than a named one.
"""


@kernel
def step_episodes(
    states: np.ndarray,
    rows: np.ndarray,
    commands: np.ndarray,  # [rows]: actions, NO_ACTION or NEW_GAME
    slots: np.ndarray,  # [games]: `episodes._SLOT` records, which get the step's results
    finished: np.ndarray,  # [games]: with SAME_STEP, gets the last position of a finished game
    settings: np.ndarray,  # [variants]: a blank game, the learner's seat, how to reset and reward
    opponents: Opponents,
) -> int:
    """One environment step in each row: the learner's move, then all moves up to its next one.

    A step is left incomplete if a Python agent must move, or the budget of moves runs out. Returns
    the number of such steps, for which the caller must call again.
    """
    bots, lookups, seating_cdf = opponents
    budget = MOVES_PER_CALL
    incomplete = 0
    for i in range(len(rows)):
        s = visit(states, rows, i)
        slot = slots[rows[i]]
        command = commands[i]
        if slot.ready or command == NEW_GAME:  # a new step, and not the rest of an incomplete one
            slot.ready = False
            slot.reward = 0.0
            slot.outcome = RUNNING
            slot.redeals = 0

        # First the command. A game that ended in the last step ignores it, and is dealt anew.
        if command == NEW_GAME or (is_over(s) and slot.asked):
            start_episode(s, slot, settings, seating_cdf)
        elif command != NO_ACTION:
            move(s, command)

        # Then the bots, and if the game ends, the bots of the next one.
        while not slot.ready and slot.redeals < MAX_REDEALS:
            budget = run_bots(s, bots[slot.variant], lookups, budget)
            if is_over(s):
                end_episode(s, slot, finished, rows[i], settings, seating_cdf)
                continue
            if s.agent[s.actor] == LEARNER:
                ask_learner(s, slot, settings[0])
            break
        incomplete += int(not slot.ready)
    return incomplete


@kernel
def read_steps(
    slots: np.ndarray,
    rewards: np.ndarray,  # [games], output
    endings: np.ndarray,  # [games], output
    flags: np.ndarray,  # [4, games], output: terminated, truncated, won and forfeited
) -> int:
    """Copy out each slot's last step, as Gymnasium wants it. Returns the number of forfeits."""
    forfeits = 0
    for row in range(len(slots)):
        ending = slots[row].outcome
        rewards[row] = slots[row].reward
        endings[row] = ending
        flags[0, row] = (ending != RUNNING) & (ending != TRUNCATED)
        flags[1, row] = ending == TRUNCATED
        flags[2, row] = (ending != RUNNING) & slots[row].success
        flags[3, row] = ending == FORFEIT
        forfeits += ending == FORFEIT
    return forfeits


def start_episode(s: Record, slot: Record, variants: np.ndarray, seating_cdf: np.ndarray) -> None:
    """Deal the slot's next game, and draw who sits where. `variants` holds each one's settings."""
    key = begin_next(s, slot, variants)
    settings = variants[0]
    slot.asked = False

    seating_key = derive(key, SEATING)
    if settings.seat == RANDOM_SEAT:
        slot.seat = below(derive(seating_key, 0), s.players)
    else:
        slot.seat = settings.seat
    seat_others(s, slot, seating_key, seating_cdf)
    for seat in range(seat_count(s)):
        if s.agent[seat] == LEARNER:
            collect(s, seat, settings.shaped)  # the deal itself earns no reward


def begin_next(s: Record, slot: Record, variants: np.ndarray) -> Bits:
    """Deal the slot's next game, with the options that it draws. Returns the game's key."""
    key = next_key(slot)
    if slot.next_variant != ANY_VARIANT:
        slot.variant = slot.next_variant
    elif variants[0].drawn > 1:
        slot.variant = below(derive(key, VARIANT), variants[0].drawn)
    else:
        slot.variant = 0
    begin(s, variants[np.uint64(slot.variant)].blank, key)
    return key


def next_key(slot: Record) -> Bits:
    """Return the key of the slot's next episode, and count that episode as used."""
    key = derive(slot.origin, slot.episode)
    slot.episode += 1
    return key


def seat_others(s: Record, slot: Record, seating_key: Bits, seating_cdf: np.ndarray) -> None:
    """Draw an agent for each seat but the learner's, by inverse transform sampling."""
    for other in range(s.players - 1):
        uniform = fraction(derive(seating_key, 1 + other))
        agent = 0
        while uniform >= seating_cdf[other, agent]:
            agent += 1
        seat = other + int(other >= slot.seat)  # skips the learner's seat
        s.agent[seat] = agent


@kernel
def seat_learner_as_actor(
    states: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    slots: np.ndarray,
    seating_cdf: np.ndarray,
) -> None:
    """Start episodes from the records' current positions, with the learner in the actor's seat."""
    for i in range(len(rows)):
        s = states[rows[i]]
        slot = slots[rows[i]]
        slot.reward = 0.0
        slot.outcome = RUNNING
        slot.ready = True
        slot.asked = True
        slot.seat = s.actor
        s.agent[s.actor] = LEARNER
        seat_others(s, slot, derive(keys[i], SEATING), seating_cdf)


def ask_learner(s: Record, slot: Record, settings: Record) -> None:
    """Complete the step, because one of the learner's seats is to move."""
    slot.seat = s.actor
    if slot.asked:  # at a game's first decision, the slot keeps the last game's result
        report(s, slot, settings)
    slot.ready = True
    slot.asked = True


def end_episode(
    s: Record,
    slot: Record,
    finished: np.ndarray,
    row: int,
    variants: np.ndarray,
    seating_cdf: np.ndarray,
) -> None:
    """Report a finished game and reset it. One in which the learner never moved is skipped."""
    settings = variants[0]
    if slot.asked:
        report(s, slot, settings)
        if settings.autoreset == NEXT_STEP:
            slot.ready = True
            return
        assign(finished[row], s)
    start_episode(s, slot, variants, seating_cdf)
    slot.redeals += 1


def report(s: Record, slot: Record, settings: Record) -> None:
    """Store the step's reward, ending and success in the slot."""
    slot.reward = collect(s, slot.seat, settings.shaped)
    slot.outcome = s.ending
    slot.success = s.won[slot.seat]
