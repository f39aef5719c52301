"""One round, between "us" and "them".

A *habit* is an array by family, rotation and hand: the chance that a player picks it there.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.games.undead_dice.numbering import BOARD_COUNT, ROTATIONS
from zenv.games.undead_dice.solver.positions import FAMILIES, POSITION_COUNT, WON, mirrored
from zenv.games.undead_dice.solver.turns import Layer, holdings, layers
from zenv.games.undead_dice.state import HANDS

_SUMS = (np.arange(ROTATIONS)[:, None] + np.arange(ROTATIONS)) % ROTATIONS
_DIFFERENCES = (np.arange(ROTATIONS)[:, None] - np.arange(ROTATIONS)) % ROTATIONS
_NEVER = 1e-9  # a smaller chance that either turn changes anything is rounding


class Side(NamedTuple):
    """Picks among some habits, or with none among all legal hands, for our best or worst."""

    habits: Sequence[np.ndarray] = ()
    pick: Callable[..., np.ndarray] = np.fmax.reduce


class Round(NamedTuple):
    opening: tuple[float, float]
    """Our chance of winning it when we open, and when they do."""
    choices: np.ndarray
    """By family and rotation, the habit or hand that is best for us."""
    can_stall: bool


def _exactly(habit: np.ndarray) -> np.ndarray:
    """In double precision, with chances that add up to 1 there too."""
    return habit.astype(float) if habit.dtype == bool else habit / habit.sum(2, float)[..., None]


def _options(layer: Layer, values: np.ndarray, side: Side) -> tuple[np.ndarray, np.ndarray]:
    """By option, family and rotation: the value of what moves on, and the chance of staying."""
    onward = (layer.onward @ values).reshape(-1, len(HANDS), ROTATIONS)
    if not side.habits:
        stay = np.where(holdings()[layer.families] >= 0, layer.stay, np.nan).T[:, :, None]
        return np.ascontiguousarray(onward.transpose(1, 0, 2)), stay.repeat(ROTATIONS, axis=2)
    habits = [_exactly(habit[layer.families]) for habit in side.habits]
    return (
        np.array([np.einsum("frh,fhr->fr", habit, onward) for habit in habits]),
        np.array([np.einsum("frh,fh->fr", habit, layer.stay) for habit in habits]),
    )


def _mirror(members: np.ndarray) -> np.ndarray:
    """For each of a layer's positions, the flat place of the one with the other player to move."""
    places = np.empty(POSITION_COUNT, np.int32)
    places[members.ravel()] = np.arange(members.size)
    return places[mirrored(members)]


def _across(values: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    return values.reshape(*values.shape[:-2], -1).take(mirror, axis=-1)


class _Step(NamedTuple):
    """Our chances in one layer, by family and rotation. Options come first."""

    layer: Layer
    always: np.ndarray
    """If we keep to an option until something changes."""
    once: np.ndarray
    """If we take it this turn only."""
    waiting: np.ndarray
    """If they are to move."""
    can_stall: bool


def _work_back(us: Side, them: Side, stalled: float) -> Iterator[_Step]:
    # Entry [p, r] is for position p rotated r times, so that one product serves a whole family.
    ours, theirs = np.zeros((2, POSITION_COUNT, ROTATIONS))
    ours[WON * BOARD_COUNT :] = theirs[WON::BOARD_COUNT] = 1
    for layer in reversed(layers()):
        members = FAMILIES[layer.families]
        mirror = _mirror(members)
        gain, stay = _options(layer, theirs, us)
        their_gain, their_stay = (_across(part, mirror) for part in _options(layer, ours, them))
        # The two turns repeat until one of them changes something.
        changes = 1 - stay * their_stay[:, None]
        stalls = changes < _NEVER
        pairs = (gain + stay * their_gain[:, None]) / np.maximum(changes, _NEVER)
        pairs[stalls] = stalled
        always = them.pick(pairs)
        moving = us.pick(always)
        replying = them.pick(their_gain + their_stay * moving)
        waiting = _across(replying, mirror)
        ours[members], theirs[members] = moving[:, _SUMS], waiting[:, _SUMS]
        yield _Step(layer, always, gain + stay * replying, waiting, bool(stalls.any()))


def play(us: Side, them: Side) -> Round:
    """A round that neither player ever finishes counts as not won."""
    choices, can_stall = np.empty(FAMILIES.shape, np.uint8), False
    for step in _work_back(us, them, stalled=0):
        choices[step.layer.families] = np.nan_to_num(step.always, nan=-1).argmax(axis=0)
        can_stall |= step.can_stall
    opening = float(us.pick(step.always[:, 0, 0])), float(step.waiting[0, 0])
    return Round(opening, choices, can_stall)


@functools.cache
def best_play() -> Arrays:
    """The best `hands` by position, and by family and hand the mover's `chances` of the round."""

    def solve() -> Arrays:
        hands, chances = np.zeros(POSITION_COUNT, np.uint8), np.empty((len(FAMILIES), len(HANDS)))
        for step in _work_back(Side(), Side(pick=np.fmin.reduce), stalled=0.5):
            hands[FAMILIES[step.layer.families]] = np.nanargmax(step.always[:, :, :1], axis=0)
            chances[step.layer.families] = step.once[:, :, 0].T
        return {"hands": hands, "chances": chances}

    return cached_solution("undead-dice", Path(__file__).parents[1], solve)


def visits(ours: np.ndarray, theirs: np.ndarray, openings: np.ndarray) -> np.ndarray:
    """By family and rotation, how often we are to move, given how often each side opens."""
    arrivals, met = np.zeros((2, POSITION_COUNT, ROTATIONS)), np.empty(FAMILIES.shape)
    arrivals[:, 0] = openings[:, None] / ROTATIONS**2  # the empty boards are their own rotations
    for layer in layers():
        members = FAMILIES[layer.families]
        mirror, habits = _mirror(members), (ours[layer.families], theirs[layer.families])
        new = arrivals[:, members[:, _DIFFERENCES], np.arange(ROTATIONS)].sum(axis=-1)
        stay = [np.einsum("frh,fh->fr", _exactly(habit), layer.stay) for habit in habits]
        changes = 1 - stay[0] * _across(stay[1], mirror)
        moves = new[0] + _across(stay[1] * new[1], mirror)
        moves /= np.where(changes < _NEVER, 1, changes)  # a stall counts once
        met[layer.families] = moves
        for side, turns in enumerate((moves, new[1] + _across(stay[0] * moves, mirror))):
            by_hand = (turns[:, :, None] * habits[side]).transpose(0, 2, 1)
            arrivals[1 - side] += layer.onward.T @ by_hand.reshape(-1, ROTATIONS)
    return met
