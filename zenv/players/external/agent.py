"""The agent that represents a bot in another process, and the pool of that bot's processes."""

import copy
import errno
import itertools
import math
import sys
import threading
import uuid
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import AgentError, ZenvError
from zenv.players.agent import Agent
from zenv.players.external.launcher import Launcher
from zenv.players.external.limits import Limits
from zenv.players.external.process import BotProcess, Fault
from zenv.support.wording import printable

POSITIONS_AT_ONCE = 2048
GAMES_PER_PROCESS = 64  # fewer rarely pay for starting another process
LINES_SHOWN = 10
LINE_BYTES_SHOWN = 200
IDLE_SECONDS = 10

_sessions = itertools.count()


@dataclass
class Conduct:
    """A bot's moves, time and faults over some games."""

    moves: int = 0
    seconds: float = 0.0
    faults: list[str] = field(default_factory=list)
    cannot_start: bool = False

    def add(self, other: "Conduct") -> None:
        self.moves += other.moves
        self.seconds += other.seconds
        self.faults += other.faults
        self.cannot_start |= other.cannot_start

    def is_out(self, limits: Limits) -> bool:
        """Whether this record is bad enough for the bot to be withdrawn."""
        return self.cannot_start or len(self.faults) >= limits.max_faults


class Pool:
    """One bot's processes, and the state that all copies of its `ProcessAgent` share."""

    def __init__(self, name: str, token: str | None = None) -> None:
        """`token` identifies the original pool, of which this is then a Ray worker's copy."""
        self.name = name
        self._token = token or uuid.uuid4().hex
        self._is_copy = bool(token)
        self.is_halted: Callable[[], bool] = lambda: False
        self.fault_rounds: list[int] = []  # the tournament round of each fault so far
        self._idle: list[BotProcess] = []
        self.started: weakref.WeakSet[BotProcess] = weakref.WeakSet()
        self._timer: threading.Timer | None = None
        self._lines_shown = 0
        self._unfinished_line = b""

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_pool, (self.name, self._token)

    def take(self) -> BotProcess | None:
        """Remove and return an idle process, if there is one."""
        with suppress(IndexError):  # another thread may take the last one
            return self._idle.pop()
        return None

    def put(self, process: BotProcess) -> None:
        """Keep a process for reuse."""
        self._idle.append(process)
        if self._is_copy:  # a Ray worker never hears that the contest is over, so use a timeout
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self._close_idle)
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        """End every process, idle or not."""
        for process in list(self.started):
            process.close()

    def _close_idle(self) -> None:
        for process in iter(self.take, None):
            process.close()

    def show_output(self, output: bytes) -> None:
        """Pass the bot's first lines on to standard error, under its name, and drop the rest."""
        if self._lines_shown > LINES_SHOWN:
            return
        *lines, unfinished = (self._unfinished_line + output).split(b"\n")
        self._unfinished_line = unfinished[:LINE_BYTES_SHOWN]
        for line in lines:
            self._lines_shown += 1
            if self._lines_shown > LINES_SHOWN:
                print(printable(f"[{self.name}] (the rest is not shown)"), file=sys.stderr)
                return
            text = line[:LINE_BYTES_SHOWN].decode(errors="replace").rstrip()
            print(printable(f"[{self.name}] {text}"), file=sys.stderr)


_worker_pools: dict[str, Pool] = {}


def _shared_pool(name: str, token: str) -> Pool:
    """Unpickle a pool. A worker does so for every task, and reuses the pool with its processes."""
    return _worker_pools.setdefault(token, Pool(name, token))


