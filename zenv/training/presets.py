"""From a preset's name, a file or a dict, with the user's changes, to a `Config`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.catalogue import game_names
from zenv.checking import check_version, spelling
from zenv.documents import read_yaml
from zenv.errors import ZenvError, unknown
from zenv.files import StrPath, shipped
from zenv.training.config import CONFIG_VERSION, Config, Opponent

ConfigLike = StrPath | Mapping[str, Any] | Config
"""A preset's name, a YAML file, or the same as a dict."""


def presets() -> dict[str, Path]:
    return dict(sorted((file.stem, file) for file in shipped("configs").glob("*.yaml")))


def load_config(source: ConfigLike) -> Config:
    if isinstance(source, Config | Mapping):
        return Config.check(source, "config")
    path = presets().get(spelling(source)) if isinstance(source, str) else None
    if path is None:
        path = Path(source)
        if not path.suffix and len(path.parts) <= 1:
            if spelling(path.name) in game_names():  # a user's game has no preset
                return Config(game=spelling(path.name))
            raise ZenvError(f"{unknown('preset', str(source), presets())}; or give a YAML file")
    data = read_yaml(path)
    check_version(data, "config", CONFIG_VERSION, path)
    return Config.check(data, path)


def configure(
    config: ConfigLike,
    *,
    steps: int | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Config:
    """The config with these changes, and with every default written out."""
    changes = {**(overrides or {}), **{f"options.{k}": v for k, v in (options or {}).items()}}
    changes |= {
        key: value for key, value in (("steps", steps), ("seed", seed)) if value is not None
    }
    chosen = load_config(config).changed(changes)
    setup = chosen.setup()
    resolved: dict[str, Any] = {"game": setup.game.name, "options": setup.stored_options}
    default = [Opponent(agent=setup.game.default_opponent)] if setup.players > 1 else []
    resolved["opponents"] = [each.anchored(setup.game) for each in chosen.opponents or default]
    return chosen.changed(resolved)
