"""One game as a PettingZoo AEC environment, with every seat played from outside."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from zenv import catalogue
from zenv.engine import Game
from zenv.engine.encodings import Reading, select
from zenv.engine.endings import RUNNING, TRUNCATED
from zenv.engine.self_play import SelfPlayEpisodes
from zenv.envs.base import Action, Info, SingleGame, Stepper, metadata
from zenv.envs.resets import ResetOptions
from zenv.errors import ZenvError


class GameAECEnv(SingleGame, AECEnv):  # type: ignore[misc]
    """What `pettingzoo_env` returns. The agents are `player_0`, `player_1`, and so on.

    Only the agent to act has a legal action in its mask.
    """

    metadata = metadata()
    _episodes: SelfPlayEpisodes

    def __init__(self, game: Game | str, **arguments: Any) -> None:
        super().__init__(game, **arguments)
        setup = self._setup
        is_registered = setup.game.name in catalogue.game_names()
        name = catalogue.env_id(setup.game.name) if is_registered else setup.game.name
        self.metadata = metadata(name=name, is_parallelizable=False)
        self.possible_agents = [f"player_{seat}" for seat in range(setup.players)]
        self.agents: list[str] = []

        self._episodes = SelfPlayEpisodes(
            setup, 1, shaped=self._shaped, encoding=self._encoding, vary=self._vary
        )
        self._results = self._episodes.blank_results(1)  # each move overwrites these
        self.batch = self._episodes.batch
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            self.observation_spaces[agent], self.action_spaces[agent] = self._new_spaces()
        self.state_space = self._episodes.joint_space()

        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._no_moves = np.zeros(self._action_count, np.int8)
        # Each move returns the next actor's encoded observation and mask. `observe` uses them once.
        self._unread: Reading | None = None
        self._unread_by = ""  # that actor

    @functools.cached_property
    def _move(self) -> Stepper:  # type: ignore[override]
        return self._episodes.single_stepper(self._results)

    def observation_space(self, agent: str) -> spaces.Space:
        """An agent's own observation space, which is equal to the others'."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """An agent's own `Discrete` action space, which is equal to the others'."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> None:
        """Deal a game, and play on to its first decision. The arguments are as for `GameEnv`."""
        encoded, mask = self._reset(seed, options)
        agents = list(self.possible_agents)
        self.agents = agents
        self.rewards = self._no_rewards.copy()
        self._cumulative_rewards = self._no_rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {agent: self._waiting_info() for agent in agents}
        self._set_actor(agents[self.batch.states["actor"][0]], encoded, mask)

    def step(self, action: Action | None) -> None:
        """Play `agent_selection`'s action, by number or name. Give None once its game is over."""
        if not self.agents:
            raise ZenvError("there is no game under way: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return

        encoded, mask = self._move(self._check_action(action))
        results = self._results
        self._cumulative_rewards[agent] = 0.0
        paid = results.rewards.tolist()[0]
        if any(paid):
            self.rewards = dict(zip(self.possible_agents, paid, strict=True))
            self._accumulate_rewards()
        else:
            self.rewards = self._no_rewards.copy()

        actor = self.possible_agents[results.actors.item()]
        self.infos = self.infos.copy()  # the caller may still hold the previous step's dict
        if actor != agent:
            self.infos[agent] = self._waiting_info()
        self._set_actor(actor, encoded, mask)
        ending = results.endings.item()
        if ending != RUNNING:
            self._end_game(ending, results.won[0].tolist(), mask)

    def _set_actor(self, actor: str, encoded: np.ndarray, mask: np.ndarray) -> None:
        """Make `actor` the agent to act, and store its observation and its info."""
        self.agent_selection: str = actor
        self._unread = (encoded, mask)
        self._unread_by = actor
        self.infos[actor] = {"action_mask": mask, **self._running_info}
        if self.render_mode == "human":
            self.render()

    def _waiting_info(self) -> Info:
        """The info of an agent that is not to act: its mask is all zeros."""
        return {"action_mask": self._no_moves.copy(), **self._running_info}

    def _end_game(self, ending: int, won: list[bool], mask: np.ndarray) -> None:
        """Mark every agent as terminated or truncated. `won` has an entry for each seat."""
        self.terminations = dict.fromkeys(self.agents, ending != TRUNCATED)
        self.truncations = dict.fromkeys(self.agents, ending == TRUNCATED)
        self.infos = {
            agent: {"action_mask": mask.copy(), **self._final_info(ending, has_won)}
            for agent, has_won in zip(self.possible_agents, won, strict=True)
        }

    def observe(self, agent: str) -> Any:
        """An agent's observation, of shape `[size]` unless it is a dict."""
        if self._unread and agent == self._unread_by:
            encoded, mask = self._unread
            self._unread = None
            return self._observation(encoded, mask) if self._needs_postprocessing else encoded
        seat = self.possible_agents.index(agent)
        state = self.batch.states[0]
        observations, masks = self.batch.observe(self.batch.rows, self._encoding, seat)
        may_act = state["ending"] != RUNNING or seat == state["actor"]
        mask = masks[0] & may_act
        return self._with_mask(select(observations, 0), mask.view(np.int8))

    def state(self) -> np.ndarray:
        """For a central critic: the actor as a one-hot, then each seat's `features` in seat order.

        It is float32 of the shape of `state_space`, and holds all that any player knows.
        """
        self._episodes.require_started()
        return self._episodes.joint_observations()[0]

    def close(self) -> None:
        """Do nothing: there is nothing to release."""
