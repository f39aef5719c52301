"""One game, played in both the engine and the reference."""

import random
from abc import ABC, abstractmethod
from collections import deque
from itertools import compress

import numpy as np

from tests.soak.players import draw_player, shared_agent
from zenv.arena.replay import Replay, seat_names
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup

DEFAULT_OPTIONS_SHARE = 0.3
"""Of the games. Trained policies play best, and so find most, under the options that they know."""
DEFAULT_TURN_LIMIT_SHARE = 0.02
SCENE_EVERY = 10
"""A scene costs more than all the rest of a move, so one game in so many has each compared."""


class Pairing(ABC):
    """A game's options, players and moves, and the reference's copy of it.

    All of these follow from `seed` and `slot`. A subclass for each game translates between the two
    sets of rules: `found` and `expected` describe a position as fields with the same names.
    """

    game: str
    soak_games: int
    """How many games the long run plays."""
    seat_counts: range
    bots: tuple[str, ...]
    default_seats: int
    """The game's default number of players, which is the only one that `ppo` plays with."""

    def __init__(self, seed, slot, with_policies):
        self.seed = seed
        self.slot = slot
        self.rng = random.Random(f"{self.game} {seed} {slot}")
        self.options = self._draw_options()
        self.setup = Setup(self.game, self.options)
        self.players = self._draw_players(with_policies)
        self.key = game_keys(seed, slot)
        self.actions = []
        self.reached = set()

    # What a subclass provides

    @staticmethod
    @abstractmethod
    def draw_options(rng, players):
        """A value for every option but `players`."""

    @staticmethod
    def kind_of(action_name):
        """Actions of one kind share a weight in a player's taste."""
        return action_name

    @abstractmethod
    def deal(self):
        """Set `reference` to the game that the engine deals."""

    @abstractmethod
    def ending(self):
        """The engine's name for the way in which the reference's game ended."""

    @classmethod
    def found(cls, batch, rows):
        """The engine's positions, as a list `[rows]` of plain values for each field."""
        states = batch.states
        return {
            "ending": [batch.setup.endings[code] for code in states["ending"][rows].tolist()],
            "winners": [set(_indices(won)) for won in states["won"][rows].tolist()],
            "actor": states["actor"][rows].tolist(),
            "legal actions": [_indices(mask) for mask in batch.masks(rows).tolist()],
        }

    def expected(self):
        """The reference's position. It leaves out the fields that mean nothing at the moment."""
        game = self.reference
        if game.over:
            return {"ending": self.ending(), "winners": game.winners}
        return {
            "ending": "running",
            "winners": game.winners,
            "actor": game.actor,
            "legal actions": game.legal_actions(),
        }

    # Playing

    def play(self, action):
        """Follow a move that the engine has made."""
        assert action in self.reference.legal_actions(), f"an agent chose the illegal {action}"
        self.actions.append(action)
        self.advance(action)

    def advance(self, action):
        self.reference.play(action)

    def compare(self, found):
        """Raise if the engine's position, which is one row of `found`, is not the reference's."""
        require_same(found, self.expected())

    def finish(self):
        """Complete `reached`, once the game is over."""
        self.reached.add(("ending", self.ending()))
        self.reached.update(("action", self.setup.action_names[each]) for each in set(self.actions))

    def replay(self):
        names = seat_names([player.name for player in self.players])
        return Replay(self.setup, self.seed, self.slot, names, self.actions)

    def _draw_options(self):
        """Any option may be left out, so that the two sets of defaults are compared too."""
        rng = self.rng
        players = rng.choice([self.default_seats, rng.choice(self.seat_counts)])
        options = {} if players == self.default_seats else {"players": players}
        if rng.random() >= DEFAULT_OPTIONS_SHARE:
            drawn = self.draw_options(rng, players)
            options |= {name: value for name, value in drawn.items() if rng.random() < 0.7}
        return options

    def _draw_players(self, with_policies):
        """A player for each seat. In half of the games, one player takes them all."""
        seats = self.setup.players
        kinds = [self.kind_of(name) for name in self.setup.action_names]
        policies = self.policies(seats) if with_policies else []

        def draw():
            return draw_player(self.rng, kinds, self.bots, policies, self.load_agent)

        if self.rng.random() < 1 / 2:
            return [draw()] * seats
        return [draw() for _ in range(seats)]

    def load_agent(self, name):
        return shared_agent(name, self.game, self.setup.players)

    @classmethod
    def policies(cls, seats):
        names = ["ppo-v2", "ppo"] if seats == cls.default_seats else ["ppo-v2"]
        return [*names, *(f"{name}:sample=true" for name in names)]

    @classmethod
    def landmarks(cls):
        """All that the slice must find in `reached`, as (kind, name)."""
        setup = Setup(cls.game, {"players": cls.seat_counts[-1]})
        return {
            *(("ending", name) for name in setup.game.endings),
            *(("action", name) for name in setup.action_names),
            *(("agent", name) for name in cls.bots),
        }


class DicePairing(Pairing):
    """A game in which the reference takes its dice and cards from the engine's events.

    Only `logged`, a second copy in the engine, has events. It is what the browser would play, so
    its scenes are compared too.
    """

    ample_turns: int
    """Enough for a game between players who try to win."""

    def deal(self):
        self.logged = Batch.blank(self.setup, 1)
        self.outcomes = deque()
        self.note(self.logged.deal_logged(0, self.key[0]))
        self.reference = self.new_reference()

    def advance(self, action):
        self.note(self.logged.play_logged(0, action))
        super().advance(action)

    def compare(self, found):
        super().compare(found)
        assert not self.outcomes, f"only the engine had these chance events: {list(self.outcomes)}"
        if self.reference.over or self.slot % SCENE_EVERY == 0:
            require_same(self.shown(self.logged.scene(0)), self.expected_scene())

    def next_outcome(self, wanted):
        assert self.outcomes, f"only the reference had a chance event: {wanted}"
        kind, outcome = self.outcomes.popleft()
        assert kind == wanted, f"the engine's chance event is: {kind}; the reference's: {wanted}"
        return outcome

    @classmethod
    def landmarks(cls):
        return super().landmarks() | {("ending", "truncated")}

    def _draw_options(self):
        """Players who never finish would otherwise make most of the moves."""
        options = super()._draw_options()
        if self.rng.random() >= DEFAULT_TURN_LIMIT_SHARE:
            options.setdefault("max_turns", self.ample_turns)
        return options

    @abstractmethod
    def new_reference(self):
        """The reference's game, with this pairing as its source of chance."""

    @abstractmethod
    def note(self, events):
        """Add the chance events to `outcomes`, as (kind, outcome)."""

    @abstractmethod
    def shown(self, scene):
        """The fields of the engine's scene."""

    @abstractmethod
    def expected_scene(self):
        """The same fields, from the reference."""


def require_same(found, expected):
    """Raise, and name each field of `expected` that has another value in `found`."""
    if expected.items() <= found.items():
        return
    raise AssertionError(
        "\n".join(
            f"{name}: the engine has {found[name]}, and the reference {value}"
            for name, value in expected.items()
            if found[name] != value
        )
    )


def flat_lists(array):
    """`[games, ...]` as a flat list for each game."""
    return np.reshape(array, (len(array), -1)).tolist()


def seats_from(seat, players):
    """All seats in the order of a view's fields, in which the observer is first."""
    return [*range(seat, players), *range(seat)]


def _indices(flags):
    return list(compress(range(len(flags)), flags))
