"""All that a run needs to go on exactly as if it had not stopped, in one file."""

from typing import Annotated, Any

import numpy as np

from zenv.engine.kernels import ANY_VARIANT
from zenv.errors import ZenvError
from zenv.networks.network import Tensors, copy_tensors
from zenv.players.stored import read_policy
from zenv.support.checking import Between, Checked, check_version
from zenv.support.paths import quoted
from zenv.support.tensors import read_tensors, write_tensors
from zenv.support.wording import brief
from zenv.training.config import Config
from zenv.training.initialising import Initialisation
from zenv.training.learner import Learner
from zenv.training.opponents import OpponentPool
from zenv.training.run_folder import RunFolder

CHECKPOINT_VERSION = 4

Groups = dict[str, Tensors]
"""Tensors by group and then by name. The file has them flat, as `group/name`."""


class CheckpointInfo(Checked):
    """A checkpoint's description. Version 1 has only three keys, and 2 no `init.win_rate`."""

    version: Annotated[int, Between(1, CHECKPOINT_VERSION)] = CHECKPOINT_VERSION
    updates: Annotated[int, Between(0, 10**12)]
    seconds: Annotated[float, Between(0, 10**12)]
    init: Initialisation | None = None
    fixed: dict[str, Any] = {}  # noqa: RUF012
    """The config's values that the stored games and weights depend on."""


def save_checkpoint(
    folder: RunFolder,
    learner: Learner,
    pool: OpponentPool,
    seconds: float,
    init: Initialisation | None,
) -> None:
    """Write the weights, the optimiser's state, the games in progress and the past selves."""
    groups = _state_views(learner, pool)
    for name, state in learner.optimiser_state().items():
        groups[f"optimiser.{name}"] = state
    fixed = _fixed_values(learner.config)
    info = CheckpointInfo(updates=learner.updates, seconds=seconds, init=init, fixed=fixed)
    write_tensors(folder.checkpoint, _flattened(groups), info.model_dump(mode="json"))


def load_checkpoint(folder: RunFolder, learner: Learner, pool: OpponentPool) -> CheckpointInfo:
    """Restore the learner, its games and the pool, and return the checkpoint's description.

    A config that no longer fits the checkpoint is refused.
    """
    path = folder.checkpoint
    config = learner.config
    tensors, description = read_tensors(path, "checkpoint")
    check_version(description, "checkpoint", CHECKPOINT_VERSION, path)
    info = CheckpointInfo.check(description, path)
    try:
        stored = _grouped(tensors)
        if info.version < 4:  # before options could vary
            _add_variants(stored)
        fixed = info.fixed or _version_1_values(folder, stored, pool)
        _refuse_edits(folder, config, {"vary": []} | fixed)
        _restore(learner, pool, stored, info.updates)
    except ZenvError:
        raise
    except (KeyError, ValueError, TypeError, RuntimeError):
        raise ZenvError(
            f"{path} does not fit the run's config.yaml: has that been edited?"
        ) from None
    if not learner.episodes.is_valid():
        raise ZenvError(f"{path} is damaged: its games in progress are not possible ones")
    if learner.updates > config.updates:
        raise ZenvError(f"steps: this run has already made {learner.steps:,}, not {config.steps:,}")
    return info


def _add_variants(stored: Groups) -> None:
    episodes = stored["slots"]["episode"]
    variants = {"variant": 0, "next_variant": ANY_VARIANT}
    added = {name: np.full(len(episodes), value, np.int16) for name, value in variants.items()}
    stored["slots"] = {**stored["slots"], **added}


def _flattened(groups: Groups) -> Tensors:
    return {
        f"{group}/{name}": tensor
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }


def _grouped(tensors: Tensors) -> Groups:
    groups: dict[str, dict[str, np.ndarray]] = {}
    for flat_name, tensor in tensors.items():
        group, name = flat_name.split("/")
        groups.setdefault(group, {})[name] = tensor
    return dict(groups)


