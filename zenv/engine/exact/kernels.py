"""Listing outcomes and positions, as a template with a copy for each game.

Two records are the *same* if they differ only in the engine's counters and random streams. Two are
in the same *position* if the actor is the same seat, and sees the same. Both are compared by 64-bit
hashes, so among ten million records the chance of any mix-up is 3e-6.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from zenv.engine import scripts
from zenv.engine._numba.intrinsics import assign, clear, clone
from zenv.engine._numba.jit import kernel
from zenv.engine.chance import Bits, derive, fraction
from zenv.engine.endings import is_over
from zenv.engine.kernels import NEW_GAME
from zenv.engine.state import Record, seat_count

game = ModuleType("game")  # placeholder for the game's functions
engine = ModuleType("engine")  # placeholder for the game's copy of `engine/kernels.py`

TOO_MANY_PATHS, INCONSISTENT = -1, -2
ENDINGS = 4
"""A graph's first nodes stand for the game's end. In node n, seat k has won if bit k is set."""
RECORDS, POSITIONS, EDGES, EXPANDED = range(4)


class Paths(NamedTuple):
    """Working memory for listing one move's outcomes."""

    run: np.ndarray  # [1], a scripted record
    words: np.ndarray  # the same memory as uint64: the game's record, and then its snapshot
    mask: np.ndarray  # [words of a record], the bits that count when records are compared
    meetings: np.ndarray  # [2, meetings], the merge points of the last level and of the next
    outcomes: np.ndarray  # [outcomes], distinct records
    chances: np.ndarray  # [outcomes]
    identities: np.ndarray  # [outcomes], their hashes
    slots: np.ndarray  # a hash table of indices into those; all -1 between calls


class Viewer(NamedTuple):
    """What it takes to hash a position."""

    blank: np.ndarray  # [1], the record that `observe` fills in
    bounds: np.ndarray  # [2, numbers]
    weights: np.ndarray  # [numbers + actions + 2], random; the last is 0 unless turns count


class Graph(NamedTuple):
    """All that has been found. A position's first record represents it; others are *variants*."""

    counts: np.ndarray  # by RECORDS, POSITIONS, EDGES and EXPANDED
    records: np.ndarray
    keys: np.ndarray  # [records]: the hash of a representative's position, or of a variant itself
    identities: np.ndarray  # [records]
    nodes: np.ndarray  # [records]: the node of its position; negated for a variant
    slots: np.ndarray  # a hash table of indices into `keys`
    starts: np.ndarray  # [nodes * actions + 1]: where each action's edges start
    targets: np.ndarray  # [edges]: nodes
    probs: np.ndarray  # [edges]
    rewards: np.ndarray  # [nodes or 0, actions, players]: expected


@kernel
def list_outcomes(paths: Paths, root: np.ndarray, command: int) -> int:
    """Fill `outcomes` and `chances` for an action or NEW_GAME, and return their count."""
    return follow_paths(paths, root[0], command)


def follow_paths(paths: Paths, root: Record, command: int) -> int:
    """Run the rules for every script, counting up like an odometer.

    A path stops at a merge point. Each distinct record there is then followed on once, as the next
    level, until what is left is too unlikely to matter.
    """
    s, level, waiting, count, runs = paths.run[0], 0, 1, 0, 0
    paths.meetings[0, 0].length, paths.meetings[0, 0].chance, left = 0, 1.0, 1.0
    while left > scripts.LEFT_OUT / 2 and count >= 0:
        current, following, met, left = paths.meetings[level], paths.meetings[1 - level], 0, 0.0
        for meeting in current[:waiting]:
            s.path_prefix = s.path_length = meeting.length
            s.path_prefix_chance, has_more = meeting.chance, count >= 0
            for depth in range(meeting.length):
                s.path_choices[depth] = meeting.choices[depth]
            while has_more:
                run_script(s, root, command)
                runs += 1
                if s.path_halt == scripts.AT_MERGE_POINT:
                    met, left = add_meeting(paths, following, met), left + s.path_chance
                elif s.path_halt == scripts.ON_SCRIPT:
                    count = add_outcome(paths, count)
                is_full = met == len(following) or count == len(paths.outcomes)
                if is_full or runs > scripts.MAX_PATHS or s.path_halt == scripts.TOO_LONG:
                    count = TOO_MANY_PATHS
                has_more = count >= 0 and next_script(s)
        level, waiting = 1 - level, met
    for i in range(count - 1, -1, -1):  # in reverse, so that no removal hides another entry
        paths.slots[find(paths.slots, paths.identities, paths.identities[i])] = -1
    if count < 0:
        paths.slots.fill(-1)
    return count


