"""A running bot: exchanging lines with it under limits, without ever blocking on it."""

import hashlib
import os
import select
import signal
import subprocess
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import psutil

from zenv.engine.batch import Batch
from zenv.errors import ZenvError
from zenv.players.external import supervisor
from zenv.players.external.clock import Clock
from zenv.players.external.limits import Limits
from zenv.support.wording import brief, printable

COMPILE_TIME = 300
"""Seconds that a bot may spend in Numba, uncharged: it may use a built-in bot, which compiles."""
MAX_LINE = 1 << 20
FILES_PER_PROCESS = 12  # five stay open, and starting it takes more
_PIPE_BYTES = 1 << 16


class Answers(NamedTuple):
    actions: np.ndarray
    """`[positions answered]`"""
    complaints: dict[int, str]
    """By index into `actions`, a message for each position at which the bot failed."""
    notes: Mapping[int, str] = {}
    """By the same index."""


class Place(NamedTuple):
    """Where and how a bot's command runs."""

    folder: Path
    scratch: Path | None = None
    """A folder to delete when the bot ends."""
    environment: Mapping[str, str] | None = None
    """By default, ours."""
    wrapper: Sequence[str] = ()
    """A command that runs the words which follow it."""


class Fault(Exception):
    """The bot's process cannot be used any more. The message reads on from the bot's name."""


class Halted(BaseException):
    """The contest was stopped while a bot was thinking."""


def without_secrets(batch: Batch, rows: np.ndarray) -> tuple[Batch, np.ndarray]:
    """Copy some games for a bot, redrawing hidden cards and future dice. Also returns the keys.

    The engine's random mixer is invertible, so any of a game's streams would reveal its dice. Each
    copy is therefore redrawn with key = BLAKE2s(bot stream, decision count), which is one-way but
    still follows from the seed.
    """
    copies = batch.take(rows)
    pairs = np.empty((len(rows), 2), "<u8")
    pairs[:, 0] = copies.states["bot_stream"]
    pairs[:, 1] = copies.states["decisions"]
    pairs_as_bytes = pairs.view("V16").ravel().tolist()
    digests = b"".join([hashlib.blake2s(pair).digest() for pair in pairs_as_bytes])
    keys = np.frombuffer(digests, "<u8")[::4].astype(np.uint64)  # the first 8 bytes of each 32
    copies.resample(copies.rows, keys)
    return copies, keys


