"""Who the learner plays with: bots, saved policies, itself and its past selves."""

import copy
from collections.abc import Mapping

import numpy as np
from torch import nn

from zenv.engine.table import Table
from zenv.errors import ZenvError
from zenv.players.agent import Agent
from zenv.players.loading import resolve
from zenv.players.stored import NetworkAgent
from zenv.training.config import PAST, SELF, Config


def load_opponents(config: Config) -> dict[str, Agent]:
    """The opponents that are not the learner, loaded so that they can be sent to a worker."""
    names = (each.agent for each in config.opponents if each.agent not in (SELF, PAST))
    return {name: resolve(name, config.setup()) for name in names}


class Pool:
    """Each other seat of each game draws one member, by weight."""

    def __init__(self, config: Config, network: nn.Module, loaded: Mapping[str, Agent]) -> None:
        self._config, self._network, self._loaded = config, network, loaded
        self._setup = setup = config.setup()
        self.snapshots: list[nn.Module] = []
        self._members: list[Agent] = []
        self._weights: list[float] = []
        if setup.players == 1 and config.opponents:
            raise ZenvError("opponents: with players=1 there is no other seat")
        for opponent in config.opponents:
            members = self._members_named(opponent.agent)
            self._members += members
            self._weights += [opponent.weight / len(members)] * len(members)

    def _members_named(self, name: str) -> list[Agent]:
        if name == SELF:
            networks = [self._network]
        elif name == PAST:
            while len(self.snapshots) < self._config.past.keep:
                self.snapshots.append(copy.deepcopy(self._network))
            networks = self.snapshots
        else:
            return [self._loaded[name]]
        encoding = self._config.encoding
        return [
            NetworkAgent(name, self._setup, network, encoding, sample=True, padded=False)
            for network in networks
        ]

    def seat(self, table: Table) -> None:
        if self._members:
            weights = np.tile(self._weights, (self._setup.players - 1, 1))
            table.seat_opponents(self._members, weights)

    def take_snapshot_if_due(self, steps: int) -> None:
        every = max(self._config.past.every, self._config.rollout)
        if self.snapshots and steps // every > (steps - self._config.rollout) // every:
            oldest = self.snapshots[steps // every % len(self.snapshots)]
            oldest.load_state_dict(self._network.state_dict())
