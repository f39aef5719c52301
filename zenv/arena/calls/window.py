"""The games that are in play at one time. As each ends, the next is dealt in its place."""

from collections.abc import Mapping

import numpy as np

from zenv.arena.calls.transcript import (
    GameTranscript,
    TranscribedAgent,
    Transcript,
    is_costly,
    require_fit,
)
from zenv.arena.match import Match
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import RUNNING
from zenv.engine.lineup import Lineup
from zenv.players.agent import Agent
from zenv.players.answers import Answer
from zenv.players.plain import PlainAgent, Question, questions

_KEYS_AT_ONCE = 4096

Asking = list[tuple[PlainAgent, list[Question]]]


class Window:
    """Plays the games of some matches, in the order of their deals, and transcribes them.

    It makes every move but those of Python bots. For these it returns questions, and waits.
    """

    def __init__(
        self, matches: Mapping[int, Match], transcript: Transcript, size: int, forgives: bool
    ) -> None:
        """`matches` are by their numbers, and have the same setup and seed."""
        self._matches = list(matches.items())
        self._transcript = transcript
        self._on_fault = (lambda row, error: None) if forgives else None
        first = self._matches[0][1]
        self._seed = first.seed
        self._batch = Batch.blank(first.setup, size)
        self._free_rows = list(reversed(range(size)))
        self._deal_of_row: dict[int, int] = {}
        self._transcripts: list[GameTranscript] = [None] * size  # type: ignore[list-item]
        self._keys = np.empty(0, np.uint64)
        self._first_key = 0
        self._started = 0  # games, of all matches together
        self.finished = 0

        agents = list(dict.fromkeys(agent for match in matches.values() for agent in match.agents))
        self._lineup = Lineup([self._in_window(agent) for agent in agents])
        self._seatings = [
            np.array([agents.index(agent) for agent in match.agents])[match.seatings]
            for match in matches.values()
        ]

    def _in_window(self, agent: Agent) -> Agent:
        if isinstance(agent, PlainAgent) or not is_costly(agent):
            return agent
        return TranscribedAgent(agent, self._transcripts, errors={})

    @property
    def in_play(self) -> int:
        return len(self._deal_of_row)

    @property
    def complete_deals(self) -> int:
        """How many deals, from the first on, are over in every match."""
        return min(self._deal_of_row.values(), default=self._started // len(self._matches))

    def keep(self, question: Question, answer: Answer) -> None:
        """Transcribe an answer. Any thread may, since nothing else touches a game that waits."""
        self._transcripts[question.row].add(self._batch, question.row, answer)

    def play(self, rows: list[int], actions: list[int], deals: int) -> Asking:
        """Make these moves, and play on for as long as no Python bot is needed.

        Games are started as others end, but none beyond the first so many `deals`.
        """
        batch = self._batch
        moved = np.array(rows, np.int64)
        batch.play(moved, np.array(actions, np.int64))
        asking: Asking = []
        while True:
            ready = np.concatenate([moved, self._deal(deals)])
            if not len(ready):
                return asking
            batch.setup.kernels.advance(
                batch.states, ready, self._lineup.bots, self._lineup.lookups
            )
            is_running = batch.states["ending"][ready] == RUNNING
            if not is_running.all():
                self._retire(ready[~is_running])
            moved = self._move_or_ask(ready[is_running], asking)

    def _deal(self, deals: int) -> np.ndarray:
        """Start as many games as there are free rows. Returns their rows."""
        match_count = len(self._matches)
        count = min(len(self._free_rows), deals * match_count - self._started, _KEYS_AT_ONCE)
        if count <= 0:
            return np.empty(0, np.int64)
        rows = [self._free_rows.pop() for _ in range(count)]
        seatings = []
        for row in rows:
            deal, place = divmod(self._started, match_count)
            self._started += 1
            self._deal_of_row[row] = deal
            self._transcripts[row] = self._transcript.of(*self._matches[place], deal)
            seatings.append(self._seatings[place][deal % len(self._seatings[place])])
        dealt = np.array(rows, np.int64)
        self._batch.deal(dealt, self._keys_of([self._deal_of_row[row] for row in rows]))
        self._batch.states["agent"][dealt, : self._batch.setup.players] = seatings
        return dealt

    def _keys_of(self, deals: list[int]) -> np.ndarray:
        """For deals in rising order. Deriving a few keys costs as much as deriving thousands."""
        if deals[-1] >= self._first_key + len(self._keys):
            self._first_key = deals[0]
            self._keys = game_keys(self._seed, deals[0] + np.arange(_KEYS_AT_ONCE))
        return self._keys[np.array(deals) - self._first_key]

    def _retire(self, rows: np.ndarray) -> None:
        self._lineup.finish(self._batch, rows)
        for row in rows.tolist():
            self._transcripts[row].end()
            del self._deal_of_row[row]
            self._free_rows.append(row)
        self.finished += len(rows)

    def _move_or_ask(self, rows: np.ndarray, asking: Asking) -> np.ndarray:
        """Move in these games, or add their questions to `asking`. Returns the other rows."""
        batch = self._batch
        acting = batch.states["agent"][rows, batch.states["actor"][rows]]
        is_asked = np.zeros(len(rows), bool)
        for number, agent in self._lineup.in_python:
            (places,) = (acting == number).nonzero()
            if not len(places):
                continue
            if isinstance(agent, PlainAgent):
                places = places[self._play_known(rows[places])]
                is_asked[places] = True
                if len(places):
                    asking.append((agent, questions(batch, rows[places])))
            else:
                batch.play(rows[places], agent.choose(batch, rows[places], self._on_fault))
        return rows[~is_asked]

    def _play_known(self, rows: np.ndarray) -> list[bool]:
        """Make the moves that a resumed match has already. Returns which games have none."""
        decisions = self._batch.states["decisions"][rows].tolist()
        entries = [
            self._transcripts[row].entries.get(decision)
            for row, decision in zip(rows.tolist(), decisions, strict=True)
        ]
        if any(entries):
            known = [entry is not None for entry in entries]
            found = list(filter(None, entries))
            require_fit(self._batch, rows[known], found)
            self._batch.play(rows[known], np.array([entry.action for entry in found], np.int64))
        return [entry is None for entry in entries]
