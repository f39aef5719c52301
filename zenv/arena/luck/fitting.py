"""Fitting a win-chance network by TD(λ), to the games that its teachers play with themselves.

A network that has seen only one agent's positions does badly on another's. So some moves are
*detours*, made by a weaker bot. They are not learnt from, and the λ-return is cut at them as in
Watkins's Q(λ), so each head estimates what its teacher wins from all the positions that arise.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zenv.arena.luck.network import MAX_WORLDS, MIN_WORLDS, WinChanceNetwork
from zenv.arena.luck.teachers import default_teachers
from zenv.engine.batch import Batch
from zenv.engine.chance import game_keys
from zenv.engine.endings import RUNNING
from zenv.engine.kernels import NO_ACTION
from zenv.networks import logistic
from zenv.networks.architecture import Architecture
from zenv.networks.graph import Op
from zenv.networks.network import aligned_zeros, kernels_of
from zenv.networks.optimisers import Optimiser
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.network import NetworkAgent
from zenv.support.progress import Progress

GAMES, ROUND_STEPS, MINIBATCHES = 2048, 8, 8
LAMBDA, LEARNING_RATE, PRECONDITION_FREQUENCY = 0.4, 3e-3, 100
DEFAULT_NETWORK = Architecture(hidden=(96, 48), activation="relu")

WORK_PER_GAME = 7.5e8
"""In multiply-adds of the network. It sets the number of worlds, to cost about 30 ms of a core."""
WORK_PER_WORLD = 25_000  # copying, playing and observing a world costs as much as so many
DISTINCT_WORLDS = 1 / 3  # the share of them that the network has to be run for

_FITTING_DEALS = 1 << 62  # the first slot, which no match reaches


class _Samples(NamedTuple):
    features: np.ndarray  # [samples, inputs]
    targets: np.ndarray  # [samples, heads * sides]
    rows: np.ndarray  # those to learn from


class _Step(NamedTuple):
    """One move in every game."""

    features: np.ndarray  # [games, inputs], before the move
    actors: np.ndarray  # [games]
    values: np.ndarray  # [games, heads, sides], before the move
    on_policy: np.ndarray  # [games, heads]: whether that head's teacher chose the same move
    ended: np.ndarray  # [games]
    results: np.ndarray  # [games, sides]


def fit_network(
    teachers: Sequence[Agent], steps: int, seed: int, progress: Progress
) -> WinChanceNetwork:
    """Learn from about `steps` moves. The result depends on the seed, and not on the threads.

    Several teachers must all be built-in agents, since the file keeps only their names.
    """
    rng = np.random.default_rng(seed)
    fitted = _initial_network(teachers, rng)
    network = fitted.network
    games = _Games(teachers, seed)
    optimiser = Optimiser("soap", network, PRECONDITION_FREQUENCY)
    workspace = network.workspace(aligned_zeros(len(network.flat_weights)), optimiser.moments.g)
    differentiate = kernels_of(logistic.__name__).cross_entropy_gradient

    rounds = math.ceil(steps / (GAMES * ROUND_STEPS))
    for done in range(rounds):
        played = [games.step(fitted, rng) for _ in range(ROUND_STEPS)]
        samples = _lambda_returns(fitted, played, last_values=fitted(games.batch))
        for minibatch in np.array_split(rng.permutation(samples.rows), MINIBATCHES):
            differentiate(workspace, samples.features, samples.targets, np.sort(minibatch))
            optimiser.step(LEARNING_RATE * (1 - done / rounds))
        progress(done + 1, rounds)
    fitted.worlds = _affordable_worlds(fitted, games.moves / games.dealt)
    return fitted


def _initial_network(teachers: Sequence[Agent], rng: np.random.Generator) -> WinChanceNetwork:
    """A policy's shared layers are a good start, since they already tell positions apart."""
    setup = teachers[0].setup
    names = [teacher.name for teacher in teachers] if len(teachers) > 1 else []
    policy = teachers[0] if isinstance(teachers[0], NetworkAgent) else default_teachers(setup)[0]
    if not (isinstance(policy, NetworkAgent) and policy.network.blueprint["kind"] == "shared"):
        fitted = WinChanceNetwork(setup, DEFAULT_NETWORK, teachers=names)
        fitted.network.initialise(rng)
        return fitted
    settings = {key: policy.network.blueprint[key] for key in Architecture.model_fields}
    fitted = WinChanceNetwork(setup, Architecture.check(settings), teachers=names)
    for name, weights in fitted.network.weights.items():
        if name.startswith(("encode", "context")):
            weights[...] = policy.network.weights[name]
    return fitted


