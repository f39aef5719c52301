"""The time that a bot is charged: what it computes and what it sleeps, but no wait for a core."""

import sys
import time
from contextlib import suppress

import psutil

from zenv.players.processes.warden import descendants, of_each_thread


class Clock:
    """Of all the processes under one warden. Computing is measured, and sleep is sampled."""

    def __init__(self, warden: int) -> None:
        self._warden = warden
        self._computed: dict[int, float] = {}

    def lap(self, waited: float = 0.0) -> float:
        """The seconds to charge since the last lap, in which we `waited` so long for an answer."""
        before, self._computed = self._computed, {}
        for pid in descendants(self._warden):
            with suppress(OSError, psutil.Error):
                self._computed[pid] = _cpu_seconds(pid)
        computed = sum(max(0.0, now - before.get(pid, 0.0)) for pid, now in self._computed.items())
        if waited > computed and not any(map(_wants_a_core, self._computed or [self._warden])):
            return waited
        return computed


def _cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":  # clock_getcpuclockid, since psutil counts in steps of 10 ms
        return time.clock_gettime(~pid << 3 | 2)
    return sum(psutil.Process(pid).cpu_times()[:2])


def _wants_a_core(pid: int) -> bool:
    if sys.platform == "linux":  # psutil knows the main thread's state alone
        return any(stat.rpartition(b") ")[2][:1] == b"R" for stat in of_each_thread(pid, "stat"))
    with suppress(psutil.Error):
        return psutil.Process(pid).status() == psutil.STATUS_RUNNING
    return False
