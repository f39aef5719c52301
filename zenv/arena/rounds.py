"""Playing the deals of one or more matches in rounds. Whoever wants to count them iterates."""

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from zenv.arena.calls.transcript import GameTranscript, TranscribedAgent, Transcript, is_costly
from zenv.arena.luck.methods import Method
from zenv.arena.match import Match, pieces
from zenv.arena.played import Played, Round
from zenv.arena.recording import MoveLog, Selection
from zenv.errors import AgentError
from zenv.players.sources import naming_stuck_bots
from zenv.support.progress import Progress, no_progress
from zenv.support.signals import StopRequest
from zenv.support.workers import open_workers

FIRST_ROUND = 32

Answer = TypeVar("Answer")
Rounds = Generator[Round, None, None]
"""Close it if you leave early, which stops any workers."""


@dataclass(frozen=True)
class Runner:
    """Some matches, and how to play them. It is pickled for Ray's workers."""

    matches: Sequence[Match]
    threads: int
    batch_size: int
    luck: Method | None = None
    selection: Selection | None = None
    """Which games' moves to keep, if any."""
    forgives: bool = False
    """Whether an agent that fails only forfeits the game. Otherwise its error is raised."""
    transcript: Transcript | None = None
    """Where costly agents' answers are kept, and are taken from if they are there already."""

    def play(self, number: int, deals: range) -> Played:
        """Play these deals in match `number`."""
        batches = pieces(deals, self.batch_size)
        return Played.joined([self._play_batch(number, batch) for batch in batches])

    def _play_batch(self, number: int, deals: range) -> Played:
        match = self.matches[number]
        accounts = self.luck(match, deals, self.threads) if self.luck else None
        is_logged = self.selection and self.selection.may_include(match, deals)
        log = MoveLog(self.selection) if self.selection and is_logged else None
        errors: dict[int, AgentError] = {}

        games, transcribed = self._transcribed(number, deals, errors)
        agents = [transcribed.get(index, agent) for index, agent in enumerate(match.agents)]

        batch = (replace(match, agents=agents) if transcribed else match).play(
            deals,
            self.threads,
            on_fault=errors.__setitem__ if self.forgives else None,
            on_move=[observer.on_move for observer in (accounts, log) if observer],
        )

        for game in games:
            game.end()
        played = Played.read(match, number, deals, batch, errors)
        histories = log.histories(played) if log else {}
        return replace(
            played,
            luck=accounts.close(batch) if accounts else None,
            histories=histories,
            notes={game: games[game - deals.start].notes for game in histories if games},
            calls={index: agent.calls for index, agent in transcribed.items()},
        )

    def _transcribed(
        self, number: int, deals: range, errors: dict[int, AgentError]
    ) -> tuple[list[GameTranscript], dict[int, TranscribedAgent]]:
        """The transcripts of these deals, and by their indices the agents that follow them."""
        match = self.matches[number]
        costly = [index for index in match.present if is_costly(match.agents[index])]
        if self.transcript is None or match.variants or not costly:
            return [], {}
        games = self.transcript.take(number, match, deals)
        return games, {i: TranscribedAgent(match.agents[i], games, errors) for i in costly}


class Schedule(NamedTuple):
    """The rounds to play, and the circumstances."""

    rounds: Iterable[range]
    games: int
    """The most that the rounds add up to."""
    progress: Progress = no_progress
    stop: StopRequest | None = None
    """Once it is set, the round in progress is dropped, and no more follow."""
    ray: str | None = None
    concurrency: int = 1
    """How many calls of Python bots to keep in flight."""
    may_split: bool = False
    """Whether a round may come in parts."""
    may_end_early: bool = False
    """Whether later rounds may well not be wanted."""
    has_batch_size: bool = False
    """Whether the runner's is the user's own."""


def play_rounds(runner: Runner, schedule: Schedule) -> Rounds:
    """Play each round's deals in every match."""

    def tasks(deals: range) -> list[tuple[int, range]]:
        return [(number, deals) for number in range(len(runner.matches))]

    for deals, played in map_rounds(_play, runner, tasks, schedule):
        yield Round(deals, dict(enumerate(played)))


def _play(runner: Runner, task: tuple[int, range]) -> Played:
    return runner.play(*task)


def map_rounds(
    function: Callable[[Runner, Any], Answer],
    runner: Runner,
    tasks: Callable[[range], list[Any]],
    schedule: Schedule,
    matches_at_once: int = 1,
) -> Generator[tuple[range, list[Answer]], None, None]:
    """For each round: its deals, and `function(runner, task)` for each of `tasks(deals)`.

    There is a task for each match. Workers may start on the next rounds before one is complete.
    """
    matches = len(runner.matches)
    rounds, rounds_ahead = itertools.tee(schedule.rounds)
    all_tasks = itertools.chain.from_iterable(map(tasks, rounds_ahead))
    with (
        open_workers(schedule.ray, matches_at_once) as workers,
        naming_stuck_bots(),
        closing(workers.map(function, runner, all_tasks)) as answers,
    ):
        for deals in rounds:
            of_round = []
            for done in range(1, matches + 1):
                if schedule.stop:
                    return
                of_round.append(next(answers))
                games_done = deals.start * matches + len(deals) * done
                schedule.progress(games_done, schedule.games * matches)
            yield deals, of_round


def growing_rounds(games: int, cycle: int, largest: int, growth: int) -> Iterator[range]:
    """Split the deals into rounds, each a multiple of the `cycle` of seatings but for the last.

    The first round is small, so that an early stop keeps something. Each is `growth` times as large
    as the one before, up to `largest`.
    """
    first = 0
    size = FIRST_ROUND
    while first < games:
        cycles = max(1, min(size, largest) // cycle)
        last = min(first + cycles * cycle, games)
        yield range(first, last)
        first = last
        size = min(growth * size, largest)