def run_script(s: Record, root: Record, command: int) -> None:
    assign(s, root)
    s.path_depth, s.path_halt, s.path_chance = 0, scripts.ON_SCRIPT, 1.0
    if command == NEW_GAME:
        game.start(s)
        engine.refresh_mask(s)
    else:
        engine.move(s, command)


def next_script(s: Record) -> bool:
    """Count up the choices that follow the prefix. Returns False after the last script."""
    depth = s.path_depth
    while depth > s.path_prefix and s.path_choices[depth - 1] + 1 == s.path_options[depth - 1]:
        depth -= 1
    s.path_length = depth
    if depth > s.path_prefix:
        s.path_choices[depth - 1] += 1
    return depth > s.path_prefix


def identity(words: np.ndarray, mask: np.ndarray) -> Bits:
    total = np.uint64(0)
    for i in range(len(mask)):
        if mask[i]:
            total ^= derive(words[i] & mask[i], i)
    return total


def find(slots: np.ndarray, keys: np.ndarray, key: Bits) -> int:
    """The slot that holds the key's index, or else the empty one where it belongs."""
    slot = int(key >> np.uint64(1)) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


def add_outcome(paths: Paths, count: int) -> int:
    key = identity(paths.words, paths.mask)
    slot = find(paths.slots, paths.identities, key)
    if paths.slots[slot] < 0:
        assign(paths.outcomes[count], paths.run[0])
        paths.slots[slot], paths.identities[count], paths.chances[count] = count, key, 0
        count += 1
    paths.chances[paths.slots[slot]] += paths.run[0].path_chance
    return count


def add_meeting(paths: Paths, meetings: np.ndarray, count: int) -> int:
    s, key = paths.run[0], identity(paths.words[len(paths.mask) :], paths.mask)
    for known in meetings[:count]:
        if known.identity == key:
            known.chance += s.path_chance
            return count
    new = meetings[count]
    new.identity, new.chance, new.length = key, s.path_chance, s.path_depth
    for depth in range(s.path_depth):
        new.choices[depth] = s.path_choices[depth]
    return count + 1


def position_key(s: Record, viewer: Viewer) -> Bits:
    """A hash of the actor, its legal actions, and its view as clipped to the fields' bounds."""
    seen, weights = clone(viewer.blank[0]), viewer.weights
    clear(seen)
    game.observe(s, s.actor, seen)
    key = derive(weights[-2], s.actor) ^ derive(weights[-1], s.turns if weights[-1] else 0)
    for i in range(len(seen.numbers)):
        low, high = viewer.bounds[0, i], viewer.bounds[1, i]
        key ^= derive(weights[i], min(max(seen.numbers[i], low), high) - low)
    for action in range(len(s.legal)):
        key ^= weights[len(seen.numbers) + action] * np.uint64(s.legal[action])
    return key


@kernel
def position_keys(states: np.ndarray, rows: np.ndarray, viewer: Viewer, keys: np.ndarray) -> None:
    for i in range(len(rows)):
        keys[i] = position_key(states[rows[i]], viewer)


