"""One game in progress, with a log of its events in words."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zenv.arena.ending_words import (
    GIVEN_UP,
    DeadEnd,
    ending_in_words,
    first_dead_end,
    team_ending_in_words,
    why_lost,
)
from zenv.arena.replay import Replay, outcome
from zenv.arena.viewpoint import Viewer, play_and_tell, tell, tell_note, text_for
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, Outcome
from zenv.engine.kernels import THE_ACTOR
from zenv.engine.narration import Step
from zenv.errors import IllegalActionError, ZenvError
from zenv.players.agent import Agent

LOG_LENGTH = 200


class OutOfTurnError(ZenvError):
    """A move for a position that the game has left, or for a seat that is not a person's."""


class _DeadEndStep(Step):
    @property
    def kind(self) -> str:
        return "dead-end"


class LiveGame:
    """A game that continues from the end of a replay. `agents` has None for each person's seat.

    Only the replay's last `retold` moves are written to the log, since logging is the slow part.
    If no person's hand is at stake, the game is shown for `spectator`.
    """

    def __init__(
        self,
        start: Replay,
        agents: Sequence[Agent | None] | None = None,
        retold: int = 60,
        spectator: Viewer = THE_ACTOR,
    ) -> None:
        self._start = start
        self._spectator = spectator
        self._is_given_up = False
        self.setup = start.setup
        self.names = start.names
        self.agents: list[Agent | None] = [None] * len(self.names)
        self._secretive_seats: list[int] = []
        """The people whose hands must be kept from others."""
        if agents:
            self.agents = [None if agent is None else agent.fresh() for agent in agents]
            if self.setup.game.has_private_hands:
                self._secretive_seats = [seat for seat, agent in enumerate(agents) if agent is None]

        self._unlogged_moves = max(len(start.actions) - retold, 0)
        self.actions = list(start.actions[: self._unlogged_moves])
        self._notes = list(start.notes[: self._unlogged_moves])
        self.log: deque[Step] = deque(maxlen=LOG_LENGTH)
        self.dead_end: DeadEnd | None = None
        if self._unlogged_moves:
            positions = replace(start, actions=self.actions).positions()
            self.batch = positions.take(positions.rows[-1:])
            self.dead_end = first_dead_end(positions)
        else:
            self.batch = Batch.blank(self.setup, 1)
            deal_events = self.batch.deal_logged(0, start.key[0])
            self.log += tell(self.reader, deal_events, self.setup, self.names)
            self.log += self._look_for_dead_end()
        while len(self.actions) < len(start.actions):
            self.follow(start)

    @property
    def over(self) -> bool:
        """Whether it has ended: by the rules, in a win that they no longer give, or given up."""
        if self._is_given_up or len(self.actions) == self._start.mistaken_win_at:
            return True
        return bool(self.batch.states["ending"][0] != RUNNING)

    @property
    def actor(self) -> int:
        return int(self.batch.states["actor"][0])

    @property
    def is_log_cut(self) -> bool:
        """Whether the log may lack the start of the game."""
        return self._unlogged_moves > 0 or len(self.log) == LOG_LENGTH

    @property
    def needs_handover(self) -> bool:
        """Whether people with private hands share the screen, and must take turns to look at it."""
        return len(self._secretive_seats) > 1

    @property
    def reader(self) -> Viewer:
        """Whom the log is written for."""
        if not self._secretive_seats:
            return None if self._spectator == THE_ACTOR else self._spectator
        return self._secretive_seats[0] if len(self._secretive_seats) == 1 else None

    @property
    def viewer(self) -> Viewer:
        """Whom the position is shown for."""
        if not self._secretive_seats:
            return self.actor if self._spectator == THE_ACTOR else self._spectator
        if not self.needs_handover:
            return self.reader
        is_persons_turn = self.actor in self._secretive_seats and not self.over
        return self.actor if is_persons_turn else None

    @property
    def next_agent(self) -> Agent | None:
        """The agent that the game waits for; None if it waits for a person, or is over."""
        return None if self.over else self.agents[self.actor]

    @property
    def legal(self) -> list[int]:
        return [] if self.over else np.flatnonzero(self.batch.masks(self.batch.rows)).tolist()

    def require_position(self, at: int) -> None:
        """Refuse a stale request: raise unless the game is running with exactly `at` moves made."""
        if self.over:
            raise OutOfTurnError("this game is over")
        if at != len(self.actions):
            raise OutOfTurnError(f"the game is at move {len(self.actions)}, not at move {at}")

    def play(self, action: int | str, note: str | None = None) -> list[Step]:
        """Make the actor's move, and return its lines of the log. An illegal one is refused."""
        number = self.setup.check_action(action)
        legal = self.legal
        if number not in legal:
            names = self.setup.action_names
            allowed = ", ".join(names[other] for other in legal) or "none; the game is over"
            raise IllegalActionError(f"{names[number]} is not legal now. Legal moves: {allowed}")
        steps = tell_note(self.viewer, self.batch, note, self.names)
        self.actions.append(number)
        self._notes.append(note)
        steps += play_and_tell(self.reader, self.batch, number, self.names)
        steps += self._look_for_dead_end()
        self.log += steps
        return steps

    def follow(self, replay: Replay) -> list[Step]:
        """Make the next move of a replay of this game."""
        move = len(self.actions)
        return self.play(replay.actions[move], replay.notes[move])

    def _look_for_dead_end(self) -> list[Step]:
        """Note it if the game has just become hopeless, and return the log's line about that."""
        reason = None if self.dead_end else why_lost(self.batch, 0)
        if reason is None:
            return []
        self.dead_end = DeadEnd(len(self.actions), reason)
        return [_DeadEndStep(self.dead_end.as_news, self.actor)]

    @property
    def is_hopeless(self) -> bool:
        """Whether the game goes on, although it can no longer be won."""
        return self.dead_end is not None and not self.over

    def give_up(self) -> None:
        """End a hopeless game as lost. Its replay simply stops there."""
        if not self.is_hopeless:
            raise OutOfTurnError("a game is ended early only once it can no longer be won")
        self._is_given_up = True

    def let_agent_play(self) -> list[Step]:
        """Make the move of the agent whose turn it is, and return its lines of the log."""
        agent = self.next_agent
        if agent is None:
            raise OutOfTurnError("it is not an agent's turn")
        action = agent.choose_or_raise(self.batch, self.batch.rows)[0]
        return self.play(int(action), agent.latest_notes().get(0))

    def replay(self) -> Replay:
        people = tuple(self._secretive_seats) or self._start.people
        return replace(self._start, actions=tuple(self.actions), people=people, notes=self._notes)

    def result(self) -> dict[str, Any] | None:
        """The `ending`, the `winners` and both as `text`; None while the game goes on."""
        if not self.over:
            return None
        replay = self.replay()
        if replay.epilogue:
            return {**replay.recorded_outcome(), "text": replay.epilogue}
        if self._is_given_up:
            text = team_ending_in_words(self.setup.game, GIVEN_UP, won=False)
            return {"ending": GIVEN_UP, "winners": [], "text": text}
        return {**outcome(self.batch, 0), "text": ending_in_words(self.batch, self.names)}

    def outcomes(self) -> list[Outcome]:
        """How the game has gone for each seat."""
        if len(self.actions) == self._start.mistaken_win_at:
            return [Outcome.WIN] * self.setup.players
        if self._is_given_up:
            return [Outcome.LOSS] * self.setup.players
        return [Outcome(each) for each in self.batch.results().outcomes[0]]

    def text(self) -> str:
        """The position, for a terminal."""
        return text_for(self.viewer, self.batch, 0, self.names)
