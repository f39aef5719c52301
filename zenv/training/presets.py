"""From a preset's name, a file or a dict, with the user's changes, to a `Config`."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zenv.catalogue import game_names
from zenv.engine.variants import Variants
from zenv.errors import ZenvError, ZenvWarning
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
    """The file of each shipped config, by its name, in order of name."""
    return dict(sorted((file.stem, file) for file in shipped("configs").glob("*.yaml")))


def _preset_file(source: ConfigLike) -> Path | None:
    """The file of the preset that `source` names; None if it names none."""
    return presets().get(canonical_name(source)) if isinstance(source, str) else None


def load_config(source: ConfigLike) -> Config:
    """Read and validate a config. A game that has no preset gets the default settings."""
    if isinstance(source, Config | Mapping):
        return Config.check(source, "config")
    path = _preset_file(source) or Path(source)
    is_bare_name = not path.suffix and len(path.parts) <= 1
    if is_bare_name:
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
    """The config with these changes, and with every default written out.

    A run with an `init` also gets the schedules for fine-tuning, and a stored policy's network.
    """
    changes = dict(overrides or {})
    for name, value in (options or {}).items():
        changes[f"options.{name}"] = value
    if steps is not None:
        changes["steps"] = steps
    if seed is not None:
        changes["seed"] = seed
    if init is not None:
        changes["init"] = name_of(init)

    written = load_config(config)
    chosen = written.changed(changes)
    setup = chosen.setup()
    implied = explicit_defaults(chosen)
    if chosen.init is None:
        if chosen.steps == 0:
            raise ZenvError("steps: 0 trains nothing, so it needs init, an agent to imitate")
        return chosen.changed(implied)

    if init is None:
        init = chosen.init
    if isinstance(init, str | os.PathLike):
        implied["init"] = with_absolute_paths(chosen.init, setup.game)
    is_preset = _preset_file(config) is not None
    users_keys = _keys_set_by_user(None if is_preset else written, changes)
    is_tuned_for_init = is_preset and bool(written.init)
    is_configured = isinstance(config, Config)  # by an earlier call
    if not is_preset and not is_configured and _is_for_scratch(written):
        schedules = _fine_tuning_schedules(_keys_set_by_user(None, changes))
        _warn_of_replaced(schedules, written)
        implied |= schedules
    elif not is_tuned_for_init:
        implied |= _fine_tuning_schedules(users_keys)
    policy = find_policy(init, setup)
    if policy:
        implied |= _network_of(policy, chosen, users_keys)
    return chosen.changed(implied)


def explicit_defaults(config: Config) -> dict[str, Any]:
    """Changes for `Config.changed` that make the game's options and the opponents explicit."""
    variants = config.variants()
    setup = variants.base
    game = setup.game
    rival = config.evaluation.opponent
    if rival is not None and setup.is_team:
        raise ZenvError(f"evaluation.opponent: {setup.why_no_rival}, so it has none")
    if rival:
        rival = with_absolute_paths(rival, game)
    teammate = config.evaluation.teammate
    if teammate is not None and not (setup.is_team and setup.players > 1):
        raise ZenvError(f"evaluation.teammate: {game.name} has no teammates with these options")
    if teammate:
        teammate = with_absolute_paths(teammate, game)
    held_out = Variants(setup, config.evaluation.vary).vary
    untrained = [option for option in held_out if option not in variants.vary]
    if untrained:
        raise ZenvError(f"evaluation.vary: give the values of {untrained[0]} to train on, in vary")
    opponents = config.opponents
    if not opponents and setup.players > 1:
        opponents = (Opponent(agent=game.default_opponent),)
    return {
        "evaluation.opponent": rival,
        "evaluation.teammate": teammate,
        "evaluation.vary": held_out,
        "version": CONFIG_VERSION,
        "game": game.name,
        "options": variants.fixed_options,
        "vary": variants.vary,
        "opponents": [opponent.with_absolute_path(game) for opponent in opponents],
    }


def _keys_set_by_user(own_config: Config | None, changes: Mapping[str, Any]) -> set[str]:
    """The canonical dotted keys in the user's changes, and in their own config if they gave one."""
    keys = set(changes)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            keys |= {f"{key}.{inner_key}" for inner_key in value}
    if own_config:
        keys |= own_config.model_fields_set
        keys |= {f"network.{key}" for key in own_config.network.model_fields_set}
        keys |= {f"ppo.{key}" for key in own_config.ppo.model_fields_set}
    return {canonical_name(key) for key in keys}


def _is_for_scratch(config: Config) -> bool:
    """Whether a user's config was written for random weights, and not for an `init`.

    It was, if it has no `init` and no learning rate fit for one; or if it only adds `init` to the
    schedules of a preset that has none.
    """
    rate = config.ppo.learning_rate
    if max(rate.start, rate.end) <= FINE_TUNING_RATE:
        return False
    if config.init is None:
        return True
    return any(
        preset.init is None
        and preset.ppo.learning_rate == rate
        and preset.ppo.ent_coef == config.ppo.ent_coef
        for preset in map(load_config, presets())
    )


def _warn_of_replaced(schedules: Mapping[str, float], config: Config) -> None:
    """Say which of the config's own schedules give way to those for fine-tuning."""
    replaced = [
        schedule
        for schedule in FINE_TUNING
        if schedule.removeprefix("ppo.") in config.ppo.model_fields_set
        and f"{schedule}.start" in schedules
    ]
    if replaced:
        warnings.warn(
            f"the config's {' and '.join(replaced)} would wreck the weights from init, so the "
            "values for fine-tuning are used; to insist, give yours with --set",
            ZenvWarning,
            stacklevel=5,
        )


def _fine_tuning_schedules(users_keys: set[str]) -> dict[str, float]:
    """The values of `FINE_TUNING` by dotted key, less any that the user has set."""
    changes = {}
    for schedule, ends in FINE_TUNING.items():
        if canonical_name(schedule) in users_keys:
            continue
        for end, value in ends.items():
            key = f"{schedule}.{end}"
            if canonical_name(key) not in users_keys:
                changes[key] = value
    return changes


def _network_of(policy: StoredPolicy, config: Config, users_keys: set[str]) -> dict[str, Any]:
    """The changes that give a config a policy's network. The user's keys must agree with them."""
    configured = _network_settings(config)
    stored = _network_settings(policy.description)
    for key, value in stored.items():
        if canonical_name(key) in users_keys and configured[key] != value:
            raise ZenvError(
                f"{key} is {configured[key]}, but {policy.name} has {value}: with init, the "
                "network comes from the policy, so leave that key out"
            )
    return stored


def _network_settings(source: Config | Description) -> dict[str, Any]:
    """The encoding and the network's settings, by dotted key."""
    settings = {"encoding": source.encoding}
    for key, value in source.network.model_dump(mode="json").items():
        settings[f"network.{key}"] = value
    return settings
