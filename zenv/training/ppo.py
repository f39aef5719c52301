"""Masked PPO, compiled: the same update as sb3-contrib's `MaskablePPO.train`."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.networks.network import Network, Workspace, aligned_zeros, kernels_of
from zenv.networks.optimisers import Optimiser
from zenv.networks.passes import clear, forward, log_softmax, operand, run
from zenv.networks.program import D_LOGITS, D_VALUES, OBSERVATIONS
from zenv.support.threads import map_in_threads, one_blas_thread
from zenv.training.config import PPO
from zenv.training.sizes import shard_count

LOSSES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(len(LOSSES))


class Samples(NamedTuple):
    """A rollout, flattened to one row for each decision."""

    observations: np.ndarray  # [samples, features]
    masks: np.ndarray  # [samples, actions]
    actions: np.ndarray  # [samples]
    log_probs: np.ndarray  # [samples], under the policy that chose the actions
    advantages: np.ndarray  # [samples]
    returns: np.ndarray  # [samples]


class Objective(NamedTuple):
    """The constants in one minibatch's loss."""

    clip_range: float
    ent_coef: float
    vf_coef: float
    advantage_mean: float
    advantage_std: float
    batch_size: int
    imitate: bool  # behaviour cloning: the policy loss is -log_prob, whatever the advantage


