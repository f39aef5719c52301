"""A network that learns from its games, one update at a time, with either backend."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.engine.kernels import SAME_STEP
from zenv.networks.network import Network, Tensors, copy_tensors
from zenv.training.config import Config
from zenv.training.ppo import CompiledPPO, shuffled_minibatches
from zenv.training.rollout import Rollout, Tally


def new_episodes(config: Config, seed: int, threads: int) -> Episodes:
    """The games that a run learns from. They still need their opponents, and a reset."""
    episodes = Episodes(
        config.setup(),
        config.num_envs,
        shaped=config.reward == "shaped",
        autoreset=SAME_STEP,
        encoding=config.encoding,
        threads=threads,
        vary=config.vary,
    )
    episodes.seed(seed)
    return episodes


class Learner(ABC):
    """What the two backends share: `network` holds the weights, and `episodes` the games."""

    def __init__(self, config: Config, episodes: Episodes) -> None:
        self.config = config
        self.episodes = episodes
        self.network = Network(config.network.blueprint(episodes.setup, config.encoding))
        self.network.initialise(np.random.default_rng([config.seed, *b"weights"]))
        self.updates = 0
        """How many have been made."""
        self.carried: Tensors = {}
        """Decisions that are pending between two rollouts, for checkpoints to hold."""

    @property
    def steps(self) -> int:
        return self.updates * self.config.rollout_steps

    def update(self) -> dict[str, float]:
        """Collect one rollout and train on it. Returns the metrics of both."""
        config = self.config
        # Seeding each update afresh leaves no generator state for a checkpoint to carry.
        seed = int(np.random.SeedSequence([config.seed, self.updates]).generate_state(1)[0])
        progress = self.updates / config.updates
        learning_rate = config.ppo.learning_rate.at(progress)
        ent_coef = config.ppo.ent_coef.at(progress)
        tally, losses = self._update(seed, learning_rate, ent_coef)
        self.updates += 1

        metrics = {f"train/{name}": value for name, value in losses.items()}
        metrics["train/learning_rate"] = learning_rate
        metrics["train/ent_coef"] = ent_coef
        metrics["rollout/games"] = tally.games
        if tally.games:
            metrics["rollout/win_rate"] = tally.wins / tally.games
            metrics["rollout/reward"] = tally.reward / tally.games
            metrics["rollout/game_length"] = config.rollout_steps / tally.games
        if tally.shares:
            metrics["rollout/score"] = tally.score / tally.games
        return metrics

    @abstractmethod
    def _update(
        self, seed: int, learning_rate: float, ent_coef: float
    ) -> tuple[Tally, dict[str, float]]:
        """Collect a rollout and train on it. Returns its totals, and the losses."""

    @abstractmethod
    def optimiser_state(self) -> Mapping[str, Tensors]:
        """The optimiser's state for each tensor of weights, under the names that torch uses."""

    @abstractmethod
    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None:
        """Restore what `optimiser_state` returned. Set `updates` first."""


class CompiledLearner(Learner):
    """The default backend: our own rollout buffer and PPO update, without torch."""

    def __init__(self, config: Config, episodes: Episodes) -> None:
        super().__init__(config, episodes)
        self.rollout = Rollout(self.episodes, self.network, config.ppo, config.all_seats)
        self.carried = self.rollout.carried
        self.ppo = CompiledPPO(self.network, config.ppo, config.batch_size, self.episodes.threads)

    def _update(
        self, seed: int, learning_rate: float, ent_coef: float
    ) -> tuple[Tally, dict[str, float]]:
        """One iteration of PPO: collect a rollout, and train on its complete decisions."""
        rng = np.random.default_rng(seed)
        samples, rows, tally = self.rollout.collect(rng)
        if len(rows) == 0:  # a tiny rollout, in which no decision is complete yet
            return tally, {}
        epochs = shuffled_minibatches(rows, self.config.batch_size, self.config.ppo.n_epochs, rng)
        losses = self.ppo.train(samples, epochs, learning_rate, ent_coef)
        return_variance = samples.returns[rows].var()
        if return_variance:
            unexplained = samples.advantages[rows].var()  # an advantage is return - value
            losses["explained_variance"] = float(1 - unexplained / return_variance)
        return tally, losses

    def optimiser_state(self) -> Mapping[str, Tensors]:
        """Writable views of the state. As in torch, there is none before the first update."""
        return self.ppo.optimiser.state if self.updates else {}

    def load_optimiser_state(self, state: Mapping[str, Tensors]) -> None:
        for name, tensors in self.optimiser_state().items():
            copy_tensors(tensors, state[name])
