"""Keeping games as replays: all of a match's, or a few from each match of a tournament."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from zenv.arena.calls.fingerprints import fingerprint
from zenv.arena.calls.journal import JOURNAL_FILE, Journal, Status, has_answers, read_heading
from zenv.arena.calls.transcript import Transcript, is_costly
from zenv.arena.match import Match
from zenv.arena.played import Played, Round
from zenv.arena.replay import MAX_BYTES, Replay, seat_names
from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.errors import ZenvError, ZenvWarning
from zenv.players.agent import Agent
from zenv.players.answers import GaveUp
from zenv.support.paths import StrPath
from zenv.support.writing import write

MAX_RECORDED_GAMES = 100_000


class Selection(NamedTuple):
    """Which games to keep."""

    first_games: int
    """So many from the start of each match."""
    forfeits: int = 0
    """Up to so many of each agent's forfeits. Their files are named after that agent."""

    def may_include(self, match: Match, deals: range) -> bool:
        """Built-in bots never forfeit, and they play far quicker if no move has to be logged."""
        are_all_built_in = all(match.agents[agent].compiled for agent in match.present)
        return deals.start < self.first_games or not are_all_built_in


TOURNAMENT_SAMPLE = Selection(first_games=3, forfeits=10)


class MoveLog:
    """Notes every move in a batch of games."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._moves = [np.empty((2, 0), np.int64)]  # each holds rows, and their actions

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        self._moves.append(np.stack([rows, actions]))

    def histories(self, played: Played) -> dict[int, list[int]]:
        """The actions of the selected games, by game.

        A forfeited game ends before the bad move. One that was resigned for no fault is left out.
        """
        rows, actions = np.hstack(self._moves)
        ends = np.cumsum(np.bincount(rows, minlength=len(played.deals)))
        by_row = np.split(actions[np.argsort(rows, kind="stable")], ends[:-1])
        first = played.deals.start
        selected = range(first, min(self._selection.first_games, played.deals.stop))
        histories = {game: by_row[game - first].tolist() for game in selected}
        for forfeit in played.forfeits:
            *before, last = by_row[forfeit.game - first].tolist()
            if forfeit.error or last != RESIGN:
                histories[forfeit.game] = before
            else:
                histories.pop(forfeit.game, None)
        return dict(sorted(histories.items()))


class Recording(NamedTuple):
    """A user's arguments `record`, `overwrite` and `resume`."""

    folder: StrPath | None
    overwrite: bool = False
    resume: bool = False

    def check(self) -> None:
        """Refuse what is in the way, before any work."""
        if self.resume and (self.folder is None or self.overwrite):
            raise ZenvError("resume goes on from the folder in record, and without overwrite")
        if self.folder is None or self.overwrite or self.stored_heading():
            return
        folder = Path(self.folder)
        if has_answers(folder) or any(folder.glob("game-*.json")):
            can_resume = (folder / JOURNAL_FILE).exists()
            remedy = "go on with --resume, " if can_resume else ""
            raise ZenvError(
                f"record: {folder} already holds replays; {remedy}name a new folder, or ask with "
                "--overwrite"
            )

    def stored_heading(self) -> dict[str, Any] | None:
        """Which match is to be resumed; None if there is none."""
        return read_heading(Path(self.folder)) if self.resume and self.folder else None


