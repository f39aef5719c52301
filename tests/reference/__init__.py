"""Slow, plain versions of the three games, for checking the engine move for move.

They were written from the rules alone and share no code with the engine, so a mistake has to be
made twice to go unnoticed. They make no random choice: dice and cards come from the caller.
"""


class BaseGame:
    """A game written as one generator, `_run`, which pauses in `_ask` at every decision.

    Attributes:
        actor: the seat that must decide, or None once the game is over.
        over: whether play has stopped, by the rules or by truncation.
        truncated: whether the turn limit is what stopped it.
        winners: the set of winning seats; empty during play, after truncation or a shared loss.
    """

    def _start(self):
        self.over = False
        self.truncated = False
        self.winners = set()
        self._script = self._run()
        self._resume(None)

    def legal_actions(self):
        return list(self._legal)

    def play(self, action):
        assert action in self._legal, f"action {action} is not one of {self._legal}"
        self._resume(action)

    def _resume(self, action):
        try:
            self.actor, self._legal = self._script.send(action)
        except StopIteration:
            self.actor, self._legal = None, []
            self.over = True

    def _ask(self, seat, actions):
        assert actions, "a decision needs a legal action"
        return (yield seat, sorted(actions))

    def _others(self, seat):
        """The other seats, in turn order from `seat`."""
        return [(seat + step) % self.players for step in range(1, self.players)]
