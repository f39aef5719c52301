"""A game as a small file: what was dealt, who played, and every action."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pydantic

from zenv.arena.ending_words import ending_in_words, first_dead_end
from zenv.arena.viewpoint import Hands, Viewer, picture_for, play_and_tell, tell_note
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import FORFEIT, RUNNING
from zenv.engine.game import Game
from zenv.engine.kernels import RESIGN, THE_ACTOR
from zenv.engine.setup import Setup, setup_without_files
from zenv.engine.view import View
from zenv.errors import ZenvError
from zenv.players.answers import MAX_NOTE_LENGTH
from zenv.players.bots import match_bot
from zenv.players.spec import known_names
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

FORMAT = "zenv-replay"
VERSION = 2
"""Version 2 adds `notes`, `people` and the ending `forfeit`. A replay with none of them is
 written as version 1."""
MAX_BYTES = 64 << 20
MAX_FRAMES = 1000
NAMELESS_PERSON = "Player"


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
    people: list[int] | None = None
    ending: str | None = None
    winners: list[int] | None = None
    actions: list[pydantic.StrictStr | pydantic.StrictInt]
    notes: list[pydantic.StrictStr | None] | None = None


def _check_notes(file: _ReplayFile) -> None:
    if file.notes is None:
        return
    if len(file.notes) != len(file.actions):
        raise ZenvError(f"notes: there are {len(file.notes):,}, for {len(file.actions):,} moves")
    for number, note in enumerate(file.notes, 1):
        if note and len(note) > MAX_NOTE_LENGTH:
            raise ZenvError(f"notes: that of move {number} is over {MAX_NOTE_LENGTH:,} characters")


def _check_seats(file: _ReplayFile, setup: Setup) -> None:
    if len(file.players) != setup.players:
        raise ZenvError(f"players: expected {setup.players} names, not {len(file.players)}")
    for seat in file.people or ():
        check_int("people", seat, 0, setup.players - 1)


def _is_built_in(name: str, game: Game) -> bool:
    """Whether an agent that ships with zenv has this name."""
    try:
        return name in known_names(game) or match_bot(name, game) is not None
    except ZenvError:  # such as `brains-999`
        return False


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
    people: Sequence[int] = ()
    """In a game with private hands, the seats that people played, if that was recorded."""
    notes: Sequence[str | None] = ()
    """For each move, the note that its bot returned with it, or None."""
    forfeited_after: int | None = None
    """The number of moves after which the seat to move forfeited, if it did."""

    def __post_init__(self) -> None:
        moves = len(self.actions)
        missing = [None] * (moves - len(self.notes))
        object.__setattr__(self, "notes", [*self.notes[:moves], *missing])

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
        _check_notes(file)
        actions = [setup.check_action(action) for action in file.actions]
        replay = cls(setup, file.seed, file.slot, file.players, actions)
        replay = replace(replay, people=file.people or (), notes=file.notes or ())
        if file.ending == setup.endings[FORFEIT] and len(replay.position().running()):
            replay = replace(replay, forfeited_after=len(actions))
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

    @property
    def offender(self) -> int | None:
        """The seat whose forfeit ended the game after its last move, if one did."""
        if self.forfeited_after != len(self.actions):
            return None
        return int(self.position().states["actor"][0])

    def last_position(self) -> Batch:
        """Like `position`, but after any forfeit."""
        batch = self.position()
        if self.forfeited_after == len(self.actions):
            batch.play(batch.rows, np.array([RESIGN], np.int64))
        return batch

    @property
    def epilogue(self) -> str | None:
        """How the game ended, in a line, if its moves do not show that."""
        offender = self.offender
        return self.correction if offender is None else f"{self.names[offender]} forfeited"

    def recorded_outcome(self) -> dict[str, Any]:
        """The `ending` and the `winners`, as the file has them."""
        by_the_rules = outcome(self.last_position(), 0)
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

    def positions(self) -> Batch:
        """A batch of the position before each move, and the last one."""
        self.position()  # refuses moves that do not add up
        game = Batch.dealt(self.setup, self.key)
        states = np.repeat(game.states, len(self.actions) + 1)
        for number, action in enumerate(map(self.setup.check_action, self.actions), 1):
            game.play(game.rows, np.array([action], np.int64))
            states[number] = game.states[0]
        return Batch(self.setup, states)

    @property
    def own_seat(self) -> int | None:
        """The seat of whoever is likely to be watching; None if several people played.

        Unless the file names `people`, it is the first seat called `Player`, or else the first
        whose name is not that of a built-in agent, or else seat 0.
        """
        if self.people:
            return self.people[0] if len(self.people) == 1 else None
        names = [re.sub(r" #?\d+$", "", name) for name in self.names]
        if NAMELESS_PERSON in names:
            return names.index(NAMELESS_PERSON)
        is_built_in = [_is_built_in(name, self.setup.game) for name in names]
        return is_built_in.index(False) if False in is_built_in else 0

    def viewer(self, seat: int | None = None, all_hands: bool = False) -> Viewer:
        """Whose knowledge to show: that of `seat`, or all, or by default that of `own_seat`.

        Where no hand is private, the default is to follow the seat that is to move.
        """
        if seat is not None and all_hands:
            raise ZenvError("ask for one seat or for all hands, not both")
        if seat is not None:
            return self.setup.check_observer(seat)
        if not self.setup.game.has_private_hands:
            return THE_ACTOR
        return Hands.ALL if all_hands else self.own_seat

    @entry_point
    def view(self, moves: int, seat: int | None = None) -> View:
        """A seat's view after so many moves: by default the actor's, with its own hand."""
        made = check_int("moves", moves, 0, len(self.actions))
        position = replace(self, actions=self.actions[:made]).position()
        return position.view(0, self.setup.check_observer(seat))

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
    def show(
        self,
        start: int = 0,
        stop: int | None = None,
        seconds: float = 0.8,
        *,
        seat: int | None = None,
        all_hands: bool = False,
    ) -> Animation:
        """Up to 1,000 of those frames with captions, for a notebook to step through or play.

        Args:
            seat: Whose private hand to show; by default, that of `own_seat`.
            all_hands: Show every seat's.
        """
        viewer = self.viewer(seat, all_hands)
        total, seconds = len(self.actions), check_float("seconds", seconds, 0.02, 60)
        start = check_int("start", start, 0, total)
        stop = min(check_int("stop", total if stop is None else stop, start, 2**62), total)
        if stop - start >= MAX_FRAMES:
            raise ZenvError(f"that is over {MAX_FRAMES:,} frames: give start and stop")
        dead_end = first_dead_end(replace(self, actions=self.actions[:stop]).positions())
        reader = None if viewer == THE_ACTOR else viewer
        game = replace(self, actions=self.actions[:start]).position()
        frames = [picture_for(viewer, game, self.names)]
        captions = [f"After {start} of {total} moves."]
        for number in range(start + 1, stop + 1):
            action = self.setup.check_action(self.actions[number - 1])
            told_note = tell_note(viewer, game, self.notes[number - 1], self.names)
            steps = play_and_tell(reader, game, action, self.names) + told_note
            sentences = [step.text for step in steps]
            if dead_end and dead_end.move == number:
                sentences.append(dead_end.as_news)
            frames.append(picture_for(viewer, game, self.names))
            captions.append(" ".join([f"Move {number}:", *sentences]))
        if stop == total and (self.epilogue or not len(game.running())):
            ending = self.epilogue or ending_in_words(game, self.names)
            if ending not in captions[-1]:
                captions[-1] += f" {ending}."
        return Animation(frames, captions, seconds)

    def _repr_html_(self) -> str:
        return self.show(0, MAX_FRAMES - 1)._repr_html_()

    def to_json(self) -> str:
        """The file's contents. They include the outcome, so that a changed move is noticed."""
        has_notes = any(note is not None for note in self.notes)
        fields = {
            "format": FORMAT,
            "version": VERSION if has_notes or self.people or self.offender is not None else 1,
            "game": self.setup.game.name,
            "options": self.setup.stored_options,
            "seed": self.seed,
            "slot": self.slot,
            "players": list(self.names),
            **({"people": list(self.people)} if self.people else {}),
            **self.recorded_outcome(),
            "actions": [self.setup.action_names[action] for action in self.actions],
            **({"notes": self.notes} if has_notes else {}),
        }
        file = _ReplayFile.check(fields, "cannot write this replay")
        _check_seats(file, self.setup)
        _check_notes(file)
        lines = (f'  "{key}": {json.dumps(value)}' for key, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the replay as a JSON file. Without `overwrite`, it replaces only another replay."""
        require_writable(path, overwrite, Purpose("a replay", rb'\A\{\s*"format": "zenv-replay"'))
        write(path, self.to_json(), MAX_BYTES)


def outcome(batch: Batch, row: int) -> dict[str, Any]:
    """A game's ending by name, `running` included, and the seats that won."""
    state = batch.states[row]
    winners = np.flatnonzero(state["won"]).tolist()
    return {"ending": batch.setup.endings[state["ending"]], "winners": winners}
