"""One running bot: lines to it and from it, under limits. Nothing that it does can block us."""

import os
import select
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from zenv.errors import ZenvError, brief, printable
from zenv.players.processes import warden
from zenv.players.processes.clock import Clock
from zenv.players.processes.limits import Limits

COMPILE_TIME = 300
"""Seconds for Numba, which a bot that leans on a built-in one may have to wait for."""
MAX_LINE = 1 << 20
_PIPE_BYTES = 1 << 16


class Fault(Exception):
    """The process is of no more use. The message goes after the bot's name."""


class Halted(BaseException):
    """The contest was stopped while a bot was thinking."""


class BotProcess:
    """Subclasses know what the lines say."""

    def __init__(
        self,
        command: Sequence[str],
        limits: Limits,
        folder: Path,
        scratch: Path | None = None,
        environment: Mapping[str, str] | None = None,
        shared_files: Sequence[int] = (),
    ) -> None:
        """Start `command` in `folder`. `scratch` is deleted when it ends."""
        if os.name != "posix":
            raise ZenvError("bots in processes of their own need Linux or macOS; on Windows, WSL")
        self.limits, self.seconds, self.failed_to_start = limits, 0.0, False
        self.lines: list[bytes] = []
        self.on_output: Callable[[bytes], None] = lambda output: None
        self.is_halted: Callable[[], bool] = lambda: False
        self._owner, self._last_output = os.getpid(), b""
        self._report, report = os.pipe()
        settings = self._owner, report, limits.max_memory, scratch or ""
        try:
            self._warden = subprocess.Popen(
                [sys.executable, "-P", warden.__file__, *map(str, settings), *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=environment,
                pass_fds=[report, *shared_files],
                start_new_session=True,  # Ctrl-C is for us to handle
            )
        finally:
            os.close(report)
        pipes = self._warden.stdin, self._warden.stdout, self._warden.stderr
        self._input, self._answers, self._output = (pipe.fileno() for pipe in pipes if pipe)
        for pipe in (self._input, self._answers, self._output, self._report):
            os.set_blocking(pipe, False)
        self._clock = Clock(self._warden.pid)
        self._tick = self._until_tick = min(max(limits.move_time / 8, 0.002), 0.025)
        self.close = weakref.finalize(self, _end, self._warden, self._report, self._owner)

    @property
    def is_usable(self) -> bool:
        """Not closed, and not inherited through a fork."""
        return self.close.alive and self._owner == os.getpid()

    def moves_done(self) -> int:
        """How many of the positions last sent have been answered."""
        return len(self.lines)

    def is_compiling(self) -> bool:
        return False

    def take_seconds(self) -> float:
        """The time charged for moves since this was last called."""
        seconds, self.seconds = self.seconds + (self._clock.lap() if self.is_usable else 0), 0.0
        return seconds

    def exchange(self, request: bytes, lines: int, start_time: float = 0) -> None:
        """Send `request`, and gather so many `lines`, of which the first may take `start_time`.

        After a `Fault` the process is closed, and `self.lines` holds what came before it.
        """
        self.lines = []
        try:
            self._exchange(memoryview(request), lines, start_time)
        except BaseException:
            self.close()
            raise

    def _exchange(self, unsent: memoryview, wanted: int, start_time: float) -> None:
        poll, partial = select.poll(), b""
        for pipe in (self._answers, self._output, self._report):
            poll.register(pipe, select.POLLIN)
        poll.register(self._input, select.POLLOUT)
        with suppress(BlockingIOError):
            if unasked := os.read(self._answers, _PIPE_BYTES).strip():
                raise Fault(f"sent {brief(unasked.decode(errors='replace'))} without being asked")
        most_output, printed = self.limits.max_output << 10, 0
        done = timed = 0  # the moves answered by the last look, and by the last tick
        spent = compiling = 0.0
        last_look = last_tick = time.monotonic()

        while len(self.lines) < wanted:
            ready = dict(poll.poll(1000 * max(self._until_tick, 0)))
            if self._input in ready and not (unsent := self._send(unsent)):
                poll.unregister(self._input)
            if self._output in ready:
                printed += (count := self._read_output())
                if not count:
                    poll.unregister(self._output)
            if self._answers in ready:
                if not (data := os.read(self._answers, _PIPE_BYTES)):
                    raise self._ended()
                *whole, partial = (partial + data).split(b"\n")
                self.lines += filter(bytes.strip, whole)
                printed += sum(len(line) + 1 for line in whole if not line.strip())
                if len(partial) > MAX_LINE:
                    raise Fault(f"sent a line of more than {MAX_LINE >> 20} MiB")
            elif self._report in ready:
                raise self._ended()

            if printed > 0:  # the pipe may still hold what earlier moves printed
                done, before = self.moves_done(), done
                printed = max(printed - most_output * (done - before), 0)
                if printed > most_output + (_PIPE_BYTES if done > before else 0):
                    raise Fault(f"printed more than {self.limits.max_output:,} KiB in one move")

            now = time.monotonic()
            self._until_tick, last_look = self._until_tick - (now - last_look), now
            if self._until_tick > 0 or len(self.lines) >= wanted:
                continue
            if self.is_halted():
                raise Halted
            lap = self._clock.lap(waited=min(self._tick - self._until_tick, 2 * self._tick))
            charge = min(lap, now - last_tick)  # several threads at once cost no more than one
            self._until_tick, last_tick = self._tick, now
            timed, before = self.moves_done(), timed
            is_start = start_time and not timed
            if self.is_compiling() and compiling < COMPILE_TIME:
                compiling += charge
                continue
            self.seconds += 0 if is_start else lap
            spent = spent + charge if timed == before else 0.0
            if is_start and spent > start_time:
                self.failed_to_start = True
                raise Fault(f"took more than {start_time:g} s to start")
            if not is_start and spent > self.limits.move_time:
                raise Fault(f"took more than {self.limits.move_time:g} s for a move")
        if start_time:
            self._clock.lap()

    def _send(self, unsent: memoryview) -> memoryview:
        try:
            return unsent[os.write(self._input, unsent) :]
        except BlockingIOError:
            return unsent
        except BrokenPipeError:  # what it has answered, and why it left, are still to be read
            return unsent[:0]

    def _read_output(self) -> int:
        output = b""
        with suppress(BlockingIOError):
            output = os.read(self._output, _PIPE_BYTES)
        self._last_output = (self._last_output + output)[-2000:]
        self.on_output(output)
        return len(output)

    def _ended(self) -> Fault:
        poll, cause = select.poll(), "closed its output"
        poll.register(self._report, select.POLLIN)
        if poll.poll(2000):
            cause = os.read(self._report, 1000).decode() or "was killed"
        self._read_output()
        said = self._last_output.decode(errors="replace").strip().splitlines()
        telling = [line for line in said if "Error" in line] or said
        if telling and not cause.startswith("used"):
            cause += f' after printing "{printable(telling[-1].strip()[:200])}"'
        return Fault(cause)


def _end(process: subprocess.Popen, report: int, owner: int) -> None:
    if owner != os.getpid():
        return
    assert process.stdin
    process.stdin.close()
    for number in (signal.SIGTERM, signal.SIGCONT):
        os.kill(process.pid, number)  # nobody has waited for it, so the id is still its own
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with process, suppress(OSError):  # in case the bot has killed its warden
        os.killpg(process.pid, signal.SIGKILL)
    os.close(report)
