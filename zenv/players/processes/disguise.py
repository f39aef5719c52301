"""Positions with nothing left in them that leads to the real cards, dice or seed."""

import hashlib

import numpy as np

from zenv.engine.batch import Batch


def disguised(batch: Batch, rows: np.ndarray) -> tuple[Batch, np.ndarray]:
    """Copies of some games with all that is hidden drawn afresh, and the key that drew each.

    The engine's mixer can be run backwards, from any of a game's streams to its dice. So the keys
    come through a one-way hash. They still follow from the seed, so a match repeats.
    """
    worlds = batch.take(rows)
    secrets = np.empty((len(rows), 2), "<u8")
    secrets[:, 0], secrets[:, 1] = worlds.states["bot_stream"], worlds.states["decisions"]
    digests = [hashlib.blake2s(secret).digest() for secret in secrets.view("V16").ravel().tolist()]
    keys = np.frombuffer(b"".join(digests), "<u8")[::4].astype(np.uint64)
    worlds.resample(worlds.rows, keys)
    return worlds, keys
