"""zenv's side of a Python bot in a process of its own. `host.py` is the other side."""

import ctypes
import json
import os
import pickle
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zenv.contests.messages import (
    MAX_COMPLAINT_LENGTH,
    Choose,
    Finish,
    Forget,
    GameSource,
    Greeting,
    Load,
    Request,
    SharedProgress,
    ShowRolls,
    Traits,
)
from zenv.engine.batch import Batch
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.setup import Setup
from zenv.engine.view_maker import view_encoder
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.answers import shortened
from zenv.players.external.agent import POSITIONS_AT_ONCE
from zenv.players.external.launcher import Launcher, relocated
from zenv.players.external.limits import Limits
from zenv.players.external.parcel import needed_by, within_limits
from zenv.players.external.process import (
    COMPILE_TIME,
    Answers,
    BotProcess,
    Fault,
    Place,
    without_secrets,
)
from zenv.players.spec import AgentSpec
from zenv.support.wording import printable

# Bots run in parallel, so each gets one core. Threads would also prevent resetting it by a fork.
ONE_THREAD = dict.fromkeys(
    ("ZENV_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class PythonBot(Launcher):
    """A Python bot that the user has named, and that so keeps the user's rights."""

    games_at_once = POSITIONS_AT_ONCE

    def __init__(self, name: str, source: AgentSpec | object) -> None:
        """None of the bot's code runs here. A function, class or `Policy` is pickled."""
        self._name = name
        self._folder = Path.cwd()
        self._search_path = [os.path.abspath(entry) for entry in sys.path]  # noqa: PTH100
        self._source = source if isinstance(source, AgentSpec) else _pickled(name, source)

    def _files(self) -> list[Path]:
        if isinstance(self._source, bytes) or self._source.path is None:
            return []
        return within_limits(
            needed_by([self._folder / self._source.path], self._folder), self._name
        )

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        """Start a host process for the bot, among its unpacked files if they were sent."""
        root = self._unpack()
        load = Load(
            name=self._name,
            source=self._source_under(root),
            search_path=self._search_path,
            game=GameSource.of(setup),
            forgets=forgets,
        )
        place = Place(relocated(self._folder, root), root, _host_environment())
        return PythonProcess(load, limits, place)

    def _source_under(self, root: Path | None) -> str | bytes:
        """What the process is to load, with an absolute path: under `root`, if files were sent."""
        source = self._source
        if isinstance(source, bytes):
            return source
        if source.path is None:  # a module
            return source.with_target(source.target)
        return source.with_target(relocated(self._folder / source.path, root))


def _pickled(name: str, bot: object) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(bot)
    except Exception as error:
        raise ZenvError(
            f"{name} cannot be sent to a process of its own ({error}); name it as file.py:name"
        ) from None


class _Progress(NamedTuple):
    """How far the bot got with a request about several games."""

    done: int
    complaint: str
    """Why it failed at the next game; empty if it did them all."""


class PythonProcess(BotProcess):
    def __init__(self, load: Load, limits: Limits, place: Place):
        self._load = load
        self._has_played = False
        self._notes: dict[int, str] = {}
        self._traits = Traits()
        with tempfile.TemporaryFile() as file:
            file.truncate(ctypes.sizeof(SharedProgress))
            shared_file = file.fileno()
            self._progress = SharedProgress.open(shared_file)
            command = [sys.executable, "-P", "-u", "-m", f"{__package__}.host", str(shared_file)]
            super().__init__(command, limits, place, [shared_file])

    def moves_done(self) -> int:
        return self._progress.done

    def is_compiling(self) -> bool:
        return self._progress.compiling > 0

    def _call(self, request: Request, start_time: float = 0) -> dict[str, Any]:
        """Send one request to the bot's process, and return its JSON reply."""
        self._progress.done = 0
        message = pickle.dumps(request, pickle.HIGHEST_PROTOCOL)
        self.exchange(message, lines=1, start_time=start_time)
        try:
            return dict(json.loads(self.lines[0]))
        except (ValueError, TypeError, RecursionError):
            self.close()
            raise Fault("wrote into zenv's own pipe") from None

    def start(self) -> None:
        """Have the process load the bot, and note its traits; or raise `Fault`."""
        self._call(Greeting(), start_time=COMPILE_TIME)  # zenv's own imports are not charged
        try:
            reply = self._call(self._load, start_time=self.limits.start_time)
        except Fault as fault:
            raise Fault(f"did not load: it {fault}") from None
        if "complaint" in reply:
            self.close()
            raise Fault(f"did not load: {_complaint_in(reply)}")
        self._traits = Traits._make(bool(reply.get(trait)) for trait in Traits._fields)

    def forget(self) -> None:
        """Reset a bot that has played: by a new fork if it can have one, and else by closing it."""
        if not self._has_played:
            return
        if self._traits.forks:
            self._call(Forget(), start_time=self.limits.start_time)
        else:
            self.close()
        self._has_played = False

    def ask(self, batch: Batch, rows: np.ndarray, session: int) -> Answers:
        """Have the bot choose in copies of the games. Its answers end at its first failure."""
        self._has_played = True
        games, keys = without_secrets(batch, rows)
        encoder = view_encoder(batch.setup.game, batch.setup.players)
        view_numbers, masks = encoder.read(games.states, games.rows, THE_ACTOR)
        states = games.states.tobytes()
        if self._traits.plays_whole_turns:
            done, complaint = self._call_about_games(ShowRolls(rows, states, keys))
        else:
            done, complaint = self._call_about_games(
                Choose(rows, states, keys, view_numbers, masks)
            )

        complaints = {done: complaint} if complaint else {}
        answered = done + 1 if complaint else done
        actions = np.array(self._progress.actions, np.int64)[:answered]
        # The bot can write anything to the shared memory, so check its actions again here.
        for index in _illegal_indices(actions[:done], masks):
            complaints[index] = "played an illegal action"
        if self._traits.draws_random_numbers:  # advance the stream, as in zenv's own process
            batch.bot_bits(rows[:answered])
        if self._traits.plays_whole_turns:
            complaints |= self._show_busts(batch, rows[:done], actions[:done])
        return Answers(actions, complaints, self._notes)

    def _call_about_games(self, request: Choose | ShowRolls) -> _Progress:
        """Send a request, and return how far the bot got. A `Fault` becomes a complaint."""
        try:
            reply = self._call(request)
            complaint = _complaint_in(reply)
        except Fault as fault:
            reply = {}
            complaint = str(fault)
        self._notes = _notes_in(reply)
        games = len(request.rows)
        if complaint:
            return _Progress(min(self._progress.done, games - 1), complaint)
        if self._notes:  # which may have filled the reply before the last game
            games = min(max(self._progress.done, 1), games)
        return _Progress(games, complaint)

    def _show_busts(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> dict[int, str]:
        """Show a `zombiedice` bot the rolls that end its turns, now that it has committed to them.

        Returns any failures, by index into `rows`.
        """
        from zenv.games.zombie_dice.rules import ROLL
        from zenv.players.zombiedice import busts

        busting, at_bust = busts(batch, rows)
        games, keys = without_secrets(at_bust, at_bust.rows)
        to_show = np.flatnonzero(actions[busting] == ROLL)  # indices into `busting` and `games`
        complaints = {}
        while len(to_show) and self.is_usable:
            request = ShowRolls(
                rows[busting[to_show]], games.states[to_show].tobytes(), keys[to_show]
            )
            done, complaint = self._call_about_games(request)
            if complaint:
                complaints[int(busting[to_show[done]])] = complaint
            to_show = to_show[done + 1 :]  # go on after the game at which it failed
        return complaints

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        """Tell a bot that remembers games that these are over, and pass on any warning."""
        if not self._traits.remembers:
            return
        games, _ = without_secrets(batch, rows)
        reply = self._call(Finish(rows, games.states.tobytes()))
        for message in reply.values():
            warnings.warn(printable(str(message)), ZenvWarning, stacklevel=2)


def _host_environment() -> dict[str, str]:
    """Our environment variables, changed so that the process has one thread, and this very zenv."""
    python_path = [str(Path(__file__).parents[2])]
    if os.environ.get("PYTHONPATH"):
        python_path.append(os.environ["PYTHONPATH"])
    return {**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(python_path)}


def _illegal_indices(actions: np.ndarray, masks: np.ndarray) -> list[int]:
    """Where `actions`, one for each of the first games of `masks`, is out of range or masked."""
    action_count = masks.shape[1]
    is_in_range = (actions >= 0) & (actions < action_count)
    is_allowed = masks[np.arange(len(actions)), actions % action_count] != 0
    return np.flatnonzero(~(is_in_range & is_allowed)).tolist()


def _notes_in(reply: dict[str, Any]) -> dict[int, str]:
    """A reply's notes, by index. The bot may have written anything there."""
    notes = reply.get("notes")
    if not isinstance(notes, dict):
        return {}
    indices = filter(lambda index: index.isdecimal() and len(index) < 9, notes)
    return {int(index): shortened(str(notes[index])) for index in indices}


def _complaint_in(reply: dict[str, Any]) -> str:
    """A reply's error message, made safe to print; "" if it has none."""
    return printable(str(reply.get("complaint", "")))[:MAX_COMPLAINT_LENGTH]
