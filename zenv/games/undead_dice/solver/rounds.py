"""One round between "us" and "them", solved by backward induction over the dice placed.

A *position* is the mover's board and the other one. Its six rotations form a *family*, and the
families with the same number of dice form a *layer*. A *policy* is `[families, rotations, hands]`:
the chance that a player picks each hand. A turn *stays* if it changes no board.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zenv.engine.solution_cache import Arrays, cached_solution
from zenv.games.undead_dice.numbering import BOARD_COUNT, ROTATIONS
from zenv.games.undead_dice.solver.positions import FAMILIES, POSITION_COUNT, WON, mirrored
from zenv.games.undead_dice.solver.turns import ILLEGAL, Layer, holdings, layers
from zenv.games.undead_dice.state import HANDS

# Both are [rotations, rotations]: one rotation after another, and one less another.
_SUMS = (np.arange(ROTATIONS)[:, None] + np.arange(ROTATIONS)) % ROTATIONS
_DIFFERENCES = (np.arange(ROTATIONS)[:, None] - np.arange(ROTATIONS)) % ROTATIONS
_STALL_TOLERANCE = 1e-9  # a smaller chance that either turn changes anything is rounding


class Side(NamedTuple):
    """One player's options: some policies, or with none, every legal hand.

    `pick` reduces our values over those options: `np.fmax.reduce`, or `np.fmin.reduce`.
    """

    policies: Sequence[np.ndarray] = ()
    pick: Callable[..., np.ndarray] = np.fmax.reduce


class Payoffs(NamedTuple):
    """What each way for a round to end is worth to us."""

    won: float = 1.0
    lost: float = 0.0
    stalled: float = 0.0
    """If neither player ever changes a board again."""
    slow: float = 0.0
    """If both stay with a chance above `most_staying`, which then counts as the round's end."""
    most_staying: float = 1.0
    growth: float = 1.0
    """Each turn multiplies the payoff by this."""


class Round(NamedTuple):
    opening: tuple[float, float]
    """Our chance of winning the round when we move first, and when they do."""
    choices: np.ndarray
    """`[families, rotations]`: the index of our best option."""
    can_stall: bool
    """Whether there is a position in which both players could stay for ever."""
    can_be_slow: bool
    """Whether there is one in which they can stay with a chance above `most_staying`."""


def _normalised(policy: np.ndarray) -> np.ndarray:
    """A policy as float64, renormalised so that each row sums to 1 at that precision."""
    if policy.dtype == bool:
        return policy.astype(float)
    return policy / policy.sum(axis=2, dtype=float, keepdims=True)


def _stay_chances(policy: np.ndarray, layer: Layer) -> np.ndarray:
    """`[families, rotations]`: the chance that a turn stays, under a layer's normalised policy."""
    return np.einsum("frh,fh->fr", policy, layer.stay)


def _backup(layer: Layer, values: np.ndarray, side: Side) -> tuple[np.ndarray, np.ndarray]:
    """Back up `values [positions, rotations]` through one turn of `side`.

    Returns two arrays `[options, families, rotations]`: the *gain*, sum(P(next) * value) over the
    turns that change a board; and the chance of staying, which is NaN for an illegal hand.
    """
    gain_by_hand = (layer.onward @ values).reshape(-1, len(HANDS), ROTATIONS)
    if not side.policies:  # each hand is an option
        stay_by_hand = np.where(holdings()[layer.families] == ILLEGAL, np.nan, layer.stay)
        gain = np.ascontiguousarray(gain_by_hand.transpose(1, 0, 2))
        stay = stay_by_hand.T[:, :, None].repeat(ROTATIONS, axis=2)
        return gain, stay
    policies = [_normalised(policy[layer.families]) for policy in side.policies]
    gain = np.array([np.einsum("frh,fhr->fr", policy, gain_by_hand) for policy in policies])
    stay = np.array([_stay_chances(policy, layer) for policy in policies])
    return gain, stay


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
    can_be_slow: bool


