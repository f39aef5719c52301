"""Listing outcomes and positions, as a template with a copy for each game.

Two records have the same *identity* if they differ only in fields that can never matter. They
*look alike* if the actor is the same seat, and sees the same. Both are compared by 64-bit hashes,
so among ten million records the chance of any mix-up is 3e-6.

A *script* fixes every random choice of one move, and a *path* is the run of the rules under it. A
*meeting* stands for all the paths that reach a `merge_point` with the same identity.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from zenv.engine import scripts
from zenv.engine._numba.intrinsics import assign, clear, clone
from zenv.engine._numba.jit import kernel
from zenv.engine.chance import Bits, derive
from zenv.engine.endings import is_over, outcome
from zenv.engine.kernels import NEW_GAME
from zenv.engine.state import Record, seat_count

game = ModuleType("game")  # placeholder for the game's functions
engine = ModuleType("engine")  # placeholder for the game's copy of `engine/kernels.py`

SUCCESS = 0
TOO_MANY_PATHS = -1

NODES, VIEWS, LOOKALIKES, EDGES, EXPANDED = range(5)  # indices into `Graph.counts`
ACTOR_WEIGHT, TURN_WEIGHT = -2, -1  # indices into `Viewer.weights`
EMPTY = -1  # in a slot of a hash table
DEALER = -1
"""The actor of the node for a game that is yet to be dealt. Its action 0 is the deal."""

FREE_LOOKALIKES = 100_000
LOOKALIKES_PER_VIEW = 8
"""So many records that look like an earlier one count as ordinary. More may be an endless count."""

WORK_PER_CALL = 1 << 20  # moves and outcomes; then `expand` returns, so Python can see a Ctrl-C


class Paths(NamedTuple):
    """Working memory for listing one move's outcomes."""

    run: np.ndarray  # [1], a scripted record
    words: np.ndarray  # the same memory as uint64: the game's record, and then its snapshot
    mask: np.ndarray  # [words of a record], the bits that count when records are compared
    meetings: np.ndarray  # [2, meetings], the merge points of the last level and of the next
    outcomes: np.ndarray  # [outcomes], distinct records
    outcome_words: np.ndarray  # [outcomes, words of a record], the same memory
    chances: np.ndarray  # [outcomes]
    identities: np.ndarray  # [outcomes], their hashes
    slots: np.ndarray  # a hash table of indices into those; all EMPTY between calls


class Viewer(NamedTuple):
    """What it takes to hash a view."""

    blank: np.ndarray  # [1], the record that `observe` fills in
    places: np.ndarray  # [numbers], those of its numbers that this many players use
    bounds: np.ndarray  # [2, numbers]
    weights: np.ndarray  # [numbers + actions + 2], random; the last is 0 unless turns count


class Search(NamedTuple):
    """How to explore."""

    viewer: Viewer
    mask: np.ndarray  # [words of a record], the bits that tell nodes apart
    margin: int  # a node whose depth is greater is not expanded
    counts_turns: bool  # if not, nodes are stored at turn 0, and each move is played at `turn`
    turn: int
    is_shaped: bool
    most_expanded: int


class Graph(NamedTuple):
    """All that has been found. A node is an identity, or else one way for the game to end.

    A record is *unusual* if its view is out of bounds, or it is one lookalike too many. Its *depth*
    is the number of unusual records in a row that lead to it, itself included.
    """

    counts: np.ndarray  # by NODES, VIEWS, LOOKALIKES, EDGES and EXPANDED
    records: np.ndarray  # [nodes]: also the search's queue, from `counts[EXPANDED]` on
    identities: np.ndarray  # [nodes]
    views: np.ndarray  # [nodes]: the hash of each view, or ending
    depths: np.ndarray  # [nodes]
    slots: np.ndarray  # a hash table of indices into `identities`
    view_slots: np.ndarray  # one of indices into `views`
    starts: np.ndarray  # [nodes * actions + 1]: where each action's edges start
    targets: np.ndarray  # [edges]: nodes
    probs: np.ndarray  # [edges]
    turns: np.ndarray  # [edges]: how many turns end on the way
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


def view_key(s: Record, viewer: Viewer, clips: bool) -> tuple[Bits, bool]:
    """A hash of the actor, its legal actions and its view; and whether that is out of bounds."""
    seen = clone(viewer.blank[0])
    clear(seen)
    game.observe(s, s.actor, seen)

    weights = viewer.weights
    turn = s.turns if weights[TURN_WEIGHT] else 0
    key = derive(weights[ACTOR_WEIGHT], s.actor) ^ derive(weights[TURN_WEIGHT], turn)
    is_out_of_bounds = False
    for i in range(len(viewer.places)):
        number = seen.numbers[viewer.places[i]]
        clipped = min(max(number, viewer.bounds[0, i]), viewer.bounds[1, i])
        is_out_of_bounds |= clipped != number
        key ^= derive(weights[i], (clipped if clips else number) + 2**31)
    for action in range(len(s.legal)):
        key ^= weights[len(viewer.places) + action] * np.uint64(s.legal[action])
    return key, is_out_of_bounds


def ending_key(s: Record) -> Bits:
    """A hash of how a finished game went for each seat."""
    key = np.uint64(0)
    for seat in range(seat_count(s)):
        key = derive(key, outcome(s, seat, game.cooperative or s.players == 1).value)
    return key


@kernel
def view_keys(
    states: np.ndarray, rows: np.ndarray, viewer: Viewer, clips: bool, keys: np.ndarray
) -> None:
    """Write each game's `view_key` into `keys [rows]`."""
    for i in range(len(rows)):
        keys[i] = view_key(states[rows[i]], viewer, clips)[0]