class CompiledPPO:
    def __init__(
        self, network: Network, settings: PPO, batch_size: int, threads: int, imitate: bool = False
    ) -> None:
        self.network, self.settings, self.threads = network, settings, threads
        self._imitate = imitate
        size = len(network.flat_weights)
        self.gradient, self._transposed = aligned_zeros(size), aligned_zeros(size)
        self._shard_gradients = aligned_zeros(shard_count(batch_size), size)
        self.optimiser = Optimiser(
            settings.optimizer,
            network.weights,
            network.by_name(self.gradient),
            settings.precondition_frequency,
        )

    def train(
        self, samples: Samples, epochs: list[list[np.ndarray]], lr: float, ent_coef: float
    ) -> dict[str, float]:
        """Take an optimiser step for each minibatch of each epoch. Returns the mean `LOSSES`."""
        losses = []
        with one_blas_thread():
            for minibatch in itertools.chain(*epochs):
                losses.append(self.compute_gradient(samples, minibatch, ent_coef))
                self.optimiser.step(float(lr), self.threads)
        means = np.mean(losses, axis=0)
        # Like sb3-contrib, report the KL divergence of the last epoch only.
        means[APPROX_KL] = np.mean(losses[-len(epochs[-1]) :], axis=0)[APPROX_KL]
        return dict(zip(LOSSES, means.tolist(), strict=True))

    def compute_gradient(
        self, samples: Samples, minibatch: np.ndarray, ent_coef: float
    ) -> np.ndarray:
        """Set `gradient` to the clipped gradient on the rows `minibatch`. Returns the `LOSSES`."""
        kernels, network, settings = kernels_of(__name__), self.network, self.settings
        workspace, size = network.workspace(self._transposed), len(minibatch)
        mean, std = kernels.prepare_minibatch(workspace, samples.advantages, minibatch)
        coefficients = settings.clip_range, float(ent_coef), settings.vf_coef
        objective = Objective(*coefficients, mean, std, size, self._imitate)
        shards = min(shard_count(size), len(self._shard_gradients))
        gradients, losses = self._shard_gradients[:shards], np.zeros((shards, len(LOSSES)))

        def differentiate(shard: int) -> None:
            rows = minibatch[size * shard // shards : size * (shard + 1) // shards]
            workspace = network.workspace(self._transposed, gradients[shard])
            sums = np.zeros(len(LOSSES))  # apart, since threads must not write to one cache line
            kernels.loss_gradient(workspace, samples, rows, objective, sums)
            losses[shard] = sums

        map_in_threads(differentiate, range(shards), self.threads)
        kernels.sum_and_clip(self.gradient, gradients, settings.max_grad_norm)
        return losses.sum(axis=0) / size


def shuffled_minibatches(
    rows: np.ndarray, batch_size: int, epochs: int, rng: np.random.Generator
) -> list[list[np.ndarray]]:
    """For each epoch, `rows` split at random. Each part is sorted, to read memory in order."""
    count = max(round(len(rows) / batch_size), 1)
    return [[*map(np.sort, np.array_split(rng.permutation(rows), count))] for _ in range(epochs)]


@kernel
def prepare_minibatch(
    workspace: Workspace, advantages: np.ndarray, minibatch: np.ndarray
) -> tuple[float, float]:
    """Transpose the weights for the backward pass, and return the advantages' mean and std."""
    run(workspace.program.transpose, workspace.buffers)
    mean = variance = 0.0
    for row in minibatch:
        mean += advantages[row]
    mean /= len(minibatch)
    for row in minibatch:
        variance += (advantages[row] - mean) ** 2
    return mean, math.sqrt(variance / max(len(minibatch) - 1, 1))


@kernel
def loss_gradient(
    workspace: Workspace, samples: Samples, rows: np.ndarray, objective: Objective, sums: np.ndarray
) -> None:
    """Set the workspace's gradient to what these rows contribute to the minibatch's gradient.

    `loss = mean(policy_loss - ent_coef * entropy + vf_coef * (value - return)²)`
    Each row's `LOSSES` are added to `sums`.
    """
    program, buffers, legal, log_probs = workspace
    d_logits = operand(program.ports[D_LOGITS], buffers)  # [block, actions]
    d_values = operand(program.ports[D_VALUES], buffers)  # [block, 1]
    block_size = program.ports[OBSERVATIONS].rows
    buffers.gradient.fill(0)
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, values = forward(program, buffers, samples.observations, block)
        clear(program.ports[D_LOGITS], buffers)
        clear(program.ports[D_VALUES], buffers)
        for i, row in enumerate(block):
            n = log_softmax(logits, i, samples.masks[row], legal, log_probs)
            policy_gradient(d_logits[i], legal[:n], log_probs, samples, row, objective, sums)
            error = values[i, 0] - samples.returns[row]
            d_values[i, 0] = 1 / objective.batch_size * objective.vf_coef * 2 * error
            sums[VALUE_LOSS] += error * error
        run(program.backward, buffers)


def policy_gradient(
    d_logits: np.ndarray,  # [actions], zeros
    legal: np.ndarray,  # the legal actions
    log_probs: np.ndarray,  # of each of those, under the current weights
    samples: Samples,
    row: int,
    objective: Objective,
    sums: np.ndarray,
) -> None:
    """Set `d_logits` to one sample's gradient of `(policy_loss - ent_coef * entropy) / batch_size`.

    `policy_loss = -min(advantage * ratio, advantage * clip(ratio, 1 - clip_range, 1 + clip_range))`
    """
    action, entropy, log_ratio = samples.actions[row], 0.0, 0.0
    for k in range(len(legal)):
        d_logits[legal[k]] = prob = math.exp(log_probs[k])  # stored for the second loop
        entropy -= prob * log_probs[k]
        if legal[k] == action:
            log_ratio = log_probs[k] - samples.log_probs[row]

    advantage = samples.advantages[row] - objective.advantage_mean
    advantage /= objective.advantage_std + 1e-8
    ratio, clip = math.exp(log_ratio), objective.clip_range
    surrogate, clipped = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
    # d policy_loss / d log_prob(action). Where the clipped term is the minimum, it is constant.
    d_log_prob = -1.0 if objective.imitate else 0.0 if clipped < surrogate else -surrogate
    weight = 1 / objective.batch_size
    for k in range(len(legal)):
        prob = d_logits[legal[k]]
        d_policy_loss = d_log_prob * ((legal[k] == action) - prob)
        d_entropy = -prob * (log_probs[k] + entropy)
        d_logits[legal[k]] = weight * (d_policy_loss - objective.ent_coef * d_entropy)

    sums[POLICY_LOSS] -= min(surrogate, clipped)
    sums[ENTROPY] += entropy
    sums[APPROX_KL] += ratio - 1 - log_ratio
    sums[CLIP_FRACTION] += abs(ratio - 1) > clip


@kernel
def sum_and_clip(gradient: np.ndarray, shards: np.ndarray, max_norm: float) -> None:
    """`gradient = shards.sum(axis=0)`, scaled down if its L2 norm exceeds `max_norm`."""
    gradient.fill(0)
    for shard in shards:
        for i in range(len(gradient)):
            gradient[i] += shard[i]
    squares = 0.0
    for i in range(len(gradient)):
        squares += gradient[i] * gradient[i]
    scale = np.float32(min(max_norm / (math.sqrt(squares) + 1e-6), 1))
    for i in range(len(gradient)):
        gradient[i] *= scale
