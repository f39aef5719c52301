"""Where a player stands in Today's Challenge."""

import datetime
from collections.abc import Collection, Iterable
from dataclasses import dataclass

_ONE_DAY = datetime.timedelta(days=1)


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
    """Consecutive days won. The day to play breaks it only by being lost."""
    best_streak: int
    history: list[Attempt]
    """The latest first."""


def has_closed(day: datetime.date, today: datetime.date) -> bool:
    """An attempt may be finished on the day after it began, and no later."""
    return today - day > _ONE_DAY


def standing(attempts: Iterable[Attempt], today: datetime.date) -> Standing:
    by_day = {attempt.day: attempt for attempt in attempts}
    won = {day for day, attempt in by_day.items() if attempt.won}
    day, last_night = today, by_day.get(today - _ONE_DAY)
    if today not in by_day and last_night and last_night.moves and not last_night.ending:
        day = last_night.day
    decided = day in by_day and by_day[day].ending is not None
    return Standing(
        today=today,
        day_to_play=day,
        streak=_run_up_to(day if decided else day - _ONE_DAY, won),
        best_streak=max((_run_up_to(d, won) for d in won if d + _ONE_DAY not in won), default=0),
        history=[by_day[day] for day in sorted(by_day, reverse=True)],
    )


def _run_up_to(day: datetime.date, won: Collection[datetime.date]) -> int:
    length = 0
    while day - length * _ONE_DAY in won:
        length += 1
    return length
