"""Playing the same deals at some tables, and counting them. A match is the case of one table."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from zenv.arena.counts import Counts, Outcomes, entrants_of, read_outcomes
from zenv.arena.luck import Method
from zenv.arena.match import Match
from zenv.arena.recording import MoveLog, Recorder, Selection
from zenv.contests.contest import Contest, for_round, withdrawn
from zenv.errors import AgentError
from zenv.players.sources import naming_stuck_bots
from zenv.support.progress import Progress
from zenv.support.signals import StopRequest, stop_requests
from zenv.support.workers import open_workers

OnRound = Callable[[Counts, Mapping[int, Outcomes]], bool]
"""Called with the totals and each table's outcomes after a round. True ends the play."""


@dataclass(frozen=True)
class Runner:
    """The tables, and how to play at them. It is pickled for Ray's workers."""

    tables: Sequence[Match]
    threads: int
    luck: Method | None = None
    is_tournament: bool = False
    """A tournament goes on where a match would stop: an agent's exception only forfeits the game,
    and Ctrl-C keeps the finished rounds. A table with a withdrawn bot plays no more."""

    def run(
        self,
        games: int,
        rounds: Iterable[range],
        contest: Contest,
        recorder: Recorder | None,
        progress: Progress,
        on_round: OnRound,
        ray: str | None = None,
    ) -> Counts:
        """Play each round of deals at every table. The rounds add up to `games` deals."""
        tables = self.tables
        at_once = contest.tables_at_once(len(tables), self.threads) if self.is_tournament else 1
        worker = replace(self, threads=self.threads // at_once)
        shared = worker, recorder and recorder.selection
        rounds, rounds_ahead = itertools.tee(rounds)
        jobs = (
            (number, deals, self._withdrawn())
            for deals in rounds_ahead
            for number in range(len(tables))
        )
        counts = Counts(tables, self._rated())
        with open_workers(ray, at_once) as workers:
            contest.prepare(tables, worker.threads, remote=bool(ray))
            with (
                stop_requests() if self.is_tournament else nullcontext(StopRequest()) as stop,
                naming_stuck_bots(),
                closing(workers.map(_play, shared, jobs)) as played,
                contest.halting(stop),
            ):
                for deals in rounds:
                    by_table: list[Outcomes | None] = []
                    while len(by_table) < len(tables) and not stop:
                        by_table.append(next(played))
                        done = deals.start * len(tables) + len(deals) * len(by_table)
                        progress(done, games * len(tables))
                    if len(by_table) < len(tables):
                        break
                    outcomes = {number: each for number, each in enumerate(by_table) if each}
                    if recorder:
                        # A replay holds the seed, from which a bot could work out the next deals.
                        recorder.add_round(outcomes, write_now=not contest.bots)
                    self._apply_withdrawals(deals, outcomes, counts)
                    counts.add_round(deals, outcomes)
                    if on_round(counts, outcomes):
                        break
        return counts

    def _rated(self) -> int:
        """The number of entrants to compare in pairs. A competitive match has no use for that."""
        if self.is_tournament:
            return len(self.tables[0].agents)
        return len(self.tables) if self.tables[0].setup.game.cooperative else 0

    def _withdrawn(self) -> frozenset[int]:
        return withdrawn(self.tables[0].agents if self.is_tournament else ())

    def _apply_withdrawals(
        self, deals: range, by_table: dict[int, Outcomes], counts: Counts
    ) -> None:
        """Add a round's faults to the bots' records, and remove the outcomes that do not count.

        A bot that has now been withdrawn misses the whole round. So it does not matter to its
        rivals which of them it happened to meet first.
        """
        for number, outcomes in by_table.items():
            for agent, conduct in outcomes.conduct.items():
                self.tables[number].agents[agent].conduct.add(conduct)  # type: ignore[attr-defined]
        out = self._withdrawn()
        for number, table in enumerate(self.tables):
            if table.seats_any(out):
                by_table.pop(number, None)
                entrants = entrants_of(table, number, deals)
                np.add.at(counts.missed, entrants[np.isin(entrants, list(out))], 1)


def _play(
    shared: tuple[Runner, Selection | None], job: tuple[int, range, frozenset[int]]
) -> Outcomes | None:
    """Play some deals at one table. `job` is the table's number, the deals, and the withdrawn."""
    (runner, selection), (number, deals, out) = shared, job
    if runner.tables[number].seats_any(out):
        return None
    table, conduct = for_round(runner.tables[number], deals)
    errors: dict[int, AgentError] = {}
    accounts = runner.luck(table, deals, runner.threads) if runner.luck else None
    log = MoveLog(selection) if selection and selection.may_include(table, deals) else None
    on_fault = errors.__setitem__ if runner.is_tournament else None
    observers = [each.on_move for each in (accounts, log) if each]
    batch = table.play(deals, runner.threads, on_fault, observers)
    return replace(
        read_outcomes(table, number, deals, batch, errors),
        adjusted=accounts.close(batch) if accounts else None,
        conduct=conduct,
        histories=log.histories(deals, batch, errors) if log else {},
    )
