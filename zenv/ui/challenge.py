"""Today's Challenge: one attempt a day for each player, stored move by move in SQLite.

Nothing is held in memory, so any number of tabs, terminals and servers can share a store.
"""

import datetime
import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from zenv.arena.replay import Replay, ending_in_words, outcome
from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.chance import daily_deal
from zenv.engine.lineup import Lineup
from zenv.engine.narration import Step
from zenv.engine.setup import Setup, setup_without_files
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.support.paths import StrPath
from zenv.ui.live import LiveGame

_ONE_DAY = datetime.timedelta(days=1)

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


@dataclass(frozen=True)
class Attempt:
    day: datetime.date
    """The day on which it began."""
    moves: int
    ending: str | None
    """None while it is unfinished."""
    won: bool


@dataclass(frozen=True)
class Standing:
    today: datetime.date
    day_to_play: datetime.date
    """Today, unless midnight interrupted yesterday's attempt."""
    streak: int
    """Consecutive days won. An unfinished or unplayed `day_to_play` does not break it."""
    best_streak: int
    history: list[Attempt]
    """The latest first."""


def has_closed(day: datetime.date, today: datetime.date) -> bool:
    """Whether it is too late to finish the attempt of `day`, which is allowed until the next."""
    return today - day > _ONE_DAY


def standing(attempts: Iterable[Attempt], today: datetime.date) -> Standing:
    """Work out a player's streaks, and which day they play next, from all their attempts."""
    by_day = {attempt.day: attempt for attempt in attempts}
    won = {day for day, attempt in by_day.items() if attempt.won}
    day, yesterday = today, by_day.get(today - _ONE_DAY)
    if today not in by_day and yesterday and yesterday.moves and not yesterday.ending:
        day = yesterday.day
    decided = day in by_day and by_day[day].ending is not None
    return Standing(
        today=today,
        day_to_play=day,
        streak=_streak_ending_on(day if decided else day - _ONE_DAY, won),
        best_streak=max(
            (_streak_ending_on(d, won) for d in won if d + _ONE_DAY not in won), default=0
        ),
        history=[by_day[day] for day in sorted(by_day, reverse=True)],
    )


def _streak_ending_on(day: datetime.date, won: Collection[datetime.date]) -> int:
    length = 0
    while day - length * _ONE_DAY in won:
        length += 1
    return length


def data_folder(chosen: StrPath | None = None) -> Path:
    return Path(platformdirs.user_data_dir("zenv") if chosen is None else chosen)


class ChallengeStore:
    def __init__(
        self,
        folder: StrPath | None = None,
        today: Callable[[], datetime.date] = datetime.date.today,
    ) -> None:
        self.path, self.today = data_folder(folder) / FILE_NAME, today
        with self._transaction() as database:
            self._prepare(database)

    def begin(self, player: str, game: Game) -> datetime.date:
        """Return the day to play, creating its attempt if need be. See `Standing.day_to_play`."""
        today, options = self.today(), json.dumps(Setup(game).stored_options)
        with self._transaction() as database:
            day = standing(self._attempts(database, player, game), today).day_to_play
            database.execute(
                "INSERT OR IGNORE INTO attempts (player, game, day, options) VALUES (?, ?, ?, ?)",
                (player, game.name, day.isoformat(), options),
            )
        return day

    def resume(self, player: str, game: Game, day: datetime.date) -> LiveGame:
        with self._transaction() as database:
            replay = self._load(database, player, game, day)
        return LiveGame(replay)

    def play(
        self, player: str, game: Game, day: datetime.date, at: int, action: int | str
    ) -> tuple[LiveGame, list[Step]]:
        """Make a move and store it, provided that exactly `at` moves were made before."""
        with self._transaction() as database:
            live = LiveGame(self._load(database, player, game, day), retold=0)
            live.require_position(at)
            if has_closed(day, self.today()):
                raise ClosedError(f"the challenge of {day} had to be finished by the next day")
            steps = live.play(action)
            result = live.result() or {"ending": None, "winners": []}
            progress = json.dumps(live.actions), result["ending"], bool(result["winners"])
            database.execute(
                f"UPDATE attempts SET actions = ?, ending = ?, won = ? WHERE {_ONE_ATTEMPT}",
                (*progress, player, game.name, day.isoformat()),
            )
        return live, steps

    def standing(self, player: str, game: Game) -> Standing:
        with self._transaction() as database:
            return standing(self._attempts(database, player, game), self.today())

    def would_spoil(self, player: str, replay: Replay) -> bool:
        """Whether a replay shows the cards of a challenge that the player has yet to finish."""
        todays_seed, slot = daily_deal(self.today())
        if replay.slot != slot:
            return False
        for attempt in self.standing(player, replay.setup.game).history:
            if daily_deal(attempt.day)[0] == replay.seed:
                return attempt.ending is None and not has_closed(attempt.day, self.today())
        return replay.seed >= todays_seed  # daily seeds grow with the date

    @staticmethod
    def _attempts(database: sqlite3.Connection, player: str, game: Game) -> list[Attempt]:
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
    def _load(database: sqlite3.Connection, player: str, game: Game, day: datetime.date) -> Replay:
        """An attempt's moves so far, as a replay."""
        row = database.execute(
            f"SELECT options, actions, won FROM attempts WHERE {_ONE_ATTEMPT}",
            (player, game.name, day.isoformat()),
        ).fetchone()
        if row is None:
            raise NoAttemptError(f"you did not begin the challenge of {day}")
        options, actions, won = row
        setup = setup_without_files(game, json.loads(options))
        replay = replace(deal_of(setup, day), actions=json.loads(actions))
        return replay.recorded_as_won() if won else replay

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


def deal_of(setup: Setup, day: datetime.date) -> Replay:
    """That day's game, as a replay with no moves yet."""
    return Replay(setup, *daily_deal(day), ["Player"] * setup.players)


@dataclass(frozen=True)
class Rival:
    """How an agent did on a day's deal."""

    name: str
    won: bool
    ending: str
    moves: int


def summary(game: Game, result: Attempt | Rival, today: datetime.date) -> str:
    """How an attempt went, in a few words."""
    if result.ending is not None:
        return "Won" if result.won else ending_in_words(game, result.ending, False)
    closed = isinstance(result, Attempt) and has_closed(result.day, today)
    return "Not finished in time" if closed else "Unfinished"


def rival(agent: Agent, day: datetime.date) -> Rival:
    """Let an agent play that day's deal to its end."""
    batch = Batch.dealt(agent.setup, deal_of(agent.setup, day).key)
    Lineup([agent]).play_out(batch)
    result, moves = outcome(batch, 0), int(batch.states["decisions"][0])
    return Rival(agent.name, bool(result["winners"]), result["ending"], moves)
