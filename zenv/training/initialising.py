"""`init`: starting a run from a stored policy's weights, or by imitating any other agent."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from zenv.engine.setup import Setup
from zenv.networks.network import Network
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, find_policy, resolve
from zenv.players.stored import StoredPolicy
from zenv.reports.results import Result
from zenv.stats.estimate import Estimate
from zenv.support.progress import Progress
from zenv.training.config import MAX_SEED
from zenv.training.learner import Learner, new_episodes
from zenv.training.opponents import OpponentPool
from zenv.training.ppo import CompiledPPO, shuffled_minibatches
from zenv.training.rollout import Collected, Rollout, Teacher

_IMITATION_SEED_OFFSET = 3 * (MAX_SEED + 1)  # added to the run's seed, for deals of their own

Source = StoredPolicy | Agent


@dataclass(frozen=True)
class Initialisation(Result):
    """Where a run's first weights came from."""

    agent: str
    weights: int
    """How many the network has."""
    weights_kept: int | None = None
    """From a stored policy, how many of them came from it."""
    new: list[str] = field(default_factory=list)
    """Fields of the observation that have grown, and actions, which start at zero."""
    dropped: list[str] = field(default_factory=list)
    """Fields that have shrunk, and actions that have gone."""
    agreement: float | None = None
    """From any other agent, the share of its choices in new games that the imitation repeats."""
    win_rate: Estimate | None = None
    """Of these first weights, on the deals of the run's final match."""
    score: Estimate | None = None
    """The same for the score, if any of those games was drawn or shared."""

    def _in_words(self) -> str:
        """A few sentences for the run's report."""
        if self.agreement is not None:
            agreed = f"agreed with {self.agreement:.1%} of its choices"
            return f"Began by imitating {self.agent}, and {agreed}."
        text = f"Began with {self.weights_kept:,} of {self.weights:,} weights from {self.agent}."
        if self.new:
            text += f" New, and starting at zero: entries of {', '.join(self.new)}."
        if self.dropped:
            text += f" Dropped: entries of {', '.join(self.dropped)}."
        return text


def load_source(init: AgentLike, setup: Setup) -> Source:
    """The stored policy that `init` names, to copy weights from; or else an agent to imitate."""
    return find_policy(init, setup) or resolve(init, setup)


def initialise(
    learner: Learner, source: Source, pool: OpponentPool, progress: Progress
) -> Initialisation:
    """Set the learner's weights from a stored policy, or train them to imitate any other agent."""
    config = learner.config
    name = config.init or ""
    weight_count = sum(tensor.size for tensor in learner.network.weights.values())
    if isinstance(source, Agent):
        agreement = _imitate(learner, source.fresh(), pool, progress)
        return Initialisation(agent=name, weights=weight_count, agreement=agreement)

    old_names = _Names.of(source.setup(), config.encoding)
    new_names = _Names.of(config.setup(), config.encoding)
    old_network = source.network(source.setup())
    weights_kept = _transfer(old_network, old_names, learner.network, new_names)
    return Initialisation(
        agent=name,
        weights=weight_count,
        weights_kept=weights_kept,
        new=new_names.missing_from(old_names),
        dropped=old_names.missing_from(new_names),
    )


class _Names(NamedTuple):
    """A name for each input and output of a network. Each name starts with a field or an action."""

    features: Sequence[tuple]
    actions: Sequence[tuple]

    @classmethod
    def of(cls, setup: Setup, encoding: str) -> Self:
        features = setup.encoder(encoding).layout.names()
        actions = [(action,) for action in setup.action_names]
        return cls(features, actions)

    def missing_from(self, other: Self) -> list[str]:
        """The fields and actions that have entries here which `other` lacks."""
        extra = {*self.features, *self.actions} - {*other.features, *other.actions}
        return sorted({name[0] for name in extra})


def _transfer(source: Network, source_names: _Names, target: Network, target_names: _Names) -> int:
    """Copy each weight whose input and output exist in both networks. Returns how many there are.

    The other weights become zero, so that the target begins by playing as the source did.
    """
    copied = 0
    for key, weights in target.weights.items():
        source_axes = _units_by_axis(source, source_names, key)
        target_axes = _units_by_axis(target, target_names, key)
        source_indices = []  # for each axis, where the units that both networks have lie
        target_indices = []
        for source_units, target_units in zip(source_axes, target_axes, strict=True):
            shared = [unit for unit in target_units if unit in source_units]
            source_indices.append([source_units[unit] for unit in shared])
            target_indices.append([target_units[unit] for unit in shared])
        kept = source.weights[key][np.ix_(*source_indices)]
        weights[...] = 0
        weights[np.ix_(*target_indices)] = kept
        copied += kept.size
    return copied


def _units_by_axis(network: Network, names: _Names, key: str) -> list[dict[Hashable, int]]:
    """The `_unit_indices` of each axis of the tensor `key`: its outputs, and then any inputs."""
    layer = key.rpartition(".")[0]  # from LAYER.weight or LAYER.bias
    shape = network.weights[key].shape
    actions = [names.actions[index] for index in network.graph.actions_of.get(layer, ())]
    axes = [_unit_indices(actions, shape[0])]
    if len(shape) == 2:
        features = [names.features[index] for index in network.graph.features_of.get(layer, ())]
        axes.append(_unit_indices(features, shape[1]))
    return axes


def _unit_indices(names: list[tuple], size: int) -> dict[Hashable, int]:
    """The index of each of an axis's `size` units, under an identity that other networks share.

    The first units have `names`, and are known as (the name, how often it has come before). The
    others are hidden units, and are known by their number among those.
    """
    times_seen: Counter[tuple] = Counter()
    units: list[Hashable] = []
    for name in names:
        units.append((name, times_seen[name]))
        times_seen[name] += 1
    units.extend(range(size - len(names)))
    return {unit: index for index, unit in enumerate(units)}


def _imitate(learner: Learner, teacher: Agent, pool: OpponentPool, progress: Progress) -> float:
    """Behaviour cloning on the teacher's own games, which also fits the value to their returns.

    Returns how often the network then agrees with the teacher in new games.
    """
    config = learner.config
    network = learner.network
    threads = learner.episodes.threads
    seed = config.seed + _IMITATION_SEED_OFFSET
    episodes = new_episodes(config, seed, threads)
    pool.seat(episodes, stand_in=teacher)
    episodes.reset(episodes.batch.rows)
    rng = np.random.default_rng(seed)
    rollout = Rollout(episodes, network, config.ppo, all_seats=False)
    in_seat = Teacher(teacher, episodes)
    cloning = CompiledPPO(network, config.ppo, config.batch_size, threads, imitate=True)

    updates = math.ceil(config.imitation_steps / config.rollout_steps)
    for done in range(updates):
        samples, rows, _ = rollout.collect(rng, in_seat)
        epochs = shuffled_minibatches(rows, config.batch_size, config.ppo.n_epochs, rng)
        learning_rate = config.imitation_learning_rate * (1 - done / updates)
        cloning.train(samples, epochs, learning_rate, ent_coef=0)
        progress(done + 1, updates)
    return _agreement(network, rollout.collect(rng, in_seat))


def _agreement(network: Network, demonstration: Collected) -> float:
    """Of the decisions with several legal actions, the share that the network would repeat."""
    samples, rows, _ = demonstration
    has_choice = samples.masks[rows].sum(axis=1) > 1
    rows = rows[has_choice]
    chosen = network.choose(samples.observations[rows], samples.masks[rows]).actions
    return float(np.mean(chosen == samples.actions[rows])) if len(rows) else 1.0
