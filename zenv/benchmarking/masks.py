"""Legal actions in any library's environment, wherever it keeps its masks."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

MaskReader = Callable[[Any, Mapping[str, Any]], Any]
"""From the latest observation and info to the mask, or a vector environment's masks."""

_KEY = "action_mask"


def mask_reader(
    env: gymnasium.Env | VectorEnv, observation: Any, info: Mapping[str, Any]
) -> MaskReader | None:
    """How to get masks: from the info, the observation or `action_masks()`. None if it has none.

    `observation` and `info` are those of a reset.
    """
    if _KEY in info:
        return lambda observation, info: info[_KEY]
    if isinstance(observation, Mapping) and _KEY in observation:
        return lambda observation, info: observation[_KEY]
    if isinstance(env, VectorEnv):
        parts = getattr(env.unwrapped, "envs", [])
        if hasattr(env.unwrapped, "action_masks"):
            method = getattr(env.unwrapped, "action_masks")  # noqa: B009
            return lambda observation, info: method()
        if parts and parts[0].has_wrapper_attr("action_masks"):
            methods = [part.get_wrapper_attr("action_masks") for part in parts]
            return lambda observation, info: np.array([method() for method in methods])
        return None
    if env.has_wrapper_attr("action_masks"):
        method = env.get_wrapper_attr("action_masks")
        return lambda observation, info: method()
    return None


def sample_legal(space: spaces.Space, mask: Any) -> Any:
    """A random legal action. For several choices at once, `mask` has their masks end to end."""
    return space.sample(mask=_as_gymnasium_takes(space, mask))


def count_legal(space: spaces.Space, mask: Any) -> float | None:
    """How many actions are legal; with no mask, all. None for a space that is not discrete."""
    if isinstance(space, spaces.Discrete):
        return float(space.n if mask is None else np.count_nonzero(mask))
    if isinstance(space, spaces.MultiDiscrete):
        if mask is None:
            return float(np.prod(space.nvec, dtype=float))
        parts = _as_gymnasium_takes(space, mask)
        return float(np.prod([np.count_nonzero(part) for part in parts], dtype=float))
    return None


def _as_gymnasium_takes(space: spaces.Space, mask: Any) -> Any:
    if isinstance(space, spaces.Discrete):
        return np.asarray(mask, bool).astype(np.int8)
    if isinstance(space, spaces.MultiDiscrete) and not isinstance(mask, tuple):
        flat = np.asarray(mask, bool).astype(np.int8).ravel()
        return tuple(np.split(flat, np.cumsum(space.nvec)[:-1]))
    return mask
