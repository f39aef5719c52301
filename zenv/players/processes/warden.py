"""A small process between zenv and a bot, which ends all that the bot has started.

It does so when the bot exits or outgrows its memory, and when zenv asks or is gone, even by
SIGKILL. It runs as a script, and imports nothing of zenv's, so that it starts at once.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

LOOK_EVERY = 0.1
GRACE = 0.25  # between SIGTERM, which a container's client passes on, and SIGKILL

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_LISTS_CHILDREN = Path(f"/proc/self/task/{os.getpid()}/children").exists()


def of_each_thread(pid: int, name: str) -> Iterator[bytes]:
    """One of Linux's files about a thread, for all of a process's. `Path` would be far slower."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/{name}", "rb", 0) as file:  # noqa: PTH123
                yield file.read()


def descendants(pid: int) -> list[int]:
    """The ids of a process's children, of theirs, and so on."""
    if _LISTS_CHILDREN:  # psutil would read every process on the machine
        children = map(int, b" ".join(of_each_thread(pid, "children")).split())
        return [each for child in children for each in (child, *descendants(child))]
    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []


def how_it_ended(status: int) -> str:
    """A `subprocess` return code, in words."""
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed ({signal.strsignal(-status)}, signal {-status})"


def _outgrows(limit: int) -> bool:
    with suppress(psutil.Error):
        family = [psutil.Process(pid) for pid in descendants(os.getpid())]
        if sum(each.memory_info().rss for each in family) > limit:
            # Slower to find, but pages that a fork shares then count once.
            shares = (each.memory_full_info() for each in family)
            return sum(getattr(share, "pss", share.uss) for share in shares) > limit
    return False


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def die_with_parent() -> None:
    """Have this process killed when the one that started it ends, where the system can."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _signal_all(number: int) -> bool:
    for pid in (family := descendants(os.getpid())):
        with suppress(OSError):
            os.kill(pid, number)
    return bool(family)


def _watch(bot: subprocess.Popen, parent: int, mebibytes: int, signals: int) -> str:
    while bot.poll() is None and os.getppid() == parent:
        if select.select([signals], [], [], LOOK_EVERY)[0]:
            if signal.SIGTERM in os.read(signals, 256):
                break
        elif _outgrows(mebibytes << 20):
            _signal_all(signal.SIGKILL)
            return f"used more than {mebibytes:,} MiB of memory"
    return "" if bot.returncode is None else how_it_ended(bot.returncode)


def _guard(parent: int, mebibytes: int, command: list[str]) -> str:
    """Run the bot until it or zenv is done. Returns why it ended, if that was its own doing."""
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # so that a daemon which the bot starts stays ours
    try:
        bot = subprocess.Popen(command, close_fds=False, preexec_fn=die_with_parent)
    except OSError as error:
        return f"could not be started ({error.strerror})"
    os.closerange(0, 2)
    try:
        return _watch(bot, parent, mebibytes, signals)
    finally:
        _signal_all(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            bot.wait(GRACE)
        while _signal_all(signal.SIGKILL):
            with suppress(ChildProcessError):
                os.wait()


def _leave_an_heir(scratch: str) -> None:
    """Ray kills a worker's children outright, so a process that is not one clears up after us."""
    alive, _ = os.pipe()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    if not os.fork():
        os.dup2(alive, 0)
        os.closerange(1, os.sysconf("SC_OPEN_MAX"))
        os.read(0, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def main(parent: str, report: str, mebibytes: str, scratch: str, *command: str) -> None:
    """Guard `command`, write the cause of its end to the pipe `report`, and delete `scratch`."""
    os.set_inheritable(int(report), False)
    if scratch:
        _leave_an_heir(scratch)
    cause = _guard(int(parent), int(mebibytes), list(command))
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        os.write(int(report), cause.encode())
    os.killpg(0, signal.SIGKILL)  # orphans too, on a system that does not hand them to us


if __name__ == "__main__":
    main(*sys.argv[1:])
