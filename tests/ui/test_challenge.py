import contextlib
import datetime
import shutil
import sqlite3
from pathlib import Path

import pytest

from tests.ui.days import day_that_is, moves_of
from zenv import ZenvError
from zenv.engine.setup import Setup
from zenv.games.village import GAME
from zenv.ui.challenge_store import FILE_NAME, ChallengeStore

SAMPLE = Path(__file__).parents[1] / "samples" / "challenge-v1.sqlite"


def test_the_streak_over_won_missed_and_lost_days(tmp_path):
    diary = ["won", "won", None, "won", "lost"]
    first, seen = day_that_is(*diary), []
    for age, result in enumerate(diary):
        today = first + datetime.timedelta(age)
        store = ChallengeStore(tmp_path, lambda today=today: today)
        if result:
            day = store.begin("me", GAME)
            for at, action in enumerate(moves_of(day)):
                store.play("me", GAME, day, at, action)
        seen.append(store.standing("me", GAME))
    assert [standing.streak for standing in seen] == [1, 2, 2, 1, 0]
    assert seen[-1].best_streak == 2
    assert [attempt.won for attempt in seen[-1].history] == [False, True, True, True]
    assert store.standing("somebody else", GAME).history == []


def test_a_store_of_version_1_is_resumed(tmp_path):
    shutil.copy(SAMPLE, tmp_path / FILE_NAME)
    store = ChallengeStore(tmp_path, lambda: datetime.date(2027, 2, 1))
    unfinished, finished = store.standing("terminal", GAME).history
    assert store.resume("terminal", GAME, finished.day).result()["ending"] == finished.ending
    live = store.resume("terminal", GAME, store.begin("terminal", GAME))
    assert (len(live.actions), unfinished.moves, live.over) == (5, 5, False)
    assert live.setup == Setup(GAME)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 2", "upgrade zenv"),
        ("PRAGMA application_id = 7", "is not zenv's"),
        (None, "file is not a database"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(tmp_path, statement, cause):
    path = Path(shutil.copy(SAMPLE, tmp_path / FILE_NAME))
    if statement:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    else:
        path.write_text("my notes\n" * 100)
    before = path.read_bytes()
    with pytest.raises(ZenvError, match=cause):
        ChallengeStore(tmp_path)
    assert path.read_bytes() == before
