"""A small process between zenv and a bot, which kills every process that the bot has started.

It does so when the bot exits or exceeds its memory limit, when zenv sends SIGTERM, and when zenv is
gone, even through SIGKILL. It runs as a script and imports nothing from zenv, to start quickly.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

POLL_SECONDS = 0.1
GRACE_SECONDS = 0.25  # from SIGTERM, which Docker's client forwards, to SIGKILL

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PROC_LISTS_CHILDREN = Path(f"/proc/self/task/{os.getpid()}/children").exists()


def command_line(
    parent: int, report: int, mebibytes: int, scratch: Path | None, command: Sequence[str]
) -> list[str]:
    """The command that runs this script, which hands these arguments to `main`."""
    script = [sys.executable, "-P", __file__]
    return [*script, str(parent), str(report), str(mebibytes), str(scratch or ""), *command]


def read_thread_files(pid: int, name: str) -> Iterator[bytes]:
    """Read `/proc/PID/task/*/NAME` on Linux. This is polled often, and `Path` is far slower."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/{name}", "rb", 0) as file:  # noqa: PTH123
                yield file.read()


def descendants(pid: int) -> list[int]:
    """The ids of a process's children, of theirs, and so on."""
    if _PROC_LISTS_CHILDREN:  # quicker than psutil, which scans every process
        found = []
        for listing in list(read_thread_files(pid, "children")):
            for child in map(int, listing.split()):
                found += [child, *descendants(child)]
        return found
    with suppress(psutil.Error):
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []


def _describe_exit(status: int) -> str:
    """A `subprocess` return code, in words."""
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed ({signal.strsignal(-status)}, signal {-status})"


def _exceeds_memory(limit: int) -> bool:
    """Whether our descendants together hold more than `limit` bytes."""
    with suppress(psutil.Error):
        processes = [psutil.Process(pid) for pid in descendants(os.getpid())]
        resident_sizes = [process.memory_info().rss for process in processes]
        if sum(resident_sizes) <= limit:
            return False
        # RSS counts pages that forks share several times. PSS does not, but is slow to read.
        with suppress(psutil.AccessDenied):
            details = [process.memory_full_info() for process in processes]
            return sum(getattr(each, "pss", each.uss) for each in details) > limit
        return max(resident_sizes) > limit  # macOS shows more than RSS only to root
    return False


def _prctl(option: int, value: int) -> None:
    """Set one of Linux's options for this process. Elsewhere it does nothing."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def die_with_parent() -> None:
    """Have this process killed when the one that started it ends, where the system can."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _signal_all(number: int) -> bool:
    """Send a signal to all our descendants. Returns whether there were any."""
    processes = descendants(os.getpid())
    for pid in processes:
        with suppress(OSError):
            os.kill(pid, number)
    return bool(processes)


def _watch(bot: subprocess.Popen, parent: int, mebibytes: int, signals: int) -> str:
    """Wait until the bot or zenv is done. Returns why the bot ended, or "" if it still runs.

    `signals` is a pipe that receives the number of each signal, which ends the wait early.
    """
    while bot.poll() is None and os.getppid() == parent:
        readable, _, _ = select.select([signals], [], [], POLL_SECONDS)
        if readable:
            if signal.SIGTERM in os.read(signals, 256):
                break
        elif _exceeds_memory(mebibytes << 20):
            _signal_all(signal.SIGKILL)
            return f"used more than {mebibytes:,} MiB of memory"
    return "" if bot.returncode is None else _describe_exit(bot.returncode)


def _supervise(parent: int, mebibytes: int, command: list[str]) -> str:
    """Run the bot, and then kill all its processes. Returns why it ended; "" if zenv ended it."""
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # adopt the bot's daemons, so that we can kill them
    try:
        bot = subprocess.Popen(command, close_fds=False, preexec_fn=die_with_parent)
    except OSError as error:
        return f"could not be started ({error.strerror})"
    os.closerange(0, 2)  # only the bot holds these pipes now, so zenv sees it close them
    try:
        return _watch(bot, parent, mebibytes, signals)
    finally:
        _signal_all(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            bot.wait(GRACE_SECONDS)
        while _signal_all(signal.SIGKILL):
            with suppress(ChildProcessError):
                os.wait()


def _spawn_cleanup_process(scratch: str) -> None:
    """Start a process that deletes `scratch` and kills our process group once we have exited.

    Ray kills a worker's children with SIGKILL, so we cannot clean up ourselves. Forking twice makes
    the new process nobody's child. It blocks on a pipe whose writing end closes when we exit.
    """
    alive, _ = os.pipe()
    child = os.fork()
    if child != 0:
        os.waitpid(child, 0)
        return
    is_grandchild = os.fork() == 0
    if is_grandchild:
        os.dup2(alive, 0)
        os.closerange(1, os.sysconf("SC_OPEN_MAX"))
        os.read(0, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def main(parent: str, report: str, mebibytes: str, scratch: str, *command: str) -> None:
    """Supervise `command`, write why it ended to the pipe `report`, and delete `scratch`."""
    os.set_inheritable(int(report), False)
    if scratch:
        _spawn_cleanup_process(scratch)
    cause = _supervise(int(parent), int(mebibytes), list(command))
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        os.write(int(report), cause.encode())
    os.killpg(0, signal.SIGKILL)  # reaches orphans too, on systems where we cannot adopt them


if __name__ == "__main__":
    main(*sys.argv[1:])
