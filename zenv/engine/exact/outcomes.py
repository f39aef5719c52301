"""Everything that one move can lead to, with its exact probability: `zenv.transitions`."""

import functools
import re
import threading
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from zenv.engine import scripts
from zenv.engine._numba.build import build, source_files
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.exact import kernels
from zenv.engine.exact.interface import FEWEST_TURNS
from zenv.engine.game import Game
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.engine.view import View
from zenv.engine.view_maker import view_encoder
from zenv.errors import NoSolverError, ZenvError
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.hashing import row_hashes
from zenv.support.wording import brief

MAX_OUTCOMES = 1 << 15
MAX_MEETINGS = 1 << 10  # distinct records at the merge points of one level
BOOKKEEPING = frozenset(
    ("unlogged", "serial", "dice_stream", "bot_stream", "paid", "turns", "decisions", "agent")
)
"""The engine's fields that are no part of a position."""
SAMPLE_INSTEAD = "zenv.Simulator can sample its outcomes"

_MEETING = record_dtype(
    [
        ("identity", "u8"),  # the hash of the record at a merge point
        ("chance", "f8"),  # the total probability of the paths that meet there
        ("length", "i8"),
        ("choices", "i4", scripts.MAX_CHOICES),  # the first `length` are a script that leads there
    ]
)


class Transition(NamedTuple):
    """One outcome of a move."""

    probability: float
    view: View | None
    """That of the next player to act, or None if the game is over."""
    rewards: tuple[float, ...]
    """For each seat."""
    actor: int | None
    """The seat of that player."""


def new_paths(setup: Setup, ignored: Collection[str]) -> kernels.Paths:
    """Working memory for listing outcomes. Records that differ only in `ignored` count as one."""
    run = np.zeros(1, scripts.scripted_dtype(setup.dtype))
    compared_bytes = np.zeros(setup.dtype.itemsize, np.uint8)
    for name, (kind, offset, *_) in (setup.dtype.fields or {}).items():
        if name not in ignored:
            compared_bytes[offset : offset + kind.itemsize] = 0xFF
    return kernels.Paths(
        run=run,
        words=run.view(np.uint64),
        mask=compared_bytes.view(np.uint64),
        meetings=np.empty((2, MAX_MEETINGS), _MEETING),
        outcomes=np.empty(MAX_OUTCOMES, setup.dtype),
        chances=np.empty(MAX_OUTCOMES),
        identities=np.empty(MAX_OUTCOMES, np.uint64),
        slots=np.full(2 * MAX_OUTCOMES, kernels.EMPTY, np.int32),
    )


def too_many_paths(game: Game) -> NoSolverError:
    """The error for a move whose outcomes are too many to list."""
    return NoSolverError(
        f"a move of {game.name} has more than {scripts.MAX_PATHS:,} paths of chance, or "
        f"{MAX_OUTCOMES:,} outcomes; {SAMPLE_INSTEAD}. If one roll leads to another, call "
        "merge_point(s) between them"
    )


@functools.cache
def reads_counters(game: Game) -> bool:
    """Whether the rules may read the engine's counts, which are otherwise no part of a position."""
    sources = (file.read_bytes() for file in source_files(game) if file.is_file())
    return any(re.search(rb"(?<!options)\.(max_turns|turns|decisions)\b", code) for code in sources)


@functools.lru_cache(maxsize=8)
def _paths_for(setup: Setup, turns_matter: bool, thread: int) -> kernels.Paths:
    """Cached working memory. `thread` is only part of the key, so that threads share none."""
    ignored = BOOKKEEPING - {"turns"} if turns_matter else BOOKKEEPING
    return new_paths(setup, ignored)


