"""The time that a bot is charged."""

import sys
import time
from contextlib import suppress

import psutil

from zenv.players.external import supervisor


class Clock:
    """Charges a process's descendants for computing and sleeping, but not for awaiting a core."""

    def __init__(self, parent: int) -> None:
        self._parent = parent
        self._cpu_seconds: dict[int, float] = {}

    def lap(self, waited: float = 0.0) -> float:
        """The seconds to charge since the last call, of which zenv `waited` so many for a reply.

        That is the CPU time used, unless no thread is runnable now: then the bot counts as having
        slept for the whole wait.
        """
        totals = {}
        for pid in supervisor.descendants(self._parent):
            with suppress(OSError, psutil.Error):  # it has just ended
                totals[pid] = _cpu_seconds(pid)
        previous_totals = self._cpu_seconds
        self._cpu_seconds = totals
        used = sum(max(0.0, total - previous_totals.get(pid, 0.0)) for pid, total in totals.items())
        pids = list(totals) or [self._parent]
        is_asleep = waited > used and not any(_is_runnable(pid) for pid in pids)
        return waited if is_asleep else used


def _cpu_seconds(pid: int) -> float:
    """The CPU time that a process has used so far."""
    if sys.platform == "linux":  # psutil's times have steps of 10 ms
        clock_id = ~pid << 3 | 2  # as clock_getcpuclockid gives it
        return time.clock_gettime(clock_id)
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def _is_runnable(pid: int) -> bool:
    """Whether any thread of a process is known to be running, or waiting for a core.

    Only Linux tells. On macOS psutil calls even a sleeping process running, so there a bot is
    charged for all the time that zenv waits.
    """
    if sys.platform == "linux":
        for stat in supervisor.read_thread_files(pid, "stat"):  # "PID (NAME) STATE ..."
            after_name = stat.rpartition(b") ")[2]
            if after_name.startswith(b"R"):
                return True
    return False
