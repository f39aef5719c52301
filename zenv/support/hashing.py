"""Finding equal rows of numbers quickly."""

import functools

import numpy as np


def row_hashes(rows: np.ndarray) -> np.ndarray:
    """A uint64 for each row of `[rows, columns]`, whose numbers have four bytes each."""
    return np.einsum("ij,j->i", rows.view(np.uint32), multipliers(rows.shape[1]), dtype=np.uint64)


@functools.cache
def multipliers(count: int) -> np.ndarray:
    """The odd numbers with which `row_hashes` weights the columns."""
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)
