"""How long work tells its caller how far it has got."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is."""

StagedProgress = Callable[[int, int, str], None]
"""Told the same of one stage, and what the stage is."""


def no_progress(done: int, total: int) -> None:
    pass


def stage(progress: StagedProgress | None, name: str) -> Progress:
    return (lambda done, total: progress(done, total, name)) if progress else no_progress


def part(progress: Progress | None, number: int, parts: int) -> Progress:
    """For one of several parts of the same size, numbered from 0."""
    if progress is None:
        return no_progress
    return lambda done, total: progress(number * total + done, parts * total)
