"""`init`: starting a run from a stored policy's weights, or by imitating any other agent."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.engine.kernels import SAME_STEP
from zenv.engine.setup import Setup
from zenv.networks.network import Network
from zenv.networks.torch_network import torch_threads
from zenv.networks.transfer import transfer
from zenv.players.agent import Agent
from zenv.players.loading import AgentLike, find_policy, resolve
from zenv.players.stored import StoredPolicy
from zenv.support.results import Result
from zenv.training.config import MAX_SEED, Config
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
    new: list[str] = dataclasses.field(default_factory=list)
    """Fields of the observation that have grown, and actions, which start at zero."""
    dropped: list[str] = dataclasses.field(default_factory=list)
    """Fields that have shrunk, and actions that have gone."""
    agreement: float | None = None
    """From any other agent, the share of its choices in new games that the imitation repeats."""


def load_source(init: AgentLike, setup: Setup) -> Source:
    return find_policy(init, setup) or resolve(init, setup)


def initialise(
    config: Config, source: Source, network: Network, pool: Pool, threads: int
) -> Initialisation:
    start = Initialisation(config.init or "", sum(each.size for each in network.weights.values()))
    if isinstance(source, Agent):
        agreement = _imitate(config, source.fresh(), network, pool, threads)
        return dataclasses.replace(start, agreement=agreement)

    setups = source.setup(), config.setup()
    old, new = (setup.encoder(config.encoding).layout.names() for setup in setups)
    actions = setups[0].action_names, setups[1].action_names
    kept = transfer(source.network(setups[0]), network, (old, new), actions)
    before, after = (
        {*old, *((name,) for name in actions[0])},
        {*new, *((name,) for name in actions[1])},
    )
    added, dropped = (
        sorted({name for name, *_ in a - b}) for a, b in ((after, before), (before, after))
    )
    return dataclasses.replace(start, weights_kept=kept, new=added, dropped=dropped)


def _imitate(config: Config, teacher: Agent, network: Network, pool: Pool, threads: int) -> float:
    """Behaviour cloning, in the teacher's own games. The value learns what its play is worth."""
    episodes = Episodes(
        config.setup(),
        config.num_envs,
        shaped=config.reward == "shaped",
        autoreset=SAME_STEP,
        encoding=config.encoding,
        threads=threads,
    )
    pool.seat(episodes, stand_in=teacher)
    episodes.seed(config.seed + _IMITATION_GAMES)
    episodes.reset(episodes.batch.rows)
    rng = np.random.default_rng(config.seed + _IMITATION_GAMES)
    rollout = Rollout(episodes, network, config.ppo, all_seats=False)
    cloning = CompiledPPO(network, config.ppo, config.batch_size, threads, imitate=True)

    rounds = -(-config.imitation_steps // config.rollout)
    for done in range(rounds):
        samples, rows, _ = rollout.collect(rng, teacher)
        epochs = shuffled_minibatches(rows, config.batch_size, config.ppo.n_epochs, rng)
        with torch_threads(1):  # for SOAP's eigenvectors
            cloning.train(samples, epochs, config.ppo.learning_rate.start * (1 - done / rounds), 0)

    samples, rows, _ = rollout.collect(rng, teacher)
    rows = rows[samples.masks[rows].sum(axis=1) > 1]
    chosen = network.choose(samples.observations[rows], samples.masks[rows])[0]
    return float(np.mean(chosen == samples.actions[rows])) if len(rows) else 1.0