@kernel
def identities(words: np.ndarray, mask: np.ndarray, keys: np.ndarray) -> None:
    """Write into `keys [games]` the identity of each of `words [games, words of a record]`."""
    for i in range(len(words)):
        keys[i] = identity(words[i], mask)


@kernel
def rehash(slots: np.ndarray, keys: np.ndarray) -> None:
    """Enter the index of every key in an empty hash table."""
    for i in range(len(keys)):
        slots[find_slot(slots, keys, keys[i])] = i


def add_node(graph: Graph, s: Record, key: Bits, search: Search, depth: int) -> int:
    """Return the node of a record with the identity `key`, and queue it if it is new.

    `depth` is what it has if it is unusual.
    """
    if is_over(s):
        key = ending_key(s)
    slot = find_slot(graph.slots, graph.identities, key)
    node = graph.slots[slot]
    if node != EMPTY:
        if depth <= search.margin and node >= graph.counts[EXPANDED]:
            graph.depths[node] = min(graph.depths[node], depth)
        return node

    node = graph.counts[NODES]
    graph.counts[NODES] += 1
    graph.slots[slot] = node
    graph.identities[node] = key
    graph.views[node] = key
    graph.depths[node] = 0
    assign(graph.records[node], s)
    if not search.counts_turns:
        graph.records[node].turns = 0
    if not is_over(s) and s.actor != DEALER and add_view(graph, node, search.viewer):
        graph.depths[node] = depth
    return node


def add_view(graph: Graph, node: int, viewer: Viewer) -> bool:
    """Note a new node's view. Returns whether the node is unusual."""
    counts = graph.counts
    key, is_out_of_bounds = view_key(graph.records[node], viewer, False)
    graph.views[node] = key
    slot = find_slot(graph.view_slots, graph.views, key)
    if graph.view_slots[slot] == EMPTY:
        graph.view_slots[slot] = node
        counts[VIEWS] += 1
        return is_out_of_bounds
    counts[LOOKALIKES] += 1
    is_one_too_many = counts[LOOKALIKES] > FREE_LOOKALIKES + LOOKALIKES_PER_VIEW * counts[VIEWS]
    return is_out_of_bounds or is_one_too_many


@kernel
def add_roots(
    graph: Graph, states: np.ndarray, keys: np.ndarray, search: Search, nodes: np.ndarray
) -> None:
    """Queue the records from which the search starts, and write their `nodes [states]`."""
    for i in range(len(states)):
        nodes[i] = add_node(graph, states[i], keys[i], search, 0)


@kernel
def expand(graph: Graph, paths: Paths, search: Search) -> int:
    """Follow every action from queued nodes, until an array may fill up or Python is due.

    An ending gets no edges, and nor does a node that is too deep. Returns SUCCESS or
    TOO_MANY_PATHS.
    """
    counts = graph.counts
    action_count = graph.rewards.shape[1]
    has_rewards = len(graph.rewards) > 0
    room = action_count * len(paths.outcomes)
    work = 0
    while counts[EXPANDED] < min(counts[NODES], search.most_expanded) and work < WORK_PER_CALL:
        if counts[NODES] + room > len(graph.records) or counts[EDGES] + room > len(graph.probs):
            break
        node = counts[EXPANDED]
        counts[EXPANDED] += 1
        root = clone(graph.records[node])
        has_moves = not is_over(root) and graph.depths[node] <= search.margin
        is_deal = root.actor == DEALER
        if is_deal:
            root.actor = 0
        if not search.counts_turns:
            root.turns = search.turn
        is_paid = has_rewards and has_moves and not is_deal
        if is_paid:
            for seat in range(seat_count(root)):
                engine.collect(root, seat, search.is_shaped)  # discard what was earned before

        for action in range(action_count):
            outcome_count = 0
            is_possible = action == 0 if is_deal else root.legal[action] != 0
            if has_moves and is_possible:
                outcome_count = follow_paths(paths, root, NEW_GAME if is_deal else action)
            if outcome_count == TOO_MANY_PATHS:
                return TOO_MANY_PATHS
            add_edges(graph, paths, outcome_count, search, graph.depths[node] + 1, root.turns)
            graph.starts[node * action_count + action + 1] = counts[EDGES]
            if is_paid:
                for seat in range(seat_count(root)):
                    reward = expected_reward(paths, outcome_count, seat, search.is_shaped)
                    graph.rewards[node, action, seat] = reward
            work += 1 + outcome_count
    return SUCCESS


def add_edges(
    graph: Graph, paths: Paths, outcome_count: int, search: Search, depth: int, turn: int
) -> None:
    """Append an edge for each listed outcome of a move that was made at `turn`."""
    for i in range(outcome_count):
        edge = graph.counts[EDGES] + i
        key = identity(paths.outcome_words[i], search.mask)
        graph.targets[edge] = add_node(graph, paths.outcomes[i], key, search, depth)
        graph.probs[edge] = paths.chances[i]
        graph.turns[edge] = paths.outcomes[i].turns - turn
    graph.counts[EDGES] += outcome_count


def expected_reward(paths: Paths, outcome_count: int, seat: int, shaped: bool) -> float:
    """Collect a seat's reward from each listed outcome, and return their weighted mean."""
    reward = 0.0
    for i in range(outcome_count):
        reward += paths.chances[i] * engine.collect(paths.outcomes[i], seat, shaped)
    return reward
