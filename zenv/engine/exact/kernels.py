"""Listing outcomes and positions, as a template with a copy for each game.

Two records have the same *identity* if they differ only in the engine's counters and random
streams. Two are in the same *position* if the actor is the same seat, and sees the same. Both are
compared by 64-bit hashes, so among ten million records the chance of any mix-up is 3e-6.

A *script* fixes every random choice of one move, and a *path* is the run of the rules under it. A
*meeting* stands for all the paths that reach a `merge_point` with the same identity.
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

SUCCESS = 0
TOO_MANY_PATHS = -1
INCONSISTENT = -2

ENDINGS = 4
"""A graph's first nodes stand for the game's end. In node n, seat k has won if bit k is set."""
RECORDS, POSITIONS, EDGES, EXPANDED = range(4)  # indices into `Graph.counts`
ACTOR_WEIGHT, TURN_WEIGHT = -2, -1  # indices into `Viewer.weights`
EMPTY = -1  # in a slot of a hash table

WORK_PER_CALL = 1 << 20  # moves and outcomes; then `expand` returns, so Python can see a Ctrl-C
TOLERANCE = 1e-10  # two moves whose checksums and rewards differ by less are the same


class Paths(NamedTuple):
    """Working memory for listing one move's outcomes."""

    run: np.ndarray  # [1], a scripted record
    words: np.ndarray  # the same memory as uint64: the game's record, and then its snapshot
    mask: np.ndarray  # [words of a record], the bits that count when records are compared
    meetings: np.ndarray  # [2, meetings], the merge points of the last level and of the next
    outcomes: np.ndarray  # [outcomes], distinct records
    chances: np.ndarray  # [outcomes]
    identities: np.ndarray  # [outcomes], their hashes
    slots: np.ndarray  # a hash table of indices into those; all EMPTY between calls


class Viewer(NamedTuple):
    """What it takes to hash a position."""

    blank: np.ndarray  # [1], the record that `observe` fills in
    bounds: np.ndarray  # [2, numbers]
    weights: np.ndarray  # [numbers + actions + 2], random; the last is 0 unless turns count


class Graph(NamedTuple):
    """All that has been found. A position's first record represents it; others are *variants*."""

    counts: np.ndarray  # by RECORDS, POSITIONS, EDGES and EXPANDED
    records: np.ndarray  # [records]: also the search's queue, from `counts[EXPANDED]` on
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
    """List a command's distinct outcomes in `paths`, by running the rules for every script.

    A path stops at a merge point. Each distinct record there is then followed on once, as the next
    level, until what is left is too unlikely to matter. Returns the number of outcomes, or
    TOO_MANY_PATHS.
    """
    s = paths.run[0]
    outcome_count = 0
    path_count = 0

    # The first level has one meeting, which is reached with certainty by an empty script.
    level = 0  # the row of `paths.meetings` that is being followed; the other row is being filled
    meeting_count = 1
    paths.meetings[level, 0].length = 0
    paths.meetings[level, 0].chance = 1.0
    unfinished_chance = 1.0

    while unfinished_chance > scripts.LEFT_OUT / 2:
        next_meetings = paths.meetings[1 - level]
        next_count = 0
        unfinished_chance = 0.0
        for meeting in paths.meetings[level][:meeting_count]:
            start_scripts_at(s, meeting)
            has_script = True
            while has_script:
                run_script(s, root, command)
                path_count += 1
                if s.path_halt == scripts.AT_MERGE_POINT:
                    next_count = add_meeting(paths, next_meetings, next_count)
                    unfinished_chance += s.path_chance
                elif s.path_halt == scripts.ON_SCRIPT:
                    outcome_count = add_outcome(paths, outcome_count)
                is_full = next_count == len(next_meetings) or outcome_count == len(paths.outcomes)
                if is_full or path_count > scripts.MAX_PATHS or s.path_halt == scripts.TOO_LONG:
                    paths.slots.fill(EMPTY)
                    return TOO_MANY_PATHS
                has_script = next_script(s)
        level = 1 - level
        meeting_count = next_count

    # Empty the hash table. In reverse order, no removal hides another entry.
    for i in range(outcome_count - 1, -1, -1):
        slot = find_slot(paths.slots, paths.identities, paths.identities[i])
        paths.slots[slot] = EMPTY
    return outcome_count


def start_scripts_at(s: Record, meeting: Record) -> None:
    """Make the choices that lead to a meeting the script, and the prefix of the next scripts."""
    s.path_prefix = meeting.length
    s.path_length = meeting.length
    s.path_prefix_chance = meeting.chance
    for depth in range(meeting.length):
        s.path_choices[depth] = meeting.choices[depth]


