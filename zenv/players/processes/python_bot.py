"""A Python bot in a process of its own, from zenv's side. `host.py` is the other.

Requests are pickles. What comes back is JSON, or numbers on the `Board`, and is checked.
"""

import json
import os
import pickle
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view import view_encoder
from zenv.errors import ZenvError, ZenvWarning, printable
from zenv.players.processes import board
from zenv.players.processes.agent import Connection
from zenv.players.processes.disguise import disguised
from zenv.players.processes.folders import Submission
from zenv.players.processes.limits import Limits
from zenv.players.processes.process import COMPILE_TIME, Fault
from zenv.players.processes.shipping import Parcel, moved
from zenv.players.spec import AgentSpec

# Bots run side by side, so each keeps to one core. Threads would also stand in the way of a fork.
_ONE_THREAD = dict.fromkeys(
    ("ZENV_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class PythonBot:
    games_at_once = 2048

    def __init__(self, name: str, source: Any) -> None:
        """`source` is a `Submission`, an `AgentSpec`, or an object. None of its code runs here."""
        self._name, self._source, self._folder = name, source, Path.cwd()
        self._search_path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
        self._parcel: Parcel | None = None
        self._file: Path | None = None
        if isinstance(source, Submission):
            self._file = source.path
            self._folder = source.path if source.path.is_dir() else source.path.parent
        elif not isinstance(source, AgentSpec):
            self._source = _pickled(name, source)
        elif source.path:
            self._file = source.path.absolute()
        else:
            self._source = source.text

    def pack(self) -> None:
        self._parcel = Parcel.of([self._file] if self._file else [], self._name)

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> Connection:
        root, source = self._parcel.unpack() if self._parcel else None, self._source
        if root:
            moved(self._folder, root).mkdir(parents=True, exist_ok=True)
        if self._file:
            file = moved(self._file, root)
            source = (
                Submission(file) if isinstance(source, Submission) else source.with_target(file)
            )
        game_module = sys.modules[setup.game.start.__module__]
        is_loaded_by_path = game_module.__name__.startswith("zenv_file_")
        order = {
            "name": self._name,
            "source": source,
            "search_path": self._search_path,
            "game_file": game_module.__file__ if is_loaded_by_path else None,
            "setup": pickle.dumps(setup),
            "forgets": forgets,
        }
        return _Hosted(order, limits, moved(self._folder, root), root)


def _pickled(name: str, bot: object) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(bot)
    except Exception as error:
        raise ZenvError(
            f"{name} cannot be sent to a process of its own ({error}); name it as file.py:name"
        ) from None


class _Hosted(Connection):
    def __init__(
        self, order: dict[str, Any], limits: Limits, folder: Path, scratch: Path | None
    ) -> None:
        self._order, self._has_played = order, False
        self._traits: dict[str, Any] = {}
        ours = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")]
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, ours))}
        with tempfile.TemporaryFile() as file:
            file.truncate(board.BYTES)
            self._board = board.Board(shared := file.fileno())
            command = [sys.executable, "-P", "-u", "-m", f"{__package__}.host", str(shared)]
            super().__init__(command, limits, folder, scratch, environment, [shared])

    def moves_done(self) -> int:
        return self._board.done

    def is_compiling(self) -> bool:
        return self._board.is_compiling

    def _call(self, *request: Any, start_time: float = 0) -> dict[str, Any]:
        self._board.clear()
        self.exchange(pickle.dumps(request, pickle.HIGHEST_PROTOCOL), 1, start_time)
        try:
            return dict(json.loads(self.lines[0]))
        except (ValueError, TypeError, RecursionError):
            self.close()
            raise Fault("wrote into zenv's own pipe") from None

    def start(self) -> None:
        self._call(start_time=COMPILE_TIME)  # zenv's own imports are not the bot's time
        try:
            self._traits = self._call(self._order, start_time=self.limits.start_time)
        except Fault as fault:
            raise Fault(f"did not load: it {fault}") from None
        if "complaint" in self._traits:
            self.close()
            raise Fault(f"did not load: {_complaint(self._traits)}")

    def forget(self) -> None:
        if self._has_played and self._traits.get("forks"):
            self._call("forget", start_time=self.limits.start_time)
        elif self._has_played:
            self.close()
        self._has_played = False

    def ask(
        self, batch: Batch, rows: np.ndarray, session: int
    ) -> tuple[np.ndarray, dict[int, str]]:
        self._has_played = True
        worlds, keys = disguised(batch, rows)
        encoder = view_encoder(batch.setup.game, batch.setup.players)
        numbers, masks = encoder.read(worlds.states, worlds.rows, THE_ACTOR)
        seen = numbers, masks, keys
        done, complaint = self._go_through("choose", rows, worlds.states.tobytes(), *seen)
        complaints = {done: complaint} if complaint else {}
        actions = self._board.actions(done + len(complaints))
        given, count = actions[:done], masks.shape[1]
        is_legal = (given >= 0) & (given < count) & masks[np.arange(done), given % count].view(bool)
        complaints |= dict.fromkeys(np.flatnonzero(~is_legal).tolist(), "played an illegal action")
        if self._traits.get("draws"):  # as it would in our process, where other bots draw next
            batch.bot_bits(rows[: len(actions)])
        if self._traits.get("whole_turns") and self.is_usable:
            complaints |= self._show_busts(batch, rows[:done], given)
        return actions, complaints

    def _go_through(self, verb: str, rows: np.ndarray, *arguments: Any) -> tuple[int, str | None]:
        """How many rows the bot got through, and what went wrong at the next."""
        try:
            complaint = _complaint(self._call(verb, rows, *arguments))
        except Fault as fault:
            complaint = str(fault)
        return (min(self._board.done, len(rows) - 1), complaint) if complaint else (len(rows), None)

    def _show_busts(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> dict[int, str]:
        """A `zombiedice` bot sees the roll that ends its turn, once it cannot take it back."""
        from zenv.players.zombiedice import busts

        places, positions = busts(batch, rows, actions)
        complaints: dict[int, str] = {}
        states = disguised(positions, positions.rows)[0].states
        while len(places) and self.is_usable:
            done, complaint = self._go_through("show_busts", rows[places], states.tobytes())
            if complaint:
                complaints[int(places[done])] = complaint
            places, states = places[done + 1 :], states[done + 1 :]
        return complaints

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        if self._traits.get("remembers"):
            states = disguised(batch, rows)[0].states
            for message in self._call("finish", rows, states.tobytes()).values():
                warnings.warn(printable(str(message)), ZenvWarning, 2)


def _complaint(reply: dict[str, Any]) -> str:
    return printable(str(reply.get("complaint", "")))[:1000]