def _restore(learner: Learner, pool: OpponentPool, stored: Groups, updates: int) -> None:
    """Copy a checkpoint's tensors into the learner and the pool."""
    for group, targets in _state_views(learner, pool).items():
        copy_tensors(targets, stored[group])
    learner.updates = updates
    optimiser_state = {
        name: stored.get(f"optimiser.{name}", {}) for name in learner.network.weights
    }
    learner.load_optimiser_state(optimiser_state)


def _state_views(learner: Learner, pool: OpponentPool) -> Groups:
    """Writable views of all state but the optimiser's, grouped as a checkpoint stores it."""
    groups: Groups = {
        "network": learner.network.weights,
        "games": _by_field(learner.episodes.batch.states),
        "slots": _by_field(learner.episodes.slots),
    }
    for number, snapshot in enumerate(pool.snapshots):
        groups[f"past{number}"] = snapshot.weights
    if learner.config.all_seats:
        groups["carried"] = learner.carried
    return groups


def _by_field(records: np.ndarray) -> Tensors:
    """A view of each field of a structured array."""
    return {field: records[field] for field in records.dtype.names or ()}


def _fixed_values(config: Config) -> dict[str, Any]:
    """By dotted key, the settings that a checkpoint depends on, and so a resumed run must keep."""
    top_level_keys = {"game", "encoding", "reward", "all_seats", "seed", "num_envs"}
    return {
        **config.model_dump(mode="json", include=top_level_keys),
        **_dotted("options", config.options),
        "vary": [[option, values] for option, values in config.vary.items()],  # in their order
        **_dotted("network", config.network.model_dump(mode="json")),
        "opponents": [opponent.agent for opponent in config.opponents],
        "past.keep": config.snapshot_count,
        "ppo.n_steps": config.ppo.n_steps,
        "ppo.optimizer": config.ppo.optimizer,
    }


def _version_1_values(folder: RunFolder, stored: Groups, pool: OpponentPool) -> dict[str, Any]:
    """Recover most `_fixed_values` of a version 1 checkpoint from its tensors and policy file."""
    snapshot_count = sum(group.startswith("past") for group in stored)
    seated_agents = stored["games"]["agent"]  # [games, seats]: 0 is the learner, then the pool
    is_soap = any("square" in tensors for tensors in stored.values())
    fixed: dict[str, Any] = {
        "num_envs": len(seated_agents),
        "ppo.optimizer": "soap" if is_soap else "adam",
    }
    if seated_agents.max() > len(pool) or bool(snapshot_count) != bool(pool.snapshots):
        fixed["opponents"] = "another list"  # which one is unknown, but it is not the config's
    fixed["past.keep"] = snapshot_count
    if folder.policy.exists():
        _, policy = read_policy(folder.policy)
        fixed["game"] = policy.game
        fixed["encoding"] = policy.encoding
        fixed |= _dotted("options", policy.options)
        fixed |= _dotted("network", policy.network.model_dump(mode="json"))
    return fixed


def _dotted(parent: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{parent}.{key}": value for key, value in values.items()}


def _refuse_edits(folder: RunFolder, config: Config, fixed: dict[str, Any]) -> None:
    """Raise if the config differs from `fixed`, the values that the checkpoint was saved with."""
    now = _fixed_values(config)
    if isinstance(fixed.get("opponents"), list):
        fixed = fixed | {"opponents": [folder.relocated(name) for name in fixed["opponents"]]}
    edits = [
        f"{key} was {brief(value, 60)} and is now {brief(now.get(key), 60)}"
        for key, value in fixed.items()
        if now.get(key) != value
    ]
    if edits:
        raise ZenvError(
            f"{folder.config}: {'; '.join(edits[:3])}. The checkpoint depends on that: change it "
            f"back, or start a new run with --init {quoted(folder.path)}"
        )
