"""Listing positions by running a game's own rules on them, for solvers."""

from collections.abc import Callable

import numpy as np


def explore(
    start: np.ndarray,
    successors: Callable[[np.ndarray], np.ndarray],
    keys_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted keys of all that can follow from some records, and a record for each key."""
    keys, records, frontier = np.empty(0, np.int64), start[:0], start
    while True:
        found, first = np.unique(keys_of(frontier), return_index=True)
        is_new = ~np.isin(found, keys)
        if not is_new.any():
            order = np.argsort(keys)
            return keys[order], records[order]
        new = frontier[first[is_new]]
        keys = np.concatenate([keys, found[is_new]])
        records = np.concatenate([records, new], dtype=start.dtype)
        frontier = successors(new)


def spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of a ragged table: each entry's place in `rows`, and its place in the table."""
    lengths = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (starts[rows] - np.cumsum(lengths) + lengths)[owners]
