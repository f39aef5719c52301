"""Playing a match's games a move at a time, and keeping each as a replay."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zenv.arena.match import Match
from zenv.arena.replay import Replay, seat_names
from zenv.engine.batch import Batch
from zenv.errors import ZenvError
from zenv.files import StrPath

MAX_RECORDED_GAMES = 100_000


class Recorder:
    """Writes game n to `game-0000n.json`, or to `game-0000n-agent-k.json` for the k-th match."""

    def __init__(self, folder: StrPath, matches: Sequence[Match], games: int) -> None:
        if games > MAX_RECORDED_GAMES:
            raise ZenvError(f"record: at most {MAX_RECORDED_GAMES:,} games, not {games:,}")
        self.folder, self.matches = Path(folder), matches
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ZenvError(f"record: cannot make the folder {folder}: {error.strerror}") from None
        if any(self.folder.glob("game-*.json")):
            raise ZenvError(f"record: {folder} already holds replays; name a new folder")

    def play(self, match: Match, games: range, threads: int = 1) -> Batch:
        """Like `Match.play`, and with the same result."""
        batch = match.deal(games, threads)
        histories = _play_out(match, batch)
        place = next(k for k, other in enumerate(self.matches) if other is match)
        suffix = f"-agent-{place}" if len(self.matches) > 1 else ""
        for number, actions in zip(games, histories, strict=True):
            seating = match.seatings[number % len(match.seatings)]
            names = seat_names([match.agents[agent].name for agent in seating])
            replay = Replay(match.setup, match.seed, number, names, actions)
            replay.save(self.folder / f"game-{number:05}{suffix}.json")
        return batch


def _play_out(match: Match, batch: Batch) -> list[list[int]]:
    """Finish every game, and return its actions. Bots are asked too, to hear what they play."""
    agents = [agent.fresh() for agent in match.agents]
    histories: list[list[int]] = [[] for _ in batch.rows]
    while len(rows := batch.running()):
        waited_on = batch.states["agent"][rows, batch.states["actor"][rows]]
        for number in np.unique(waited_on):
            theirs = rows[waited_on == number]
            actions = agents[number].choose(batch, theirs)
            batch.play(theirs, actions)
            for row, action in zip(theirs.tolist(), actions.tolist(), strict=True):
                histories[row].append(action)
    for agent in agents:
        agent.finish(batch, batch.rows)
    return histories
