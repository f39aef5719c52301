"""What an environment's `reset` takes: a seed, a date, and positions to start from."""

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
    options = options or {}
    date = options.get("date")
    has_position, positions = _start_positions(episodes, rows, options.get("position"))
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
    if isinstance(position, list | tuple):
        if len(position) != len(episodes.batch):
            raise ZenvError(
                f"position: give one view or {len(episodes.batch)}, not {len(position)}"
            )
        has_position = np.array([position[row] is not None for row in rows.tolist()], bool)
        views = [position[row] for row in rows[has_position].tolist()]
        view_numbers = np.arange(len(views))
    else:
        has_position = np.full(len(rows), position is not None)
        views = [position]
        view_numbers = np.zeros_like(rows)
    if not has_position.any():
        return has_position, None

    positions = Batch.of_views(views)
    episodes.setup.require_same(positions.setup, "the environment", "the position")
    if len(positions.running()) < len(positions):
        raise ZenvError("position: that game is over")
    return has_position, positions.take(view_numbers)