def outcomes_of(root: Batch, command: int) -> tuple[Batch, np.ndarray]:
    """The distinct games that an action or `NEW_GAME` leads to, from a batch of one.

    Returns those games, and their probabilities `[games]`.
    """
    setup = root.setup
    _require_nothing_hidden(root)
    max_turns, turns = root.states[["max_turns", "turns"]].item()
    is_limit_near = 0 < max_turns < turns + FEWEST_TURNS
    turns_matter = reads_counters(setup.game) or is_limit_near
    paths = _paths_for(setup, turns_matter, threading.get_ident())
    count = build(setup.game, kernels).list_outcomes(paths, root.states, command)
    if count == kernels.TOO_MANY_PATHS:
        raise too_many_paths(setup.game)
    after = Batch(setup, paths.outcomes.take(np.arange(count)))
    _require_nothing_hidden(after)
    return after, paths.chances[:count].copy()


def _require_nothing_hidden(games: Batch) -> None:
    """Raise if anything is hidden from any seat in any of these games."""
    game = games.setup.game
    if not game.hidden:
        return
    # Without private hands, all seats see the same.
    seats = range(games.setup.players) if game.has_private_hands else [0]
    for seat in seats:
        if any(is_hidden.any() for is_hidden in games.hidden_from(seat).values()):
            raise NoSolverError(
                f"{game.name} has hidden cards here, so a view does not say what can follow; "
                f"{SAMPLE_INSTEAD}"
            )


def merged_by_view(games: Batch, rewards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the games that have the same actor, view, mask and `rewards [games, players]`.

    Finished games are compared by their rewards alone. Returns each group's first row `[groups]`,
    and each row's group `[games]`.
    """
    encoder = view_encoder(games.setup.game, games.setup.players)
    numbers, masks = encoder.read(games.states, games.rows, THE_ACTOR)
    seen = np.column_stack([numbers, masks, games.states["actor"] + 1])
    seen[games.states["ending"] != RUNNING] = 0
    hashes = row_hashes(np.hstack([seen, rewards.view(np.int32)]))
    groups = np.unique_all(hashes)
    return groups.indices, groups.inverse_indices


@entry_point
def transitions(view: View, action: int | str, reward: str = "win") -> list[Transition]:
    """List every position that an action can lead to, the likeliest first.

    The probabilities are exact. Where chance can go on without end, less than 1e-12 is left out.

    Args:
        action: A legal action's number or name.
        reward: `win` or `shaped`.

    Raises:
        NoSolverError: If cards are hidden, or the move has more than a million paths of chance.
    """
    if not isinstance(view, View):
        raise ZenvError(f"{brief(view)} is not a View; zenv.position makes one from fields")
    root = view.world()
    shaped = choice("reward", reward, ("win", "shaped")) == "shaped"
    number = root.setup.check_action(action)
    if not len(root.running()):
        raise ZenvError("the game is over")
    root.require_legal(root.rows, np.array([number]))
    root.collect_rewards(root.rows, shaped)  # discard what was earned before this move

    after, chances = outcomes_of(root, number)
    rewards = after.collect_rewards(after.rows, shaped)
    return _as_transitions(after, chances, rewards)


def _as_transitions(games: Batch, chances: np.ndarray, rewards: np.ndarray) -> list[Transition]:
    """A transition for each group of outcomes that look alike, the likeliest first.

    `chances` is `[games]`, and `rewards` is `[games, players]`.
    """
    first_rows, group_of_row = merged_by_view(games, rewards)
    group_chances = np.bincount(group_of_row, chances)
    order = np.lexsort([first_rows, -group_chances])
    rows = first_rows[order]

    probabilities = group_chances[order].tolist()
    views = games.views(rows)
    payments = rewards[rows].tolist()
    actors = games.states["actor"][rows].tolist()
    is_running = (games.states["ending"][rows] == RUNNING).tolist()
    return [
        Transition(
            probability=probabilities[i],
            view=views[i] if is_running[i] else None,
            rewards=tuple(payments[i]),
            actor=actors[i] if is_running[i] else None,
        )
        for i in range(len(rows))
    ]
