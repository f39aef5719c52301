"""Fitting a win-chance network by TD(λ), to the games that a strong agent plays with itself.

A network that has seen only one agent's positions does badly on another's. So some moves are
*detours*, made by a weaker bot. They are not learnt from, and the λ-return is cut at them as in
Watkins's Q(λ), so the network estimates what strong play wins from all the positions that arise.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from zenv.arena.luck.network import MAX_WORLDS, MIN_WORLDS, WinChanceNetwork
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.setup import Setup
from zenv.engine.state import RUNNING
from zenv.networks import logistic
from zenv.networks.architecture import Architecture
from zenv.networks.graph import Op
from zenv.networks.network import aligned_zeros, kernels_of
from zenv.networks.optimisers import Optimiser
from zenv.players.agent import Agent
from zenv.players.loading import default_coach, resolve
from zenv.players.network import NetworkAgent
from zenv.players.spec import known_names
from zenv.support.progress import Progress

GAMES, ROUND_STEPS, MINIBATCHES = 2048, 8, 8
LAMBDA, LEARNING_RATE, PRECONDITION_FREQUENCY = 0.4, 3e-3, 100
DEFAULT_NETWORK = Architecture(hidden=(96, 48), activation="relu")

WORK_PER_GAME = 7.5e8
"""In multiply-adds of the network. It sets the number of worlds, to cost about 30 ms of a core."""
WORK_PER_WORLD = 25_000  # copying, playing and observing a world costs as much as so many
DISTINCT_WORLDS = 1 / 3  # the share of them that the network has to be run for

_FITTING_DEALS = 1 << 62  # the first slot, which no match reaches


def default_teacher(setup: Setup) -> Agent:
    """The strongest agent at hand that needs no solver."""
    load = functools.partial(resolve, setup=setup)
    return default_coach(setup.game, known_names(setup.game), load, ("ppo-v2", "heuristic"))


def fit_network(teacher: Agent, steps: int, seed: int, progress: Progress) -> WinChanceNetwork:
    """Learn from about `steps` moves. The result depends on the seed, and not on the threads."""
    rng = np.random.default_rng(seed)
    fitted = _initial_network(teacher, rng)
    network, games = fitted.network, _Games(teacher, seed)
    optimiser = Optimiser("soap", network, PRECONDITION_FREQUENCY)
    workspace = network.workspace(aligned_zeros(len(network.flat_weights)), optimiser.moments.g)
    differentiate = kernels_of(logistic.__name__).cross_entropy_gradient

    rounds = -(-steps // (GAMES * ROUND_STEPS))
    for done in range(rounds):
        features, targets, rows = _lambda_returns(fitted, games, rng)
        for minibatch in np.array_split(rng.permutation(rows), MINIBATCHES):
            differentiate(workspace, features, targets, np.sort(minibatch))
            optimiser.step(LEARNING_RATE * (1 - done / rounds))
        progress(done + 1, rounds)
    fitted.worlds = _affordable_worlds(fitted, games.moves / games.dealt)
    return fitted


def _initial_network(teacher: Agent, rng: np.random.Generator) -> WinChanceNetwork:
    """A policy's shared layers are a good start, since they already tell positions apart."""
    policy = teacher if isinstance(teacher, NetworkAgent) else default_teacher(teacher.setup)
    source = policy.network if isinstance(policy, NetworkAgent) else None
    if not (source and source.blueprint["kind"] == "shared"):
        fitted = WinChanceNetwork(teacher.setup, DEFAULT_NETWORK)
        fitted.network.initialise(rng)
        return fitted
    settings = {key: source.blueprint[key] for key in Architecture.model_fields}
    fitted = WinChanceNetwork(teacher.setup, Architecture.check(settings))
    for name, weights in fitted.network.weights.items():
        weights[...] = source.weights[name] if name.startswith(("encode", "context")) else 0
    return fitted


class _Games:
    """Games of the teacher with itself, which are dealt anew when they end."""

    def __init__(self, teacher: Agent, seed: int) -> None:
        setup, self._seed = teacher.setup, seed
        self._teacher, self.batch = teacher.fresh(), Batch.blank(setup, GAMES)
        load = functools.partial(resolve, setup=setup)
        ordinary = default_coach(setup.game, known_names(setup.game), load, ["heuristic"])
        # Each bot, and for each game the chance that it makes a move in the teacher's place.
        kind = self.batch.rows % 8
        self._detours = (ordinary, 0.5 * (kind < 2)), (load("random"), 0.2 * (kind == 2))
        self.dealt = self.moves = 0
        self.deal(self.batch.rows)

    def deal(self, rows: np.ndarray) -> None:
        slots = _FITTING_DEALS + self.dealt + np.arange(len(rows))
        self.batch.deal(rows, game_keys(self._seed, slots))
        self.dealt += len(rows)

    def step(self, rng: np.random.Generator) -> np.ndarray:
        """Make a move in every game. Returns `[games]`: whether it was the teacher's."""
        batch, rows = self.batch, self.batch.running()
        taught = np.zeros(GAMES, np.int64)
        taught[rows] = self._teacher.choose(batch, rows)
        actions = taught.copy()
        for bot, chance in self._detours:
            some = rows[rng.random(len(rows)) < chance[rows]]
            actions[some] = bot.choose(batch, some)
        is_running = batch.states["ending"] == RUNNING  # a game may end in its deal
        batch.play(batch.rows, actions)
        self.moves += len(rows)
        return is_running & (actions == taught)


def _lambda_returns(
    fitted: WinChanceNetwork, games: _Games, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Play a round. Returns features `[samples, inputs]`, targets, and the rows to learn from.

    `G[t] = (1 - λ) * V[t + 1] + λ * G[t + 1]`, or the result if move t ended the game.
    """
    batch, states = games.batch, games.batch.states

    def steps() -> Iterator[tuple[np.ndarray, ...]]:
        for _ in range(ROUND_STEPS):
            features, actors = batch.observe(batch.rows, "features")[0], states["actor"].copy()
            values, on_policy = fitted.predict(batch, features), games.step(rng)
            ended, won = states["ending"] != RUNNING, states["won"][:, : fitted.sides].copy()
            games.deal(np.flatnonzero(ended))
            yield features, actors, values, on_policy, ended, won

    # Each is [steps, games, ...].
    features, actors, values, on_policy, ended, won = map(np.stack, zip(*steps(), strict=True))
    targets, ahead = np.empty_like(values), fitted(batch)
    for t in reversed(range(ROUND_STEPS)):
        returns = np.where(ended[t, :, None], won[t], ahead)
        targets[t] = fitted.rotated(returns, actors[t])
        ahead = values[t] + LAMBDA * on_policy[t, :, None].astype("f4") * (returns - values[t])
    samples = ROUND_STEPS * GAMES
    return features.reshape(samples, -1), targets.reshape(samples, -1), np.flatnonzero(on_policy)


def _affordable_worlds(fitted: WinChanceNetwork, moves_per_game: float) -> int:
    """Counted and not timed, so that it is the same on every machine."""
    layers = fitted.network.graph.layers
    linear = (layer for layer in layers if layer.op == Op.LINEAR)
    work = sum(each.rows * each.width * layers[each.inputs[0]].width for each in linear)
    worlds = WORK_PER_GAME / (max(moves_per_game, 1) * (DISTINCT_WORLDS * work + WORK_PER_WORLD))
    return min(max(math.floor(worlds), MIN_WORLDS), MAX_WORLDS)
