"""The `seed` and `options` of `reset`, for every kind of environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.episodes import BaseEpisodes
from zenv.engine.view import View
from zenv.errors import ZenvError

Seed = int | Sequence[int | None] | None
"""One seed for all games, a list with one for each game, or None to continue the sequence."""

ResetOptions = Mapping[str, Any] | None
"""Unknown keys are ignored, because wrappers and API tests pass their own."""


def reset_games(
    episodes: BaseEpisodes, rows: np.ndarray, seed: Seed, options: ResetOptions
) -> None:
    """Start a new episode in the games `rows`: from `options["position"]`, or with a fresh deal."""
    date, position = (options or {}).get("date"), (options or {}).get("position")
    has_position, positions = _start_positions(episodes, rows, position)
    if seed is not None:
        episodes.seed(seed, rows)
    episodes.reset(rows[~has_position], date)
    if positions is not None:
        episodes.reset(rows[has_position], date, positions)


def _start_positions(
    episodes: BaseEpisodes, rows: np.ndarray, position: View | Sequence[View | None] | None
) -> tuple[np.ndarray, Batch | None]:
    """Check the `position` option: one view for all games, or a view or None for each game.

    Returns a mask `[rows]` of the games that were given a position, and those positions in order.
    """
    is_list = isinstance(position, list | tuple)
    if isinstance(position, list | tuple):
        if len(position) != (count := len(episodes.batch)):
            raise ZenvError(f"position: give one view or {count}, not {len(position)}")
        has_position = np.array([position[row] is not None for row in rows.tolist()], bool)
        views = [position[row] for row in rows[has_position].tolist()]
    else:
        has_position, views = np.full(len(rows), position is not None), [position]
    if not has_position.any():
        return has_position, None
    positions = Batch.of_views(views)
    episodes.setup.require_same(positions.setup, "the environment", "the position")
    if len(positions.running()) < len(positions):
        raise ZenvError("position: that game is over")
    return has_position, positions if is_list else positions.take(np.zeros_like(rows))
