"""Positions from random play, which the checks examine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from zenv.conformance.faults import require
from zenv.engine import Game
from zenv.engine._numba.build import all_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import DRAWN
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import resolve

MAX_DECISIONS = 20_000
"""A game that takes more is reported as one that never ends."""

_SEED = 7


@dataclass(frozen=True)
class Sample:
    running: Batch
    """Positions from all stages of random play, shuffled."""
    finished: Batch
    """The last position of each of those games."""
    varied: int = 150
    """How many positions to use in the checks for leaks, which are slow."""

    @property
    def setup(self) -> Setup:
        return self.running.setup

    @property
    def game(self) -> Game:
        return self.setup.game

    def positions(self, count: int | None) -> Batch:
        """A copy of the first `count` running positions, or of all if there are fewer."""
        return self.running.take(self.running.rows[:count])

    def bots(self) -> list[Agent]:
        return [resolve(name, self.setup) for name in quick_bots(self.game)]


def random_play(setup: Setup, games: Sequence[int] = range(40)) -> Sample:
    """Play the games with these numbers to their end."""
    batch = Batch.dealt(setup, game_keys(_SEED, games))
    rng, seen = np.random.default_rng(_SEED + games[0]), [batch.states[:0]]
    require_playable(batch, "start")
    while len(rows := batch.running()):
        require(len(seen) <= MAX_DECISIONS, never_ends("random play"), setup.game.apply)
        seen.append(batch.states[rows])
        batch.play(rows, any_legal(batch.masks(rows), rng))
        require_playable(batch, "apply")
    states = np.concatenate(seen, dtype=setup.dtype)
    return Sample(Batch(setup, states[rng.permutation(len(states))]), batch)


def short_random_play(setup: Setup, decisions: int = 3000, keep: int = 100) -> Sample:
    """A sample small enough for plain Python: games are played until about `decisions` moves."""
    samples: list[Sample] = []
    while decisions > 0:
        samples.append(random_play(setup, [len(samples)]))
        decisions -= 10 + len(samples[-1].running)  # dealing costs about as much as 10 moves
    running = np.concatenate([each.running.states for each in samples], dtype=setup.dtype)
    finished = np.concatenate([each.finished.states for each in samples], dtype=setup.dtype)
    kept = np.random.default_rng(_SEED).permutation(len(running))[:keep]
    return Sample(Batch(setup, running[kept]), Batch(setup, finished), varied=20)


def require_playable(batch: Batch, after: str) -> None:
    """Check what the engine relies on after the game's function named `after` has returned."""
    setup, actors, endings = batch.setup, batch.states["actor"], batch.states["ending"]
    culprit = getattr(setup.game, after)
    seats = f"s.actor is not one of the {setup.players} seats after {after}"
    require((actors >= 0) & (actors < setup.players), seats, culprit)
    unnamed = f"{after} ends the game with a number that is not a place in Game.endings"
    require((endings >= DRAWN) & (endings < len(setup.endings) - 1), unnamed, culprit)
    masks = batch.states["legal"]
    require(masks.any(axis=1), "a running game has no legal action", setup.game.legal)
    require((masks == 0) | (masks == 1), "a mask holds more than 0 and 1", setup.game.legal)
    beyond = f"an action is legal that {setup.players} players do not have"
    require(masks[:, len(setup.action_names) :] == 0, beyond, setup.game.legal)


def never_ends(play: str) -> str:
    return (
        f"the game never ends: it outlasts {MAX_DECISIONS:,} decisions of {play}. Call win or "
        "finish; if play can go on for ever, add the option max_turns and call count_turn"
    )


def any_legal(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a legal action uniformly for each of `masks` `[games, actions]`, or for one mask."""
    return np.asarray((rng.random(masks.shape) * masks).argmax(axis=-1))[()]


def quick_bots(game: Game) -> list[str]:
    """The names of the bots that need no solver."""
    pairs = zip(bot_names(game), all_bots(game), strict=True)
    return [name for name, bot in pairs if bot.table is None or game.solver is None]
