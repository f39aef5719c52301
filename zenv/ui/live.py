"""One game in progress, with a log of its events in words."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from zenv.arena.replay import Replay, ending_in_words, outcome, text_for_people
from zenv.engine.batch import Batch
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.narration import Step, narrate, play_and_narrate
from zenv.engine.phrases import counted, verdict
from zenv.errors import IllegalActionError, ZenvError
from zenv.players.agent import Agent

LOG_LENGTH = 200


class OutOfTurnError(ZenvError):
    """A move for a position that the game has left, or for a seat that is not a person's."""


class LiveGame:
    """A game that continues from the end of a replay. `agents` has None for each person's seat.

    Only the replay's last `retold` moves are written to the log, since logging is the slow part.
    """

    def __init__(
        self, start: Replay, agents: Sequence[Agent | None] | None = None, retold: int = 60
    ) -> None:
        self._start = start
        self.setup = start.setup
        self.names = start.names
        self.agents: list[Agent | None] = [None] * len(self.names)
        self._secretive_seats: list[int] = []
        """The people whose hands must be kept from others. Mere watchers may see every hand."""
        if agents:
            self.agents = [None if agent is None else agent.fresh() for agent in agents]
            if self.setup.game.has_private_hands:
                self._secretive_seats = [seat for seat, agent in enumerate(agents) if agent is None]

        self._unlogged_moves = max(len(start.actions) - retold, 0)
        self.actions = list(start.actions[: self._unlogged_moves])
        self.log: deque[Step] = deque(maxlen=LOG_LENGTH)
        if self._unlogged_moves:
            self.batch = replace(start, actions=self.actions).position()
        else:
            self.batch = Batch.blank(self.setup, 1)
            deal_events = self.batch.deal_logged(0, start.key[0])
            self.log += narrate(deal_events, self.setup, self.names, self.reader)
        for action in start.actions[self._unlogged_moves :]:
            self.play(action)

    @property
    def over(self) -> bool:
        """Whether it has ended: by the rules, or in a recorded win that they no longer give."""
        if len(self.actions) == self._start.mistaken_win_at:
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
    def reader(self) -> int | None:
        """The seat that the log is written for. None: only what everybody may know."""
        return self._secretive_seats[0] if len(self._secretive_seats) == 1 else None

    @property
    def viewer(self) -> int | None:
        """The seat that the position is shown for. None: only what everybody may see."""
        if not self._secretive_seats:
            return self.actor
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

    def play(self, action: int | str) -> list[Step]:
        """Make the actor's move, and return its lines of the log. An illegal one is refused."""
        number = self.setup.check_action(action)
        legal = self.legal
        if number not in legal:
            names = self.setup.action_names
            allowed = ", ".join(names[other] for other in legal) or "none; the game is over"
            raise IllegalActionError(f"{names[number]} is not legal now. Legal moves: {allowed}")
        self.actions.append(number)
        steps = play_and_narrate(self.batch, number, self.names, self.reader)
        self.log += steps
        return steps

    def let_agent_play(self) -> list[Step]:
        """Make the move of the agent whose turn it is, and return its lines of the log."""
        agent = self.next_agent
        if agent is None:
            raise OutOfTurnError("it is not an agent's turn")
        action = agent.choose_or_raise(self.batch, self.batch.rows)[0]
        return self.play(int(action))

    def replay(self) -> Replay:
        return replace(self._start, actions=tuple(self.actions))

    def result(self) -> dict[str, Any] | None:
        """The `ending`, the `winners` and both as `text`; None while the game goes on."""
        if not self.over:
            return None
        replay = self.replay()
        if replay.correction:
            return {**replay.recorded_outcome(), "text": replay.correction}
        result = outcome(self.batch, 0)
        winners = result["winners"]
        state = self.batch.states[0]
        if state["ending"] == TRUNCATED:
            text = f"Nobody won: the game reached its limit of {counted(state['turns'], 'turn')}"
        elif self.setup.game.cooperative:
            text = ending_in_words(self.setup.game, result["ending"], bool(winners))
        else:
            text = verdict(winners, self.names) if winners else "Nobody won"
        return {**result, "text": text}

    def text(self) -> str:
        """The position, for a terminal."""
        return text_for_people(self.batch, 0, self.names, self.viewer)
