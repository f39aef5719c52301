"""The attempts at Today's Challenge, stored move by move in SQLite.

Nothing is held in memory, so any number of tabs, terminals and servers can share a store.
"""

import datetime
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import platformdirs

from zenv.arena.ending_words import GIVEN_UP
from zenv.arena.replay import Replay
from zenv.engine import Game
from zenv.engine.chance import daily_deal
from zenv.engine.narration import Step
from zenv.engine.setup import Setup, setup_without_files
from zenv.errors import ZenvError
from zenv.support.paths import StrPath
from zenv.ui.challenge import Attempt, Standing, deal_of, has_closed, standing
from zenv.ui.live import LOG_LENGTH, LiveGame

FILE_NAME = "challenge.sqlite"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"zenv")

_SCHEMA = """
CREATE TABLE attempts (
    player TEXT NOT NULL,
    game TEXT NOT NULL,
    day TEXT NOT NULL,
    options TEXT NOT NULL,
    actions TEXT NOT NULL DEFAULT '[]',
    ending TEXT,
    won INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (player, game, day)
)
"""
_ONE_ATTEMPT = "player = ? AND game = ? AND day = ?"


class StoreError(ZenvError):
    """The database cannot be read or written."""


class NoAttemptError(ZenvError):
    """The player did not begin that day's challenge."""


class ClosedError(ZenvError):
    """The time to finish an attempt has passed."""


def data_folder(chosen: StrPath | None = None) -> Path:
    """The folder for the database and replays: the chosen one, or else the user's data folder."""
    return Path(platformdirs.user_data_dir("zenv") if chosen is None else chosen)


class ChallengeStore:
    def __init__(
        self,
        folder: StrPath | None = None,
        today: Callable[[], datetime.date] = datetime.date.today,
    ) -> None:
        self.path = data_folder(folder) / FILE_NAME
        self.today = today
        with self._transaction() as database:
            self._prepare(database)

    def begin(self, player: str, game: Game) -> datetime.date:
        """Return the day to play, creating its attempt if need be. See `Standing.day_to_play`."""
        today = self.today()
        options = json.dumps(Setup(game).stored_options)
        with self._transaction() as database:
            day = standing(self._attempts(database, player, game), today).day_to_play
            database.execute(
                "INSERT OR IGNORE INTO attempts (player, game, day, options) VALUES (?, ?, ?, ?)",
                (player, game.name, day.isoformat(), options),
            )
        return day

    def resume(self, player: str, game: Game, day: datetime.date) -> LiveGame:
        """The player's attempt of that day, at the position where it stands."""
        with self._transaction() as database:
            return self._load(database, player, game, day, retold=LOG_LENGTH)

    def play(
        self, player: str, game: Game, day: datetime.date, at: int, action: int | str
    ) -> tuple[LiveGame, list[Step]]:
        """Make a move and store it, provided that exactly `at` moves were made before.

        Returns the game after the move, and the move's lines of the log.
        """
        with self._changing(player, game, day, at) as live:
            steps = live.play(action)
        return live, steps

    def give_up(self, player: str, game: Game, day: datetime.date, at: int) -> LiveGame:
        """End an attempt that can no longer be won, as lost. Returns the finished game."""
        with self._changing(player, game, day, at) as live:
            live.give_up()
        return live

    @contextmanager
    def _changing(self, player: str, game: Game, day: datetime.date, at: int) -> Iterator[LiveGame]:
        """An open attempt that is at move `at`. What is done to it is stored afterwards."""
        with self._transaction() as database:
            live = self._load(database, player, game, day, retold=0)
            live.require_position(at)
            if has_closed(day, self.today()):
                raise ClosedError(f"the challenge of {day} had to be finished by the next day")
            yield live
            result = live.result()
            ending = result["ending"] if result else None
            won = bool(result and result["winners"])
            database.execute(
                f"UPDATE attempts SET actions = ?, ending = ?, won = ? WHERE {_ONE_ATTEMPT}",
                (json.dumps(live.actions), ending, won, player, game.name, day.isoformat()),
            )

    def standing(self, player: str, game: Game) -> Standing:
        with self._transaction() as database:
            return standing(self._attempts(database, player, game), self.today())

    def would_spoil(self, player: str, replay: Replay) -> bool:
        """Whether a replay shows the cards of a challenge that the player has yet to finish."""
        todays_seed, daily_slot = daily_deal(self.today())
        if replay.slot != daily_slot:
            return False
        for attempt in self.standing(player, replay.setup.game).history:
            attempts_seed, _ = daily_deal(attempt.day)
            if attempts_seed == replay.seed:
                return attempt.ending is None and not has_closed(attempt.day, self.today())
        return replay.seed >= todays_seed  # today's or a later day's: seeds grow with the date

    @staticmethod
    def _attempts(database: sqlite3.Connection, player: str, game: Game) -> list[Attempt]:
        """All of a player's attempts at one game, in no particular order."""
        rows = database.execute(
            "SELECT day, json_array_length(actions), ending, won FROM attempts"
            " WHERE player = ? AND game = ?",
            (player, game.name),
        )
        return [
            Attempt(datetime.date.fromisoformat(day), moves, ending, bool(won))
            for day, moves, ending, won in rows
        ]

    @staticmethod
    def _load(
        database: sqlite3.Connection, player: str, game: Game, day: datetime.date, retold: int
    ) -> LiveGame:
        """An attempt as it stands, with its last `retold` moves in the log."""
        row = database.execute(
            f"SELECT options, actions, ending, won FROM attempts WHERE {_ONE_ATTEMPT}",
            (player, game.name, day.isoformat()),
        ).fetchone()
        if row is None:
            raise NoAttemptError(f"you did not begin the challenge of {day}")
        options, actions, ending, won = row
        setup = setup_without_files(game, json.loads(options))
        replay = replace(deal_of(setup, day), actions=json.loads(actions))
        live = LiveGame(replay.recorded_as_won() if won else replay, retold=retold)
        if ending == GIVEN_UP:
            live.give_up()
        return live

    def _prepare(self, database: sqlite3.Connection) -> None:
        """Create the schema in an empty database, or check that an existing one is readable."""
        (owner,) = database.execute("PRAGMA application_id").fetchone()
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {VERSION}")
        elif owner != APPLICATION_ID:
            raise StoreError(f"{self.path} is not zenv's; choose another folder with --data")
        elif version > VERSION:
            raise StoreError(f"{self.path} has format version {version}; upgrade zenv")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A transaction that takes the write lock at once, so concurrent moves are serialised."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=10, isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE")
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", error)
            raise StoreError(f"cannot use {self.path}: {cause}; see --data") from None
