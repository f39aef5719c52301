"""Positions from random play, which the checks examine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from zenv.conformance.faults import require
from zenv.engine import Game
from zenv.engine._numba.build import all_bots
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.encodings import Encoder
from zenv.engine.endings import DRAWN
from zenv.engine.forms import form_of
from zenv.engine.setup import Setup
from zenv.players.agent import Agent
from zenv.players.bots import bot_names
from zenv.players.loading import resolve

MAX_DECISIONS = 20_000
"""A game that takes more is reported as one that never ends."""

_SEED = 7
_MOVES_PER_DEAL = 10  # dealing costs about as much as so many moves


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
        """The bots that need no solver, as agents. The random one is first."""
        return [resolve(name, self.setup) for name in quick_bots(self.game)]


def random_play(setup: Setup, games: Sequence[int] = range(40)) -> Sample:
    """Play the games with these numbers to their end."""
    batch = Batch.dealt(setup, game_keys(_SEED, games))
    rng = np.random.default_rng(_SEED + games[0])
    seen = [batch.states[:0]]
    require_playable(batch, "start")
    rows = batch.running()
    while len(rows):
        require(len(seen) <= MAX_DECISIONS, never_ends("random play"), setup.game.apply)
        seen.append(batch.states[rows])
        batch.play(rows, any_legal(batch.masks(rows), rng))
        require_playable(batch, "apply")
        rows = batch.running()
    states = np.concatenate(seen, dtype=setup.dtype)
    shuffled = states[rng.permutation(len(states))]
    return Sample(running=Batch(setup, shuffled), finished=batch)


def short_random_play(setup: Setup, decisions: int = 3000, keep: int = 100) -> Sample:
    """A sample small enough for plain Python: games are played until about `decisions` moves."""
    samples: list[Sample] = []
    while decisions > 0:
        samples.append(random_play(setup, [len(samples)]))
        decisions -= _MOVES_PER_DEAL + len(samples[-1].running)
    running = np.concatenate([each.running.states for each in samples], dtype=setup.dtype)
    finished = np.concatenate([each.finished.states for each in samples], dtype=setup.dtype)
    kept = np.random.default_rng(_SEED).permutation(len(running))[:keep]
    return Sample(Batch(setup, running[kept]), Batch(setup, finished), varied=20)


def require_playable(batch: Batch, after: str) -> None:
    """Check what the engine relies on after the game's function named `after` has returned."""
    setup = batch.setup
    actors = batch.states["actor"]
    endings = batch.states["ending"]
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
    """The message for a game that does not end under the kind of `play` that is named."""
    return (
        f"the game never ends: it outlasts {MAX_DECISIONS:,} decisions of {play}. Call win or "
        "finish; if play can go on for ever, add the option max_turns and call count_turn"
    )


def any_legal(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a legal action uniformly for each of `masks` `[games, actions]`, or for one mask."""
    priorities = rng.random(masks.shape) * masks  # 0 for an illegal action
    return priorities.argmax(axis=-1)


def quick_bots(game: Game) -> list[str]:
    """The names of the bots that need no solver."""
    pairs = zip(bot_names(game), all_bots(game), strict=True)
    return [name for name, bot in pairs if bot.table is None or game.solver is None]


def bot_function(game: Game, name: str) -> Callable:
    """The function by which the game's bot of this name plays, for a fault to point to."""
    return all_bots(game)[bot_names(game).index(name)].play


def unclipped_encoders(setup: Setup) -> Iterator[tuple[Encoder, Callable]]:
    """For each form that the game defines: an encoder that does not clip, and its function."""
    for name in ("view", "features", "raw"):
        form = form_of(setup.game, name)
        if not form.is_default:
            yield Encoder(setup.game, setup.players, name, clip=False), form.fill_in
