"""Who the learner plays with: bots, saved policies, itself and its past selves."""

from collections.abc import Mapping

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.errors import ZenvError
from zenv.networks.network import Network
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.network import NetworkAgent
from zenv.players.trained_with import playing_variants
from zenv.training.config import PAST, SELF, Config


def load_opponents(config: Config) -> dict[str, Agent]:
    """The agents to train with and to measure against, by name. They can be sent to a worker."""
    names = {each.agent for each in config.opponents} - {SELF, PAST}
    names.update(filter(None, [config.evaluation.opponent, config.evaluation.teammate]))
    variants = config.variants()
    with playing_variants(variants):
        return {name: resolve(name, variants.setups[0]) for name in sorted(names)}


class OpponentPool:
    """A run's opponents. Each seat but the learner's draws one of them for each game, by weight."""

    def __init__(self, config: Config, network: Network, loaded: Mapping[str, Agent]) -> None:
        """`network` is the learner's, and `loaded` is what `load_opponents` returns."""
        self._config = config
        self._setup = config.setup()
        self._network = network
        self._loaded = loaded
        if self._setup.players == 1 and config.opponents:
            raise ZenvError("opponents: with players=1 there is no other seat")
        self.snapshots = [network.copy() for _ in range(config.snapshot_count)]
        """The learner's past selves."""

    def __len__(self) -> int:
        return sum(len(self._agents_named(each.agent)) for each in self._config.opponents)

    def _agents_named(self, name: str) -> list[Agent]:
        """The agents that a name in the config stands for: `past` is one for each snapshot."""
        if name not in (SELF, PAST):
            return [self._loaded[name]]
        networks = [self._network] if name == SELF else self.snapshots
        return [
            NetworkAgent(name, self._setup, network, self._config.encoding, sample=True)
            for network in networks
        ]

    def seat(self, episodes: Episodes, stand_in: Agent | None = None) -> None:
        """Make these the opponents in `episodes`. A `stand_in` replaces `self` and `past`."""
        agents: list[Agent] = []
        weights: list[float] = []
        learner_weight = 0.0  # with `all_seats`, the learner itself takes the seats of `self`
        for opponent in self._config.opponents:
            if stand_in and opponent.agent in (SELF, PAST):
                agents.append(stand_in)
                weights.append(opponent.weight)
            elif self._config.all_seats and opponent.agent == SELF:
                learner_weight += opponent.weight
            else:
                named = self._agents_named(opponent.agent)
                agents += named
                weights += [opponent.weight / len(named) for _ in named]
        other_seats = self._setup.players - 1
        weights_by_seat = np.tile(weights, (other_seats, 1))  # [other seats, agents]
        episodes.seat_opponents(agents, weights_by_seat, learner_weight)

    def take_snapshot_if_due(self, steps: int) -> None:
        """If the last rollout passed a multiple of `past.every`, overwrite the oldest snapshot."""
        period = max(self._config.past.every, self._config.rollout_steps)
        periods_done = steps // period
        periods_done_before = (steps - self._config.rollout_steps) // period
        if self.snapshots and periods_done > periods_done_before:
            oldest = self.snapshots[periods_done % len(self.snapshots)]
            oldest.load(self._network.weights)
