"""The environments, one for each library's interface, and the simulator. None knows a rule."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zenv.engine import Game
    from zenv.envs.aec import GameAECEnv
    from zenv.envs.sb3 import GameVecEnv


def sb3_env(
    game: "Game | str", num_envs: int = 1, seed: int | None = None, **arguments: Any
) -> "GameVecEnv":
    """A Stable-Baselines3 `VecEnv`. It takes the same arguments as `gymnasium.make`."""
    from zenv.envs.sb3 import GameVecEnv

    return GameVecEnv(game, num_envs, seed, **arguments)


def pettingzoo_env(game: "Game | str", **arguments: Any) -> "GameAECEnv":
    """A PettingZoo AEC environment, with agents `player_0`, `player_1`, ..."""
    from zenv.envs.aec import GameAECEnv

    return GameAECEnv(game, **arguments)
