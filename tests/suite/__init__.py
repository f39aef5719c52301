"""Every registered game under the checks of `zenv check`, and under a few tests of our own.

A game joins with two files in `games/`:

- `NAME.yaml` lists its `variants` (option combinations) and, if players can keep it going for ever,
  the action names that do so as `stalling`.
- `NAME.playthrough.txt` is written by `python -m tests.suite.playthrough NAME --write`. Once a game
  is released, a change to that file is a change of behaviour, and needs a new id.
"""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml

import examples.kuhn_poker
import examples.pig  # noqa: F401 (games from outside the package pass the same suite)
import zenv
from zenv.catalogue import env_id
from zenv.conformance.sample import any_legal as any_legal
from zenv.conformance.sample import random_play
from zenv.engine.setup import Setup

FOLDER = Path(__file__).parent / "games"


def entry(game):
    return yaml.safe_load((FOLDER / f"{game}.yaml").read_text())


def _label(game, options):
    return "-".join([game, *(f"{key}={value}" for key, value in options.items())])[:70]


every_game = pytest.mark.parametrize("game", zenv.game_names())
every_shipped_game = pytest.mark.parametrize("game", ["zombie-dice", "undead-dice", "village"])
# The quick tests take each game with its default options only.
every_variant = pytest.mark.parametrize(
    ("game", "options"),
    [
        pytest.param(
            game, options, id=_label(game, options), marks=[pytest.mark.slow] * bool(options)
        )
        for game in zenv.game_names()
        for options in entry(game)["variants"]
    ],
)


def make(game, **arguments):
    return gymnasium.make(env_id(game), **{"illegal": "raise", **arguments}).unwrapped


def make_vec(game, num_envs, **arguments):
    return gymnasium.make_vec(env_id(game), num_envs, **{"illegal": "raise", **arguments})


def positions(game, options, games=40, keep=400):
    """A batch of running positions from all stages of random play, and one of finished games."""
    sample = random_play(Setup(game, options), range(games))
    return sample.positions(keep), sample.finished


def assert_same(first, second):
    """Equality through dicts, tuples and arrays."""
    np.testing.assert_equal(first, second)


def drop_empty_finals(infos):
    """Gymnasium's own vector environments have these keys only when some game has ended.

    They also have None for the ending of a game that has not.
    """
    if "final_info" in infos and infos["final_info"]["ending"].dtype == object:
        infos["final_info"]["ending"][~infos["_final_info"]] = None
    if "_final_obs" in infos and not infos["_final_obs"].any():
        for key in ("final_obs", "_final_obs", "final_info", "_final_info"):
            del infos[key]
    return infos