def _backward_induction(us: Side, them: Side, payoffs: Payoffs) -> Iterator[_LayerValues]:
    """Solve the layers from the last to the first.

    Both turns repeat until one changes a board, so for each pair of options, V = (gain + stay *
    their_gain) / (1 - stay * their_stay).
    """
    # Our chance of winning, when we are to move and when they are. Entry [p, r] is for position p
    # rotated r times, so that one matrix product serves a whole family.
    our_move_values = np.full((POSITION_COUNT, ROTATIONS), payoffs.lost)
    their_move_values = np.full((POSITION_COUNT, ROTATIONS), payoffs.lost)
    our_move_values[WON * BOARD_COUNT :] = payoffs.won  # the mover's board is full
    their_move_values[WON::BOARD_COUNT] = payoffs.won  # the other board is full

    for layer in reversed(layers()):
        members = FAMILIES[layer.families]
        mirror = _mirror_indices(members)
        gain, stay = _backup(layer, their_move_values, us)
        their_gain, their_stay = _backup(layer, our_move_values, them)
        # If we stay, they move with the same boards.
        their_gain = _swap_mover(their_gain, mirror)
        their_stay = _swap_mover(their_stay, mirror)

        # These are [their options, our options, families, rotations].
        both_stay = stay * their_stay[:, None]
        stalls = both_stay > 1 - _STALL_TOLERANCE
        is_slow = both_stay > payoffs.most_staying
        if payoffs.growth != 1:
            for array in (gain, stay, their_gain, their_stay):
                array *= payoffs.growth
            both_stay *= payoffs.growth**2
        by_pair = (gain + stay * their_gain[:, None]) / np.maximum(1 - both_stay, _STALL_TOLERANCE)
        by_pair[is_slow] = payoffs.slow
        by_pair[stalls] = payoffs.stalled

        always = them.pick(by_pair)
        moving = us.pick(always)
        after_staying = them.pick(their_gain + their_stay * moving)
        waiting = _swap_mover(after_staying, mirror)
        our_move_values[members] = moving[:, _SUMS]
        their_move_values[members] = waiting[:, _SUMS]
        once = gain + stay * after_staying
        yield _LayerValues(layer, always, once, waiting, bool(stalls.any()), bool(is_slow.any()))


_FOR_A_WIN = Payoffs()


def play(us: Side, them: Side, payoffs: Payoffs = _FOR_A_WIN) -> Round:
    """Solve one round. By default, one that neither player ever finishes counts as not won."""
    choices = np.empty(FAMILIES.shape, np.uint8)
    can_stall = False
    can_be_slow = False
    for solved in _backward_induction(us, them, payoffs):
        choices[solved.layer.families] = np.nan_to_num(solved.always, nan=-1).argmax(axis=0)
        can_stall |= solved.can_stall
        can_be_slow |= solved.can_be_slow
    # The layer that was solved last has only the two empty boards.
    if_we_open = float(us.pick(solved.always[:, 0, 0]))
    if_they_open = float(solved.waiting[0, 0])
    return Round((if_we_open, if_they_open), choices, can_stall, can_be_slow)


@functools.cache
def best_play() -> Arrays:
    """Solve the round for optimal play by both, with a disk cache.

    Returns the best `hands [positions]`, and the mover's action values `chances [families, hands]`.
    """

    def solve() -> Arrays:
        hands = np.zeros(POSITION_COUNT, np.uint8)
        chances = np.empty((len(FAMILIES), len(HANDS)))
        rival = Side(pick=np.fmin.reduce)
        for solved in _backward_induction(Side(), rival, Payoffs(stalled=0.5)):
            # Under best play all rotations are alike, so the first stands for its family.
            families = solved.layer.families
            hands[FAMILIES[families]] = np.nanargmax(solved.always[:, :, :1], axis=0)
            chances[families] = solved.once[:, :, 0].T
        return {"hands": hands, "chances": chances}

    return cached_solution("undead-dice", Path(__file__).parents[1], solve)


def visits(ours: np.ndarray, theirs: np.ndarray, openings: np.ndarray) -> np.ndarray:
    """`[families, rotations]`: our expected turns in each position, under two policies.

    `openings [2]` is how often we, and they, move first. Probability flows forwards by layers.
    """
    # [we or they are to move, positions, rotations]: entry [p, r] flows to p rotated r times.
    arrivals = np.zeros((2, POSITION_COUNT, ROTATIONS))
    arrivals[:, 0] = openings[:, None] / ROTATIONS**2  # the empty boards are their own rotations
    all_our_turns = np.empty(FAMILIES.shape)
    for layer in layers():
        members = FAMILIES[layer.families]
        mirror = _mirror_indices(members)
        our_policy, their_policy = ours[layer.families], theirs[layer.families]
        our_stay = _stay_chances(_normalised(our_policy), layer)
        their_stay = _stay_chances(_normalised(their_policy), layer)
        by_source = arrivals[:, members[:, _DIFFERENCES], np.arange(ROTATIONS)]
        our_inflow, their_inflow = by_source.sum(axis=-1)

        # While both stay, the turn comes back to us: a geometric series. A stall counts once.
        change_chance = 1 - our_stay * _swap_mover(their_stay, mirror)
        our_turns = our_inflow + _swap_mover(their_stay * their_inflow, mirror)
        our_turns /= np.where(change_chance < _STALL_TOLERANCE, 1, change_chance)
        their_turns = their_inflow + _swap_mover(our_stay * our_turns, mirror)

        all_our_turns[layer.families] = our_turns
        arrivals[1] += _outflow(layer, our_turns, our_policy)
        arrivals[0] += _outflow(layer, their_turns, their_policy)
    return all_our_turns


def _outflow(layer: Layer, turns: np.ndarray, policy: np.ndarray) -> np.ndarray:
    """`[positions, rotations]`: where a layer's `turns [families, rotations]` lead, by a policy."""
    by_hand = (turns[:, :, None] * policy).transpose(0, 2, 1)  # [families, hands, rotations]
    return layer.onward.T @ by_hand.reshape(-1, ROTATIONS)
