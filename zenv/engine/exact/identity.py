"""Telling records apart: by all the fields that can matter, or by the actor's view."""

from collections.abc import Collection

import numpy as np

from zenv.engine._numba.build import build
from zenv.engine.batch import Batch
from zenv.engine.exact import kernels
from zenv.engine.exact.liveness import BOOKKEEPING, live_fields
from zenv.engine.layout import Layout, fields_dtype
from zenv.engine.setup import Setup
from zenv.errors import NoSolverError
from zenv.support.hashing import multipliers

COUNTERS = frozenset(("turns", "decisions"))
NOT_OF_THE_GAME = BOOKKEEPING - COUNTERS
"""The fields that depend on a match's seed or seating, and not on the play."""


def fields_that_matter(setup: Setup, is_shaped: bool = False) -> frozenset[str]:
    """The fields that the rules and the view can depend on; with `is_shaped`, that reward too."""
    game = setup.game
    functions = (game.start, game.legal, game.apply, game.observe)
    shaped = (game.shaped,) if is_shaped and game.shaped else ()
    fields = live_fields((*functions, *shaped), setup.dtype)
    if fields & NOT_OF_THE_GAME:
        raise NoSolverError(
            f"the rules of {game.name} use {listed(fields & NOT_OF_THE_GAME)}, which is the "
            "engine's own, so their chances cannot be known. Draw every number with randint(s, n)"
        )
    return fields


def listed(fields: Collection[str]) -> str:
    return ", ".join(sorted(fields))


def field_mask(dtype: np.dtype, fields: Collection[str]) -> np.ndarray:
    """uint64 `[words of a record]`, with all the bits of these fields set."""
    mask = np.zeros(dtype.itemsize, np.uint8)
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        if name in fields:
            mask[offset : offset + kind.itemsize] = 0xFF
    return mask.view(np.uint64)


def as_words(states: np.ndarray) -> np.ndarray:
    """The memory of contiguous records, as uint64 `[records, words of a record]`."""
    return states.view(np.uint64).reshape(len(states), states.itemsize // 8)


def identities(batch: Batch, mask: np.ndarray) -> np.ndarray:
    """`[games]`: a 64-bit hash of the bits of each record that are in a `field_mask`."""
    keys = np.empty(len(batch), np.uint64)
    build(batch.setup.game, kernels).identities(as_words(batch.states), mask, keys)
    return keys


def differing_fields(states: np.ndarray, others: np.ndarray, fields: Collection[str]) -> list[str]:
    """Those of `fields` in which some record differs from the other array's."""
    return [name for name in fields if (states[name] != others[name]).any()]


def viewer_for(setup: Setup, sees_turn: bool) -> kernels.Viewer:
    """What the kernels need in order to hash this setup's views, perhaps with the turn's number."""
    game = setup.game
    max_players = game.player_counts[-1]
    layout = Layout(game.view, setup.players)
    action_count = len(game.action_names(max_players))
    weights = multipliers(layout.size + action_count + 2).copy()  # also the actor, and the turn
    if not sees_turn:
        weights[kernels.TURN_WEIGHT] = 0
    return kernels.Viewer(
        blank=np.zeros(1, fields_dtype(game.view, max_players, np.int32)),
        places=layout.sources(max_players).astype(np.int64),
        bounds=np.array(layout.bounds(), np.int64),
        weights=weights,
    )


def view_keys(
    batch: Batch, rows: np.ndarray, viewer: kernels.Viewer, clips: bool = False
) -> np.ndarray:
    """`[rows]`: a 64-bit hash of each actor's view; with `clips`, as clipped to its bounds."""
    keys = np.empty(len(rows), np.uint64)
    build(batch.setup.game, kernels).view_keys(batch.states, rows, viewer, clips, keys)
    return keys


def find_keys(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`[keys]`: each key's index in `sorted_keys`, or -1 if it is not there."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.searchsorted(sorted_keys[:-1], keys)
    return np.where(sorted_keys[places] == keys, places, -1)


def find_views(
    sorted_keys: np.ndarray, batch: Batch, rows: np.ndarray, viewer: kernels.Viewer
) -> np.ndarray:
    """`[rows]`: the index of each game's view in `sorted_keys`; else of it as clipped; else -1."""
    places = find_keys(sorted_keys, view_keys(batch, rows, viewer))
    is_missing = places < 0
    if is_missing.any():
        clipped_keys = view_keys(batch, rows[is_missing], viewer, clips=True)
        places[is_missing] = find_keys(sorted_keys, clipped_keys)
    return places
