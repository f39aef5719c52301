import datetime

import pytest

from zenv.ui.challenge import Attempt, standing

TODAY = datetime.date(2028, 3, 1)
MARKS = {"W": (9, "won", True), "L": (9, "overflow", False), "u": (3, None, False)}
MARKS["o"] = (0, None, False)


@pytest.mark.parametrize(
    ("days", "streak", "best", "days_back"),
    [
        (".", 0, 0, 0),
        ("WWW", 3, 3, 0),
        ("WW.", 2, 2, 0),
        ("WWu", 2, 2, 0),
        ("WWL", 0, 2, 0),
        ("WW..", 0, 2, 0),
        ("WW.W", 1, 2, 0),
        ("WWLW.", 1, 2, 0),
        ("WWu.", 2, 2, 1),
        ("WWo.", 0, 2, 0),
        ("WWu..", 0, 2, 0),
    ],
)
def test_streaks_count_consecutive_days_won(days, streak, best, days_back):
    """A letter a day, up to today: Won, Lost, unfinished, only opened, or a dot for missed."""
    attempts = [
        Attempt(TODAY - datetime.timedelta(age), *MARKS[mark])
        for age, mark in enumerate(reversed(days))
        if mark != "."
    ]
    found = standing(attempts, TODAY)
    assert (found.streak, found.best_streak) == (streak, best)
    assert (TODAY - found.day_to_play).days == days_back