class Recorder:
    """Writes game n to `game-0000n.json`. With several matches, the name says which one it is.

    It also keeps the journal. Use it as a context manager.
    """

    def __init__(
        self, recording: Recording, matches: Sequence[Match], selection: Selection
    ) -> None:
        if selection.first_games > MAX_RECORDED_GAMES:
            raise ZenvError(
                f"record: at most {MAX_RECORDED_GAMES:,} games, not {selection.first_games:,}"
            )
        self.selection = selection
        self._folder = Path(recording.folder or "")
        self._matches = matches
        self._unwritten: dict[str, Replay] = {}
        self._forfeits: Counter[int] = Counter()
        self.is_unfinished = False
        """Whether calls have failed, or the games were stopped early."""
        agents = {agent.name: agent for match in matches for agent in match.agents}
        self._fingerprints = {
            name: fingerprint(agent) for name, agent in agents.items() if is_costly(agent)
        }
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._journal = Journal(self._folder)
            with ExitStack() as on_failure:
                on_failure.callback(self._journal.close)
                self.transcript = self._open(recording)
                self._journal.note(Status(self._fingerprints, finished=False))
                on_failure.pop_all()
        except OSError as error:
            cause = error.strerror
            raise ZenvError(f"record: cannot use the folder {self._folder}: {cause}") from None

    def _open(self, recording: Recording) -> Transcript:
        recording.check()
        first = self._matches[0]
        heading = {
            "kind": "tournament" if self.selection.forfeits else "match",
            "game": first.setup.game.name,
            "options": first.setup.stored_options,
            "seed": first.seed,
            "agents": [list(names) for names in _names_of_lineups(self._matches)],
            "tables": len(self._matches),
        }
        if recording.stored_heading():
            saved = self._journal.resume(heading)
            if saved and self._journal.earlier_status:
                self._check_unchanged(self._journal.earlier_status)
            for file in self._folder.glob("game-*-forfeit-*.json"):  # those games are played again
                file.unlink()
            return Transcript(self._journal, saved)
        for file in self._folder.glob("game-*.json"):
            if re.fullmatch(r"game-\d+(-(agent|table)-\d+.*)?", file.stem):
                file.unlink()
        self._journal.begin(heading)
        return Transcript(self._journal)

    def _check_unchanged(self, earlier: Status) -> None:
        """An agent may be mended after a match has failed, but not be swapped in a finished one."""
        for name, now in self._fingerprints.items():
            if earlier.fingerprints.get(name, now) == now:
                continue
            change = f"{name} has changed since its moves in {self._folder} were recorded"
            if earlier.finished:
                raise ZenvError(f"{change}: name a new folder, or start again with --overwrite")
            message = f"{change}. They still count; if it now plays differently, name a new folder"
            warnings.warn(message, ZenvWarning, stacklevel=6)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with closing(self._journal):
            if error is None and not self.is_unfinished:
                self._journal.note(Status(self._fingerprints, finished=True))
            self.write()

    def start_over(self, matches: Sequence[Match]) -> None:
        """Go on with other matches. Of the games that are not yet written, keep the forfeits."""
        self._matches = matches
        self.transcript.start_over()
        self._unwritten = {
            stem: replay for stem, replay in self._unwritten.items() if "-forfeit-" in stem
        }

    def add(self, played_round: Round) -> None:
        """Hold a round's replays until the next `write`."""
        for number, played in sorted({**played_round.by_match, **played_round.discarded}.items()):
            match = self._matches[number]
            offenders = {forfeit.game: forfeit.agent for forfeit in played.forfeits}
            self.is_unfinished |= any(
                each.error and not isinstance(each.error, GaveUp) for each in played.forfeits
            )
            for game, actions in played.histories.items():
                stem = self._stem(game, number, offenders.get(game))
                if stem:
                    seating = match.seatings[game % len(match.seatings)]
                    names = seat_names([match.agents[agent].name for agent in seating])
                    notes = played.notes.get(game, {})
                    self._unwritten[stem] = Replay(
                        match.setup,
                        match.seed,
                        game,
                        names,
                        actions,
                        notes=[notes.get(move) for move in range(len(actions))],
                        forfeited_after=len(actions) if game in offenders else None,
                    )

    def write(self) -> None:
        self._journal.sync()
        while self._unwritten:
            stem, replay = self._unwritten.popitem()
            path = self._folder / f"{stem}.json"
            text = replay.to_json()
            if not path.exists() or path.read_bytes() != text.encode():  # as after resuming
                write(path, text, MAX_BYTES)

    def _stem(self, game: int, match: int, offender: int | None) -> str | None:
        """A file's name without its suffix; None if the offender has had its share of replays."""
        stem = f"game-{game:05}"
        if not self.selection.forfeits:
            return f"{stem}-agent-{match}" if len(self._matches) > 1 else stem
        if offender is None:
            return f"{stem}-table-{match}"
        self._forfeits[offender] += 1
        if self._forfeits[offender] > self.selection.forfeits:
            return None
        name = re.sub(r"\W+", "_", self._matches[match].agents[offender].name)[-40:]
        return f"{stem}-table-{match}-forfeit-{name}"


def _identity(agent: Agent) -> str:
    """Its name; and what it was loaded from, if a label hides that."""
    is_labelled = isinstance(agent.source, str) and agent.source != agent.name
    return f"{agent.name} ({agent.source})" if is_labelled else agent.name


def _names_of_lineups(matches: Sequence[Match]) -> list[tuple[str, ...]]:
    """Each list of agents that some match has, by their names."""
    return list(dict.fromkeys(tuple(map(_identity, match.agents)) for match in matches))
