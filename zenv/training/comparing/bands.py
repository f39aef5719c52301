"""The mean learning curve of runs that may have been measured at different steps and times."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from zenv.arena.intervals import across_runs
from zenv.training.comparing.results import BandPoint, RunPoint

MAX_POINTS = 200

Axis = Literal["steps", "seconds"]


def mean_curve(curves: Sequence[Sequence[RunPoint]], axis: Axis) -> list[BandPoint]:
    """At every point where any run was measured, with straight lines between a run's own.

    No run is extended past its ends, and the mean never jumps because one has dropped out.
    """
    places = [np.array([getattr(point, axis) for point in curve], float) for curve in curves]
    first, last = max(own[0] for own in places), min(own[-1] for own in places)
    grid = np.unique(np.concatenate(places))
    grid = grid[(first <= grid) & (grid <= last)]
    if len(grid) > MAX_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, MAX_POINTS).round().astype(int)]

    def along_grid(name: str) -> np.ndarray:
        values = ([getattr(point, name) for point in curve] for curve in curves)
        return np.array([np.interp(grid, *run) for run in zip(places, values, strict=True)]).T

    rates, games = along_grid("win_rate"), along_grid("games").sum(axis=1)
    return [
        BandPoint(float(at), float(each.mean()), *across_runs(each.tolist(), round(count)))
        for at, each, count in zip(grid, rates, games, strict=True)
    ]