def allow_processes(count: int) -> None:
    """Raise the limit on open files to suit `count` more bots' processes, as far as is allowed.

    On macOS it starts at only 256.
    """
    if os.name != "posix" or count == 0:
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = psutil.Process().num_fds() + FILES_PER_PROCESS * count + 64
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class BotProcess(ABC):
    """A bot that runs under a supervisor process. Subclasses implement the protocol."""

    def __init__(
        self,
        command: Sequence[str],
        limits: Limits,
        place: Place,
        shared_files: Sequence[int] = (),
    ) -> None:
        if os.name != "posix":
            raise ZenvError("bots in processes of their own need Linux or macOS; on Windows, WSL")
        self.limits = limits
        self.seconds = 0.0
        """Charged for moves, and not yet taken by `take_seconds`."""
        self.failed_to_start = False
        self.lines: list[bytes] = []
        """The bot's reply to the latest request, so far."""
        self.on_output: Callable[[bytes], None] = lambda output: None
        self.is_halted: Callable[[], bool] = lambda: False
        self._owner = os.getpid()
        self._last_output = b""

        self._report, report_writer = os.pipe()  # on which the supervisor says why the bot ended
        supervised_command = supervisor.command_line(
            parent=self._owner,
            report=report_writer,
            mebibytes=limits.max_memory,
            scratch=place.scratch,
            command=[*place.wrapper, *command],
        )
        try:
            self._supervisor = subprocess.Popen(
                supervised_command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=place.folder,
                env=place.environment,
                pass_fds=[report_writer, *shared_files],
                start_new_session=True,  # so that a terminal's Ctrl-C reaches only zenv
            )
        finally:
            os.close(report_writer)
        self._input = _descriptor(self._supervisor.stdin)
        self._answers = _descriptor(self._supervisor.stdout)
        self._stderr = _descriptor(self._supervisor.stderr)
        for pipe in (self._input, self._answers, self._stderr, self._report):
            os.set_blocking(pipe, False)
        self._clock = Clock(self._supervisor.pid)
        # The clock is read once every `_tick` seconds of waiting for the bot.
        self._tick = min(max(limits.move_time / 8, 0.002), 0.025)
        self._until_tick = self._tick
        self.close = weakref.finalize(self, _terminate, self._supervisor, self._report, self._owner)

    @property
    def is_usable(self) -> bool:
        """Whether it is still open, and belongs to this process and not to one that forked us."""
        return self.close.alive and self._owner == os.getpid()

    def start(self) -> None:  # noqa: B027
        """Wait until the bot has loaded, or raise `Fault`."""

    @abstractmethod
    def ask(self, batch: Batch, rows: np.ndarray, session: int) -> Answers:
        """Get actions for a prefix of `rows`, at least one. `session` identifies the batch."""

    def finish(self, batch: Batch, rows: np.ndarray) -> None:  # noqa: B027
        """Tell the bot that these games are over."""

    @abstractmethod
    def forget(self) -> None:
        """Return the bot to its state just after loading, or close it if that is impossible."""

    def moves_done(self) -> int:
        """How many of the positions last sent have been answered."""
        return len(self.lines)

    def is_compiling(self) -> bool:
        return False

    def take_seconds(self) -> float:
        """Return the time charged for moves since the last call, and reset the count."""
        seconds = self.seconds
        if self.is_usable:
            seconds += self._clock.lap()
        self.seconds = 0.0
        return seconds

    def exchange(self, request: bytes, lines: int, start_time: float = 0) -> None:
        """Send `request`, and collect that many `lines` of reply in `self.lines`.

        With `start_time`, that limit applies until the first move is done. After a `Fault` the
        process is closed, and `self.lines` holds the lines that came before it.
        """
        self._begin_exchange()
        try:
            self._refuse_unasked_output()
            self._communicate(memoryview(request), lines, start_time)
        except BaseException:
            self.close()
            raise
        if start_time:
            self._clock.lap()  # discard the time spent starting, which is not a move's

    def _begin_exchange(self) -> None:
        """Reset what is counted during one exchange."""
        self.lines = []
        self._partial_line = b""
        self._printed_bytes = 0
        self._moves_at_output_check = 0
        self._moves_at_tick = 0
        self._move_seconds = 0.0  # charged to the move that is under way
        self._compile_seconds = 0.0
        self._last_poll = time.monotonic()
        self._last_tick = self._last_poll

    def _refuse_unasked_output(self) -> None:
        """Raise if the bot has written anything but blanks since its last reply."""
        try:
            unasked = os.read(self._answers, _PIPE_BYTES).strip()
        except BlockingIOError:
            return
        if unasked:
            raise Fault(f"sent {brief(unasked.decode(errors='replace'))} without being asked")

    def _communicate(self, unsent: memoryview, wanted_lines: int, start_time: float) -> None:
        """Serve whichever pipes are ready and enforce the limits, until the reply is complete."""
        poll = select.poll()
        for pipe in (self._answers, self._stderr, self._report):
            poll.register(pipe, select.POLLIN)
        poll.register(self._input, select.POLLOUT)
        while len(self.lines) < wanted_lines:
            ready = dict(poll.poll(1000 * max(self._until_tick, 0)))
            if self._input in ready:
                unsent = self._send(unsent)
                if not unsent:
                    poll.unregister(self._input)
            if self._stderr in ready:
                bytes_read = self._read_stderr()
                if bytes_read == 0:  # the bot has closed it
                    poll.unregister(self._stderr)
            if self._answers in ready:
                self._read_answers()
            elif self._report in ready:
                raise self._exit_fault()
            self._check_output_limit()
            now = time.monotonic()
            self._until_tick -= now - self._last_poll
            self._last_poll = now
            if self._until_tick <= 0 and len(self.lines) < wanted_lines:
                self._check_time_limit(now, start_time)

    def _read_answers(self) -> None:
        """Add complete lines to `self.lines`. Blank ones count as printed output instead."""
        data = os.read(self._answers, _PIPE_BYTES)
        if not data:
            raise self._exit_fault()
        *complete_lines, self._partial_line = (self._partial_line + data).split(b"\n")
        for line in complete_lines:
            if line.strip():
                self.lines.append(line)
            else:
                self._printed_bytes += len(line) + 1
        if len(self._partial_line) > MAX_LINE:
            raise Fault(f"sent a line of more than {MAX_LINE >> 20} MiB")

    def _check_output_limit(self) -> None:
        """Raise if the current move has printed too much. Each finished move has an allowance."""
        if self._printed_bytes == 0:
            return
        bytes_per_move = self.limits.max_output << 10
        new_moves = self.moves_done() - self._moves_at_output_check
        self._moves_at_output_check += new_moves
        self._printed_bytes = max(self._printed_bytes - bytes_per_move * new_moves, 0)
        allowed = bytes_per_move
        if new_moves > 0:  # the pipe may still have held output of the moves that just finished
            allowed += _PIPE_BYTES
        if self._printed_bytes > allowed:
            raise Fault(f"printed more than {self.limits.max_output:,} KiB in one move")

    def _check_time_limit(self, now: float, start_time: float) -> None:
        """Charge the time since the last tick, and raise if the start or move took too long."""
        if self.is_halted():
            raise Halted
        waited = min(self._tick - self._until_tick, 2 * self._tick)
        used = self._clock.lap(waited)
        charge = min(used, now - self._last_tick)  # parallel threads cost no more than wall time
        moves = self.moves_done()
        is_same_move = moves == self._moves_at_tick
        self._until_tick = self._tick
        self._last_tick = now
        self._moves_at_tick = moves

        if self.is_compiling() and self._compile_seconds < COMPILE_TIME:
            self._compile_seconds += charge
            return
        self._move_seconds = self._move_seconds + charge if is_same_move else 0.0
        is_starting = start_time > 0 and moves == 0
        if is_starting:
            if self._move_seconds > start_time:
                self.failed_to_start = True
                raise Fault(f"took more than {start_time:g} s to start")
        else:
            self.seconds += used
            if self._move_seconds > self.limits.move_time:
                raise Fault(f"took more than {self.limits.move_time:g} s for a move")

    def _send(self, unsent: memoryview) -> memoryview:
        """Write as much as the pipe takes, and return the rest."""
        try:
            written = os.write(self._input, unsent)
        except BlockingIOError:
            return unsent
        except BrokenPipeError:  # the bot has exited; its answers and the cause can still be read
            return unsent[:0]
        return unsent[written:]

    def _read_stderr(self) -> int:
        """Pass on what the bot has printed, and keep its end. Returns the number of bytes read."""
        output = b""
        with suppress(BlockingIOError):
            output = os.read(self._stderr, _PIPE_BYTES)
        self._last_output = (self._last_output + output)[-2000:]
        self._printed_bytes += len(output)
        self.on_output(output)
        return len(output)

    def _exit_fault(self) -> Fault:
        """The fault that says why the bot stopped, with the last error that it printed."""
        cause = self._read_supervisors_report()
        self._read_stderr()
        printed = self._last_output.decode(errors="replace").strip().splitlines()
        errors = [line for line in printed if "Error" in line] or printed
        if errors and not cause.startswith("used"):  # "used more than N MiB" says it all
            cause += f' after printing "{printable(errors[-1].strip()[:200])}"'
        return Fault(cause)

    def _read_supervisors_report(self) -> str:
        """How the bot ended, in words. With no report in two seconds, it is still running."""
        poll = select.poll()
        poll.register(self._report, select.POLLIN)
        if not poll.poll(2000):
            return "closed its output"
        return os.read(self._report, 1000).decode() or "was killed"


def _descriptor(pipe: IO[bytes] | None) -> int:
    assert pipe is not None
    return pipe.fileno()


def _terminate(process: subprocess.Popen, report: int, owner: int) -> None:
    """Have the supervisor `process` end the bot. Does nothing in a fork of the process `owner`."""
    if owner != os.getpid():
        return
    assert process.stdin
    process.stdin.close()
    for number in (signal.SIGTERM, signal.SIGCONT):
        os.kill(process.pid, number)  # it has not been reaped, so the id cannot have been reused
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
    with process, suppress(OSError):  # in case the bot has killed its supervisor
        os.killpg(process.pid, signal.SIGKILL)
    os.close(report)
