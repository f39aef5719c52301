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
        before, now = self._cpu_seconds, {}
        for pid in supervisor.descendants(self._parent):
            with suppress(OSError, psutil.Error):
                now[pid] = _cpu_seconds(pid)
        self._cpu_seconds = now
        used = sum(max(0.0, seconds - before.get(pid, 0.0)) for pid, seconds in now.items())
        is_asleep = waited > used and not any(map(_is_runnable, now or [self._parent]))
        return waited if is_asleep else used


def _cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":  # the id that clock_getcpuclockid gives; psutil has 10 ms steps
        return time.clock_gettime(~pid << 3 | 2)
    return sum(psutil.Process(pid).cpu_times()[:2])


def _is_runnable(pid: int) -> bool:
    """Whether any thread of a process is known to be running, or waiting for a core.

    Only Linux tells. On macOS psutil calls even a sleeping process running, so there a bot is
    charged for all the time that zenv waits.
    """
    stats = supervisor.read_thread_files(pid, "stat") if sys.platform == "linux" else ()
    return any(stat.rpartition(b") ")[2][:1] == b"R" for stat in stats)  # "PID (NAME) STATE ..."
