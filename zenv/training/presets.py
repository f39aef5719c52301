"""From a preset's name, a file or a dict, with the user's changes, to a `Config`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.catalogue import game_names
from zenv.errors import ZenvError
from zenv.players.loading import AgentLike, find_policy, name_of
from zenv.players.spec import with_absolute_paths
from zenv.players.stored import Description, StoredPolicy
from zenv.support.checking import canonical_name, check_version
from zenv.support.documents import read_yaml
from zenv.support.folder_kinds import kind_of, wrong_kind
from zenv.support.locations import shipped
from zenv.support.paths import StrPath
from zenv.support.wording import unknown
from zenv.training.config import CONFIG_VERSION, FINE_TUNING_RATE, Config, Opponent

ConfigLike = StrPath | Mapping[str, Any] | Config
"""A preset's name, a YAML file, or the same as a dict."""

FINE_TUNING: dict[str, dict[str, float]] = {
    "ppo.learning_rate": {"start": FINE_TUNING_RATE, "end": 0},
    "ppo.ent_coef": {"start": 0, "end": 0},
}
"""The schedules of a run with `init`. Those for training from scratch would wreck its weights."""


def presets() -> dict[str, Path]:
    return dict(sorted((file.stem, file) for file in shipped("configs").glob("*.yaml")))


def _preset_file(source: ConfigLike) -> Path | None:
    return presets().get(canonical_name(source)) if isinstance(source, str) else None


def load_config(source: ConfigLike) -> Config:
    """Read and validate a config. A game that has no preset gets the default settings."""
    if isinstance(source, Config | Mapping):
        return Config.check(source, "config")
    if (path := _preset_file(source)) is None:
        path = Path(source)
        if not path.suffix and len(path.parts) <= 1:
            if canonical_name(path.name) in game_names():
                return Config(game=canonical_name(path.name))
            raise ZenvError(f"{unknown('preset', str(source), presets())}; or give a YAML file")
    if kind_of(path):
        raise wrong_kind(path, "a config file")
    data = read_yaml(path)
    check_version(data, "config", CONFIG_VERSION, path)
    return Config.check(data, path)


def configure(
    config: ConfigLike,
    steps: int | None = None,
    seed: int | None = None,
    init: AgentLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
) -> Config:
    """The config with these changes, and with every default written out."""
    changes = {**(overrides or {}), **{f"options.{k}": v for k, v in (options or {}).items()}}
    given = {"steps": steps, "seed": seed, "init": None if init is None else name_of(init)}
    changes |= {key: value for key, value in given.items() if value is not None}
    written = load_config(config)
    chosen = written.changed(changes)
    setup = chosen.setup()
    resolved = explicit_defaults(chosen)
    if chosen.init is None and chosen.steps == 0:
        raise ZenvError("steps: 0 trains nothing, so it needs init, an agent to imitate")
    if chosen.init is not None:
        init = chosen.init if init is None else init
        if isinstance(init, str | os.PathLike):
            resolved["init"] = with_absolute_paths(chosen.init, setup.game)
        is_preset = _preset_file(config) is not None
        stated = _keys_set_by_user(None if is_preset else written, changes)
        if not (is_preset and written.init):  # such a preset has been tuned for its own `init`
            resolved |= {
                f"{schedule}.{end}": value
                for schedule, ends in FINE_TUNING.items()
                for end, value in ends.items()
                if stated.isdisjoint(map(canonical_name, (schedule, f"{schedule}.{end}")))
            }
        if policy := find_policy(init, setup):
            resolved |= _network_of(policy, chosen, stated)
    return chosen.changed(resolved)


def explicit_defaults(config: Config) -> dict[str, Any]:
    """Changes for `Config.changed` that make the game's options and the opponents explicit."""
    setup = config.setup()
    default = [Opponent(agent=setup.game.default_opponent)] if setup.players > 1 else []
    if (rival := config.evaluation.opponent) is not None and setup.game.cooperative:
        raise ZenvError(f"evaluation.opponent: {setup.game.name} is co-operative, so it has none")
    return {
        "evaluation.opponent": rival and with_absolute_paths(rival, setup.game),
        "version": CONFIG_VERSION,
        "game": setup.game.name,
        "options": setup.stored_options,
        "opponents": [each.with_absolute_path(setup.game) for each in config.opponents or default],
    }


def _keys_set_by_user(own_config: Config | None, changes: Mapping[str, Any]) -> set[str]:
    """The dotted keys in the user's overrides, and in their own config if they gave one."""
    keys = set(changes)
    for key, value in changes.items():
        keys |= {f"{key}.{inner}" for inner in value} if isinstance(value, Mapping) else set()
    if own_config:
        keys |= own_config.model_fields_set
        for part in ("network", "ppo"):
            keys |= {f"{part}.{key}" for key in getattr(own_config, part).model_fields_set}
    return set(map(canonical_name, keys))


def _network_of(policy: StoredPolicy, config: Config, stated: set[str]) -> dict[str, Any]:
    """The changes that give a config a policy's network. `stated` keys must agree with them."""

    def values(of: Config | Description) -> dict[str, Any]:
        network = of.network.model_dump(mode="json")
        return {"encoding": of.encoding, **{f"network.{key}": v for key, v in network.items()}}

    ours, theirs = values(config), values(policy.description)
    for key, value in theirs.items():
        if canonical_name(key) in stated and ours[key] != value:
            raise ZenvError(
                f"{key} is {ours[key]}, but {policy.name} has {value}: with init, the network "
                "comes from the policy, so leave that key out"
            )
    return theirs
