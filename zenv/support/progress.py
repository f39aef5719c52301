"""Callbacks through which long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called as `progress(done, total)`."""

StagedProgress = Callable[[int, int, str], None]
"""Called as `progress(done, total, stage)`, where the counts are those of the named stage."""


def no_progress(done: int, total: int) -> None:
    pass


def stage(progress: StagedProgress | None, name: str) -> Progress:
    """Adapt a staged callback to work that reports only `(done, total)`."""
    return (lambda done, total: progress(done, total, name)) if progress else no_progress


def part(progress: Progress | None, number: int, parts: int) -> Progress:
    """Report one of several equal parts, numbered from 0, as its share of the whole."""
    if progress is None:
        return no_progress
    return lambda done, total: progress(number * total + done, parts * total)
