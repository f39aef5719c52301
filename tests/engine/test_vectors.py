"""Each operation that is written in LLVM's IR agrees with its plain twin."""

import numpy as np
import pytest

from zenv.engine import compiled
from zenv.engine._numba.intrinsics import (
    LANES,
    add_flags,
    clear,
    copy_clipped,
    copy_scaled,
    count,
    lowest,
)
from zenv.engine.encodings import _block_copies
from zenv.engine.state import record_dtype

RECORD = record_dtype(
    [
        ("counts", "i2", 5),
        ("marks", "i1", 27),
        ("spare", "i4", 3),
        *((name, "f4", 20) for name in ("source", "target", "scaled", "low", "high")),
    ]
)


@compiled
def use_all(r, members):
    add_flags(r.marks, members, 27)
    add_flags(r.scaled[6:], members & 0xFFF, 12)
    copy_scaled(r.scaled, r.counts, 1 / 7)
    copy_clipped(r.target, r.source, r.low, r.high, 3, 9)
    clear(r.spare)
    return count(members), lowest(members)


@pytest.mark.parametrize("seed", range(5))
def test_compiled_and_plain_agree(seed):
    rng = np.random.default_rng(seed)
    records = np.zeros(2, RECORD)
    for name in RECORD.names:
        records[name] = rng.normal(0, 9, RECORD[name].shape)
    records["high"] = records["low"] + 9
    members = int(rng.integers(1, 2**20)) << seed
    assert use_all(records[0], members) == use_all.py_func(records[1], members)
    assert records[:1].tobytes() == records[1:].tobytes()


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9, 1])
def test_copies_gather_every_number_and_stay_inside_both_arrays(share):
    rng = np.random.default_rng(0)
    for available in range(1, 60):
        sources = np.flatnonzero(rng.random(available) < share)
        gathered = np.full(len(sources), -1)
        for source, target, is_block in _block_copies(sources, available).tolist():
            lanes = np.arange(LANES if is_block else 1)
            gathered[target + lanes] = np.arange(available)[source + lanes]
        assert gathered.tolist() == sources.tolist()
