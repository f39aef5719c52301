"""Everything that one move can lead to, as records with their exact probabilities."""

import functools
import threading
from collections.abc import Collection

import numpy as np

from zenv.engine import scripts
from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING
from zenv.engine.exact import kernels
from zenv.engine.exact.identity import as_words, field_mask, fields_that_matter
from zenv.engine.exact.liveness import BOOKKEEPING
from zenv.engine.game import Game
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.state import record_dtype
from zenv.engine.view_maker import view_encoder
from zenv.errors import NoSolverError
from zenv.support.hashing import row_hashes

MAX_OUTCOMES = 1 << 15
MAX_MEETINGS = 1 << 10  # distinct records at the merge points of one level
SAMPLE_INSTEAD = "zenv.Simulator can sample its outcomes"

_MEETING = record_dtype(
    [
        ("identity", "u8"),  # the hash of the record at a merge point
        ("chance", "f8"),  # the total probability of the paths that meet there
        ("length", "i8"),
        ("choices", "i4", scripts.MAX_CHOICES),  # the first `length` are a script that leads there
    ]
)


def new_paths(setup: Setup, fields: Collection[str]) -> kernels.Paths:
    """Working memory for listing outcomes. Records that agree in `fields` count as one."""
    run = np.zeros(1, scripts.scripted_dtype(setup.dtype))
    outcomes = np.empty(MAX_OUTCOMES, setup.dtype)
    return kernels.Paths(
        run=run,
        words=run.view(np.uint64),
        mask=field_mask(setup.dtype, fields),
        meetings=np.empty((2, MAX_MEETINGS), _MEETING),
        outcomes=outcomes,
        outcome_words=as_words(outcomes),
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


def with_turn_limit(setup: Setup, fields: frozenset[str]) -> frozenset[str]:
    """`fields`, and also the count of turns if the game has a limit on that."""
    return fields | {"turns"} if setup.blank[0].max_turns else fields


def fields_of_outcomes(setup: Setup) -> frozenset[str]:
    """The fields that tell one move's outcomes apart, whichever reward is paid."""
    if setup.game.view_is_complete:  # its outcomes are merged by view, so no proof is needed
        return with_turn_limit(setup, frozenset(setup.dtype.names or ()) - BOOKKEEPING)
    return with_turn_limit(setup, fields_that_matter(setup, is_shaped=True))


@functools.lru_cache(maxsize=8)
def _paths_for(setup: Setup, thread: int) -> kernels.Paths:
    """Cached working memory. `thread` is only part of the key, so that threads share none."""
    return new_paths(setup, fields_of_outcomes(setup))


def outcomes_of(root: Batch, command: int) -> tuple[Batch, np.ndarray]:
    """The distinct games that an action or `NEW_GAME` leads to, from a batch of one.

    Returns those games, and their probabilities `[games]`.
    """
    setup = root.setup
    _require_nothing_hidden(root)
    paths = _paths_for(setup, threading.get_ident())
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


def looks(games: Batch, rewards: np.ndarray) -> np.ndarray:
    """`[games]`: a hash of each game's actor, view, mask and `rewards [games, players]`.

    That of a finished game is of its rewards alone.
    """
    encoder = view_encoder(games.setup.game, games.setup.players)
    numbers, masks = encoder.read(games.states, games.rows, THE_ACTOR)
    seen = np.column_stack([numbers, masks, games.states["actor"] + 1])
    seen[games.states["ending"] != RUNNING] = 0
    return row_hashes(np.hstack([seen, rewards.view(np.int32)]))
