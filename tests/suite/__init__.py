"""The tests that every registered game must pass.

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

import examples.pig  # noqa: F401 (a game from outside the package passes the same suite)
import zenv
from zenv.catalogue import env_id
from zenv.engine.batch import Batch
from zenv.engine.build import all_bots
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.players.bots import bot_names

FOLDER = Path(__file__).parent / "games"


def entry(game):
    return yaml.safe_load((FOLDER / f"{game}.yaml").read_text())


def _label(game, options):
    return "-".join([game, *(f"{key}={value}" for key, value in options.items())])[:70]


every_game = pytest.mark.parametrize("game", zenv.game_names())
every_shipped_game = pytest.mark.parametrize("game", ["zombie-dice", "undead-dice", "village"])
every_variant = pytest.mark.parametrize(
    ("game", "options"),
    [
        pytest.param(game, options, id=_label(game, options))
        for game in zenv.game_names()
        for options in entry(game)["variants"]
    ],
)


def make(game, **arguments):
    return gymnasium.make(env_id(game), **{"illegal": "raise", **arguments}).unwrapped


def make_vec(game, num_envs, **arguments):
    return gymnasium.make_vec(env_id(game), num_envs, **{"illegal": "raise", **arguments})


def any_legal(masks, rng):
    """A random legal action for each mask, or for one."""
    return (rng.random(masks.shape) * masks).argmax(axis=-1)


def positions(game, options, games=40, keep=400):
    """A batch of running positions from all stages of random play, and one of finished games."""
    batch = Batch.dealt(Setup(game, options), game_keys(7, np.arange(games)))
    rng, seen = np.random.default_rng(7), []
    while len(rows := batch.running()):
        seen.append(batch.states[rows])
        batch.play(rows, any_legal(batch.masks(rows), rng))
    states = np.concatenate(seen).astype(batch.states.dtype)
    return Batch(batch.setup, states[rng.permutation(len(states))[:keep]]), batch


def quick_bots(game):
    """The names of the bots that need no solver; the solvers' own tests cover the rest."""
    pairs = zip(bot_names(game), all_bots(game), strict=True)
    return [name for name, bot in pairs if bot.table is None or game.solver is None]


def assert_same(first, second):
    """Equality through dicts, tuples and arrays."""
    np.testing.assert_equal(first, second)
