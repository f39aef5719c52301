"""Keeping each of a match's games as a replay."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zenv.arena.match import Match, OnMove, forfeiters
from zenv.arena.replay import MAX_BYTES, Replay, seat_names
from zenv.engine.batch import Batch
from zenv.engine.kernels import RESIGN
from zenv.errors import AgentError, ZenvError
from zenv.support.files import StrPath, write

MAX_RECORDED_GAMES = 100_000


class Recorder:
    """Writes game n to `game-0000n.json`, or to `game-0000n-agent-k.json` for the k-th match."""

    def __init__(
        self, folder: StrPath, matches: Sequence[Match], games: int, overwrite: bool
    ) -> None:
        if games > MAX_RECORDED_GAMES:
            raise ZenvError(f"record: at most {MAX_RECORDED_GAMES:,} games, not {games:,}")
        self.folder, self.matches = Path(folder), matches
        make_room(self.folder, overwrite)

    def play(
        self, match: Match, games: range, threads: int = 1, *, on_move: Sequence[OnMove] = ()
    ) -> Batch:
        """Like `Match.play`, and with the same result."""
        histories: list[list[int]] = [[] for _ in games]

        def note(batch: Batch, rows: np.ndarray, actions: np.ndarray) -> None:
            for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
                histories[row] += [] if action == RESIGN else [action]

        batch = match.play(games, threads, on_move=[note, *on_move])
        for row, agent in zip(*forfeiters(batch), strict=True):
            if len(histories[row]) == batch.states["decisions"][row]:  # else it ends at the fault
                name = match.agents[agent].name
                raise AgentError(f"{name} played an illegal action, which a replay cannot hold")
        place = next(k for k, other in enumerate(self.matches) if other is match)
        suffix = f"-agent-{place}" if len(self.matches) > 1 else ""
        for number, actions in zip(games, histories, strict=True):
            seating = match.seatings[number % len(match.seatings)]
            names = seat_names([match.agents[agent].name for agent in seating])
            replay = Replay(match.setup, match.seed, number, names, actions)
            path = self.folder / f"game-{number:05}{suffix}.json"
            write(path, replay.to_json(), MAX_BYTES, overwrite=False)  # another match may be here
        return batch


def make_room(folder: Path, overwrite: bool) -> None:
    """Make the folder, or delete the replays in it if that is allowed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for old in old_replays(folder, overwrite):
            old.unlink()
    except OSError as error:
        raise ZenvError(f"record: cannot use the folder {folder}: {error.strerror}") from None


def old_replays(folder: Path, overwrite: bool) -> list[Path]:
    """What recording into this folder would replace, which is an error unless it was asked for."""
    found = list(folder.glob("game-*.json"))
    if found and not overwrite:
        raise ZenvError(
            f"record: {folder} already holds replays; name a new folder, or ask with --overwrite"
        )
    return [file for file in found if re.fullmatch(r"game-\d+(-(agent|table)-\d+.*)?", file.stem)]