class ProcessAgent(Agent):
    """Starts its bot when first asked, and again after a fault that ends the process.

    A large batch is split among several processes. Each such share of its games is a *lane*.
    """

    remembers = True
    in_contest = False
    """Whether a fault forfeits the game even in a match, and repeated ones withdraw the bot."""
    forgets = False
    """Whether to reset the bot between batches, so that it cannot remember a deal's dice."""
    lanes = 1
    """The most processes that share one batch of games."""

    def __init__(self, name: str, setup: Setup, launcher: Launcher, limits: Limits) -> None:
        super().__init__(name, setup)
        self.launcher = launcher
        self.limits = limits
        self.games_at_once = launcher.games_at_once
        self.pool = Pool(name)
        self.conduct = Conduct()
        self._round = 0
        self._begin_session()

    def _begin_session(self) -> None:
        """Give this copy an id and processes of its own, by lane, for one batch at a time."""
        self._processes: dict[int, BotProcess] = {}
        self._notes: dict[int, str] = {}
        self._session = next(_sessions)
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_processes": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._begin_session()

    def fresh(self) -> Self:
        return copy.copy(self)

    def for_setup(self, setup: Setup) -> Agent:
        return ProcessAgent(self.name, setup, self.launcher, self.limits)

    def for_round(self, number: int) -> Self:
        """A copy for one round, with its own `conduct`. Faults in later rounds do not affect it."""
        clone = self.fresh()
        clone.conduct = Conduct()
        clone._round = number
        return clone

    @property
    def is_withdrawn(self) -> bool:
        """Whether, in a contest, it cannot start, or has too many faults up to this round."""
        faults = sum(number <= self._round for number in self.pool.fault_rounds)
        return self.in_contest and (self.conduct.cannot_start or faults >= self.limits.max_faults)

    def start(self) -> None:
        """Load the bot now, so that `conduct` says whether it can be."""
        with suppress(Fault):
            self._process(0)
            self.pool.put(self._processes.pop(0))

    def _process(self, lane: int) -> BotProcess:
        """The process for a lane: its current one, else an idle one, else a newly started one."""
        process = self._processes.get(lane) or self._take_idle_process()
        if process is None or not process.is_usable:
            process = self._start_process()
        self._processes[lane] = process
        return process

    def _take_idle_process(self) -> BotProcess | None:
        """A process from the pool, reset if the bot must forget. The reset may have closed it."""
        process = self.pool.take()
        if process and process.is_usable and self.forgets:
            with suppress(Fault):
                process.forget()
        return process

    def _start_process(self) -> BotProcess:
        """Launch a process, and wait until the bot has loaded. A `Fault` is recorded and raised."""
        try:
            process = self.launcher.launch(self.setup, self.limits, self.forgets)
        except OSError as error:
            hint = "; raise it with ulimit -n" if error.errno == errno.EMFILE else ""
            raise ZenvError(f"cannot start {self.name}: {error.strerror}{hint}") from None
        pool = self.pool
        pool.started.add(process)
        process.on_output = pool.show_output
        process.is_halted = lambda: pool.is_halted()  # the pool's may be replaced later
        try:
            process.start()
        except Fault as fault:
            complaint = self.launcher.explain(str(fault))
            self.conduct.add(Conduct(faults=[f"{self.name} {complaint}"], cannot_start=True))
            raise Fault(complaint) from None
        return process

    def _by_lane(self, batch: Batch, rows: np.ndarray) -> dict[int, np.ndarray]:
        """For each lane with some of `rows`, their indices. A game is always in the same lane."""
        lane_count = min(self.lanes, math.ceil(len(batch) / GAMES_PER_PROCESS))
        lane_of = rows // 8 % lane_count  # runs of 8 games, so that each lane gets every seating
        return {lane: np.flatnonzero(lane_of == lane) for lane in np.unique(lane_of).tolist()}

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        """The bot's actions `[games]`. If the games fall in several lanes, each gets a thread."""
        actions = np.full(len(rows), RESIGN, np.int64)
        if on_fault is None and self.in_contest:
            on_fault = _forfeit_quietly
        indices_by_lane = self._by_lane(batch, rows)

        def play(lane: int) -> None:
            indices = indices_by_lane[lane]
            actions[indices] = self._choose_in_lane(lane, batch, rows[indices], on_fault)

        lanes = list(indices_by_lane)
        with self._lock:
            self._notes = {}
            if len(lanes) == 1:
                play(lanes[0])
            else:
                side_by_side([(play, lane) for lane in lanes], len(lanes), [self.pool])
        return actions

    def latest_notes(self) -> Mapping[int, str]:
        return self._notes

    def _choose_in_lane(
        self, lane: int, batch: Batch, rows: np.ndarray, on_fault: OnFault | None
    ) -> np.ndarray:
        """Get actions `[rows]` from one lane's process, which is restarted after a fatal fault.

        A game in which the bot fails, or which comes after its withdrawal, gets `RESIGN`.
        """
        actions = np.full(len(rows), RESIGN, np.int64)
        done = 0
        while done < len(rows) and not self.is_withdrawn:
            asked = rows[done : done + POSITIONS_AT_ONCE]
            try:
                process = self._process(lane)
            except Fault as fault:
                resign(int(asked[0]), AgentError(f"{self.name} {fault}"), on_fault)
                break
            answers = process.ask(batch, asked, self._session)
            answered = len(answers.actions)
            actions[done : done + answered] = answers.actions
            self.conduct.moves += answered
            for index, note in answers.notes.items():
                if index < answered:
                    self._notes[int(asked[index])] = note
            for index, complaint in answers.complaints.items():
                error = self.blame(self.launcher.explain(complaint), batch.view(asked[index]))
                actions[done + index] = resign(int(asked[index]), error, on_fault)
                self._record_fault(error, process)
            if not process.is_usable:
                self.conduct.seconds += process.take_seconds()
            done += answered
        return actions

    def _record_fault(self, error: AgentError, process: BotProcess) -> None:
        self.conduct.faults.append(str(error))
        self.conduct.cannot_start |= process.failed_to_start
        self.pool.fault_rounds.append(self._round)

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Tell the bot that games are over. If all are, return its processes to the pool."""
        for lane, indices in self._by_lane(batch, rows).items():
            process = self._processes.get(lane)
            if process and process.is_usable:
                with suppress(Fault):  # the games are over, and their results stand
                    process.finish(batch, rows[indices])
        if len(rows) == len(batch):
            self._release_processes()

    def _release_processes(self) -> None:
        """Add each process's time to `conduct`, and give those that are usable back to the pool."""
        while self._processes:
            _, process = self._processes.popitem()
            self.conduct.seconds += process.take_seconds()
            if process.is_usable:
                self.pool.put(process)


def _forfeit_quietly(row: int, error: AgentError) -> None:
    """An `OnFault` that does nothing, since the agent's `conduct` already records the fault."""


def side_by_side(calls: list[tuple[Any, ...]], threads: int, pools: list[Pool]) -> None:
    """Run each `(function, *arguments)` on a thread. On any error, halt the bots of `pools`."""
    with ThreadPoolExecutor(max(threads, 1)) as executor:
        try:
            futures = [executor.submit(function, *arguments) for function, *arguments in calls]
            for future in futures:
                future.result()
        except BaseException:
            for pool in pools:
                pool.is_halted = lambda: True
            executor.shutdown(cancel_futures=True)
            raise
