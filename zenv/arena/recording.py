"""Keeping games as replays: all of a match's, or a few from each match of a tournament."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zenv.arena.match import Match
from zenv.arena.played import Played, Round
from zenv.arena.replay import MAX_BYTES, Replay, seat_names
from zenv.engine.batch import Batch
from zenv.errors import ZenvError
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
            if forfeit.error:
                histories[forfeit.game] = by_row[forfeit.game - first][:-1].tolist()
            else:
                histories.pop(forfeit.game, None)
        return dict(sorted(histories.items()))


class Recorder:
    """Writes game n to `game-0000n.json`. With several matches, the name says which one it is."""

    def __init__(
        self, folder: StrPath, matches: Sequence[Match], selection: Selection, overwrite: bool
    ) -> None:
        if selection.first_games > MAX_RECORDED_GAMES:
            raise ZenvError(
                f"record: at most {MAX_RECORDED_GAMES:,} games, not {selection.first_games:,}"
            )
        self.selection = selection
        self._folder = Path(folder)
        self._matches = matches
        self._unwritten: dict[str, Replay] = {}
        self._forfeits: Counter[int] = Counter()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for old in old_replays(self._folder, overwrite):
                old.unlink()
        except OSError as error:
            raise ZenvError(f"record: cannot use the folder {folder}: {error.strerror}") from None

    def start_over(self, matches: Sequence[Match]) -> None:
        """Go on with other matches. Of the games that are not yet written, keep the forfeits."""
        self._matches = matches
        self._unwritten = {
            stem: replay for stem, replay in self._unwritten.items() if "-forfeit-" in stem
        }

    def add(self, played_round: Round) -> None:
        """Hold a round's replays until the next `write`."""
        for number, played in sorted({**played_round.by_match, **played_round.discarded}.items()):
            match = self._matches[number]
            offenders = {forfeit.game: forfeit.agent for forfeit in played.forfeits}
            for game, actions in played.histories.items():
                stem = self._stem(game, number, offenders.get(game))
                if stem:
                    seating = match.seatings[game % len(match.seatings)]
                    names = seat_names([match.agents[agent].name for agent in seating])
                    self._unwritten[stem] = Replay(match.setup, match.seed, game, names, actions)

    def write(self) -> None:
        for stem, replay in self._unwritten.items():
            # Without overwriting, since another process may be recording into the same folder.
            write(self._folder / f"{stem}.json", replay.to_json(), MAX_BYTES, overwrite=False)
        self._unwritten.clear()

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


def old_replays(folder: Path, overwrite: bool) -> list[Path]:
    """The files that recording here would replace. Without `overwrite`, any is an error."""
    found = list(folder.glob("game-*.json"))
    if found and not overwrite:
        raise ZenvError(
            f"record: {folder} already holds replays; name a new folder, or ask with --overwrite"
        )
    return [file for file in found if re.fullmatch(r"game-\d+(-(agent|table)-\d+.*)?", file.stem)]
