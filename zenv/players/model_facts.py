"""What a Stable-Baselines3 model says of its training. Nothing here unpickles, or loads torch."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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


def training_of_model(model: Any) -> TrainedWith | None:
    """From zenv's note, or else from the environment that a live model holds."""
    noted = _noted(vars(model), "the model")
    if noted or getattr(model, "env", None) is None:
        return noted
    env = model.env.unwrapped
    env = vars(env).get("envs", [env])[0].unwrapped  # a `DummyVecEnv` lists its environments
    variants = getattr(vars(env).get("episodes"), "variants", None)
    return TrainedWith.of_variants(variants) if variants else None


def training_of_file(path: Path) -> TrainedWith | None:
    """From zenv's note; or for a run's own model that has none, from the policy beside it."""
    attributes = saved_attributes(path)
    if _NOTE in attributes:
        return _noted(attributes, path)
    if path.name == MODEL_FILE and (path.parent / POLICY_FILE).is_file():
        _, description = read_policy(path.parent)
        return description.trained_with
    return None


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
