"""Set positions for the tests, and a check of how often something happens in them."""

import math

import numpy as np

from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.games.zombie_dice.rules import BRAIN, FOOTPRINT, SHOTGUN


def position(count=1, players=2, **fields):
    """Games at the start of a turn's first roll, but for these fields."""
    batch = Batch.dealt(Setup("zombie-dice", {"players": players}), game_keys(1, np.arange(count)))
    start = {"actor": 0, "turns": 0, "turn_brains": 0, "cup": (6, 4, 3), "showing": 0}
    for name, value in (start | fields).items():
        batch.states[name] = np.pad(value, (0, 8 - players)) if name == "score" else value
    return batch


def play(batch, action):
    batch.play(batch.rows, np.full(len(batch), action))


def showing(brains=(0, 0, 0), footprints=(0, 0, 0), shotguns=(0, 0, 0)):
    dice = np.zeros((3, 3), int)
    dice[BRAIN], dice[FOOTPRINT], dice[SHOTGUN] = brains, footprints, shotguns
    return dice


def assert_rate(hits, expected):
    assert abs(hits.mean() - expected) < 4 * math.sqrt(expected * (1 - expected) / len(hits))
