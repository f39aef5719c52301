"""Days on which `heuristic` wins or loses Village's challenge, and its moves on them."""

import datetime
import functools

from zenv.engine.setup import Setup
from zenv.players.loading import resolve
from zenv.ui.challenge import deal_of, rival
from zenv.ui.live import LiveGame


@functools.cache
def _heuristic():
    return resolve("heuristic", Setup("village"))


def day_that_is(*results):
    """The first of a run of days with these results: won, lost, or None for either."""
    days = [datetime.date(2027, 1, 1) + datetime.timedelta(n) for n in range(5000)]
    result_on = functools.cache(lambda day: "won" if rival(_heuristic(), day).won else "lost")
    return next(
        day
        for first, day in enumerate(days)
        if all(wanted in (None, result_on(days[first + n])) for n, wanted in enumerate(results))
    )


def moves_of(day):
    live = _played(day)
    return [live.setup.action_names[action] for action in live.actions]


def hopeless_day():
    """A day on which `heuristic` reaches a dead end."""
    days = (datetime.date(2027, 1, 1) + datetime.timedelta(n) for n in range(100))
    return next(day for day in days if _played(day).dead_end)


def _played(day):
    live = LiveGame(deal_of(Setup("village"), day), [_heuristic()])
    while not live.over:
        live.let_agent_play()
    return live
