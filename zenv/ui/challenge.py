"""Today's Challenge: one deal a day, one attempt at it for each player, and streaks of wins."""

import datetime
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from zenv.arena.ending_words import team_ending_in_words
from zenv.arena.replay import NAMELESS_PERSON, Replay, outcome
from zenv.engine import Game
from zenv.engine.batch import Batch
from zenv.engine.chance import daily_deal
from zenv.engine.lineup import Lineup
from zenv.engine.setup import Setup
from zenv.players.agent import Agent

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
    days_won = {day for day, attempt in by_day.items() if attempt.won}
    day_to_play = _day_to_play(by_day, today)
    is_decided = day_to_play in by_day and by_day[day_to_play].ending is not None
    last_decided_day = day_to_play if is_decided else day_to_play - _ONE_DAY
    ends_of_streaks = [day for day in days_won if day + _ONE_DAY not in days_won]
    return Standing(
        today=today,
        day_to_play=day_to_play,
        streak=_streak_ending_on(last_decided_day, days_won),
        best_streak=max((_streak_ending_on(day, days_won) for day in ends_of_streaks), default=0),
        history=[by_day[day] for day in sorted(by_day, reverse=True)],
    )


def _day_to_play(attempts: Mapping[datetime.date, Attempt], today: datetime.date) -> datetime.date:
    """Yesterday, if its attempt has moves but no ending and today's is not begun; else today."""
    yesterdays = attempts.get(today - _ONE_DAY)
    if today not in attempts and yesterdays and yesterdays.moves and not yesterdays.ending:
        return yesterdays.day
    return today


def _streak_ending_on(day: datetime.date, days_won: Collection[datetime.date]) -> int:
    """How many days in a row were won, counting back from `day`."""
    length = 0
    while day - length * _ONE_DAY in days_won:
        length += 1
    return length


def deal_of(setup: Setup, day: datetime.date) -> Replay:
    """That day's game, as a replay with no moves yet."""
    seed, slot = daily_deal(day)
    return Replay(setup, seed, slot, [NAMELESS_PERSON] * setup.players)


@dataclass(frozen=True)
class Rival:
    """How an agent did on a day's deal."""

    name: str
    won: bool
    ending: str
    moves: int


def summary(game: Game, result: Attempt | Rival, today: datetime.date) -> str:
    """How an attempt went, in a few words."""
    if result.ending is None:
        is_closed = isinstance(result, Attempt) and has_closed(result.day, today)
        return "Not finished in time" if is_closed else "Unfinished"
    return "Won" if result.won else team_ending_in_words(game, result.ending, False)


def rival(agent: Agent, day: datetime.date) -> Rival:
    """Let an agent play that day's deal to its end, and return how it did."""
    batch = Batch.dealt(agent.setup, deal_of(agent.setup, day).key)
    Lineup([agent]).play_out(batch)
    result = outcome(batch, 0)
    return Rival(
        name=agent.name,
        won=bool(result["winners"]),
        ending=result["ending"],
        moves=int(batch.states["decisions"][0]),
    )