def run_script(s: Record, root: Record, command: int) -> None:
    """Copy the game `root` into the scripted record `s`, and deal or move under its script."""
    assign(s, root)
    s.path_depth = 0
    s.path_halt = scripts.ON_SCRIPT
    s.path_chance = 1.0
    if command == NEW_GAME:
        game.start(s)
        engine.refresh_mask(s)
    else:
        engine.move(s, command)


def next_script(s: Record) -> bool:
    """Count up the choices after the prefix, like an odometer. Returns False after the last."""
    depth = s.path_depth
    # Drop the last choices while they are at their last option.
    while depth > s.path_prefix and s.path_choices[depth - 1] + 1 == s.path_options[depth - 1]:
        depth -= 1
    s.path_length = depth
    if depth <= s.path_prefix:
        return False
    s.path_choices[depth - 1] += 1
    return True


def identity(words: np.ndarray, mask: np.ndarray) -> Bits:
    """A hash of a record, which is given as uint64 `words`. Only the bits in `mask` count."""
    total = np.uint64(0)
    for i in range(len(mask)):
        if mask[i]:
            total ^= derive(words[i] & mask[i], i)
    return total


def find_slot(slots: np.ndarray, keys: np.ndarray, key: Bits) -> int:
    """The slot that holds the key's index in `keys`, or else the empty one where it belongs.

    `slots` is a hash table with linear probing, whose length is a power of two.
    """
    last_slot = len(slots) - 1
    slot = int(key >> np.uint64(1)) & last_slot
    while slots[slot] != EMPTY and keys[slots[slot]] != key:
        slot = (slot + 1) & last_slot
    return slot


def add_outcome(paths: Paths, count: int) -> int:
    """Add the finished path's chance to its outcome, which may be new. Returns the new count."""
    key = identity(paths.words, paths.mask)
    slot = find_slot(paths.slots, paths.identities, key)
    if paths.slots[slot] == EMPTY:
        paths.slots[slot] = count
        assign(paths.outcomes[count], paths.run[0])
        paths.identities[count] = key
        paths.chances[count] = 0
        count += 1
    paths.chances[paths.slots[slot]] += paths.run[0].path_chance
    return count


def add_meeting(paths: Paths, meetings: np.ndarray, count: int) -> int:
    """Add the halted path's chance to its meeting, which may be new. Returns the new count."""
    s = paths.run[0]
    snapshot = paths.words[len(paths.mask) :]
    key = identity(snapshot, paths.mask)
    for known in meetings[:count]:
        if known.identity == key:
            known.chance += s.path_chance
            return count
    new = meetings[count]
    new.identity = key
    new.chance = s.path_chance
    new.length = s.path_depth
    for depth in range(s.path_depth):
        new.choices[depth] = s.path_choices[depth]
    return count + 1


def position_key(s: Record, viewer: Viewer) -> Bits:
    """A hash of the actor, its legal actions, and its view as clipped to the fields' bounds."""
    seen = clone(viewer.blank[0])
    clear(seen)
    game.observe(s, s.actor, seen)

    weights = viewer.weights
    turn = s.turns if weights[TURN_WEIGHT] else 0
    key = derive(weights[ACTOR_WEIGHT], s.actor) ^ derive(weights[TURN_WEIGHT], turn)
    for i in range(len(seen.numbers)):
        low, high = viewer.bounds[0, i], viewer.bounds[1, i]
        clipped = min(max(seen.numbers[i], low), high)
        key ^= derive(weights[i], clipped - low)
    for action in range(len(s.legal)):
        key ^= weights[len(seen.numbers) + action] * np.uint64(s.legal[action])
    return key


@kernel
def position_keys(states: np.ndarray, rows: np.ndarray, viewer: Viewer, keys: np.ndarray) -> None:
    """Write each game's `position_key` into `keys [rows]`."""
    for i in range(len(rows)):
        keys[i] = position_key(states[rows[i]], viewer)


@kernel
def rehash(slots: np.ndarray, keys: np.ndarray) -> None:
    """Enter the index of every key in an empty hash table."""
    for i in range(len(keys)):
        slots[find_slot(slots, keys, keys[i])] = i


