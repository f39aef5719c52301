"""The simulator, and an environment for each library's interface. They contain no game rules."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zenv.engine import Game
    from zenv.envs.aec import GameAECEnv
    from zenv.envs.sb3 import GameVecEnv
    from zenv.envs.self_play import SelfPlayEnv


def sb3_env(
    game: "Game | str", num_envs: int = 1, seed: int | None = None, **arguments: Any
) -> "GameVecEnv":
    """Make a Stable-Baselines3 `VecEnv`, which steps all its games in one call.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games.
        seed: Seeds the first reset.
        arguments: `max_episode_steps`, the arguments of `BaseEnv` and `LearnerEnv`, and the game's
            options.

    Returns:
        A `GameVecEnv`.
    """
    from zenv.envs.sb3 import GameVecEnv

    return GameVecEnv(game, num_envs, seed, **arguments)


def pettingzoo_env(game: "Game | str", **arguments: Any) -> "GameAECEnv":
    """Make a PettingZoo AEC environment, with agents `player_0`, `player_1`, ...

    Args:
        game: A game's name, or a `Game`.
        arguments: The arguments of `BaseEnv`, and the game's options.

    Returns:
        A `GameAECEnv`.
    """
    from zenv.envs.aec import GameAECEnv

    return GameAECEnv(game, **arguments)


def self_play_env(game: "Game | str", num_envs: int = 1, **arguments: Any) -> "SelfPlayEnv":
    """Make a vector environment in which you move for every seat.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games.
        arguments: The arguments of `SelfPlayEnv` and `BaseEnv`, and the game's options.

    Returns:
        A `SelfPlayEnv`.
    """
    from zenv.envs.self_play import SelfPlayEnv

    return SelfPlayEnv(game, num_envs, **arguments)
