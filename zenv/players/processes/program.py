"""`exec:COMMAND`: a bot in any language, which reads and writes lines of JSON."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.errors import ZenvError, brief
from zenv.players.processes.agent import Connection
from zenv.players.processes.disguise import disguised
from zenv.players.processes.limits import Limits
from zenv.players.processes.process import Fault
from zenv.players.processes.shipping import Parcel, moved
from zenv.support.files import exists

PROTOCOL = 1


class Program:
    games_at_once = 512

    def __init__(self, command: str) -> None:
        """`command` is split as a shell would, but no shell runs it."""
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise ZenvError(f"exec:{command}: {str(error).lower()}") from None
        if not self._words:
            raise ZenvError("exec: needs a command, as in 'exec:node bot.js'")
        if not shutil.which(self._words[0]):
            raise ZenvError(f"exec:{command}: {self._words[0]} is not a program that can be run")
        self._folder = Path.cwd()
        self._parcel: Parcel | None = None

    def pack(self) -> None:
        # A program given by its absolute path, such as an interpreter, is taken to be installed.
        words = self._words[Path(self._words[0]).is_absolute() :]
        named = (self._folder / word for word in words)
        files = [path for path in named if exists(path) and path.is_file()]
        self._parcel = Parcel.of(files, shlex.join(self._words))

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> Connection:
        root, words = self._parcel.unpack() if self._parcel else None, self._words
        if self._parcel:
            moved(self._folder, root).mkdir(parents=True, exist_ok=True)
            sent = self._parcel.files
            words = [str(moved(Path(word), root)) if Path(word) in sent else word for word in words]
        return _Running(words, limits, moved(self._folder, root), root)


class _Running(Connection):
    _has_answered = False

    def forget(self) -> None:
        if self._has_answered:
            self.close()

    def ask(
        self, batch: Batch, rows: np.ndarray, session: int
    ) -> tuple[np.ndarray, dict[int, str]]:
        if not self._has_answered:  # one position alone, so that the start is timed apart
            rows = rows[:1]
        lines = [json.dumps(request) + "\n" for request in _requests(batch, rows, session)]
        last_complaint, start_time = None, 0 if self._has_answered else self.limits.start_time
        try:
            self.exchange("".join(lines).encode(), len(rows), start_time)
            if len(self.lines) > len(rows):
                raise Fault("sent more lines than it was asked for")
        except Fault as fault:
            last_complaint = str(fault)
        self._has_answered = True

        actions, complaints = np.zeros(len(rows), np.int64), {}
        answered = min(len(self.lines), len(rows) - bool(last_complaint))
        masks = batch.masks(rows)
        for place, line in enumerate(self.lines[: answered + 1][: len(rows)]):
            try:
                actions[place] = _action(line, batch.setup, masks[place])
            except ZenvError as error:
                complaints[place] = str(error)
            except Fault as fault:  # its later lines can no longer be matched to positions
                answered, last_complaint = place, str(fault)
                break
        if last_complaint is None:
            return actions, complaints
        self.close()
        return actions[: answered + 1], complaints | {answered: last_complaint}


def _requests(batch: Batch, rows: np.ndarray, session: int) -> list[dict[str, Any]]:
    (worlds, keys), setup = disguised(batch, rows), batch.setup
    same = {"protocol": PROTOCOL, "game": setup.game.name, "options": setup.stored_options}
    seats, serials = worlds.states["actor"].tolist(), worlds.states["serial"].tolist()
    return [
        {
            **same,
            "game_id": f"{session}-{rows[i]}-{serials[i]}",
            "seat": seats[i],
            "view": {field.name: getattr(view, field.name) for field in setup.game.view},
            "legal_actions": [setup.action_names[action] for action in view.legal_actions],
            "text": worlds.text(i),
            "random": int(keys[i]) >> 32,
        }
        for i, view in enumerate(worlds.views(worlds.rows))
    ]


def _action(line: bytes, setup: Setup, mask: np.ndarray) -> int:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        raise Fault(f"sent {brief(line.decode(errors='replace'))}, which is not JSON") from None
    named = answer.get("action") if isinstance(answer, dict) else answer
    try:
        action = setup.check_action(None if isinstance(named, bool) else named)
    except (ZenvError, OverflowError):
        raise ZenvError(f"answered {brief(answer)}, which names no action") from None
    if not mask[action]:
        raise ZenvError(f"played the illegal action {action} ({setup.action_names[action]})")
    return action
