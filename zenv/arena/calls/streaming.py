"""Rounds with Python bots in them, in which no game waits for another.

A `Window` plays the games as their answers come. Once the first so many are all over, the runner
plays them again from their transcripts, to count them. So results are in the order of the deals.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from zenv.arena.calls.callers import SECONDS_BETWEEN_LOOKS, Caller, open_caller
from zenv.arena.calls.window import Asking, Window
from zenv.arena.match import Match
from zenv.arena.played import Round
from zenv.arena.rounds import Rounds, Runner, Schedule
from zenv.errors import AgentError
from zenv.players.answers import GaveUp
from zenv.players.plain import PlainAgent, Question
from zenv.players.sources import naming_stuck_bots
from zenv.support.progress import set_aside

SECONDS_BETWEEN_ROUNDS = 1.0
FEWEST_IN_PLAY = 8
FEWEST_VIEWS = 32


def streamed_matches(matches: Iterable[Match]) -> dict[int, Match]:
    """By number, the matches that seat a Python bot."""
    return {
        number: match
        for number, match in enumerate(matches)
        if not match.variants
        and any(isinstance(agent, PlainAgent) for agent in match.seated_agents)
    }


def stream_rounds(runner: Runner, schedule: Schedule) -> Rounds:
    """Like `play_rounds`. Before a failure or Ctrl-C is raised, it yields what is complete."""
    matches = streamed_matches(runner.matches)
    bots = _python_bots(matches)
    per_call = _games_per_call(runner, schedule, bots)
    size = min(per_call * schedule.concurrency, schedule.games * len(matches))
    assert runner.transcript
    window = Window(matches, runner.transcript, size, runner.forgives)
    with (
        naming_stuck_bots(),
        open_caller(bots, window.keep, schedule.concurrency, per_call) as caller,
    ):
        stream = _Stream(runner, schedule, window, caller, len(matches))
        try:
            for deals in schedule.rounds:
                yield from stream.play(deals)
                if schedule.stop:
                    return
        except (AgentError, KeyboardInterrupt):
            if schedule.may_split:
                yield from stream.complete_part()
            raise
        finally:
            set_aside(None)


def _python_bots(matches: Mapping[int, Match]) -> list[PlainAgent]:
    agents = dict.fromkeys(agent for match in matches.values() for agent in match.seated_agents)
    return [agent for agent in agents if isinstance(agent, PlainAgent)]


def _games_per_call(runner: Runner, schedule: Schedule, bots: list[PlainAgent]) -> int:
    """How many games to keep in play for each call in flight.

    Many are quicker, but few leave less of the match unfinished when it fails.
    """
    if any(bot.takes_batches for bot in bots):
        by_length = max(schedule.games // 4, FEWEST_VIEWS)
        return runner.batch_size if schedule.has_batch_size else min(runner.batch_size, by_length)
    if schedule.concurrency > 1:
        return 1
    return min(runner.batch_size, max(schedule.games // 16, FEWEST_IN_PLAY))


class _Stream:
    def __init__(
        self, runner: Runner, schedule: Schedule, window: Window, caller: Caller, streamed: int
    ) -> None:
        self._runner = runner
        self._schedule = schedule
        self._window = window
        self._caller = caller
        self._streamed = streamed
        self._counted = 0  # the deals that have been yielded
        self._end_of_round = 0
        self._is_counting = False
        self._calls = 0
        self._began = self._shown_at = self._yielded_at = time.monotonic()

    def play(self, deals: range) -> Iterator[Round]:
        """Play until these deals are complete, and yield them: whole, or in parts as they come."""
        schedule = self._schedule
        self._end_of_round = deals.stop
        limit = schedule.games
        if schedule.may_end_early:  # then only start the games that keep the calls in flight
            limit = min(deals.stop + schedule.concurrency - 1, limit)
        self._submit(self._window.play([], [], limit))
        while self._window.complete_deals < deals.stop:
            self._submit(self._window.play(*self._collect(), limit))
            if schedule.stop:
                return
            if schedule.may_split and time.monotonic() - self._yielded_at > SECONDS_BETWEEN_ROUNDS:
                yield from self.complete_part()
        yield from self._round_until(deals.stop)

    def _submit(self, asking: Asking) -> None:
        by_agent: dict[PlainAgent, list[Question]] = defaultdict(list)
        for agent, asked in asking:
            by_agent[agent] += asked
        for agent, asked in by_agent.items():
            self._caller.submit(agent, asked)

    def _collect(self) -> tuple[list[int], list[int]]:
        """The rows and the actions of some answers."""
        rows = []
        actions = []
        with closing(self._caller.answered()) as answered:
            for question, answer in answered:
                if answer.error and not (self._runner.forgives or isinstance(answer.error, GaveUp)):
                    raise answer.error
                rows.append(question.row)
                actions.append(answer.action)
                self._calls += 1
                if time.monotonic() - self._shown_at > SECONDS_BETWEEN_LOOKS:
                    self._show_progress()
                    if self._schedule.stop:
                        break
        return rows, actions

    def _show_progress(self) -> None:
        self._shown_at = time.monotonic()
        games = self._window.finished
        rate = self._calls / max(self._shown_at - self._began, 1e-3)
        set_aside(f"{games:,} games, {self._calls:,} calls, {rate:,.1f} a second")
        # Games in play count half. Left out, they would make the time left look far too long.
        done = games + min(self._window.in_play // 2, 4 * games)
        matches = len(self._runner.matches)
        self._schedule.progress(done * matches // self._streamed, self._schedule.games * matches)

    def complete_part(self) -> Iterator[Round]:
        """Yield what is complete of the round, in whole cycles of seatings."""
        if self._is_counting:  # Ctrl-C came meanwhile, and the transcripts are used up
            return
        complete = min(self._window.complete_deals, self._end_of_round)
        yield from self._round_until(complete - complete % len(self._runner.matches[0].seatings))

    def _round_until(self, stop: int) -> Iterator[Round]:
        deals = range(self._counted, stop)
        if deals:
            self._is_counting = True
            numbers = range(len(self._runner.matches))
            played = Round(deals, {number: self._runner.play(number, deals) for number in numbers})
            self._counted = stop
            self._is_counting = False
            self._show_progress()
            yield played
        self._yielded_at = time.monotonic()
