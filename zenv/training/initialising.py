"""`init`: starting a run from a stored policy's weights, or by imitating any other agent."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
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
from zenv.training.opponents import Pool
from zenv.training.ppo import CompiledPPO, shuffled_minibatches
from zenv.training.rollout import Rollout

_IMITATION_GAMES = 3 * (MAX_SEED + 1)  # added to the run's seed, for deals of their own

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

    def _in_words(self) -> str:
        if self.agreement is not None:
            agreed = f"agreed with {self.agreement:.1%} of its choices"
            return f"Began by imitating {self.agent}, and {agreed}."
        return (
            f"Began with {self.weights_kept:,} of {self.weights:,} weights from {self.agent}."
            + f" New, and starting at zero: entries of {', '.join(self.new)}." * bool(self.new)
            + f" Dropped: entries of {', '.join(self.dropped)}." * bool(self.dropped)
        )


def load_source(init: AgentLike, setup: Setup) -> Source:
    return find_policy(init, setup) or resolve(init, setup)


def initialise(learner: Learner, source: Source, pool: Pool, progress: Progress) -> Initialisation:
    """Set the learner's weights from a stored policy, or train them to imitate any other agent."""
    config, network = learner.config, learner.network
    name, size = config.init or "", sum(each.size for each in network.weights.values())
    if isinstance(source, Agent):
        agreement = _imitate(learner, source.fresh(), pool, progress)
        return Initialisation(name, size, agreement=agreement)
    old, new = (_Names.of(setup, config.encoding) for setup in (source.setup(), config.setup()))
    kept = _transfer(source.network(source.setup()), old, network, new)
    return Initialisation(name, size, kept, new.missing_from(old), old.missing_from(new))


class _Names(NamedTuple):
    """A name for each input and output of a network. Each name starts with a field or an action."""

    features: Sequence[tuple]
    actions: Sequence[tuple]

    @classmethod
    def of(cls, setup: Setup, encoding: str) -> Self:
        return cls(setup.encoder(encoding).layout.names(), [(a,) for a in setup.action_names])

    def missing_from(self, other: Self) -> list[str]:
        """The fields and actions that have entries here which `other` lacks."""
        extra = {*self.features, *self.actions} - {*other.features, *other.actions}
        return sorted({name[0] for name in extra})


def _transfer(source: Network, old: _Names, target: Network, new: _Names) -> int:
    """Copy each weight whose input and output exist in both networks. Returns how many there are.

    The other weights become zero, so that the target begins by playing as the source did.
    """
    copied = 0
    for key, weights in target.weights.items():
        before, after = _unit_indices(source, old, key), _unit_indices(target, new, key)
        common = [[unit for unit in b if unit in a] for a, b in zip(before, after, strict=True)]
        source_at, target_at = (
            np.ix_(*([at[unit] for unit in units] for at, units in zip(axes, common, strict=True)))
            for axes in (before, after)
        )
        weights[...] = 0
        weights[target_at] = source.weights[key][source_at]
        copied += weights[target_at].size
    return copied


def _unit_indices(network: Network, names: _Names, key: str) -> list[dict[Hashable, int]]:
    """For each axis of a tensor `[outputs]` or `[outputs, inputs]`: each unit's index, by name.

    An action or feature is named (its name, how often it has come before), a hidden unit by number.
    """
    layer, graph = key.rpartition(".")[0], network.graph
    actions = [names.actions[i] for i in graph.actions_of.get(layer, ())]
    features = [names.features[i] for i in graph.features_of.get(layer, ())]
    axes = []
    for size, named in zip(network.weights[key].shape, (actions, features), strict=False):
        repeats: defaultdict[tuple, Iterator[int]] = defaultdict(itertools.count)
        units = [*((name, next(repeats[name])) for name in named), *range(size - len(named))]
        axes.append({unit: index for index, unit in enumerate(units)})
    return axes


def _imitate(learner: Learner, teacher: Agent, pool: Pool, progress: Progress) -> float:
    """Behaviour cloning on the teacher's own games, which also fits the value to their returns.

    Returns how often the network then agrees with the teacher, where there is a choice.
    """
    config, network, threads = learner.config, learner.network, learner.episodes.threads
    episodes = new_episodes(config, config.seed + _IMITATION_GAMES, threads)
    pool.seat(episodes, stand_in=teacher)
    episodes.reset(episodes.batch.rows)
    rng = np.random.default_rng(config.seed + _IMITATION_GAMES)
    rollout = Rollout(episodes, network, config.ppo, all_seats=False)
    cloning = CompiledPPO(network, config.ppo, config.batch_size, threads, imitate=True)

    rounds = -(-config.imitation_steps // config.rollout)
    for done in range(rounds):
        samples, rows, _ = rollout.collect(rng, teacher)
        epochs = shuffled_minibatches(rows, config.batch_size, config.ppo.n_epochs, rng)
        cloning.train(samples, epochs, config.imitation_learning_rate * (1 - done / rounds), 0)
        progress(done + 1, rounds)

    samples, rows, _ = rollout.collect(rng, teacher)
    rows = rows[samples.masks[rows].sum(axis=1) > 1]
    chosen = network.choose(samples.observations[rows], samples.masks[rows]).actions
    return float(np.mean(chosen == samples.actions[rows])) if len(rows) else 1.0
