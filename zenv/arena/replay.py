"""A game as a small file: what was dealt, who played, and every action."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pydantic

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import RUNNING
from zenv.engine.game import Game
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.narration import play_and_narrate
from zenv.engine.setup import Setup, setup_without_files
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.reports.animation import Animation
from zenv.support.checking import (
    MAX_NAME,
    Between,
    Checked,
    canonical_name,
    check_float,
    check_int,
    check_name,
    check_version,
    is_visible,
)
from zenv.support.documents import parse_json
from zenv.support.entry_points import entry_point
from zenv.support.paths import StrPath
from zenv.support.reading import read_text
from zenv.support.wording import brief
from zenv.support.writing import Purpose, require_writable, write

FORMAT, VERSION = "zenv-replay", 1
MAX_BYTES, MAX_FRAMES = 64 << 20, 1000


def seat_names(names: Sequence[str]) -> tuple[str, ...]:
    """Names that fit in a replay, with those that occur twice told apart by their seats."""
    short = ["".join(filter(is_visible, name))[10 - MAX_NAME :] or "?" for name in names]
    return tuple(
        f"{name} #{seat + 1}" if short.count(name) > 1 else name for seat, name in enumerate(short)
    )


class _ReplayFile(Checked):
    format: str
    version: Annotated[int, Between(1, VERSION)]
    game: str
    options: dict[str, Any]
    seed: Annotated[int, Between(0, 2**256)]
    slot: Annotated[int, Between(0, 2**64 - 1)] = 0
    players: list[Annotated[str, pydantic.BeforeValidator(check_name)]]
    ending: str | None = None
    winners: list[int] | None = None
    actions: list[pydantic.StrictStr | pydantic.StrictInt]


def _check_seats(file: _ReplayFile, setup: Setup) -> None:
    if len(file.players) != setup.players:
        raise ZenvError(f"players: expected {setup.players} names, not {len(file.players)}")


@dataclass(frozen=True)
class Replay:
    """One game: what was dealt, who played, and every action. A notebook shows it as a player."""

    setup: Setup
    seed: int
    slot: int
    """The game's number among those of its seed."""
    names: Sequence[str]
    actions: Sequence[int] = ()
    mistaken_win_at: int | None = None
    """The number of the move that an earlier release took for a win, if there is one."""

    @classmethod
    def read(cls, path: StrPath) -> "Replay":
        """Read a replay file, and check it by playing it through."""
        return cls.parse(read_text(path, MAX_BYTES), path)

    @classmethod
    def parse(cls, text: str, source: object) -> "Replay":
        """Like `read`, from the file's contents. `source` names them in error messages."""
        data = parse_json(text, source)
        keys = data.items() if isinstance(data, dict) else ()
        if not any(canonical_name(key) == "format" and value == FORMAT for key, value in keys):
            raise ZenvError(f'{source} is not a zenv replay: it lacks "format": "{FORMAT}"')
        check_version(data, "replay", VERSION, source)
        file = _ReplayFile.check(data, source)
        try:
            return cls._from_file(file)
        except ZenvError as error:
            raise ZenvError(f"{source}: {error}") from None

    @classmethod
    def _from_file(cls, file: _ReplayFile) -> "Replay":
        setup = setup_without_files(file.game, file.options)
        _check_seats(file, setup)
        actions = [setup.check_action(action) for action in file.actions]
        replay = cls(setup, file.seed, file.slot, file.players, actions)
        if file.ending == "won":
            replay = replay.recorded_as_won()
        for key, found in replay.recorded_outcome().items():
            if (stated := getattr(file, key)) not in (None, found):
                raise ZenvError(f"damaged: {key} is {brief(stated)}, but the moves give {found!r}")
        return replay

    def recorded_as_won(self) -> "Replay":
        """The replay of a game that was stored as won, marked if a corrected rule gave that win."""
        erratum = self.setup.game.erratum
        if erratum is None or not self.actions:
            return self
        before = replace(self, actions=self.actions[:-1]).position().states[0]
        if erratum.gave_win(before, self.setup.check_action(self.actions[-1])):
            return replace(self, mistaken_win_at=len(self.actions))
        return self

    @property
    def correction(self) -> str | None:
        """If the game ends in a win that the rules no longer give, a line that says so."""
        erratum = self.setup.game.erratum
        if erratum is None or self.mistaken_win_at != len(self.actions):
            return None
        return f"Recorded as won, by a rule since corrected: {erratum.correction}"

    def recorded_outcome(self) -> dict[str, Any]:
        """The `ending` and the `winners`, as the file has them."""
        by_the_rules = outcome(self.position(), 0)
        if self.correction:
            return {"ending": "won", "winners": list(range(self.setup.players))}
        return by_the_rules

    @property
    def key(self) -> np.ndarray:
        """The key that seeds the game's chance, as uint64 of shape (1,)."""
        return game_keys(self.seed, self.slot)

    def position(self) -> Batch:
        """A batch of one game, after the last action. `.text(0)` shows it."""
        batch = Batch.dealt(self.setup, self.key)
        state = batch.states[0]
        for number, action in enumerate(map(self.setup.check_action, self.actions), 1):
            if state["ending"] != RUNNING:
                raise ZenvError(f"damaged: the game is over before move {number}")
            if not state["legal"][action]:
                name = self.setup.action_names[action]
                raise ZenvError(f"damaged: move {number} ({name}) is illegal")
            batch.play(batch.rows, np.array([action], np.int64))
        return batch

    @entry_point
    def view(self, moves: int) -> View:
        """The actor's view after so many moves."""
        made = check_int("moves", moves, 0, len(self.actions))
        return replace(self, actions=self.actions[:made]).position().view(0)

    def frames(self, start: int = 0, stop: int | None = None) -> list[np.ndarray]:
        """Pictures `[height, width, 3]` of the table after `start` to `stop` moves, inclusive."""
        return list(self.show(start, stop).frames)

    def save_gif(
        self,
        path: StrPath,
        start: int = 0,
        stop: int | None = None,
        seconds: float = 0.8,
        *,
        overwrite: bool = False,
    ) -> None:
        """Write those frames as an animated GIF, in which each stays for `seconds`."""
        self.show(start, stop, seconds).save_gif(path, overwrite)

    @entry_point
    def show(self, start: int = 0, stop: int | None = None, seconds: float = 0.8) -> Animation:
        """Up to 1,000 of those frames with captions, for a notebook to step through or play."""
        total, seconds = len(self.actions), check_float("seconds", seconds, 0.02, 60)
        start = check_int("start", start, 0, total)
        stop = min(check_int("stop", total if stop is None else stop, start, 2**62), total)
        if stop - start >= MAX_FRAMES:
            raise ZenvError(f"that is over {MAX_FRAMES:,} frames: give start and stop")
        game = replace(self, actions=self.actions[:start]).position()
        frames, captions = [game.picture(0, self.names)], [f"After {start} of {total} moves."]
        for number in range(start, stop):
            action = self.setup.check_action(self.actions[number])
            game.require_legal(game.rows, np.array([action]))
            steps = play_and_narrate(game, action, self.names, None)
            frames.append(game.picture(0, self.names))
            captions.append(" ".join([f"Move {number + 1}:", *(step.text for step in steps)]))
        if self.correction and stop == total:
            captions[-1] += f" {self.correction}."
        return Animation(frames, captions, seconds)

    def _repr_html_(self) -> str:
        return self.show(0, MAX_FRAMES - 1)._repr_html_()

    def to_json(self) -> str:
        """The file's contents. They include the outcome, so that a changed move is noticed."""
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "game": self.setup.game.name,
            "options": self.setup.stored_options,
            "seed": self.seed,
            "slot": self.slot,
            "players": list(self.names),
            **self.recorded_outcome(),
            "actions": [self.setup.action_names[action] for action in self.actions],
        }
        _check_seats(_ReplayFile.check(fields, "cannot write this replay"), self.setup)
        lines = (f'  "{key}": {json.dumps(value)}' for key, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the replay as a JSON file. Without `overwrite`, it replaces only another replay."""
        require_writable(path, overwrite, Purpose("a replay", rb'\A\{\s*"format": "zenv-replay"'))
        write(path, self.to_json(), MAX_BYTES)


def text_for_people(
    batch: Batch, row: int, names: Sequence[str], seat: int | None = THE_ACTOR
) -> str:
    """A position as a seat sees it, under the game's `headline` if it has one."""
    text, drawing = batch.text(row, names, seat), batch.setup.game.drawing
    if not (drawing and drawing.headline):
        return text
    return "\n".join([drawing.headline(batch.scene(row, seat), names), *text.splitlines()[1:]])


def ending_in_words(game: Game, ending: str, won: bool) -> str:
    """How a game ended for a team, or for somebody who played alone."""
    words = game.drawing.endings if game.drawing else {}
    return words.get(ending, "Won" if won else f"Lost ({ending})")


def outcome(batch: Batch, row: int) -> dict[str, Any]:
    """A game's ending by name, `running` included, and the seats that won."""
    state = batch.states[row]
    winners = np.flatnonzero(state["won"]).tolist()
    return {"ending": batch.setup.endings[state["ending"]], "winners": winners}
