"""The solver's compiled loops, as a template for `build`. A call takes milliseconds."""

import numpy as np

from zenv.engine._numba.intrinsics import assign
from zenv.engine._numba.jit import kernel
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.numbering import FORCED_STOP, dice_code, standing
from zenv.games.zombie_dice.rules import HAND

BUST = -1  # in place of a dice code

# The rules, applied to arrays of states, with the outcomes of chance passed in


@kernel
def apply_roll(
    states: np.ndarray, colours: np.ndarray, faces: np.ndarray, probs: np.ndarray
) -> None:
    """Draw `colours [states, HAND]`, and land them on `faces [states, HAND]`, in place.

    `probs [states]` gets the probability of the draw alone, not of the faces.
    """
    for i in range(len(states)):
        s = states[i]
        probs[i] = 1.0
        held = rules.prepare_roll(s)
        for die in range(HAND):
            if die < held:
                # A held die is not drawn. The caller tries all colours, so let only one count.
                probs[i] *= colours[i, die] == 0
            else:
                probs[i] *= s.cup[colours[i, die]] / rules.dice_in_cup(s)
                rules.draw(s, die, colours[i, die])
        for die in range(HAND):
            rules.land(s, die, faces[i, die])


@kernel
def bank(states: np.ndarray) -> None:
    for i in range(len(states)):
        rules.bank(states[i])


@kernel
def dice_codes(states: np.ndarray, codes: np.ndarray) -> None:
    """Write each state's `dice_code`, or BUST, into `codes [states]`."""
    for i in range(len(states)):
        codes[i] = BUST if rules.is_bust(states[i]) else dice_code(states[i])


@kernel
def standings(states: np.ndarray, numbers: np.ndarray) -> None:
    """Write each state's `standing` into `numbers [states]`."""
    for i in range(len(states)):
        numbers[i] = standing(states[i])


# Sweeps over the nodes of `turn.Turn`. They process several turns at once, one in each *lane* (the
# arrays' last axis). Node n has two *slots*: row 2n is its decision, and row 2n + 1 is its roll.
# A node's `bust` is the chance that its roll busts, and `again` the chance that it changes nothing.
# Each loop over the lanes is kept simple, so that LLVM vectorises it.


@kernel
def backup_values(
    nodes: np.ndarray,
    edges: np.ndarray,
    banked: np.ndarray,  # [TURN_SCORES, lanes]: the payoff of banking each number of brains
    busted: np.ndarray,  # [lanes]: the payoff of a bust
    values: np.ndarray,  # [2 * nodes, lanes], output: V at row 2n, and Q(roll) at row 2n + 1
    rolls: np.ndarray,  # [nodes, lanes], output: 1 where rolling is optimal
) -> None:
    """One Bellman backup of each node, in reverse topological order, which solves the turn.

    V = max(Q(stop), Q(roll)), and Q(roll) = x + again * V, where x = bust * busted + sum(chance *
    next value). Solved for the self-loop: Q(roll) = max(x + again * Q(stop), x / (1 - again)).
    """
    lanes = values.shape[1]
    for n in range(len(nodes) - 1, -1, -1):
        node = nodes[n]
        deciding = values[2 * n]  # V
        rolling = values[2 * n + 1]  # first x, and then Q(roll)
        stopping = banked[node.brains]  # Q(stop)
        bust = node.bust
        again = node.again
        repeats = 1 / (1 - again)
        for lane in range(lanes):
            rolling[lane] = bust * busted[lane]
        for edge in range(node.first_edge, node.last_edge):
            chance = edges[edge].chance
            onward = values[edges[edge].slot]
            for lane in range(lanes):
                rolling[lane] += chance * onward[lane]
        for lane in range(lanes):
            rolling[lane] = max(rolling[lane] + again * stopping[lane], rolling[lane] * repeats)
            deciding[lane] = max(rolling[lane], stopping[lane])
        choices = rolls[n]
        for lane in range(lanes):
            choices[lane] = rolling[lane] > stopping[lane]


@kernel
def propagate_visits(
    nodes: np.ndarray,
    edges: np.ndarray,
    first: int,
    rolls: np.ndarray,  # [nodes to process, lanes]: the policy's chance of rolling
    visits: np.ndarray,  # [2 * nodes, lanes]: inflow so far; becomes the expected visits
    banks: np.ndarray,  # [TURN_SCORES, lanes]: accumulates the chance of banking each number
) -> None:
    """Push probability forwards under a policy, through the nodes from `first` on.

    With the self-loop, decisions = (inflow + again * rolls flowing in) / (1 - again * P(roll)).
    """
    lanes = visits.shape[1]
    for n in range(first, first + len(rolls)):
        node = nodes[n]
        roll_prob = rolls[n - first]
        deciding = visits[2 * n]
        rolling = visits[2 * n + 1]
        is_reached = False
        for lane in range(lanes):
            is_reached |= deciding[lane] + rolling[lane] > 0
        if not is_reached:
            continue
        bust = node.bust
        again = node.again
        stopped = banks[node.brains]
        busted = banks[0]
        for lane in range(lanes):
            inflow = deciding[lane] + again * rolling[lane]
            deciding[lane] = inflow / (1 - again * roll_prob[lane])
            rolling[lane] += deciding[lane] * roll_prob[lane]
        for lane in range(lanes):
            stopped[lane] += deciding[lane] * (1 - roll_prob[lane])
        for lane in range(lanes):
            busted[lane] += rolling[lane] * bust
        for edge in range(node.first_edge, node.last_edge):
            chance = edges[edge].chance
            onward = visits[edges[edge].slot]
            for lane in range(lanes):
                onward[lane] += chance * rolling[lane]


@kernel
def select_frequent(
    nodes: np.ndarray,
    first: int,
    stop: int,
    visits: np.ndarray,  # [2 * nodes, lanes]: inflow so far
    rarest: np.ndarray,  # [lanes]
    picked: np.ndarray,  # [2, capacity], output: nodes, then lanes
    left_out: np.ndarray,  # [lanes]: accumulates the inflow of the others
) -> int:
    """List the (node, lane) pairs in `first:stop` with inflow above `rarest`; return how many."""
    count = 0
    for n in range(first, stop):
        again = nodes[n].again
        may_roll = nodes[n].brains < FORCED_STOP
        for lane in range(visits.shape[1]):
            arriving = visits[2 * n, lane] + again * visits[2 * n + 1, lane]
            if may_roll and arriving > rarest[lane]:
                picked[0, count] = n
                picked[1, count] = lane
                count += 1
            else:
                left_out[lane] += arriving
    return count


@kernel
def set_up(
    states: np.ndarray,
    picked: np.ndarray,
    nodes: np.ndarray,
    positions: np.ndarray,
    situations: np.ndarray,
) -> None:
    """Write `states[i]`: the dice of node `picked[0, i]`, and the scores of lane `picked[1, i]`."""
    for i in range(len(states)):
        s = states[i]
        node = nodes[picked[0, i]]
        situation = situations[picked[1, i]]
        assign(s, positions[node.position])
        s.turn_brains = node.brains
        s.actor = situation.actor
        s.tie_break = situation.tie_break
        s.score[0] = situation.score[0]
        s.score[1] = situation.score[1]
