"""All that a run needs to go on exactly as if it had not stopped, in one file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from zenv.checking import check_version
from zenv.errors import ZenvError
from zenv.players.stored import set_weights, weights_of
from zenv.tensors import read_tensors, write_tensors
from zenv.training.opponents import Pool
from zenv.training.ppo import Learner

CHECKPOINT_VERSION = 1

Tensors = Mapping[str, np.ndarray]


def save_checkpoint(path: Path, learner: Learner, pool: Pool, seconds: float) -> None:
    groups: dict[str, Tensors] = {"network": weights_of(learner.policy.network)}
    for name, records in _records(learner).items():
        groups[name] = {field: records[field] for field in records.dtype.names or ()}
    for number, snapshot in enumerate(pool.snapshots):
        groups[f"past{number}"] = weights_of(snapshot)
    for name, parameter in learner.policy.network.named_parameters():
        moments = learner.policy.optimizer.state[parameter]
        groups[f"optimiser.{name}"] = {key: value.numpy() for key, value in moments.items()}
    tensors = {f"{group}/{key}": v for group, arrays in groups.items() for key, v in arrays.items()}
    description = {"version": CHECKPOINT_VERSION, "updates": learner.updates, "seconds": seconds}
    write_tensors(path, tensors, description)


def load_checkpoint(path: Path, learner: Learner, pool: Pool) -> float:
    """Put the learner, its games and the pool back. Returns the seconds trained so far."""
    tensors, description = read_tensors(path, "checkpoint")
    check_version(description, "checkpoint", CHECKPOINT_VERSION, path)
    groups: dict[str, dict[str, np.ndarray]] = {}
    try:
        for name, array in tensors.items():
            group, key = name.split("/")
            groups.setdefault(group, {})[key] = array
        set_weights(learner.policy.network, groups["network"])
        for name, records in _records(learner).items():
            for field, values in groups[name].items():
                records[field] = values
        for number, snapshot in enumerate(pool.snapshots):
            set_weights(snapshot, groups[f"past{number}"])
        for name, parameter in learner.policy.network.named_parameters():
            moments = groups.get(f"optimiser.{name}", {}).items()
            learner.policy.optimizer.state[parameter] = {k: torch.tensor(v) for k, v in moments}
        learner.updates = int(description["updates"])
        return float(description["seconds"])
    except (KeyError, ValueError, TypeError, RuntimeError):
        raise ZenvError(
            f"{path} does not fit the run's config.yaml: has that been edited?"
        ) from None


def _records(learner: Learner) -> dict[str, np.ndarray]:
    return {"games": learner.table.batch.states, "slots": learner.table.slots}
