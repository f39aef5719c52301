"""Masked PPO, compiled: the same update as sb3-contrib's `MaskablePPO.train`."""

import math
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.networks.network import Network, aligned_zeros, kernels_of
from zenv.networks.passes import clear, forward, log_softmax, operand, run
from zenv.networks.program import D_LOGITS, D_VALUES, OBSERVATIONS, Buffers, Program
from zenv.support.threads import map_in_threads
from zenv.training.config import PPO
from zenv.training.optimisers import make_optimiser
from zenv.training.sizes import shard_count

LOSSES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class Samples(NamedTuple):
    """A rollout, with a row for each decision."""

    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray


class Objective(NamedTuple):
    clip_range: float
    ent_coef: float
    vf_coef: float
    advantage_mean: float
    advantage_sd: float
    batch_size: int
    imitate: bool
    """Make the sampled actions likelier whatever came of them: behaviour cloning."""


class CompiledPPO:
    def __init__(
        self, network: Network, settings: PPO, batch_size: int, threads: int, imitate: bool = False
    ) -> None:
        self.network, self.settings, self.threads = network, settings, threads
        self._imitate = imitate
        size = len(network.flat_weights)
        self.gradient, self._transposed = aligned_zeros(size), aligned_zeros(size)
        self._shard_gradients = aligned_zeros(shard_count(batch_size), size)
        self.optimiser = make_optimiser(settings, network.weights, network.by_name(self.gradient))

    def train(
        self, samples: Samples, epochs: list[list[np.ndarray]], rate: float, ent_coef: float
    ) -> dict[str, float]:
        """An optimiser step for each minibatch of each epoch. Returns the means of `LOSSES`."""
        losses = []
        for minibatches in epochs:
            for minibatch in minibatches:
                losses.append(self.compute_gradient(samples, minibatch, ent_coef))
                self.optimiser.step(float(rate), self.threads)
        means = dict(zip(LOSSES, np.mean(losses, axis=0).tolist(), strict=True))
        last_epoch = np.mean(losses[-len(epochs[-1]) :], axis=0)  # all that sb3-contrib counts
        return means | {"approx_kl": float(last_epoch[LOSSES.index("approx_kl")])}

    def compute_gradient(
        self, samples: Samples, minibatch: np.ndarray, ent_coef: float
    ) -> np.ndarray:
        """Fill `gradient`, clipped, for some rows of `samples`. Returns their `LOSSES`."""
        kernels, network, settings = kernels_of(__name__), self.network, self.settings
        program, buffers, _, _ = network.workspace(self._transposed)
        mean, sd = kernels.prepare(program, buffers, samples.advantages, minibatch)
        size = len(minibatch)
        coefficients = settings.clip_range, float(ent_coef), settings.vf_coef
        objective = Objective(*coefficients, mean, sd, size, self._imitate)
        shards = min(shard_count(size), len(self._shard_gradients))
        gradients, losses = self._shard_gradients[:shards], np.zeros((shards, len(LOSSES)))

        def differentiate(shard: int) -> None:
            rows = minibatch[size * shard // shards : size * (shard + 1) // shards]
            workspace = network.workspace(self._transposed, gradients[shard])
            kernels.loss_gradient(*workspace, samples, rows, objective, losses[shard])

        map_in_threads(differentiate, range(shards), self.threads)
        kernels.add_and_clip(self.gradient, gradients, settings.max_grad_norm)
        return losses.sum(axis=0) / size


def shuffled_minibatches(
    rows: np.ndarray, batch_size: int, epochs: int, rng: np.random.Generator
) -> list[list[np.ndarray]]:
    """Each is sorted, so that it reads memory in order."""
    count = max(round(len(rows) / batch_size), 1)
    return [[*map(np.sort, np.array_split(rng.permutation(rows), count))] for _ in range(epochs)]


@kernel
def prepare(
    program: Program, buffers: Buffers, advantages: np.ndarray, minibatch: np.ndarray
) -> tuple[float, float]:
    """Transpose the weights, and return the advantages' mean and standard deviation."""
    run(program.transpose, buffers)
    mean = variance = 0.0
    for row in minibatch:
        mean += advantages[row]
    mean /= len(minibatch)
    for row in minibatch:
        variance += (advantages[row] - mean) ** 2
    return mean, math.sqrt(variance / max(len(minibatch) - 1, 1))


@kernel
def loss_gradient(
    program: Program,
    buffers: Buffers,
    legal: np.ndarray,
    log_probs: np.ndarray,
    samples: Samples,
    rows: np.ndarray,
    objective: Objective,
    losses: np.ndarray,
) -> None:
    """These rows' share of the gradient of: policy loss - ent_coef entropy + vf_coef value loss."""
    clip, share = objective.clip_range, 1 / objective.batch_size
    policy_loss = value_loss = total_entropy = approx_kl = clipped = 0.0
    d_logits, d_values = (
        operand(program.ports[D_LOGITS], buffers),
        operand(program.ports[D_VALUES], buffers),
    )
    block_size = program.ports[OBSERVATIONS].rows
    buffers.gradient.fill(0)
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, values = forward(program, buffers, samples.observations, block)
        clear(program.ports[D_LOGITS], buffers)
        clear(program.ports[D_VALUES], buffers)
        for i, row in enumerate(block):
            count = log_softmax(logits, i, samples.masks[row], legal, log_probs)
            entropy = log_ratio = 0.0
            for k in range(count):
                d_logits[i, legal[k]] = probability = math.exp(log_probs[k])
                entropy -= probability * log_probs[k]
                if legal[k] == samples.actions[row]:
                    log_ratio = log_probs[k] - samples.log_probs[row]

            advantage = samples.advantages[row] - objective.advantage_mean
            advantage /= objective.advantage_sd + 1e-8
            ratio = math.exp(log_ratio)
            gain, clipped_gain = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
            d_log_prob = -1.0 if objective.imitate else 0.0 if clipped_gain < gain else -gain
            for k in range(count):
                probability = d_logits[i, legal[k]]
                d_policy = d_log_prob * ((legal[k] == samples.actions[row]) - probability)
                d_entropy = -probability * (log_probs[k] + entropy)
                d_logits[i, legal[k]] = share * (d_policy - objective.ent_coef * d_entropy)
            error = values[i, 0] - samples.returns[row]
            d_values[i, 0] = share * objective.vf_coef * 2 * error

            policy_loss -= min(gain, clipped_gain)
            value_loss += error * error
            total_entropy += entropy
            approx_kl += ratio - 1 - log_ratio
            clipped += abs(ratio - 1) > clip
        run(program.backward, buffers)
    for place, loss in enumerate((policy_loss, value_loss, total_entropy, approx_kl, clipped)):
        losses[place] = loss


@kernel
def add_and_clip(gradient: np.ndarray, shards: np.ndarray, max_norm: float) -> None:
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
