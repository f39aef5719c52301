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
from zenv.engine.view import View, view_encoder
from zenv.errors import NoSolverError, ZenvError
from zenv.support.checking import choice
from zenv.support.entry_points import entry_point
from zenv.support.hashing import row_hashes
from zenv.support.wording import brief

MAX_OUTCOMES, MAX_MEETINGS = 1 << 15, 1 << 10
BOOKKEEPING = frozenset(
    ("unlogged", "serial", "dice_stream", "bot_stream", "paid", "turns", "decisions", "agent")
)
SAMPLE_INSTEAD = "zenv.Simulator can sample its outcomes"

_MEETING = record_dtype(
    [("identity", "u8"), ("chance", "f8"), ("length", "i8"), ("choices", "i4", scripts.MAX_CHOICES)]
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
    """Working memory. Records that differ only in the fields `ignored` count as the same."""
    run = np.zeros(1, scripts.scripted_dtype(setup.dtype))
    counted = np.zeros(setup.dtype.itemsize, "u1")
    for name, (kind, offset, *_) in (setup.dtype.fields or {}).items():
        counted[offset : offset + kind.itemsize] = 0 if name in ignored else 255
    return kernels.Paths(
        run,
        run.view(np.uint64),
        counted.view(np.uint64),
        np.empty((2, MAX_MEETINGS), _MEETING),
        np.empty(MAX_OUTCOMES, setup.dtype),
        np.empty(MAX_OUTCOMES),
        np.empty(MAX_OUTCOMES, np.uint64),
        np.full(2 * MAX_OUTCOMES, -1, np.int32),
    )


def too_many_paths(game: Game) -> NoSolverError:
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
    return new_paths(setup, BOOKKEEPING - {"turns"} if turns_matter else BOOKKEEPING)


def outcomes_of(root: Batch, command: int) -> tuple[Batch, np.ndarray]:
    """The distinct games that an action or `NEW_GAME` leads to in a batch of one, and how often."""
    setup = root.setup
    _require_nothing_hidden(root)
    limit, turns = root.states[["max_turns", "turns"]].item()
    turns_matter = reads_counters(setup.game) or 0 < limit < turns + FEWEST_TURNS
    paths = _paths_for(setup, turns_matter, threading.get_ident())
    count = build(setup.game, kernels).list_outcomes(paths, root.states, command)
    if count < 0:
        raise too_many_paths(setup.game)
    after = Batch(setup, paths.outcomes.take(np.arange(count)))
    _require_nothing_hidden(after)
    return after, paths.chances[:count].copy()


def _require_nothing_hidden(games: Batch) -> None:
    setup = games.setup
    seats = range(setup.players if setup.game.has_private_hands else 1)
    if setup.game.hidden and any(
        each.any() for seat in seats for each in games.hidden_from(seat).values()
    ):
        raise NoSolverError(
            f"{setup.game.name} has hidden cards here, so a view does not say what can follow; "
            f"{SAMPLE_INSTEAD}"
        )


def merged_by_view(games: Batch, rewards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group games that nobody could tell apart: each group's first row, and each row's group."""
    encoder = view_encoder(games.setup.game, games.setup.players)
    running = games.states["ending"] == RUNNING
    numbers, masks = encoder.read(games.states, games.rows, THE_ACTOR)
    seen = np.column_stack([numbers, masks, games.states["actor"] + 1]) * running[:, None]
    _, first, group, _ = np.unique_all(row_hashes(np.hstack([seen, rewards.view(np.int32)])))
    return first, group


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
    root, shaped = view.world(), choice("reward", reward, ("win", "shaped")) == "shaped"
    number = root.setup.check_action(action)
    if not len(root.running()):
        raise ZenvError("the game is over")
    root.require_legal(root.rows, np.array([number]))
    root.collect_rewards(root.rows, shaped)  # discard what was earned before this move

    after, chances = outcomes_of(root, number)
    rewards = after.collect_rewards(after.rows, shaped)
    first, group = merged_by_view(after, rewards)
    chances = np.bincount(group, chances)
    order = np.lexsort([first, -chances])
    rows, states = first[order], after.states[first[order]]
    is_running = (states["ending"] == RUNNING).tolist()
    columns = (
        chances[order].tolist(),
        after.views(rows),
        rewards[rows].tolist(),
        states["actor"].tolist(),
    )
    return [
        Transition(chance, seen, tuple(paid), actor)
        if runs
        else Transition(chance, None, tuple(paid), None)
        for runs, chance, seen, paid, actor in zip(is_running, *columns, strict=True)
    ]
