"""One game as a PettingZoo AEC environment, with every seat played from outside."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from zenv import catalogue
from zenv.engine import Game
from zenv.engine.chance import check_seed
from zenv.engine.encodings import select
from zenv.engine.kernels import NEW_GAME
from zenv.engine.self_play import SelfPlayEpisodes
from zenv.engine.state import RUNNING, TRUNCATED
from zenv.engine.view import View
from zenv.envs.base import BaseEnv, metadata
from zenv.envs.resets import is_ordinary, starts_of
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
        self._prepare()
        self.batch = self._episodes.batch

    def _prepare(self) -> None:
        episodes = SelfPlayEpisodes(self._setup, 1, shaped=self._shaped, encoding=self._encoding)
        self._episodes, self._results = episodes, episodes.blank_results(1)
        self._action_count = len(self.action_names)
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._no_moves = np.zeros(self._action_count, np.int8)
        # The actor, its numbers and its mask come with every move, and wait here for `observe`.
        self._seen: tuple[str, np.ndarray, np.ndarray] | None = None
        self._is_bare = self._encoding != "dict" and not self._keys
        self.state_space = episodes.joint_space()

    def _upgrade_released_pickle(self) -> None:
        super()._upgrade_released_pickle()
        self._prepare()
        self._episodes.batch, self._episodes.started = self.batch, "agent_selection" in vars(self)
        for field in ("origin", "episode"):
            self._episodes.slots[field] = self.__dict__.pop(f"_{field}")

    @functools.cached_property
    def _move(self) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
        return self._episodes.single_stepper(self._results)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_move"}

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
            options: `{"date": "2027-01-31"}` deals that day's game, and `{"position": view}` starts
                from a `View`. Other keys are ignored.
        """
        episodes = self._episodes
        starts = [] if is_ordinary(options) else starts_of(options, episodes, episodes.batch.rows)
        if seed is not None:
            episodes.seed(check_seed(seed))
        for start in starts:
            episodes.reset(*start)
        numbers, mask = (part[0] for part in episodes.read()) if starts else self._move(NEW_GAME)
        episodes.started = True
        agents = self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = self._no_rewards.copy(), self._no_rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {agent: self._waiting_info() for agent in agents}
        self._hand_to(agents[self.batch.states["actor"][0]], numbers, mask)

    def step(self, action: Any) -> None:
        """Make the move of `agent_selection`.

        Args:
            action: An action's number or name. None for an agent whose game is over.
        """
        if not self.agents:
            raise ZenvError("there is no game under way: call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if type(action) is np.int64:
            action = int(action)
        if type(action) is not int or not 0 <= action < self._action_count:
            action = self._setup.check_action(action)
        if self._raises and not self.batch.states["legal"][0, action]:
            self.batch.require_legal(self.batch.rows, np.array([action]))

        numbers, mask = self._move(action)
        rewards, endings, won, actors = self._results
        self._cumulative_rewards[agent] = 0.0
        if any(paid := rewards.tolist()[0]):
            self.rewards = dict(zip(self.possible_agents, paid, strict=True))
            self._accumulate_rewards()
        else:
            self.rewards = self._no_rewards.copy()

        actor = self.possible_agents[actors.item()]
        self.infos = self.infos.copy()  # the caller may have kept the last step's
        if actor != agent:
            self.infos[agent] = self._waiting_info()
        self._hand_to(actor, numbers, mask)
        if (ending := endings.item()) != RUNNING:
            self._end(ending, won[0].tolist(), mask)

    def _hand_to(self, actor: str, numbers: np.ndarray, mask: np.ndarray) -> None:
        self.agent_selection: str = actor
        self._seen = actor, numbers, mask
        self.infos[actor] = {"action_mask": mask}
        if self._numeric:
            self.infos[actor] |= self._running_info
        if self.render_mode == "human":
            self.render()

    def _waiting_info(self) -> dict[str, Any]:
        return {"action_mask": self._no_moves.copy(), **self._running_info}

    def _end(self, ending: int, won: list[bool], mask: np.ndarray) -> None:
        self.terminations = dict.fromkeys(self.agents, ending != TRUNCATED)
        self.truncations = dict.fromkeys(self.agents, ending == TRUNCATED)
        self.infos = {
            agent: {"action_mask": mask.copy(), **self._final_info(ending, has_won)}
            for agent, has_won in zip(self.possible_agents, won, strict=True)
        }

    def observe(self, agent: str) -> Any:
        """What an agent may know.

        Args:
            agent: A name such as `player_0`.

        Returns:
            Its observation, of shape (size,) unless it is a dict.
        """
        if self._seen and self._seen[0] == agent:
            (_, numbers, mask), self._seen = self._seen, None
            if self._is_bare:  # the hot path
                return numbers
            return self._with_mask(self._episodes.encoder.finish(numbers), mask)
        seat, s = self.possible_agents.index(agent), self.batch.states[0]
        observations, masks = self.batch.observe(self.batch.rows, self._encoding, seat)
        is_waiting = s["ending"] == RUNNING and seat != s["actor"]
        return self._with_mask(select(observations, 0), (masks[0] & (not is_waiting)).view(np.int8))

    def state(self) -> np.ndarray:
        """For a central critic: the actor as a one-hot, then each seat's `features` in seat order.

        It is float32 of the shape of `state_space`, and holds all that any player knows.
        """
        self._episodes.require_started()
        return self._episodes.joint_observations()[0]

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
