"""Keeping games as replays: all of a match's, or a few from each table of a tournament."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zenv.arena.counts import Outcomes
from zenv.arena.match import Match, forfeiters
from zenv.arena.replay import MAX_BYTES, Replay, seat_names
from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.errors import ZenvError
from zenv.support.paths import StrPath
from zenv.support.writing import write

MAX_RECORDED_GAMES = 100_000


class Selection(NamedTuple):
    """Which games to keep."""

    first_games: int
    """So many from the start, at each table."""
    forfeits: int = 0
    """Up to so many of each agent's forfeits. Their files are named after that agent."""

    def may_include(self, table: Match, deals: range) -> bool:
        """Built-in bots never forfeit, and they play far quicker if no move has to be logged."""
        all_built_in = all(table.agents[agent].compiled for agent in table.seatings[0])
        return deals.start < self.first_games or not all_built_in


TOURNAMENT_SAMPLE = Selection(first_games=3, forfeits=10)


class MoveLog:
    """Notes every move in a batch of games."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._moves = [np.empty((2, 0), np.int64)]  # each holds rows, and their actions

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        self._moves.append(np.stack([rows, actions]))

    def histories(self, deals: range, batch: Batch, failed: Container[int]) -> dict[int, list[int]]:
        """The actions of the selected games, by game. A forfeited one ends before the bad move.

        `failed` holds the rows in which an agent reported an error.
        """
        rows, actions = np.hstack(self._moves)
        ends = np.cumsum(np.bincount(rows, minlength=len(deals)))
        by_row = np.split(actions[np.argsort(rows, kind="stable")], ends[:-1])
        first = range(min(self._selection.first_games - deals.start, len(deals)))
        forfeited, histories = set(forfeiters(batch)[0].tolist()), {}
        for row in sorted({*first, *forfeited}):
            moves = by_row[row].tolist()
            was_withdrawn = moves[-1:] == [RESIGN] and row not in failed
            if not (was_withdrawn and self._selection.forfeits):  # that would show no fault
                histories[deals[row]] = moves[:-1] if row in forfeited else moves
        return histories


class Recorder:
    """Writes game n to `game-0000n.json`. With several tables, the name says which one it is."""

    def __init__(
        self, folder: StrPath, tables: Sequence[Match], selection: Selection, overwrite: bool
    ) -> None:
        if (games := selection.first_games) > MAX_RECORDED_GAMES:
            raise ZenvError(f"record: at most {MAX_RECORDED_GAMES:,} games, not {games:,}")
        self.selection, self._folder, self._tables = selection, Path(folder), tables
        self._unwritten: dict[str, Replay] = {}
        self._forfeits: Counter[int] = Counter()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for old in old_replays(self._folder, overwrite):
                old.unlink()
        except OSError as error:
            raise ZenvError(f"record: cannot use the folder {folder}: {error.strerror}") from None

    def start_over(self, tables: Sequence[Match]) -> None:
        """Go on with other tables. Of the games that are not yet written, keep the forfeits."""
        self._tables = tables
        self._unwritten = {k: v for k, v in self._unwritten.items() if "-forfeit-" in k}

    def add_round(self, by_table: Mapping[int, Outcomes], write_now: bool) -> None:
        for number, outcomes in by_table.items():
            table = self._tables[number]
            at_fault = {forfeit.game: forfeit.agent for forfeit in outcomes.forfeits}
            for game, actions in outcomes.histories.items():
                if stem := self._stem(game, number, at_fault.get(game)):
                    seating = table.seatings[game % len(table.seatings)]
                    names = seat_names([table.agents[agent].name for agent in seating])
                    self._unwritten[stem] = Replay(table.setup, table.seed, game, names, actions)
        if write_now:
            self.write()

    def write(self) -> None:
        for stem, replay in self._unwritten.items():
            # Without overwriting, since another process may be recording into the same folder.
            write(self._folder / f"{stem}.json", replay.to_json(), MAX_BYTES, overwrite=False)
        self._unwritten.clear()

    def _stem(self, game: int, table: int, at_fault: int | None) -> str | None:
        """A file's name without its suffix; None if its agent has had its share of forfeits."""
        stem = f"game-{game:05}"
        if not self.selection.forfeits:
            return f"{stem}-agent-{table}" if len(self._tables) > 1 else stem
        if at_fault is None:
            return f"{stem}-table-{table}"
        self._forfeits[at_fault] += 1
        name = re.sub(r"\W+", "_", self._tables[table].agents[at_fault].name)[-40:]
        is_wanted = self._forfeits[at_fault] <= self.selection.forfeits
        return f"{stem}-table-{table}-forfeit-{name}" if is_wanted else None


def old_replays(folder: Path, overwrite: bool) -> list[Path]:
    """The files that recording here would replace. Without `overwrite`, any is an error."""
    found = list(folder.glob("game-*.json"))
    if found and not overwrite:
        raise ZenvError(
            f"record: {folder} already holds replays; name a new folder, or ask with --overwrite"
        )
    return [file for file in found if re.fullmatch(r"game-\d+(-(agent|table)-\d+.*)?", file.stem)]
