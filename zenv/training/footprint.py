"""A run's memory and checkpoint size, estimated before anything is built and without torch."""

import math

import numpy as np

from zenv.errors import ZenvError
from zenv.networks.graph import Graph
from zenv.support import tensors
from zenv.support.capacity import in_units, require_memory
from zenv.training.config import Config
from zenv.training.ppo import shard_count

FLOAT_BYTES = 4
SCALAR_BYTES_PER_STEP = 64  # its action, value, reward, advantage and the like
COPIES_WHILE_SAVING = 4  # a checkpoint's contents, and the three copies that writing it makes
WORKING_COPIES_OF_WEIGHTS = 6  # in the compiled backend, besides a gradient for each shard

BytesBySetting = dict[str, int]
"""Sizes in bytes, each under the config key that would lower it."""


def require_room(config: Config) -> None:
    """Refuse a run that would not fit in memory, or whose checkpoint could not be read again."""
    graph = Graph(config.network.blueprint(config.setup(), config.encoding))
    checkpoint = _checkpoint_bytes(config, graph)
    checkpoint_total = sum(checkpoint.values())
    if checkpoint_total > tensors.MAX_BYTES:
        raise ZenvError(
            f"this run's checkpoint would take {in_units(checkpoint_total)}, and zenv reads up to "
            f"{in_units(tensors.MAX_BYTES)}: lower {_costliest_setting(checkpoint)}"
        )
    memory = _memory_bytes(config, graph, checkpoint)
    require_memory(sum(memory.values()), "this run", _costliest_setting(memory))


def _costliest_setting(sizes: BytesBySetting) -> str:
    return max(sizes, key=lambda setting: sizes[setting])


def _checkpoint_bytes(config: Config, graph: Graph) -> BytesBySetting:
    games = config.num_envs * config.setup().dtype.itemsize
    return {
        "network.hidden": _weight_bytes(graph) + _optimiser_bytes(config, graph),
        "past.keep": config.snapshot_count * _weight_bytes(graph),
        "num_envs": games + _carried_bytes(config),
    }


def _memory_bytes(config: Config, graph: Graph, checkpoint: BytesBySetting) -> BytesBySetting:
    """The most memory that the run needs: for saving its checkpoint, its rollout and its update.

    The bytes are listed under the setting that a user would lower to save them.
    """
    memory = {setting: COPIES_WHILE_SAVING * size for setting, size in checkpoint.items()}
    rollout = (config.rollout_steps + config.num_envs) * _step_bytes(config)
    if config.ppo.backend == "sb3":
        actions = len(config.setup().action_names)
        rollout += config.rollout_steps * actions * FLOAT_BYTES  # its buffer holds masks as floats
        activations = FLOAT_BYTES * sum(layer.rows * layer.width for layer in graph.layers)
        kept = 3 * activations  # torch keeps them before and after each function, and a gradient
        memory["ppo.batch_size"] = kept * max(config.batch_size, config.num_envs)
    else:
        copies = shard_count(config.batch_size) + WORKING_COPIES_OF_WEIGHTS  # a gradient a shard
        memory["network.hidden"] += copies * _weight_bytes(graph)
    memory["num_envs or ppo.n_steps"] = rollout + _carried_bytes(config)
    return memory


def _weight_bytes(graph: Graph) -> int:
    return FLOAT_BYTES * sum(math.prod(shape) for shape in graph.shapes().values())


def _optimiser_bytes(config: Config, graph: Graph) -> int:
    """Adam's two moments; and for SOAP, a covariance and its eigenvectors for each matrix side."""
    moments = 2 * _weight_bytes(graph)
    if config.ppo.optimizer != "soap":
        return moments
    matrices = [shape for shape in graph.shapes().values() if len(shape) == 2]
    square_entries = sum(rows**2 + columns**2 for rows, columns in matrices)
    return moments + 2 * FLOAT_BYTES * square_entries


def _step_bytes(config: Config) -> int:
    """What a rollout buffer holds for one decision."""
    setup = config.setup()
    space = setup.encoder(config.encoding).space()
    observation = np.dtype(space.dtype).itemsize * math.prod(space.shape or ())
    mask = len(setup.action_names)
    return observation + mask + SCALAR_BYTES_PER_STEP


def _carried_bytes(config: Config) -> int:
    """The decisions that wait between rollouts: with `all_seats`, one for each seat of a game."""
    if not config.all_seats:
        return 0
    return config.num_envs * config.setup().players * _step_bytes(config)
