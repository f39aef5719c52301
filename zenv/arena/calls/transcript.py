"""The answers that agents have given in each game, so that playing it again asks nobody."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from zenv.arena.calls.journal import Entry, GameId, Journal
from zenv.arena.match import Match
from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.engine.lineup import OnFault
from zenv.errors import AgentError, ZenvError
from zenv.players.agent import Agent
from zenv.players.answers import Answer, GaveUp


def is_costly(agent: Agent) -> bool:
    """Whether its answers are worth keeping. Our own bots and networks are quick to ask."""
    return not agent.thread_safe


def checksum(batch: Batch, row: int) -> int:
    """Of a game's own fields. Those before them differ with the batch that it is played in."""
    _, offset = batch.states.dtype.fields["legal"]  # type: ignore[index, misc]
    return zlib.crc32(batch.states[row : row + 1].tobytes()[offset:])


def require_fit(batch: Batch, rows: np.ndarray, entries: Sequence[Entry]) -> None:
    """Refuse a journal's entries unless they were given in these very positions, and are legal."""
    masks = batch.masks(rows)
    for row, mask, entry in zip(rows.tolist(), masks, entries, strict=True):
        is_legal = entry.action == RESIGN or (0 <= entry.action < len(mask) and mask[entry.action])
        if not is_legal or entry.position != checksum(batch, row):
            raise ZenvError(
                "resume: a recorded move does not fit its game. Has another agent changed since?"
            )


class GameTranscript:
    """The costly agents' answers in one game."""

    def __init__(
        self, game: GameId, entries: dict[int, Entry], journal: Journal | None, saves_at_end: bool
    ) -> None:
        """`saves_at_end` is for agents with a memory, which part of a game would not restore."""
        self.entries = entries
        self.error: AgentError | None = None
        self._has_failed = False  # which is not saved, so that a resumed match tries again
        self._game = game
        self._journal = journal
        self._saves_at_end = saves_at_end
        self._is_new = not entries
        self.is_from_file = bool(entries)

    def add(self, batch: Batch, row: int, answer: Answer, stream: int | None = None) -> None:
        """Keep the answer to the position in that row."""
        position = checksum(batch, row) if self._journal else 0
        decision = batch.states["decisions"].item(row)
        action, note, error = answer
        entry = self.entries[decision] = Entry(decision, position, action, note, stream)
        if entry.action == RESIGN and not isinstance(error, GaveUp):
            self._has_failed = True
            self.error = error
        elif self._journal and not self._saves_at_end:
            self._journal.append(self._game, [entry])

    def end(self) -> None:
        is_worth_saving = self._is_new and self.entries and not self._has_failed
        if self._journal and self._saves_at_end and is_worth_saving:
            self._journal.append(self._game, list(self.entries.values()))
        self._is_new = False

    @property
    def notes(self) -> dict[int, str]:
        return {key: entry.note for key, entry in self.entries.items() if entry.note is not None}


class Transcript:
    """Holds a game's transcript from when it is first asked for, until it is taken."""

    def __init__(
        self, journal: Journal | None = None, saved: Mapping[GameId, dict[int, Entry]] | None = None
    ) -> None:
        self._journal = journal
        self._saved = dict(saved or {})
        self._games: dict[GameId, GameTranscript] = {}

    def of(self, number: int, match: Match, game: int) -> GameTranscript:
        """That of a game of `match`, whose number this is."""
        key = _match_id(number, match), game
        if key not in self._games:
            entries = self._saved.pop(key, {})
            self._games[key] = GameTranscript(key, entries, self._journal, match.has_memory)
        return self._games[key]

    def take(self, number: int, match: Match, deals: range) -> list[GameTranscript]:
        """Those of some games, which this then forgets."""
        games = [self.of(number, match, game) for game in deals]
        for game in deals:
            del self._games[_match_id(number, match), game]
        return games

    def start_over(self) -> None:
        """Forget the games in play."""
        self._games.clear()


def _match_id(number: int, match: Match) -> str:
    """A tournament that seats its agents again gives the same numbers to other matches."""
    return f"{number}-{match.seating_digest}"


class TranscribedAgent(Agent):
    """Asks another agent only for the answers that the transcripts lack, and adds them there."""

    def __init__(
        self, agent: Agent, games: Sequence[GameTranscript], errors: dict[int, AgentError]
    ) -> None:
        """`games` has a transcript for each row. `errors` gets why any game was forfeited."""
        super().__init__(agent.name, agent.setup)
        self._agent = agent
        self._games = games
        self._errors = errors
        self.calls = 0
        """How many answers it has given, new or not."""

    def fresh(self) -> Self:
        """Itself, since it is made for one batch. So its maker can read `calls` afterwards."""
        self._agent = self._agent.fresh()
        return self

    def finish(self, batch: Batch, rows: np.ndarray) -> None:
        self._agent.finish(batch, rows)

    def choose(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None = None) -> np.ndarray:
        games = [self._games[row] for row in rows.tolist()]
        decisions = batch.states["decisions"][rows].tolist()
        by_game = list(zip(games, decisions, strict=True))
        is_unknown = [decision not in game.entries for game, decision in by_game]
        if any(is_unknown):
            self._ask(batch, rows[is_unknown], on_fault)

        entries = [game.entries[decision] for game, decision in by_game]
        if any(game.is_from_file for game in games):
            require_fit(batch, rows, entries)
        for row, entry in zip(rows.tolist(), entries, strict=True):
            if entry.stream is not None:
                batch.states["bot_stream"][row] = entry.stream
            if entry.action == RESIGN:
                self._note_forfeit(row, entry.note)
        self.calls += len(rows)
        return np.array([entry.action for entry in entries], np.int64)

    def _ask(self, batch: Batch, rows: np.ndarray, on_fault: OnFault | None) -> None:
        errors: dict[int, AgentError] = {}
        streams = batch.states["bot_stream"]
        streams_before = streams[rows].tolist()
        actions = self._agent.choose(batch, rows, errors.__setitem__ if on_fault else None)
        notes = self._agent.latest_notes()
        for row, action, before in zip(
            rows.tolist(), actions.tolist(), streams_before, strict=True
        ):
            stream = None if streams.item(row) == before else streams.item(row)
            self._games[row].add(
                batch, row, Answer(action, notes.get(row), errors.get(row)), stream
            )

    def _note_forfeit(self, row: int, note: str | None) -> None:
        error = self._games[row].error or (None if note is None else GaveUp.of(self.name, note))
        if error:
            self._errors[row] = error
