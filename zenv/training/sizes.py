"""A run's memory and checkpoint size, estimated before anything is built and without torch."""

import math

import numpy as np

from zenv.errors import ZenvError
from zenv.networks.graph import Graph
from zenv.support import tensors
from zenv.support.capacity import in_units, require_memory
from zenv.training.config import PAST, Config

MIN_SHARD, MAX_SHARDS = 256, 16
FLOAT_BYTES = 4
BYTES_PER_STEP = 64  # its action, value, reward, advantage and the like


def shard_count(batch_size: int) -> int:
    """Into how many shards a minibatch is cut, for threads to work on.

    It depends on the size alone, and the shards' gradients are added in order, so no sum depends
    on the number of threads.
    """
    return min(max(batch_size // MIN_SHARD, 1), MAX_SHARDS)


def require_room(config: Config) -> None:
    """Refuse a run that would not fit in memory, or whose checkpoint could not be read again."""
    setup, ppo = config.setup(), config.ppo
    graph = Graph(config.network.blueprint(setup, config.encoding))
    shapes = graph.shapes().values()
    weights = FLOAT_BYTES * sum(map(math.prod, shapes))
    sides = [side for shape in shapes if len(shape) == 2 for side in shape]
    optimiser = 2 * weights + (ppo.optimizer == "soap") * 2 * FLOAT_BYTES * sum(
        n * n for n in sides
    )
    snapshots = weights * config.past.keep * any(each.agent == PAST for each in config.opponents)
    space, actions = setup.encoder(config.encoding).space(), len(setup.action_names)
    step = np.dtype(space.dtype).itemsize * math.prod(space.shape or ()) + actions + BYTES_PER_STEP
    carried = config.num_envs * setup.players * config.all_seats * step
    games = config.num_envs * setup.dtype.itemsize

    checkpoint = {  # bytes, by the config key that would lower them
        "network.hidden": weights + optimiser,
        "past.keep": snapshots,
        "num_envs": games + carried,
    }
    if (size := sum(checkpoint.values())) > tensors.MAX_BYTES:
        raise ZenvError(
            f"this run's checkpoint would take {in_units(size)}, and zenv reads up to "
            f"{in_units(tensors.MAX_BYTES)}: lower {max(checkpoint, key=checkpoint.__getitem__)}"
        )

    memory = {key: 4 * size for key, size in checkpoint.items()}  # saving makes three more copies
    rollout = (config.rollout + config.num_envs) * step
    if ppo.backend == "sb3":
        rollout += config.rollout * actions * FLOAT_BYTES
        outputs = FLOAT_BYTES * sum(layer.rows * layer.width for layer in graph.layers)
        memory["ppo.batch_size"] = 3 * outputs * max(config.batch_size, config.num_envs)
    else:
        memory["network.hidden"] += (shard_count(config.batch_size) + 6) * weights
    memory["num_envs or ppo.n_steps"] = rollout + carried
    require_memory(sum(memory.values()), "this run", max(memory, key=memory.__getitem__))
