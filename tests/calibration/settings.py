"""The games, with their options, in which the cases are played."""

from typing import NamedTuple

from tests.high_roll.flawed import load
from tests.high_roll.game import RIVALS, TEAM
from tests.high_roll.networks import small_network
from zenv.engine.game import find_game

LONG_COUNT = 1_200_000
"""The games behind a truth. Its error is at most a tenth of the margins that it is held to."""


class Setting(NamedTuple):
    name: str
    game: object
    options: dict
    teacher: str = "keep-4"
    """Whose win chances its network learns."""

    def __repr__(self):
        return self.name

    def __hash__(self):
        return hash(self.name)

    @property
    def players(self):
        return self.options["players"]

    @property
    def is_team(self):
        return find_game(self.game).cooperative or self.players == 1

    def load(self, agents):
        return load(agents, self.game, self.options)

    def arguments(self, method="counted"):
        """The keywords for `evaluate` and its like."""
        luck_adjusted = method == "solver"
        if method == "network":
            luck_adjusted = small_network(self.game, self.players, self.teacher)
        return {"options": self.options, "luck_adjusted": luck_adjusted, "threads": 1}


TWO = Setting("two", RIVALS, {"players": 2})
TWO_DRAWING = Setting("two-drawing", RIVALS, {"players": 2, "ties": "draw"})
THREE_SHARING = Setting("three-sharing", RIVALS, {"players": 3, "ties": "share"})
FOUR_CUT_OFF = Setting("four-cut-off", RIVALS, {"players": 4, "max_turns": 1})
CO_OP = Setting("co-op", TEAM, {"players": 2, "mark": 3})
CO_OP_DRAWING = Setting("co-op-drawing", TEAM, {"players": 2, "ties": "draw"})
ZOMBIE_DICE = Setting("zombie-dice", "zombie-dice", {"players": 2, "goal": 3}, "heuristic")
ZOMBIE_DICE_3 = Setting("zombie-dice-3", "zombie-dice", {"players": 3, "goal": 3}, "heuristic")