class _Games:
    """Games that the teachers share out among them, and that are dealt anew when they end."""

    def __init__(self, teachers: Sequence[Agent], seed: int) -> None:
        setup = teachers[0].setup
        self._seed = seed
        self._teachers = [teacher.fresh() for teacher in teachers]
        self.batch = Batch.blank(setup, GAMES)
        self._leaders = self.batch.rows // 8 % len(teachers)  # [games]: whose game each one is
        # Each bot, and for each game the chance that it makes a move in the leader's place.
        kind = self.batch.rows % 8
        self._detours = [
            (default_teachers(setup)[-1], 0.5 * (kind < 2)),
            (resolve("random", setup), 0.2 * (kind == 2)),
        ]
        self.dealt = 0
        self.moves = 0
        self._deal(self.batch.rows)

    def step(self, fitted: WinChanceNetwork, rng: np.random.Generator) -> _Step:
        """Make a move in every game."""
        batch = self.batch
        running = batch.running()  # a game may end in its deal
        features, _ = batch.observe(batch.rows, "features")
        actors = batch.states["actor"].copy()
        values = fitted.predict(batch, features)

        taught = np.full((GAMES, len(self._teachers)), NO_ACTION)
        for head, teacher in enumerate(self._teachers):
            taught[running, head] = teacher.choose_or_raise(batch, running)
        actions = taught[batch.rows, self._leaders]
        for bot, chance in self._detours:
            detoured = running[rng.random(len(running)) < chance[running]]
            actions[detoured] = bot.choose(batch, detoured)
        on_policy = (taught == actions[:, None]) & (taught != NO_ACTION)

        batch.play(batch.rows, actions)
        self.moves += len(running)
        ended = batch.states["ending"] != RUNNING
        results = batch.results().scores[:, : fitted.sides].astype(np.float32)
        self._deal(np.flatnonzero(ended))
        return _Step(features, actors, values, on_policy, ended, results)

    def _deal(self, rows: np.ndarray) -> None:
        slots = _FITTING_DEALS + self.dealt + np.arange(len(rows))
        self.batch.deal(rows, game_keys(self._seed, slots))
        self.dealt += len(rows)


def _lambda_returns(
    fitted: WinChanceNetwork, steps: Sequence[_Step], last_values: np.ndarray
) -> _Samples:
    """`G[t] = (1 - λ) * V[t + 1] + λ * G[t + 1]`, or the result if move t ended the game.

    A head whose teacher would have moved otherwise gets its own value as the target.
    """
    targets: list[np.ndarray] = []
    ahead = last_values  # [games, heads, sides]
    for step in reversed(steps):
        returns = np.where(step.ended[:, None, None], step.results[:, None], ahead)
        errors = np.where(step.on_policy[:, :, None], returns - step.values, 0)
        from_actor = fitted.rotated(step.values + errors, step.actors)
        targets.insert(0, from_actor.reshape(GAMES, -1))
        ahead = step.values + LAMBDA * errors
    teaches = np.concatenate([step.on_policy.any(axis=1) for step in steps])
    return _Samples(
        features=np.concatenate([step.features for step in steps]),
        targets=np.concatenate(targets),
        rows=np.flatnonzero(teaches),
    )


def _affordable_worlds(fitted: WinChanceNetwork, moves_per_game: float) -> int:
    """Counted and not timed, so that it is the same on every machine."""
    layers = fitted.network.graph.layers
    linear = (layer for layer in layers if layer.op == Op.LINEAR)
    work = sum(each.rows * each.width * layers[each.inputs[0]].width for each in linear)
    worlds = WORK_PER_GAME / (max(moves_per_game, 1) * (DISTINCT_WORLDS * work + WORK_PER_WORLD))
    return min(max(math.floor(worlds), MIN_WORLDS), MAX_WORLDS)
