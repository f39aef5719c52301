"""What a Stable-Baselines3 model says of its training. Nothing here unpickles, or loads torch."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium

from zenv.errors import ZenvError
from zenv.players.sources import describe
from zenv.players.stored import POLICY_FILE, read_policy
from zenv.players.trained_with import TrainedWith

MODEL_FILE = "model.zip"
MAX_ATTRIBUTE_BYTES = 1 << 30
_NOTE = "zenv_trained_with"


def note_training(model: Any, trained: TrainedWith) -> None:
    """Give a model an attribute that its `save` stores, and that further training outdates."""
    setattr(model, _NOTE, {"steps": model.num_timesteps, **trained.model_dump(mode="json")})


def note_in_space(space: gymnasium.Space, trained: TrainedWith) -> None:
    """A model keeps its environment's action space, and saves that space's attributes as text."""
    setattr(space, _NOTE, trained.model_dump(mode="json"))


def observation_wrapper_of(model: Any) -> str | None:
    """The name of a Gymnasium wrapper that changes what a live model's environment shows it."""
    if getattr(model, "env", None) is None:
        return None
    env = vars(model.env.unwrapped).get("envs", [None])[0]
    while isinstance(env, gymnasium.Wrapper):
        is_reshaping = env.observation_space != env.env.observation_space  # which is checked later
        if isinstance(env, gymnasium.ObservationWrapper) and not is_reshaping:
            return type(env).__name__
        env = env.env
    return None


def training_of_model(model: Any) -> TrainedWith | None:
    """From zenv's note, or else from the environment that a live model holds or was made for."""
    noted = _noted(vars(model), "the model")
    if noted or getattr(model, "env", None) is None:
        return noted or _noted_in_space(vars(model.action_space), "the model")
    env = model.env.unwrapped
    env = vars(env).get("envs", [env])[0].unwrapped  # a `DummyVecEnv` lists its environments
    variants = getattr(vars(env).get("episodes"), "variants", None)
    if variants:
        return TrainedWith.of_variants(variants)
    return _noted_in_space(vars(model.env.action_space), "the model")


def training_of_file(path: Path) -> TrainedWith | None:
    """From zenv's note; or else from the policy beside a run's own model, or the action space."""
    attributes = saved_attributes(path)
    if _NOTE in attributes:
        return _noted(attributes, path)
    if path.name == MODEL_FILE and (path.parent / POLICY_FILE).is_file():
        _, description = read_policy(path.parent)
        return description.trained_with
    return _noted_in_space(attributes.get("action_space"), path)


def saved_attributes(path: Path) -> dict[str, Any]:
    """A saved model's attributes. Those that were pickled are still text, in dicts."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("data") as file:
            attributes = json.loads(file.read(MAX_ATTRIBUTE_BYTES))
    except FileNotFoundError:
        raise ZenvError(f"cannot read {path}: there is no such file") from None
    except (OSError, KeyError, ValueError, RecursionError, zipfile.BadZipFile, zlib.error) as error:
        raise ZenvError(f"{path} is not a Stable-Baselines3 model: {describe(error)}") from None
    if not isinstance(attributes, dict):
        raise ZenvError(f"{path} is not a Stable-Baselines3 model")
    return attributes


def _noted(attributes: Mapping[str, Any], source: object) -> TrainedWith | None:
    note = attributes.get(_NOTE)
    if not isinstance(note, dict) or note.get("steps") != attributes.get("num_timesteps"):
        return None
    return TrainedWith.check({key: note[key] for key in note.keys() - {"steps"}}, source)


def _noted_in_space(attributes: object, source: object) -> TrainedWith | None:
    note = attributes.get(_NOTE) if isinstance(attributes, dict) else None
    return TrainedWith.check(note, source) if isinstance(note, dict) else None
