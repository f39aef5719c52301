"""The agent that stands for a bot in another process, and the processes that it keeps."""

import copy
import itertools
import sys
import threading
import uuid
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import OnFault, resign
from zenv.engine.setup import Setup
from zenv.errors import AgentError, printable
from zenv.players.agent import Agent
from zenv.players.processes.limits import Limits
from zenv.players.processes.process import BotProcess, Fault

POSITIONS_AT_ONCE = 2048
LINES_SHOWN = 10
IDLE_SECONDS = 10

_MOVES_A_GAME, _SECONDS_A_PROCESS = 20, 0.5  # roughly; less work does not pay for another start
_NEIGHBOURS = 8  # rows that go together, so that each process gets every seating

_sessions = itertools.count()


class Connection(BotProcess):
    """A process that can be asked for moves."""

    def start(self) -> None:
        """Wait until the bot has loaded, or raise `Fault`."""

    def ask(
        self, batch: Batch, rows: np.ndarray, session: int
    ) -> tuple[np.ndarray, dict[int, str]]:
        """Actions for the first of `rows`, one at least; and by place, what was wrong with any."""
        raise NotImplementedError

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """These games are over."""

    def forget(self) -> None:
        """Go back to how the bot was when it had loaded, or else close."""
        self.close()


class Launcher(Protocol):
    """What a bot is, in a form that can be pickled."""

    games_at_once: int

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> Connection: ...

    def pack(self) -> None:
        """Take the bot's files along from now on."""


@dataclass
class Conduct:
    """How a bot has behaved in some games."""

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
        return self.cannot_start or len(self.faults) >= limits.max_faults


class Pool:
    """One bot's processes, and what all who use them must know."""

    def __init__(self, name: str, token: str | None = None) -> None:
        self.name, self._token, self._is_copy = name, token or uuid.uuid4().hex, bool(token)
        self.is_halted: Callable[[], bool] = lambda: False
        self.fault_rounds: list[int] = []
        self._idle: list[Connection] = []
        self.started: weakref.WeakSet[Connection] = weakref.WeakSet()
        self._timer: threading.Timer | None = None
        self._lines_shown, self._partial = 0, b""

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_pool, (self.name, self._token)

    def take(self) -> Connection | None:
        with suppress(IndexError):  # another thread may take the last one
            return self._idle.pop()
        return None

    def put(self, process: Connection) -> None:
        self._idle.append(process)
        if self._is_copy:  # nobody tells a Ray worker that the contest is over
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
        while process := self.take():
            process.close()

    def show(self, output: bytes) -> None:
        """Pass the bot's first lines on to standard error, under its name."""
        if self._lines_shown <= LINES_SHOWN:
            *lines, partial = (self._partial + output).split(b"\n")
            self._partial = partial[:200]
            for line in lines[: LINES_SHOWN + 1 - self._lines_shown]:
                self._lines_shown += 1
                text = line[:200].decode(errors="replace").rstrip()
                shown = text if self._lines_shown <= LINES_SHOWN else "(the rest is not shown)"
                print(printable(f"[{self.name}] {shown}"), file=sys.stderr)


_copies: dict[str, Pool] = {}


def _shared_pool(name: str, token: str) -> Pool:
    """A worker unpickles the agents for every piece of work, and need not start them each time."""
    return _copies.setdefault(token, Pool(name, token))


