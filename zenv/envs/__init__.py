"""The simulator, and an environment for each library's interface. They contain no game rules."""

from typing import TYPE_CHECKING, Any

from zenv.support.entry_points import entry_point
from zenv.support.extras import require_package

if TYPE_CHECKING:
    from zenv.engine import Game
    from zenv.envs.aec import GameAECEnv
    from zenv.envs.sb3 import GameVecEnv
    from zenv.envs.self_play import SelfPlayEnv


@entry_point
def sb3_env(
    game: "Game | str", num_envs: int = 1, seed: int | None = None, **arguments: Any
) -> "GameVecEnv":
    """Make a `GameVecEnv`: a Stable-Baselines3 `VecEnv` that steps all its games in one call.

    It takes `max_episode_steps`, the arguments of `BaseEnv` and `LearnerEnv`, and the game's
    options. `seed` seeds the first reset.
    """
    require_package("sb3-contrib", "sb3_env")
    from zenv.envs.sb3 import GameVecEnv

    return GameVecEnv(game, num_envs, seed, **arguments)


@entry_point
def pettingzoo_env(game: "Game | str", **arguments: Any) -> "GameAECEnv":
    """Make a `GameAECEnv` for PettingZoo. It takes `BaseEnv`'s arguments and the game's options."""
    from zenv.envs.aec import GameAECEnv

    return GameAECEnv(game, **arguments)


@entry_point
def self_play_env(game: "Game | str", num_envs: int = 1, **arguments: Any) -> "SelfPlayEnv":
    """Make a `SelfPlayEnv`: a vector environment in which you move for every seat."""
    from zenv.envs.self_play import SelfPlayEnv

    return SelfPlayEnv(game, num_envs, **arguments)
