"""One round between "us" and "them", solved by backward induction over the dice placed.

A *policy* is `[families, rotations, hands]`: the chance that a player picks each hand.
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
_STALL_TOLERANCE = 1e-9  # a smaller chance that either turn changes anything is rounding


class Side(NamedTuple):
    """One player's options: some policies, or with none, every legal hand.

    `pick` reduces our values over those options: `np.fmax.reduce`, or `np.fmin.reduce`.
    """

    policies: Sequence[np.ndarray] = ()
    pick: Callable[..., np.ndarray] = np.fmax.reduce


class Round(NamedTuple):
    opening: tuple[float, float]
    """Our chance of winning the round when we move first, and when they do."""
    choices: np.ndarray
    """`[families, rotations]`: the index of our best option."""
    can_stall: bool


def _normalised(policy: np.ndarray) -> np.ndarray:
    """A policy as float64, renormalised so that each row sums to 1 at that precision."""
    return (
        policy.astype(float) if policy.dtype == bool else policy / policy.sum(2, float)[..., None]
    )


def _backup(layer: Layer, values: np.ndarray, side: Side) -> tuple[np.ndarray, np.ndarray]:
    """Back up `values` through one turn. Returns two arrays, `[options, families, rotations]`.

    They are sum(P(next) * value) over the turns that change a board, and P(nothing changes).
    """
    onward = (layer.onward @ values).reshape(-1, len(HANDS), ROTATIONS)
    if not side.policies:
        stay = np.where(holdings()[layer.families] >= 0, layer.stay, np.nan).T[:, :, None]
        return np.ascontiguousarray(onward.transpose(1, 0, 2)), stay.repeat(ROTATIONS, axis=2)
    policies = [_normalised(policy[layer.families]) for policy in side.policies]
    return (
        np.array([np.einsum("frh,fhr->fr", policy, onward) for policy in policies]),
        np.array([np.einsum("frh,fh->fr", policy, layer.stay) for policy in policies]),
    )


def _mirror_indices(members: np.ndarray) -> np.ndarray:
    """For each of a layer's positions, the flat index of the same boards with the other mover."""
    places = np.empty(POSITION_COUNT, np.int32)
    places[members.ravel()] = np.arange(members.size)
    return places[mirrored(members)]


def _swap_mover(values: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Reindex `values [..., families, rotations]` by the result of `_mirror_indices`."""
    return values.reshape(*values.shape[:-2], -1).take(mirror, axis=-1)


class _LayerValues(NamedTuple):
    """Our chance of winning the round, from each position of one layer."""

    layer: Layer
    always: np.ndarray  # [options, families, rotations]: if we repeat it until a board changes
    once: np.ndarray  # [options, families, rotations]: if we take it for this turn only
    waiting: np.ndarray  # [families, rotations]: if they are to move
    can_stall: bool


def _backward_induction(us: Side, them: Side, stalled: float) -> Iterator[_LayerValues]:
    """Solve the layers from the last to the first. `stalled` is our value of an endless round.

    Both turns repeat until one changes a board, so for each pair of options, V = (gain + stay *
    their_gain) / (1 - stay * their_stay).
    """
    # Entry [p, r] is for position p rotated r times, so that one product serves a whole family.
    ours, theirs = np.zeros((2, POSITION_COUNT, ROTATIONS))
    ours[WON * BOARD_COUNT :] = theirs[WON::BOARD_COUNT] = 1
    for layer in reversed(layers()):
        members = FAMILIES[layer.families]
        mirror = _mirror_indices(members)
        gain, stay = _backup(layer, theirs, us)
        their_gain, their_stay = (_swap_mover(part, mirror) for part in _backup(layer, ours, them))
        changes = 1 - stay * their_stay[:, None]
        stalls = changes < _STALL_TOLERANCE
        pairs = (gain + stay * their_gain[:, None]) / np.maximum(changes, _STALL_TOLERANCE)
        pairs[stalls] = stalled
        always = them.pick(pairs)
        moving = us.pick(always)
        replying = them.pick(their_gain + their_stay * moving)
        waiting = _swap_mover(replying, mirror)
        ours[members], theirs[members] = moving[:, _SUMS], waiting[:, _SUMS]
        yield _LayerValues(layer, always, gain + stay * replying, waiting, bool(stalls.any()))


def play(us: Side, them: Side) -> Round:
    """Solve one round. A round that neither player ever finishes counts as not won."""
    choices, can_stall = np.empty(FAMILIES.shape, np.uint8), False
    for step in _backward_induction(us, them, stalled=0):
        choices[step.layer.families] = np.nan_to_num(step.always, nan=-1).argmax(axis=0)
        can_stall |= step.can_stall
    opening = float(us.pick(step.always[:, 0, 0])), float(step.waiting[0, 0])
    return Round(opening, choices, can_stall)


@functools.cache
def best_play() -> Arrays:
    """Solve the round for optimal play by both, with a disk cache.

    Returns the best `hands [positions]`, and the mover's action values `chances [families, hands]`.
    """

    def solve() -> Arrays:
        hands, chances = np.zeros(POSITION_COUNT, np.uint8), np.empty((len(FAMILIES), len(HANDS)))
        for step in _backward_induction(Side(), Side(pick=np.fmin.reduce), stalled=0.5):
            hands[FAMILIES[step.layer.families]] = np.nanargmax(step.always[:, :, :1], axis=0)
            chances[step.layer.families] = step.once[:, :, 0].T
        return {"hands": hands, "chances": chances}

    return cached_solution("undead-dice", Path(__file__).parents[1], solve)


def visits(ours: np.ndarray, theirs: np.ndarray, openings: np.ndarray) -> np.ndarray:
    """`[families, rotations]`: our expected turns in each position, under two policies.

    `openings [2]` is how often we, and they, move first. Probability flows forwards by layers.
    """
    arrivals, our_turns = np.zeros((2, POSITION_COUNT, ROTATIONS)), np.empty(FAMILIES.shape)
    arrivals[:, 0] = openings[:, None] / ROTATIONS**2  # the empty boards are their own rotations
    for layer in layers():
        members = FAMILIES[layer.families]
        mirror, policies = _mirror_indices(members), (ours[layer.families], theirs[layer.families])
        new = arrivals[:, members[:, _DIFFERENCES], np.arange(ROTATIONS)].sum(axis=-1)
        stay = [np.einsum("frh,fh->fr", _normalised(policy), layer.stay) for policy in policies]
        changes = 1 - stay[0] * _swap_mover(stay[1], mirror)
        moves = new[0] + _swap_mover(stay[1] * new[1], mirror)
        moves /= np.where(changes < _STALL_TOLERANCE, 1, changes)  # a stall counts once
        our_turns[layer.families] = moves
        for side, turns in enumerate((moves, new[1] + _swap_mover(stay[0] * moves, mirror))):
            by_hand = (turns[:, :, None] * policies[side]).transpose(0, 2, 1)
            arrivals[1 - side] += layer.onward.T @ by_hand.reshape(-1, ROTATIONS)
    return our_turns