class ProcessAgent(Agent):
    """Starts its bot when first asked, and again after a fault that ends the process."""

    in_contest = False
    """Whether a fault forfeits the game even in a match, and repeated ones withdraw the bot."""
    forgets = False
    """Whether it meets a deal more than once, so that what it remembers would be future dice."""
    lanes = 1
    """The most processes that share one batch of games."""

    def __init__(self, name: str, setup: Setup, launcher: Launcher, limits: Limits) -> None:
        super().__init__(name, setup)
        self.launcher, self.limits, self.games_at_once = launcher, limits, launcher.games_at_once
        self.pool, self.conduct, self._round = Pool(name), Conduct(), 0
        self._begin_session()

    def _begin_session(self) -> None:
        self._processes: dict[int, Connection] = {}
        self._spread: tuple[int, int] | None = None
        self._session, self._lock = next(_sessions), threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_processes": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._begin_session()

    def fresh(self) -> Self:
        return copy.copy(self)

    def for_round(self, number: int) -> Self:
        """A twin with a `conduct` of its own. Faults in later rounds do not withdraw it."""
        twin = self.fresh()
        twin.conduct, twin._round = Conduct(), number
        return twin

    @property
    def is_withdrawn(self) -> bool:
        faults = sum(number <= self._round for number in self.pool.fault_rounds)
        return self.in_contest and (self.conduct.cannot_start or faults >= self.limits.max_faults)

    def start(self) -> None:
        """Load the bot now, so that `conduct` says whether it can be."""
        with suppress(Fault):
            self._process(0)
            self.pool.put(self._processes.pop(0))

    def _process(self, lane: int) -> Connection:
        process = self._processes.get(lane) or self.pool.take()
        if process and process.is_usable and self.forgets and lane not in self._processes:
            with suppress(Fault):
                process.forget()
        if not (process and process.is_usable):
            process = self.launcher.launch(self.setup, self.limits, self.forgets)
            (pool := self.pool).started.add(process)
            process.on_output = pool.show
            process.is_halted = lambda: pool.is_halted()
            try:
                process.start()
            except Fault as fault:
                self.conduct.add(Conduct(faults=[f"{self.name} {fault}"], cannot_start=True))
                raise
        self._processes[lane] = process
        return process

    def _by_lane(self, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Places in `rows`. A game stays with one process, which may remember it."""
        lanes, last_tried = self._spread or (1, 0)
        if lanes == 1:
            return [(0, np.arange(len(rows)))]
        lane_of = np.where(rows <= last_tried, 0, rows // _NEIGHBOURS % lanes)
        return [(lane, np.flatnonzero(lane_of == lane)) for lane in np.unique(lane_of).tolist()]

    def _try_out(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None) -> np.ndarray:
        """Play a first few moves, and by their time decide how many processes are worth a start."""
        actions, seconds = self._choose_in(0, batch, rows, on_fault), 0.0
        if process := self._processes.get(0):
            seconds = process.take_seconds()
            self.conduct.seconds += seconds
        worth = seconds / len(rows) * _MOVES_A_GAME * len(batch) / _SECONDS_A_PROCESS
        self._spread = max(1, min(self.lanes, int(worth))), int(rows.max())
        return actions

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        actions = np.full(len(rows), RESIGN, np.int64)
        if on_fault is None and self.in_contest:
            on_fault = _forfeit_quietly

        def play(lane: int, places: np.ndarray) -> None:
            actions[places] = self._choose_in(lane, batch, rows[places], on_fault)

        with self._lock:
            tried = 0
            if self.lanes > 1 and self._spread is None and len(rows):
                tried = max(2, len(rows) // 8)
                actions[:tried] = self._try_out(batch, rows[:tried], on_fault)
            shares = [(lane, places + tried) for lane, places in self._by_lane(rows[tried:])]
            if len(shares) == 1:
                play(*shares[0])
            else:
                side_by_side([(play, *share) for share in shares], len(shares), [self.pool])
        return actions

    def _choose_in(
        self, lane: int, batch: Batch, rows: np.ndarray, on_fault: OnFault | None
    ) -> np.ndarray:
        actions, done = np.full(len(rows), RESIGN, np.int64), 0
        while done < len(rows) and not self.is_withdrawn:
            asked = rows[done : done + POSITIONS_AT_ONCE]
            try:
                process = self._process(lane)
            except Fault as fault:
                resign(int(asked[0]), AgentError(f"{self.name} {fault}"), on_fault)
                break
            answers, complaints = process.ask(batch, asked, self._session)
            actions[done : done + len(answers)] = answers
            self.conduct.moves += len(answers)
            for place, complaint in complaints.items():
                error = self.blame(complaint, batch.view(asked[place]))
                actions[done + place] = resign(int(asked[place]), error, on_fault)
                self.conduct.faults.append(str(error))
                self.conduct.cannot_start |= process.failed_to_start
                self.pool.fault_rounds.append(self._round)
            if not process.is_usable:
                self.conduct.seconds += process.take_seconds()
            done += len(answers)
        return actions

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        for lane, places in self._by_lane(rows):
            if (process := self._processes.get(lane)) and process.is_usable:
                with suppress(Fault):  # the games are over, and their results stand
                    process.finish(batch, rows[places])
        while len(rows) == len(batch) and self._processes:
            _, process = self._processes.popitem()
            self.conduct.seconds += process.take_seconds()
            if process.is_usable:
                self.pool.put(process)


def _forfeit_quietly(row: int, error: AgentError) -> None:
    """`conduct` has the message."""


def side_by_side(calls: list[tuple[Any, ...]], threads: int, pools: list[Pool]) -> None:
    """Call each function with its arguments. After Ctrl-C, wait for no bot of these `pools`."""
    with ThreadPoolExecutor(max(threads, 1)) as executor:
        try:
            for future in [executor.submit(*call) for call in calls]:
                future.result()
        except BaseException:
            for pool in pools:
                pool.is_halted = lambda: True
            executor.shutdown(cancel_futures=True)
            raise