@kernel
def rehash(slots: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        slots[find(slots, keys, keys[i])] = i


def add_record(graph: Graph, s: Record, own: Bits, viewer: Viewer, variants: int) -> int:
    """The node of a record whose identity is `own`. It is queued if it is new.

    A variant is queued only while there are fewer than `variants` of them.
    """
    if is_over(s):
        return int(s.won[0]) + 2 * int(s.won[min(1, len(s.won) - 1)] and s.players > 1)
    counts, key = graph.counts, position_key(s, viewer)
    slot = find(graph.slots, graph.keys, key)
    first = graph.slots[slot]
    node = ENDINGS + counts[POSITIONS] if first < 0 else graph.nodes[first]
    if first >= 0:
        if own == graph.identities[first] or counts[RECORDS] - counts[POSITIONS] >= variants:
            return node
        key, slot = own, find(graph.slots, graph.keys, own)
        if graph.slots[slot] >= 0:
            return node
    new = counts[RECORDS]
    assign(graph.records[new], s)
    graph.slots[slot], graph.keys[new], graph.identities[new] = new, key, own
    graph.nodes[new] = node if first < 0 else -node
    counts[RECORDS] += 1
    counts[POSITIONS] += first < 0
    return node


@kernel
def add_records(
    graph: Graph, states: np.ndarray, paths: Paths, viewer: Viewer, nodes: np.ndarray
) -> None:
    for i in range(len(states)):
        assign(paths.run[0], states[i])
        own = identity(paths.words, paths.mask)
        nodes[i] = add_record(graph, states[i], own, viewer, len(graph.records))


@kernel
def expand(
    graph: Graph, paths: Paths, viewer: Viewer, variants: int, shaped: bool, endless: bool
) -> int:
    """Follow every action from queued records, until an array may fill up or Python is due.

    A representative's outcomes become edges. A variant's must match those, or the result is
    INCONSISTENT: the view then leaves out something that the future depends on.
    """
    counts, actions, work = graph.counts, graph.rewards.shape[1], 0
    room = actions * len(paths.outcomes)
    while counts[EXPANDED] < counts[RECORDS] and work < 1 << 20:
        if counts[RECORDS] + room > len(graph.records) or counts[EDGES] + room > len(graph.probs):
            break
        root, node = graph.records[counts[EXPANDED]], graph.nodes[counts[EXPANDED]]
        root.turns *= not endless
        for seat in range(seat_count(root) if len(graph.rewards) else 0):
            engine.collect(root, seat, shaped)  # discard what was earned before this move
        for action in range(actions):
            count = follow_paths(paths, root, action) if root.legal[action] else 0
            if count < 0:
                return count
            row, first = abs(node) * actions + action, counts[EDGES]
            for i in range(count):
                target = add_record(graph, paths.outcomes[i], paths.identities[i], viewer, variants)
                graph.targets[first + i], graph.probs[first + i] = target, paths.chances[i]
            if node > 0:
                graph.starts[row + 1] = counts[EDGES] = first + count
            gap = checksum(graph, first, first + count)
            gap = abs(gap - checksum(graph, graph.starts[row], graph.starts[row + 1]))
            for seat in range(seat_count(root) if len(graph.rewards) else 0):
                reward = 0.0
                for i in range(count):
                    reward += paths.chances[i] * engine.collect(paths.outcomes[i], seat, shaped)
                if node > 0:
                    graph.rewards[node, action, seat] = reward
                gap += abs(reward - graph.rewards[abs(node), action, seat])
            if gap > 1e-10:
                return INCONSISTENT
            work += 1 + count
        counts[EXPANDED] += 1
    return 0


def checksum(graph: Graph, start: int, stop: int) -> float:
    """A number that two sets of edges share if they are the same distribution over nodes."""
    total = 0.0
    for edge in range(start, stop):
        total += graph.probs[edge] * fraction(derive(np.uint64(0), graph.targets[edge]))
    return total