def add_record(
    graph: Graph, s: Record, own_identity: Bits, viewer: Viewer, max_variants: int
) -> int:
    """Return the node of a record's position or ending, and queue the record if it is new.

    A variant is queued only while there are fewer than `max_variants` of them.
    """
    if is_over(s):
        second_has_won = s.players > 1 and s.won[min(1, len(s.won) - 1)] != 0
        return int(s.won[0]) + 2 * int(second_has_won)

    counts = graph.counts
    key = position_key(s, viewer)
    slot = find_slot(graph.slots, graph.keys, key)
    representative = graph.slots[slot]
    if representative == EMPTY:
        new_node = ENDINGS + counts[POSITIONS]
        counts[POSITIONS] += 1
        queue(graph, s, slot, key, own_identity, new_node)
        return new_node

    node = graph.nodes[representative]
    is_variant = own_identity != graph.identities[representative]
    variant_count = counts[RECORDS] - counts[POSITIONS]
    if is_variant and variant_count < max_variants:
        slot = find_slot(graph.slots, graph.keys, own_identity)
        if graph.slots[slot] == EMPTY:
            queue(graph, s, slot, own_identity, own_identity, -node)
    return node


def queue(graph: Graph, s: Record, slot: int, key: Bits, own_identity: Bits, node: int) -> None:
    """Append a record to the graph, and enter it under `key` in an empty slot of the hash table."""
    index = graph.counts[RECORDS]
    assign(graph.records[index], s)
    graph.slots[slot] = index
    graph.keys[index] = key
    graph.identities[index] = own_identity
    graph.nodes[index] = node
    graph.counts[RECORDS] += 1


@kernel
def add_records(
    graph: Graph, states: np.ndarray, paths: Paths, viewer: Viewer, nodes: np.ndarray
) -> None:
    """Queue the records from which the search starts, and write their `nodes [states]`."""
    for i in range(len(states)):
        assign(paths.run[0], states[i])
        own_identity = identity(paths.words, paths.mask)
        nodes[i] = add_record(graph, states[i], own_identity, viewer, len(graph.records))


@kernel
def expand(
    graph: Graph, paths: Paths, viewer: Viewer, max_variants: int, shaped: bool, ignores_turns: bool
) -> int:
    """Follow every action from queued records, until an array may fill up or Python is due.

    A representative's outcomes become edges. A variant's must match those, or else the view leaves
    out something that the future depends on. Returns SUCCESS, TOO_MANY_PATHS or INCONSISTENT.
    """
    counts = graph.counts
    action_count = graph.rewards.shape[1]
    has_rewards = len(graph.rewards) > 0
    room = action_count * len(paths.outcomes)
    work = 0
    while counts[EXPANDED] < counts[RECORDS] and work < WORK_PER_CALL:
        if counts[RECORDS] + room > len(graph.records) or counts[EDGES] + room > len(graph.probs):
            break
        root = graph.records[counts[EXPANDED]]
        node = abs(graph.nodes[counts[EXPANDED]])
        is_representative = graph.nodes[counts[EXPANDED]] > 0
        if ignores_turns:
            root.turns = 0  # so that `max_turns` never ends the game
        if has_rewards:
            for seat in range(seat_count(root)):
                engine.collect(root, seat, shaped)  # discard what was earned before this move

        for action in range(action_count):
            outcome_count = follow_paths(paths, root, action) if root.legal[action] else 0
            if outcome_count == TOO_MANY_PATHS:
                return TOO_MANY_PATHS

            # The edges go after the last one. A variant's are only compared, and then overwritten.
            row = node * action_count + action
            start = counts[EDGES]
            stop = start + outcome_count
            for i in range(outcome_count):
                graph.targets[start + i] = add_record(
                    graph, paths.outcomes[i], paths.identities[i], viewer, max_variants
                )
                graph.probs[start + i] = paths.chances[i]
            if is_representative:
                graph.starts[row + 1] = stop
                counts[EDGES] = stop
            stored_checksum = checksum(graph, graph.starts[row], graph.starts[row + 1])
            mismatch = abs(checksum(graph, start, stop) - stored_checksum)

            if has_rewards:
                for seat in range(seat_count(root)):
                    reward = expected_reward(paths, outcome_count, seat, shaped)
                    if is_representative:
                        graph.rewards[node, action, seat] = reward
                    mismatch += abs(reward - graph.rewards[node, action, seat])
            if mismatch > TOLERANCE:
                return INCONSISTENT
            work += 1 + outcome_count
        counts[EXPANDED] += 1
    return SUCCESS


def expected_reward(paths: Paths, outcome_count: int, seat: int, shaped: bool) -> float:
    """Collect a seat's reward from each listed outcome, and return their weighted mean."""
    reward = 0.0
    for i in range(outcome_count):
        reward += paths.chances[i] * engine.collect(paths.outcomes[i], seat, shaped)
    return reward


def checksum(graph: Graph, start: int, stop: int) -> float:
    """A number that two ranges of edges share if they are the same distribution over nodes.

    It is the expected value of a fixed pseudo-random number for each target.
    """
    total = 0.0
    for edge in range(start, stop):
        target_value = fraction(derive(np.uint64(0), graph.targets[edge]))
        total += graph.probs[edge] * target_value
    return total
