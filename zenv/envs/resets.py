"""What `reset` may be asked for, and when finished games are reset on their own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from zenv.engine.batch import Batch
from zenv.engine.episodes import BaseEpisodes
from zenv.engine.kernels import NEXT_STEP, SAME_STEP
from zenv.engine.state import RUNNING
from zenv.errors import ZenvError, unknown
from zenv.support.checking import canonical_name

ResetOptions = Mapping[str, Any] | None
"""Keys that we do not know are ignored: wrappers and API tests pass their own."""


class Start(NamedTuple):
    """Some games, and how they begin: the arguments of `BaseEpisodes.reset`."""

    rows: np.ndarray
    date: Any = None
    positions: Batch | None = None


def date_of(options: ResetOptions) -> Any:
    return options.get("date") if options else None


def position_of(options: ResetOptions) -> Any:
    return options.get("position") if options else None


def is_ordinary(options: ResetOptions) -> bool:
    return date_of(options) is None and position_of(options) is None


def starts_of(options: ResetOptions, episodes: BaseEpisodes, rows: np.ndarray) -> list[Start]:
    """`position` is one view for all these rows, or a list with a view or None for every game."""
    date, position = date_of(options), position_of(options)
    if position is None:
        return [Start(rows, date)]
    if not isinstance(position, list | tuple):
        return [Start(rows, date, _positions([position], episodes).take(np.zeros_like(rows)))]
    if len(position) != len(episodes.batch):
        raise ZenvError(f"position: give one view or {len(episodes.batch)}, not {len(position)}")
    is_given = np.array([position[row] is not None for row in rows.tolist()], bool)
    views = [position[row] for row in rows[is_given].tolist()]
    positions = _positions(views, episodes) if views else None
    return [Start(rows[~is_given], date), Start(rows[is_given], date, positions)]


def _positions(views: list[Any], episodes: BaseEpisodes) -> Batch:
    positions = Batch.of_views(views)
    episodes.setup.require_same(positions.setup, "the environment", "the position")
    if len(positions.running()) < len(positions):
        raise ZenvError("position: that game is over")
    return positions


def rows_to_reset(options: ResetOptions, episodes: BaseEpisodes) -> np.ndarray:
    """All, or those in a vector environment's `reset_mask`."""
    rows = episodes.batch.rows
    if not options or "reset_mask" not in options:
        return rows
    chosen = np.asarray(options["reset_mask"])
    if chosen.shape != rows.shape or chosen.dtype != bool:
        raise ZenvError(f"reset_mask must be {len(rows)} bools")
    if not chosen.all():
        episodes.require_started()
    return rows[chosen]


def check_autoreset_mode(mode: AutoresetMode | str) -> tuple[AutoresetMode, int]:
    """The mode as Gymnasium names it, and as the engine does."""
    name = canonical_name(str(mode))
    for known in AutoresetMode:
        if mode is known or name in (canonical_name(known.name), known.value.lower()):
            return known, SAME_STEP if known is AutoresetMode.SAME_STEP else NEXT_STEP
    raise unknown("autoreset_mode", mode, (canonical_name(known.name) for known in AutoresetMode))


def require_all_running(batch: Batch) -> None:
    """For a step without autoreset."""
    for row in np.flatnonzero(batch.states["ending"] != RUNNING)[:1]:
        raise ZenvError(f"game {row} is over: reset it with options={{'reset_mask': ...}}")
