"""The statistics of Stable-Baselines3's `VecNormalize`, for a model that was trained under it."""

import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from zenv.errors import ZenvError
from zenv.players.sources import describe

Normalize = Callable[[Any], Any]
"""From a batch of observations to what the model takes."""


def normalizer(
    name: str, attributes: Mapping[str, Any], file: str | Literal[False] | None
) -> Normalize | None:
    """From the `file` that the user has named, or else from the model's own `attributes`."""
    if file is False:
        return None
    wrapper = attributes.get("_vec_normalize_env") if file is None else _unpickle(file)
    if wrapper is not None:
        if wrapper.observation_space != attributes.get("observation_space"):
            raise ZenvError(f"{file} holds the statistics of other observations than {name} takes")
        return wrapper.normalize_obs if wrapper.norm_obs else None
    if _was_normalized(attributes):
        raise ZenvError(
            f"{name} was trained under VecNormalize, whose statistics a model does not hold. Save "
            "them with `venv.save('stats.pkl')`, and give sb3:model.zip:normalize=stats.pkl; or "
            "give normalize=false if it left the observations alone"
        )
    return None


def _unpickle(file: str) -> Any:
    """A saved `VecNormalize`. Its own `load` would want an environment."""
    try:
        wrapper = pickle.loads(Path(file).expanduser().read_bytes())
        wrapper.normalize_obs  # noqa: B018 (raises for anything else)
    except Exception as error:
        raise ZenvError(f"normalize: {file} holds no VecNormalize: {describe(error)}") from error
    return wrapper


def _was_normalized(attributes: Mapping[str, Any]) -> bool:
    """Whether the observations that the model has kept show that it saw normalised ones."""
    if attributes.get("_last_original_obs") is None:
        return False
    seen = attributes.get("_last_obs")
    if seen is None:  # only an off-policy algorithm keeps the originals with no `VecNormalize`
        return "replay_buffer_class" not in attributes
    return not _is_within(seen, attributes["observation_space"])


def _is_within(observations: Any, space: spaces.Space) -> bool:
    """Whether a batch lies within the bounds. A normalised one has numbers below their means."""
    if isinstance(space, spaces.Dict):
        return all(_is_within(observations[key], part) for key, part in space.items())
    if not isinstance(space, spaces.Box):
        return True
    return bool(np.all((observations >= space.low) & (observations <= space.high)))
