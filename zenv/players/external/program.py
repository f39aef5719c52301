"""`exec:COMMAND`: a bot in any language, which reads and writes lines of JSON."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.setup import Setup
from zenv.errors import ZenvError
from zenv.players.answers import shortened
from zenv.players.external.launcher import Launcher, relocated
from zenv.players.external.limits import Limits
from zenv.players.external.parcel import needed_by, within_limits
from zenv.players.external.process import Answers, BotProcess, Fault, Place, without_secrets
from zenv.support.paths import exists
from zenv.support.wording import brief

PROTOCOL = 1


class Program(Launcher):
    games_at_once = 512

    def __init__(self, command: str) -> None:
        """`command` is split as a shell would, but no shell runs it."""
        try:
            # On Windows a backslash separates folders, so it must not be read as an escape.
            self._words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise ZenvError(f"exec:{command}: {str(error).lower()}") from None
        if not self._words:
            raise ZenvError("exec: needs a command, as in 'exec:node bot.js'")
        if not shutil.which(self._words[0]):
            raise ZenvError(f"exec:{command}: {self._words[0]} is not a program that can be run")
        self._folder = Path.cwd()

    def _files(self) -> list[Path]:
        """The files that words of the command name, and those that they need."""
        # A program given by its absolute path, such as an interpreter, is assumed to be installed.
        words = self._words[1:] if Path(self._words[0]).is_absolute() else self._words
        paths = [self._folder / word for word in words]
        named = [path for path in paths if exists(path) and path.is_file()]
        return within_limits(needed_by(named, self._folder), shlex.join(self._words))

    def launch(self, setup: Setup, limits: Limits, forgets: bool) -> BotProcess:
        root = self._unpack()
        command = []
        for word in self._words:
            is_packed_file = Path(word) in (self._packed_files or {})
            command.append(str(relocated(Path(word), root)) if is_packed_file else word)
        return ProgramProcess(command, limits, Place(relocated(self._folder, root), scratch=root))


class ProgramProcess(BotProcess):
    _has_answered = False

    def forget(self) -> None:
        if self._has_answered:
            self.close()

    def ask(self, batch: Batch, rows: np.ndarray, session: int) -> Answers:
        """Send a request for each game. After a fatal fault, the answers end at the failed game."""
        if not self._has_answered:  # send one position alone, to time the start separately
            rows = rows[:1]
        fatal = self._send_requests(_requests(batch, rows, session))
        self._has_answered = True

        actions = np.zeros(len(rows), np.int64)
        complaints = {}
        notes = {}
        masks = batch.masks(rows)
        # A fatal fault is blamed on the first game without an answer, or else on the last game.
        fatal_at = min(len(self.lines), len(rows) - 1)
        for index, line in enumerate(self.lines[: len(rows)]):
            try:
                actions[index], note = _parse_answer(line, batch.setup, masks[index])
                if isinstance(note, str):
                    notes[index] = shortened(note)
            except ZenvError as error:
                complaints[index] = str(error)
            except Fault as fault:  # its later lines can no longer be matched to positions
                fatal = str(fault)
                fatal_at = index
                break
        if fatal is None:
            return Answers(actions, complaints, notes)
        self.close()
        complaints[fatal_at] = fatal
        return Answers(actions[: fatal_at + 1], complaints, notes)

    def _send_requests(self, requests: list[dict[str, Any]]) -> str | None:
        """Exchange a line for each request. Returns the message of a fatal fault, if one occurs."""
        text = "".join(json.dumps(request) + "\n" for request in requests)
        start_time = 0 if self._has_answered else self.limits.start_time
        try:
            self.exchange(text.encode(), len(requests), start_time)
        except Fault as fault:
            return str(fault)
        if len(self.lines) > len(requests):
            return "sent more lines than it was asked for"
        return None


def _requests(batch: Batch, rows: np.ndarray, session: int) -> list[dict[str, Any]]:
    """The protocol's JSON request for each of some games."""
    setup = batch.setup
    options = setup.stored_options
    games, keys = without_secrets(batch, rows)
    seats = games.states["actor"].tolist()
    serials = games.states["serial"].tolist()
    return [
        {
            "protocol": PROTOCOL,
            "game": setup.game.name,
            "options": options,
            "game_id": f"{session}-{rows[index]}-{serials[index]}",
            "seat": seats[index],
            "view": {field.name: getattr(view, field.name) for field in setup.game.view},
            "legal_actions": [setup.action_names[action] for action in view.legal_actions],
            "text": games.text(index),
            "random": int(keys[index]) >> 32,
        }
        for index, view in enumerate(games.views(games.rows))
    ]


def _parse_answer(line: bytes, setup: Setup, mask: np.ndarray) -> tuple[int, object]:
    """A line's action and note. Raises `ZenvError` for a bad move, and `Fault` for invalid JSON."""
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
    return action, answer.get("note") if isinstance(answer, dict) else None
