"""One game as a PettingZoo AEC environment, with every seat played from outside."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from zenv import catalogue
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.encodings import select
from zenv.engine.episodes import Episodes
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs.base import BaseEnv, date_of, metadata
from zenv.errors import ZenvError


class GameAECEnv(BaseEnv, AECEnv):  # type: ignore[misc]
    """What `pettingzoo_env` returns. Only the agent to act has a legal action in its mask.

    Args:
        game: A game's name, or a `Game`.
        arguments: The arguments of `BaseEnv`, and the game's options.
    """

    metadata = metadata()

    def __init__(self, game: Game | str, **arguments: Any) -> None:
        super().__init__(game, **arguments)
        setup = self._setup
        known = setup.game.name in catalogue.game_names()
        name = catalogue.env_id(setup.game.name) if known else setup.game.name
        self.metadata = metadata(name=name, is_parallelizable=False)
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            self.observation_spaces[agent], self.action_spaces[agent] = self._new_spaces()
        self.agents: list[str] = []
        self._make_episodes()
        self.batch = self._episodes.batch

    def _make_episodes(self) -> None:
        """Only to deal the games. Every seat is the learner's, so no bot moves."""
        self._episodes = Episodes(self._setup, 1, shaped=self._shaped)
        self._episodes.seat_opponents([], np.zeros((self._setup.players - 1, 0)), own_weight=1)

    def _upgrade_released_pickle(self) -> None:
        super()._upgrade_released_pickle()
        self._make_episodes()
        self._episodes.batch = self.batch
        for field in ("origin", "episode"):
            self._episodes.slots[field] = self.__dict__.pop(f"_{field}")

    def observation_space(self, agent: str) -> spaces.Space:
        """An agent's observation space.

        Args:
            agent: A name such as `player_0`.

        Returns:
            A space of its own, equal to the others'.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """An agent's action space.

        Args:
            agent: A name such as `player_0`.

        Returns:
            A `Discrete` of its own, equal to the others'.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game, and play on to its first decision.

        Args:
            seed: Starts the sequence of games anew. With None, the next game of the sequence is
                dealt.
            options: `{"date": "2027-01-31"}` deals that day's game. Other keys are ignored.
        """
        if seed is not None:
            self._episodes.seed(check_seed(seed))
        self._episodes.reset(self.batch.rows, date_of(options))
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._publish([0.0] * len(self.agents))

    def step(self, action: Any) -> None:
        """Make the move of `agent_selection`.

        Args:
            action: An action's number or name. None for an agent whose game is over.
        """
        if not self.agents:
            raise ZenvError("there is no game under way: call reset()")
        agent, batch = self.agent_selection, self.batch
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        actions = np.array([batch.setup.check_action(action)], np.int64)
        if self._raises:
            batch.require_legal(batch.rows, actions)
        batch.play(batch.rows, actions)
        self._cumulative_rewards[agent] = 0.0
        self._publish(batch.collect_rewards(batch.rows, self._shaped)[0].tolist())
        self._accumulate_rewards()

    def _publish(self, rewards: list[float]) -> None:
        s = self.batch.states[0]
        ending = int(s["ending"])
        self.agent_selection: str = self.possible_agents[s["actor"]]
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self.terminations = dict.fromkeys(self.agents, ending not in (RUNNING, TRUNCATED))
        self.truncations = dict.fromkeys(self.agents, ending == TRUNCATED)
        running = self._running_info
        self.infos = {agent: {"action_mask": self._mask(agent), **running} for agent in self.agents}
        if ending != RUNNING:
            for agent, won in zip(self.agents, s["won"], strict=False):
                self.infos[agent].update(self._final_info(ending, won))
        if self.render_mode == "human":
            self.render()

    def _mask(self, agent: str) -> np.ndarray:
        s = self.batch.states[0]
        mask = s["legal"][: len(self.action_names)]
        waiting = s["ending"] == RUNNING and agent != self.agent_selection
        return np.zeros_like(mask) if waiting else mask.copy()

    def observe(self, agent: str) -> Any:
        """What an agent may know.

        Args:
            agent: A name such as `player_0`.

        Returns:
            Its observation, of shape (size,) unless it is a dict.
        """
        seat = self.possible_agents.index(agent)
        observations, _ = self.batch.observe(self.batch.rows, self._encoding, seat)
        return self._with_mask(select(observations, 0), self._mask(agent))

    def action_masks(self) -> np.ndarray:
        """The legal actions of the agent to act, as bools of shape (actions,)."""
        return self.batch.masks(self.batch.rows)[0]

    def view(self) -> View:
        """The position of the agent to act, as a plain bot or `Agent.act` takes it."""
        return self.batch.view(0)

    def render(self) -> Any:
        """Text under `ansi`, or uint8 of shape (height, width, 3) under `rgb_array`."""
        return self._render(self.batch, 0)

    def close(self) -> None:
        """Do nothing: there is nothing to release."""
        pass
