"""The solver's compiled loops, as a template for `build`. A call takes milliseconds."""

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.engine._numba.memory import assign
from zenv.games.zombie_dice import rules
from zenv.games.zombie_dice.numbering import FORCED_STOP, dice_code, standing
from zenv.games.zombie_dice.rules import HAND

BUST = -1

# The rules, with chance given instead of drawn


@kernel
def throw(states: np.ndarray, colours: np.ndarray, faces: np.ndarray, probs: np.ndarray) -> None:
    """Draw these colours and land them on these faces. `probs` gets the chance of each draw."""
    for i in range(len(states)):
        s = states[i]
        probs[i] = 1.0
        held = rules.prepare_roll(s)
        for die in range(HAND):
            if die < held:
                probs[i] *= colours[i, die] == 0  # so that one way to draw counts once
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
    for i in range(len(states)):
        codes[i] = BUST if rules.is_bust(states[i]) else dice_code(states[i])


@kernel
def standings(states: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(states)):
        numbers[i] = standing(states[i])


# Sweeps over a turn's nodes, for several turns at once: each has a lane, the arrays' last axis.
# Node n has two slots: 2n for arriving at its decision, and 2n + 1 for rolling from it.


@kernel
def sweep_back(
    nodes: np.ndarray,
    edges: np.ndarray,
    banked: np.ndarray,
    busted: np.ndarray,
    worth: np.ndarray,
    rolls: np.ndarray,
) -> None:
    """Fill in the worth of every slot under best play, and where that is to roll."""
    lanes = worth.shape[1]
    for n in range(len(nodes) - 1, -1, -1):
        node = nodes[n]
        deciding, rolling, stopping = worth[2 * n], worth[2 * n + 1], banked[node.brains]
        bust, again, repeats = node.bust, node.again, 1 / (1 - node.again)
        for lane in range(lanes):
            rolling[lane] = bust * busted[lane]
        for e in range(node.first_edge, node.last_edge):
            chance, onward = edges[e].chance, worth[edges[e].slot]
            for lane in range(lanes):
                rolling[lane] += chance * onward[lane]
        for lane in range(lanes):
            rolling[lane] = max(rolling[lane] + again * stopping[lane], rolling[lane] * repeats)
            deciding[lane] = max(rolling[lane], stopping[lane])
        choices = rolls[n]
        for lane in range(lanes):
            choices[lane] = rolling[lane] > stopping[lane]


@kernel
def sweep_on(
    nodes: np.ndarray,
    edges: np.ndarray,
    first: int,
    rolls: np.ndarray,
    flow: np.ndarray,
    banks: np.ndarray,
) -> None:
    """Pass on what has flowed to the nodes from `first` on, given their chances of rolling.

    Afterwards their slots hold how often each decision is met, and how often it leads to a roll.
    """
    lanes = flow.shape[1]
    for n in range(first, first + len(rolls)):
        node, roll = nodes[n], rolls[n - first]
        deciding, rolling = flow[2 * n], flow[2 * n + 1]
        reached = False
        for lane in range(lanes):
            reached |= deciding[lane] + rolling[lane] > 0
        if not reached:
            continue
        bust, again, stopped, busted = node.bust, node.again, banks[node.brains], banks[0]
        for lane in range(lanes):
            deciding[lane] = (deciding[lane] + again * rolling[lane]) / (1 - again * roll[lane])
            rolling[lane] += deciding[lane] * roll[lane]
        for lane in range(lanes):
            stopped[lane] += deciding[lane] * (1 - roll[lane])
        for lane in range(lanes):
            busted[lane] += rolling[lane] * bust
        for e in range(node.first_edge, node.last_edge):
            chance, onward = edges[e].chance, flow[edges[e].slot]
            for lane in range(lanes):
                onward[lane] += chance * rolling[lane]


@kernel
def pick(
    nodes: np.ndarray,
    first: int,
    stop: int,
    flow: np.ndarray,
    rarest: np.ndarray,
    picked: np.ndarray,
    left_out: np.ndarray,
) -> int:
    """List the nodes and lanes that enough has flowed to, and tally the rest. Returns how many."""
    count = 0
    for n in range(first, stop):
        again, is_open = nodes[n].again, nodes[n].brains < FORCED_STOP
        for lane in range(flow.shape[1]):
            arriving = flow[2 * n, lane] + again * flow[2 * n + 1, lane]
            if is_open and arriving > rarest[lane]:
                picked[0, count], picked[1, count] = n, lane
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
    """Put together the dice of a node and the scoreboard of a lane."""
    for i in range(len(states)):
        s, node, situation = states[i], nodes[picked[0, i]], situations[picked[1, i]]
        assign(s, positions[node.position])
        s.turn_brains, s.actor, s.tie_break = node.brains, situation.actor, situation.tie_break
        s.score[0], s.score[1] = situation.score[0], situation.score[1]
