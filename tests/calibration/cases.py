"""The table of cases: each with the number of times that it is repeated."""

from tests.calibration.comparisons import Comparison, Learner
from tests.calibration.groups import Groups, Method
from tests.calibration.matches import Fixed, Precision, Sweep, UntilDecided
from tests.calibration.settings import (
    CO_OP,
    CO_OP_DRAWING,
    FOUR_CUT_OFF,
    THREE_SHARING,
    TWO,
    TWO_DRAWING,
    ZOMBIE_DICE,
    ZOMBIE_DICE_3,
)
from tests.calibration.tournaments import Tournament
from tests.high_roll.flawed import Flaw
from tests.high_roll.game import DROP

RARE = 0.01  # a move, so that a short match often shows no such move
WEAK = "sloppy-990"

MEASURED = [
    (TWO_DRAWING, "counted"),
    (TWO_DRAWING, "solver"),
    (TWO, "network"),
    (THREE_SHARING, "network"),
    (FOUR_CUT_OFF, "counted"),
    (CO_OP_DRAWING, "counted"),
    (CO_OP, "solver"),
    (CO_OP_DRAWING, "network"),
]
"""Every kind of case is played in each of these. One with luck has the counted figures as well."""


def good_agent(method):
    """The less else the adjusted results vary, the more a rare flaw matters."""
    return "optimal" if method == "solver" else "keep-4"


def pairs(method):
    """Equal agents; a very weak one; one with a rare blunder; and one with a rare forfeit."""
    good = good_agent(method)
    return [(good, good), (WEAK, good), (Flaw(good, RARE, DROP), good), (good, Flaw(good, RARE))]


def field(method):
    """The same four, in one tournament."""
    good = good_agent(method)
    return good, WEAK, Flaw(good, RARE, DROP), Flaw(good, RARE)


def _cases():
    for setting, method in MEASURED:
        for agents in pairs(method):
            yield Fixed(setting, agents, method, 24), 1000
            yield Fixed(setting, agents, method, 300), 1000
            yield Precision(setting, agents, method, 10_000, 0.07), 150
            yield UntilDecided(setting, agents, method, 500), 150
        yield Tournament(setting, field(method), method, 24), 300
        yield Tournament(setting, field(method), method, 240), 300
        yield Groups(setting, (STEADY, ERRATIC), (2, 2), method, 200), 600
        yield Groups(setting, (ERRATIC, FORFEITING), (5, 3), method, 100), 400
        yield Groups(setting, (HOPELESS, UNTRAINED), (12, 1), method, 48), 200

    for method in "solver", "network":
        for agents in ("heuristic", "stop-at-2"), (Flaw("optimal", RARE / 3), "optimal"):
            yield Fixed(ZOMBIE_DICE, agents, method, 100), 400
            yield UntilDecided(ZOMBIE_DICE, agents, method, 200), 100
    yield Fixed(ZOMBIE_DICE_3, ("random", "heuristic"), "network", 60), 400
    yield Tournament(ZOMBIE_DICE, ("random", "heuristic", "brains-8"), "solver", 100), 300
    yield Tournament(TWO, ("keep-4", "keep-4", "keep-1"), "counted", 2000), 400
    yield Tournament(TWO, ("keep-4", Flaw("keep-4", 0.2), Flaw("keep-1", 0.5)), "counted", 100), 400
    yield Tournament(FOUR_CUT_OFF, ("keep-4", "keep-4", Flaw("keep-1", 0.2)), "network", 60), 400

    for setting in TWO, THREE_SHARING, CO_OP:
        for games in 12, 300:
            yield Sweep(setting, ("keep-4", "sloppy-900"), games), 1000

    for runs in (2, 2), (3, 3), (5, 2), (10, 10):
        yield Comparison(("zombie-dice",), LEARNERS, runs), 500
        yield Comparison(("zombie-dice", "undead-dice", "village"), LEARNERS, runs), 300


STEADY = Method(300, 15)
ERRATIC = Method(300, 100)
FORFEITING = Method(100, 30, forfeits=RARE)
HOPELESS = Method(960, 15)
UNTRAINED = Method(0, 0)
LEARNERS = Learner(0.003, 0.0012), Learner(0.004, 0.0003)

CASES = dict(_cases())
