"""Random numbers: SplitMix64 counters that live in each game's record.

A game's *key* is derived from (seed, slot, episode), and seeds three independent streams: the dice
and cards, the bots' own choices, and the seating. Stored replays and Today's Challenge depend on
every constant here.
"""

import datetime
import numbers
import secrets
from typing import Any

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike

from zenv.engine._numba.jit import Function, compiled, inlined
from zenv.engine.scripts import UNIFORM, scripted_choice
from zenv.engine.state import Record
from zenv.errors import ZenvError
from zenv.support.wording import brief

Bits = Any
"""A `np.uint64`, or in plain Python also an array of them."""

DICE, BOTS, SEATING, VARIANT = 1, 2, 3, 4  # the numbers under which these are derived from a key

_STEP = np.uint64(0x9E3779B97F4A7C15)
_DAILY_SLOT = 2**63  # no batch is this large, so no ordinary seed deals a day's game


def _wrapping(function: Function) -> Function:
    """Like `compiled`, for uint64 arithmetic that overflows on purpose. Python calls use NumPy."""
    quiet = np.errstate(over="ignore")(function)
    overload(quiet, strict=False)(lambda *types: function)
    return quiet


@_wrapping
def _mix(bits: Bits) -> Bits:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@_wrapping
def _tick(counter: Bits) -> Bits:
    """Advance a SplitMix64 counter by one step."""
    return counter + _STEP


@_wrapping
def derive(key: Bits, number: Bits) -> Bits:
    """The `number`-th child of a key."""
    return _mix(_mix(_tick(key)) + _STEP * np.uint64(number))


@inlined
def below(bits: Bits, n: int) -> int:
    """Map random bits to 0..n - 1, as `(top 32 bits * n) >> 32`. The bias is under n / 2**32."""
    top_half = bits >> np.uint64(32)
    return int(np.int64((top_half * np.uint64(n)) >> np.uint64(32)))


@_wrapping
def fraction(bits: Bits) -> Any:
    """Map random bits to a float in [0, 1), from the top 53."""
    return (bits >> np.uint64(11)) / 2.0**53


@inlined
def randint(s: Record, n: int) -> int:
    """Draw uniformly from 0 to n - 1, for one of the game's chance events, such as a roll."""
    scripted = scripted_choice(s, n, UNIFORM, 0)
    return scripted if scripted >= 0 else _roll(s, n)


@inlined
def randint_among(s: Record, total: int, first: int, second: int) -> int:
    """Draw one of `total` things of three kinds, and return its kind: 0, 1 or 2.

    There are `first` things of kind 0, and `second` of kind 1. It draws as `randint(s, total)`
    does, but listing a move's outcomes has only three branches to follow.
    """
    scripted = scripted_choice(s, total, first, second)
    if scripted >= 0:
        return scripted
    place = _roll(s, total)
    return int(place >= first) + int(place >= first + second)


@inlined
def _roll(s: Record, n: int) -> int:
    """Draw from 0 to n - 1, from the game's stream for dice and cards."""
    s.dice_stream = _tick(s.dice_stream)
    return below(_mix(s.dice_stream), n)


@compiled
def shuffle(s: Record, items: np.ndarray) -> None:
    """Shuffle a one-dimensional array in place, such as a field of `s` or a slice of one."""
    for last in range(len(items) - 1, 0, -1):
        other = randint(s, last + 1)
        items[last], items[other] = items[other], items[last]


@compiled
def bot_bits(s: Record) -> Bits:
    """The next 64 bits of the game's stream for bots."""
    s.bot_stream = _tick(s.bot_stream)
    return _mix(s.bot_stream)


@compiled
def bot_randint(s: Record, n: int) -> int:
    """Like `randint`, for a bot's own choice. It leaves the game's dice and cards as they were."""
    return below(bot_bits(s), n)


def check_seed(seed: object) -> int:
    """`seed` itself if it is valid, or a fresh one for None."""
    if seed is None:
        return secrets.randbits(63)
    if isinstance(seed, float) and seed.is_integer() and seed <= 2**53:  # such as 1e6
        seed = int(seed)
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or int(seed) < 0:
        raise ZenvError(f"seed: {brief(seed)} is not a whole number of 0 or more")
    return int(seed)


def origins(seed: int, slots: ArrayLike) -> np.ndarray:
    """`[slots]`: each slot's root key. `derive(root, n)` is the key of its n-th episode."""
    seed = check_seed(seed)
    key = np.uint64(seed % 2**64)
    higher_bits = seed >> 64
    while higher_bits:  # a larger seed is mixed in 64 bits at a time
        key = derive(key, higher_bits % 2**64)
        higher_bits >>= 64
    return derive(key, np.atleast_1d(np.asarray(slots, np.uint64)))


def game_keys(seed: int, slots: ArrayLike) -> np.ndarray:
    """The keys of the first episode in each slot. A match's game n is slot n."""
    return derive(origins(seed, slots), 0)


def daily_deal(date: datetime.date | str) -> tuple[int, int]:
    """The seed and slot of a calendar date's game."""
    try:
        day = date if isinstance(date, datetime.date) else datetime.date.fromisoformat(date)
    except (TypeError, ValueError):
        raise ZenvError(f"date: {brief(date)} is not a date such as '2027-01-31'") from None
    seed = day.year * 10_000 + day.month * 100 + day.day  # such as 20270131
    return seed, _DAILY_SLOT
