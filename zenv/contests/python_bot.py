"""zenv's side of a Python bot in a process of its own. `host.py` is the other side.

Requests are pickles. Replies are never unpickled: they are JSON, or numbers in `SharedProgress`.
"""

import ctypes
import json
import mmap
import os
import pickle
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from zenv.contests.folders import Submission
from zenv.engine.batch import Batch
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view import view_encoder
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.external.agent import POSITIONS_AT_ONCE
from zenv.players.external.launcher import Launcher, relocated
from zenv.players.external.limits import Limits
from zenv.players.external.process import COMPILE_TIME, Answers, BotProcess, Fault, without_secrets
from zenv.players.spec import AgentSpec
from zenv.support.wording import printable

# Bots run in parallel, so each gets one core. Threads would also prevent resetting it by a fork.
_ONE_THREAD = dict.fromkeys(
    ("ZENV_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class SharedProgress(ctypes.Structure):
    """Shared memory in which the bot's process records each action as soon as it is chosen.

    That costs no system call, and after a crash or a hang it shows which position was to blame.
    """

    _fields_ = (
        ("actions", ctypes.c_int32 * POSITIONS_AT_ONCE),
        ("done", ctypes.c_uint32),  # how many positions of this request have been answered
        ("compiling", ctypes.c_int32),  # how many Numba compilations are under way
        ("has_compiled", ctypes.c_bool),
    )

    @classmethod
    def open(cls, file: int) -> Self:
        return cls.from_buffer(mmap.mmap(file, ctypes.sizeof(cls)))

    def record(self, index: int, action: int) -> None:
        self.actions[index], self.done = action, index + 1


class LoadRequest(NamedTuple):
    """What the bot's process needs to load it."""

    name: str
    source: Submission | str | bytes
    """A submission, an agent's name, or a pickled bot."""
    search_path: list[str]
    game_file: str | None
    """A file to run first, for a game that was registered through `--load`."""
    pickled_setup: bytes
    """Unpickled only after that, since it refers to the game."""
    forgets: bool


class PythonBot(Launcher):
    games_at_once = POSITIONS_AT_ONCE

    def __init__(self, name: str, source: Submission | AgentSpec | object) -> None:
        """None of the bot's code runs here. A function, class or `Policy` is pickled."""
        self._name, self._folder = name, Path.cwd()
        self._search_path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
        self._source = (
            source if isinstance(source, Submission | AgentSpec) else _pickled(name, source)
        )
        if isinstance(source, Submission):
            self._folder = source.folder

    def _paths(self) -> list[Path]:
        source = self._source
        return [] if isinstance(source, bytes) or not source.path else [self._folder / source.path]

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        root = self._unpack()
        source: Submission | AgentSpec | str | bytes = self._source
        file = next((relocated(path, root) for path in self._paths()), None)
        if isinstance(source, AgentSpec):
            source = source.with_target(file or source.target)
        elif file and isinstance(source, Submission):
            source = Submission(file, source.member)
        module = sys.modules[setup.game.start.__module__]
        game_file = module.__file__ if module.__name__.startswith("zenv_file_") else None
        request = LoadRequest(
            self._name, source, self._search_path, game_file, pickle.dumps(setup), forgets
        )
        return _PythonProcess(request, limits, relocated(self._folder, root), root)


def _pickled(name: str, bot: object) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(bot)
    except Exception as error:
        raise ZenvError(
            f"{name} cannot be sent to a process of its own ({error}); name it as file.py:name"
        ) from None


class _PythonProcess(BotProcess):
    def __init__(self, load: LoadRequest, limits: Limits, folder: Path, scratch: Path | None):
        self._load, self._has_played = load, False
        self._traits: dict[str, Any] = {}  # the reply to `load`: see `host._traits`
        ours = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, ours))}
        with tempfile.TemporaryFile() as file:
            file.truncate(ctypes.sizeof(SharedProgress))
            self._progress = SharedProgress.open(shared := file.fileno())
            command = [sys.executable, "-P", "-u", "-m", f"{__package__}.host", str(shared)]
            super().__init__(command, limits, folder, scratch, environment, [shared])

    def moves_done(self) -> int:
        return self._progress.done

    def is_compiling(self) -> bool:
        return self._progress.compiling > 0

    def _call(self, *request: object, start_time: float = 0) -> dict[str, Any]:
        """Send one request to the bot's process, and return its JSON reply."""
        self._progress.done = 0
        self.exchange(pickle.dumps(request, pickle.HIGHEST_PROTOCOL), 1, start_time)
        try:
            return dict(json.loads(self.lines[0]))
        except (ValueError, TypeError, RecursionError):
            self.close()
            raise Fault("wrote into zenv's own pipe") from None

    def start(self) -> None:
        self._call(start_time=COMPILE_TIME)  # wait for zenv's own imports, which are not charged
        try:
            self._traits = self._call(self._load, start_time=self.limits.start_time)
        except Fault as fault:
            raise Fault(f"did not load: it {fault}") from None
        if "complaint" in self._traits:
            self.close()
            raise Fault(f"did not load: {_error_in(self._traits)}")

    def forget(self) -> None:
        if self._has_played and self._traits.get("forks"):
            self._call("forget", start_time=self.limits.start_time)
        elif self._has_played:
            self.close()
        self._has_played = False

    def ask(self, batch: Batch, rows: np.ndarray, session: int) -> Answers:
        """Have the bot choose in copies of the games. Its answers end at its first failure."""
        self._has_played = True
        games, keys = without_secrets(batch, rows)
        encoder = view_encoder(batch.setup.game, batch.setup.players)
        views, masks = encoder.read(games.states, games.rows, THE_ACTOR)
        whole_turns = self._traits.get("whole_turns")
        verb, *seen = ("show_rolls",) if whole_turns else ("choose", views, masks)
        done, failure = self._call_for_rows(verb, rows, games.states.tobytes(), keys, *seen)
        complaints = {done: failure} if failure else {}
        actions = np.array(self._progress.actions, np.int64)[: done + len(complaints)]
        # The bot can write anything to the shared memory, so check its actions again here.
        chosen, count = actions[:done], masks.shape[1]
        is_legal = (chosen >= 0) & (chosen < count) & (masks[np.arange(done), chosen % count] != 0)
        complaints |= dict.fromkeys(np.flatnonzero(~is_legal).tolist(), "played an illegal action")
        if self._traits.get("draws"):  # advance the bots' random stream, as in zenv's process
            batch.bot_bits(rows[: len(actions)])
        if whole_turns:
            complaints |= self._show_busts(batch, rows[:done], chosen)
        return actions, complaints

    def _call_for_rows(self, verb: str, rows: np.ndarray, *arguments: object) -> tuple[int, str]:
        """Send a request about `rows`. Returns how many were done, and any failure at the next."""
        try:
            complaint = _error_in(self._call(verb, rows, *arguments))
        except Fault as fault:
            complaint = str(fault)
        return min(self._progress.done, len(rows) - 1) if complaint else len(rows), complaint

    def _show_busts(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> dict[int, str]:
        """Show a `zombiedice` bot the rolls that end its turns, now that it has committed to them.

        Returns any failures, by index into `rows`.
        """
        from zenv.games.zombie_dice.rules import ROLL
        from zenv.players.zombiedice import busts

        indices, positions = busts(batch, rows)
        games, keys = without_secrets(positions, positions.rows)
        left, complaints = np.flatnonzero(actions[indices] == ROLL), {}
        while len(left) and self.is_usable:
            request = rows[indices[left]], games.states[left].tobytes(), keys[left]
            done, complaint = self._call_for_rows("show_rolls", *request)
            if complaint:
                complaints[int(indices[left[done]])] = complaint
            left = left[done + 1 :]
        return complaints

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        if self._traits.get("remembers"):
            states = without_secrets(batch, rows)[0].states
            for message in self._call("finish", rows, states.tobytes()).values():
                warnings.warn(printable(str(message)), ZenvWarning, 2)


def _error_in(reply: dict[str, Any]) -> str:
    """A reply's error message, made safe to print; "" if it has none."""
    return printable(str(reply.get("complaint", "")))[:1000]
