"""All that a run needs to go on exactly as if it had not stopped, in one file."""

from typing import Annotated, Any

import numpy as np

from zenv.errors import ZenvError
from zenv.networks.network import Tensors, copy_tensors
from zenv.players.stored import read_policy
from zenv.support.checking import Between, Checked, check_version
from zenv.support.paths import quoted
from zenv.support.tensors import read_tensors, write_tensors
from zenv.support.wording import brief
from zenv.training.config import PAST, Config
from zenv.training.initialising import Initialisation
from zenv.training.learner import Learner
from zenv.training.opponents import Pool
from zenv.training.run_folder import RunFolder

CHECKPOINT_VERSION = 3


class CheckpointInfo(Checked):
    """A checkpoint's description. Version 1 has only three keys, and 2 no `init.win_rate`."""

    version: Annotated[int, Between(1, CHECKPOINT_VERSION)] = CHECKPOINT_VERSION
    updates: Annotated[int, Between(0, 10**12)]
    seconds: Annotated[float, Between(0, 10**12)]
    init: Initialisation | None = None
    fixed: dict[str, Any] = {}  # noqa: RUF012
    """The config's values that the stored games and weights depend on."""


def save_checkpoint(
    folder: RunFolder, learner: Learner, pool: Pool, seconds: float, init: Initialisation | None
) -> None:
    groups = _state_views(learner, pool)
    groups |= {f"optimiser.{name}": state for name, state in learner.optimiser_state().items()}
    tensors = {f"{group}/{key}": v for group, arrays in groups.items() for key, v in arrays.items()}
    fixed = _fixed_values(learner.config)
    info = CheckpointInfo(updates=learner.updates, seconds=seconds, init=init, fixed=fixed)
    write_tensors(folder.checkpoint, tensors, info.model_dump(mode="json"))


def load_checkpoint(folder: RunFolder, learner: Learner, pool: Pool) -> CheckpointInfo:
    """Restore the learner, its games and the pool. Refuses a config that no longer fits them."""
    path, config = folder.checkpoint, learner.config
    tensors, description = read_tensors(path, "checkpoint")
    check_version(description, "checkpoint", CHECKPOINT_VERSION, path)
    info = CheckpointInfo.check(description, path)
    try:
        stored: dict[str, dict[str, np.ndarray]] = {}
        for name, array in tensors.items():
            group, key = name.split("/")
            stored.setdefault(group, {})[key] = array
        _refuse_edits(folder, config, info.fixed or _version_1_values(folder, stored, pool))
        for group, targets in _state_views(learner, pool).items():
            copy_tensors(targets, stored[group])
        learner.updates = info.updates
        names = learner.network.weights
        learner.load_optimiser_state({name: stored.get(f"optimiser.{name}", {}) for name in names})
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


def _state_views(learner: Learner, pool: Pool) -> dict[str, Tensors]:
    """Writable views of all state but the optimiser's, grouped as a checkpoint stores it."""
    groups: dict[str, Tensors] = {"network": learner.network.weights}
    for name, records in (
        ("games", learner.episodes.batch.states),
        ("slots", learner.episodes.slots),
    ):
        groups[name] = {field: records[field] for field in records.dtype.names or ()}
    groups |= {f"past{number}": past.weights for number, past in enumerate(pool.snapshots)}
    return groups | ({"carried": learner.carried} if learner.config.all_seats else {})


def _fixed_values(config: Config) -> dict[str, Any]:
    """The settings that a checkpoint depends on, and that may not change on resuming."""
    opponents = [each.agent for each in config.opponents]
    plain = {"game", "encoding", "reward", "all_seats", "seed", "num_envs"}
    return {
        **config.model_dump(mode="json", include=plain),
        **_dotted("options", config.options),
        **_dotted("network", config.network.model_dump(mode="json")),
        "opponents": opponents,
        "past.keep": config.past.keep * (PAST in opponents),
        "ppo.n_steps": config.ppo.n_steps,
        "ppo.optimizer": config.ppo.optimizer,
    }


def _version_1_values(folder: RunFolder, stored: dict[str, Any], pool: Pool) -> dict[str, Any]:
    """Recover most `_fixed_values` of a version 1 checkpoint from its tensors and policy file."""
    snapshots, seated = sum(group.startswith("past") for group in stored), stored["games"]["agent"]
    is_soap = any("square" in tensors for tensors in stored.values())
    fixed: dict[str, Any] = {
        "num_envs": len(seated),
        "ppo.optimizer": "soap" if is_soap else "adam",
    }
    if seated.max() > len(pool) or bool(snapshots) != bool(pool.snapshots):
        fixed["opponents"] = "another list"
    fixed["past.keep"] = snapshots
    if folder.policy.exists():
        policy = read_policy(folder.policy)[1].model_dump(mode="json")
        fixed |= {"game": policy["game"], "encoding": policy["encoding"]}
        fixed |= _dotted("options", policy["options"]) | _dotted("network", policy["network"])
    return fixed


def _dotted(parent: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{parent}.{key}": value for key, value in values.items()}


def _refuse_edits(folder: RunFolder, config: Config, fixed: dict[str, Any]) -> None:
    """Raise if the config differs from `fixed`, the values that the checkpoint was saved with."""
    now = _fixed_values(config)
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
