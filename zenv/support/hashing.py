"""Finding equal rows of numbers quickly."""

import functools

import numpy as np


def row_hashes(rows: np.ndarray) -> np.ndarray:
    """A hash of each row, as uint64 `[rows]`: the sum of its bit patterns times `multipliers`.

    `rows` is `[rows, columns]`, of any type that has four bytes.
    """
    columns = rows.shape[1]
    return np.einsum("ij,j->i", rows.view(np.uint32), multipliers(columns), dtype=np.uint64)


@functools.cache
def multipliers(count: int) -> np.ndarray:
    """The fixed, random odd numbers with which `row_hashes` weights columns: uint64 `[count]`."""
    return np.random.PCG64(0).random_raw(count) | np.uint64(1)
