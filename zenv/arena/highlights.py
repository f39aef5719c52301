"""A tournament's replays: the first games of each table, and each agent's first forfeits."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path

import numpy as np

from zenv.arena.counts import Piece
from zenv.arena.match import Match, forfeiters
from zenv.arena.recording import make_room
from zenv.arena.replay import MAX_BYTES, Replay, seat_names
from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.support.files import StrPath, write

GAMES_OF_A_TABLE = 3
FORFEITS_OF_AN_AGENT = 10


def may_have_highlights(table: Match, deals: range) -> bool:
    """Built-in bots never forfeit, and play far quicker unwatched."""
    all_built_in = all(table.agents[agent].compiled for agent in table.seatings[0])
    return deals.start < GAMES_OF_A_TABLE or not all_built_in


class MoveLog:
    """Every move in a batch of games."""

    def __init__(self) -> None:
        self._moves = [np.empty((2, 0), np.int64)]

    def on_move(self, batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
        self._moves.append(np.stack([rows, actions]))

    def highlights(
        self, deals: range, batch: Batch, faults: Container[int]
    ) -> dict[int, list[int]]:
        """By game, the actions of a table's first games, and of any forfeits up to the fault."""
        rows, actions = np.hstack(self._moves)
        forfeited, histories = set(forfeiters(batch)[0].tolist()), {}
        for row in sorted({*range(min(GAMES_OF_A_TABLE - deals.start, len(deals))), *forfeited}):
            moves = actions[rows == row].tolist()
            if moves[-1:] != [RESIGN] or row in faults:  # else its bot had been withdrawn
                histories[deals[row]] = moves[:-1] if row in forfeited else moves
        return histories


class Highlights:
    """Nothing is written until the end, since a replay holds the seed."""

    def __init__(self, folder: StrPath, tables: Sequence[Match], overwrite: bool) -> None:
        self._folder, self._tables = Path(folder), tables
        self._replays: dict[str, Replay] = {}
        self._forfeits: Counter[int] = Counter()
        make_room(self._folder, overwrite)

    def add_round(self, pieces: Sequence[Piece]) -> None:
        """Keep what is wanted from one piece of each table."""
        for number, (table, piece) in enumerate(zip(self._tables, pieces, strict=True)):
            culprits = {game: agent for game, agent, _ in piece.faults}
            for game, actions in piece.histories.items():
                stem = f"game-{game:05}-table-{number}"
                if (culprit := culprits.get(game)) is not None:
                    self._forfeits[culprit] += 1
                    if self._forfeits[culprit] > FORFEITS_OF_AN_AGENT:
                        continue
                    stem += "-forfeit-" + re.sub(r"\W+", "_", table.agents[culprit].name)[-40:]
                seating = table.seatings[game % len(table.seatings)]
                names = seat_names([table.agents[agent].name for agent in seating])
                self._replays[stem] = Replay(table.setup, table.seed, game, names, actions)

    def write(self) -> None:
        for stem, replay in self._replays.items():
            write(self._folder / f"{stem}.json", replay.to_json(), MAX_BYTES, overwrite=False)
