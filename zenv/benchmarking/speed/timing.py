"""Timing. This module needs only the standard library, so it can time other libraries too."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], int]
"""Does a little work, and says how many steps or games that was."""


@dataclass(frozen=True)
class Rate:
    """Units a second: the median of the repeats, and the slowest and fastest."""

    median: float
    low: float
    high: float
    warm_up_seconds: float
    """Setting up, compiling, and one repeat that does not count."""


def measure(prepare: Callable[[], Work], seconds: float, repeats: int) -> Rate:
    """Set the work up, warm it up, and then time `repeats` stretches of at least `seconds` each."""
    began = time.perf_counter()
    work = prepare()
    work()
    rate_of(work, seconds)
    warm_up = time.perf_counter() - began
    rates = [rate_of(work, seconds) for _ in range(repeats)]
    return Rate(statistics.median(rates), min(rates), max(rates), warm_up)


def rate_of(work: Work, seconds: float) -> float:
    """Units a second, over one stretch of at least `seconds`."""
    began = time.perf_counter()
    done = 0
    while True:
        done += work()
        elapsed = time.perf_counter() - began
        if elapsed >= seconds:
            return done / elapsed
