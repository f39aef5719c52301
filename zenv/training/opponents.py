"""Who the learner plays with: bots, saved policies, itself and its past selves."""

from collections.abc import Mapping

import numpy as np

from zenv.engine.episodes import Episodes
from zenv.errors import ZenvError
from zenv.networks.network import Network
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.network import NetworkAgent
from zenv.training.config import PAST, SELF, Config


def load_opponents(config: Config) -> dict[str, Agent]:
    """The agents to train with and to measure against, by name. They can be sent to a worker."""
    names = {each.agent for each in config.opponents} - {SELF, PAST}
    names |= {config.evaluation.opponent} if config.evaluation.opponent else set()
    return {name: resolve(name, config.setup()) for name in sorted(names)}


class Pool:
    """A run's opponents. Each seat but the learner's draws one of them for each game, by weight."""

    def __init__(self, config: Config, network: Network, loaded: Mapping[str, Agent]) -> None:
        self._config, self._network, self._loaded = config, network, loaded
        self._setup = setup = config.setup()
        self.snapshots: list[Network] = []
        if setup.players == 1 and config.opponents:
            raise ZenvError("opponents: with players=1 there is no other seat")
        if any(opponent.agent == PAST for opponent in config.opponents):
            self.snapshots = [network.copy() for _ in range(config.past.keep)]

    def __len__(self) -> int:
        return sum(len(self._members_named(each.agent)) for each in self._config.opponents)

    def _members_named(self, name: str) -> list[Agent]:
        if name not in (SELF, PAST):
            return [self._loaded[name]]
        return [
            NetworkAgent(name, self._setup, network, self._config.encoding, sample=True)
            for network in ([self._network] if name == SELF else self.snapshots)
        ]

    def seat(self, episodes: Episodes, stand_in: Agent | None = None) -> None:
        """Make these the opponents in `episodes`. A `stand_in` replaces `self` and `past`."""
        members: list[Agent] = []
        weights, own_weight = [], 0.0
        for opponent in self._config.opponents:
            if stand_in and opponent.agent in (SELF, PAST):
                named = [stand_in]
            elif self._config.all_seats and opponent.agent == SELF:
                named, own_weight = [], own_weight + opponent.weight
            else:
                named = self._members_named(opponent.agent)
            members += named
            weights += [opponent.weight / len(named) for _ in named]
        episodes.seat_opponents(members, np.tile(weights, (self._setup.players - 1, 1)), own_weight)

    def take_snapshot_if_due(self, steps: int) -> None:
        """If the last rollout passed a multiple of `past.every`, overwrite the oldest snapshot."""
        every = max(self._config.past.every, self._config.rollout)
        if self.snapshots and steps // every > (steps - self._config.rollout) // every:
            oldest = self.snapshots[steps // every % len(self.snapshots)]
            oldest.load(self._network.weights)
