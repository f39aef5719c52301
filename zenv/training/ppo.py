"""Masked PPO, compiled: the same update as sb3-contrib's `MaskablePPO.train`."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.jit import JIT_DISABLED, kernel
from zenv.networks import tickets
from zenv.networks.network import Network, Workspace, aligned_zeros, kernels_of
from zenv.networks.optimisers import Moments, Optimiser, accumulate, descend
from zenv.networks.passes import clear, forward, log_softmax, operand, run
from zenv.networks.program import D_LOGITS, D_VALUES, OBSERVATIONS, Buffers
from zenv.support.threads import map_in_threads
from zenv.training.config import PPO
from zenv.training.sizes import shard_count

LOSSES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(len(LOSSES))

# A minibatch's work has these phases. The tasks within a phase are independent of each other.
PREPARE, DIFFERENTIATE, SUM, ACCUMULATE, DESCEND = range(5)
SUM_TASKS = 8
SAMPLES_PER_CALL = 1 << 18  # then the kernel returns, so that Python can see a Ctrl-C


class Samples(NamedTuple):
    """A rollout, flattened to one row for each decision."""

    observations: np.ndarray  # [samples, features]
    masks: np.ndarray  # [samples, actions]
    actions: np.ndarray  # [samples]
    log_probs: np.ndarray  # [samples], under the policy that chose the actions
    advantages: np.ndarray  # [samples]
    returns: np.ndarray  # [samples]


class Objective(NamedTuple):
    """The constants of one update."""

    clip_range: float
    ent_coef: float
    vf_coef: float
    max_grad_norm: float
    lr: float
    imitate: bool  # behaviour cloning: the policy loss is -log_prob, whatever the advantage


class Plan(NamedTuple):
    """An update's minibatches, and the arrays in which its tasks hand results to each other."""

    rows: np.ndarray  # those of all minibatches, one after another
    bounds: np.ndarray  # [minibatches + 1], where each starts in `rows`
    phases: np.ndarray  # [phases + 1], the number of each phase's first task within a minibatch
    steps_before: int  # of the optimiser
    advantage_stats: np.ndarray  # [2], the current minibatch's mean and standard deviation
    gradients: np.ndarray  # [shards, weights]
    squares: np.ndarray  # [SUM_TASKS], which add up to the gradient's squared norm
    losses: np.ndarray  # [minibatches, shards, 16], padded so that threads share no cache line


class CompiledPPO:
    def __init__(
        self, network: Network, settings: PPO, batch_size: int, threads: int, imitate: bool = False
    ) -> None:
        self.network, self.settings, self._imitate = network, settings, imitate
        self.optimiser = Optimiser(settings.optimizer, network, settings.precondition_frequency)
        size, shards = len(network.flat_weights), shard_count(batch_size)
        self._transposed, self._gradients = aligned_zeros(size), aligned_zeros(shards, size)
        self._threads = 1 if JIT_DISABLED else min(threads, shards)
        tensors = len(self.optimiser.moments.tensors)
        tasks = 1 + len(network.program.transpose), shards, SUM_TASKS, tensors, tensors
        self._phases = np.cumsum([0, *tasks])

    def train(
        self, samples: Samples, epochs: list[list[np.ndarray]], lr: float, ent_coef: float
    ) -> dict[str, float]:
        """Take an optimiser step for each minibatch of each epoch. Returns the mean `LOSSES`."""
        settings = self.settings
        optimiser = self.optimiser
        minibatches = [*itertools.chain(*epochs)]
        constants = settings.clip_range, ent_coef, settings.vf_coef, settings.max_grad_norm, lr
        objective = Objective._make([*map(float, constants), self._imitate])
        sizes, steps = np.array([*map(len, minibatches)]), int(optimiser.steps)
        losses = np.zeros((len(sizes), len(self._gradients), 16))
        order = np.concatenate(minibatches), np.append(0, np.cumsum(sizes)), self._phases, steps
        plan = Plan(*order, np.zeros(2), self._gradients, np.zeros(SUM_TASKS), losses)

        done, tasks_each, every = 0, int(self._phases[-1]), -(-SAMPLES_PER_CALL // sizes[0])
        for number in range(len(sizes)):
            if (is_due := optimiser.needs_bases(steps + number + 1)) or (number + 1) % every == 0:
                pause = number * tasks_each + int(self._phases[DESCEND])
                self._run(range(done, done := pause), samples, plan, objective)
                if is_due:
                    optimiser.update_bases()
        self._run(range(done, len(sizes) * tasks_each), samples, plan, objective)
        optimiser.steps += len(sizes)

        by_minibatch = losses.sum(axis=1)[:, : len(LOSSES)] / sizes[:, None]
        means = by_minibatch.mean(axis=0)
        # Like sb3-contrib, report the KL divergence of the last epoch only.
        means[APPROX_KL] = by_minibatch[-len(epochs[-1]) :, APPROX_KL].mean()
        return dict(zip(LOSSES, means.tolist(), strict=True))

    def _run(self, tasks: range, samples: Samples, plan: Plan, objective: Objective) -> None:
        counters, do_tasks = tickets.new_counters(tasks.start), kernels_of(__name__).do_tasks

        def work(_: int) -> None:
            workspace, moments = self.network.workspace(self._transposed), self.optimiser.moments
            do_tasks(counters, tasks.stop, workspace, moments, samples, plan, objective)

        map_in_threads(work, range(self._threads), self._threads)


def shuffled_minibatches(
    rows: np.ndarray, batch_size: int, epochs: int, rng: np.random.Generator
) -> list[list[np.ndarray]]:
    """For each epoch, `rows` split at random. Each part keeps their order, to read memory so."""
    count = max(round(len(rows) / batch_size), 1)
    labels = (np.arange(len(rows)) * count // len(rows)).astype(np.min_scalar_type(count))
    ends = np.cumsum(np.bincount(labels))[:-1]
    orders = (labels[rng.permutation(len(rows))].argsort(kind="stable") for _ in range(epochs))
    return [np.split(rows[order], ends) for order in orders]


@kernel
def do_tasks(
    counters: np.ndarray,
    end: int,
    workspace: Workspace,
    moments: Moments,
    samples: Samples,
    plan: Plan,
    objective: Objective,
) -> None:
    """Take part in an update's tasks, up to the one numbered `end`. Each thread calls this."""
    program, (scratch, constants, weights, transposed, _), legal, log_probs = workspace
    while True:
        task = tickets.draw(counters)
        if task >= end:
            return
        number, within, phase = task // plan.phases[-1], task % plan.phases[-1], 0
        while within >= plan.phases[phase + 1]:
            phase += 1
        part = within - plan.phases[phase]
        rows = plan.rows[plan.bounds[number] : plan.bounds[number + 1]]
        tickets.wait_until_done(counters, task - part)  # all earlier phases

        if phase == PREPARE and part == 0:
            mean_and_std(samples.advantages, rows, plan.advantage_stats)
        elif phase == PREPARE:  # the backward pass needs each layer's weights transposed
            run(program.transpose[part - 1 : part], workspace.buffers)
        elif phase == DIFFERENTIATE:
            buffers = Buffers(scratch, constants, weights, transposed, plan.gradients[part])
            own, shards = Workspace(program, buffers, legal, log_probs), len(plan.gradients)
            shard = rows[len(rows) * part // shards : len(rows) * (part + 1) // shards]
            minibatch = len(rows), plan.advantage_stats[0], plan.advantage_stats[1]
            loss_gradient(own, samples, shard, objective, minibatch, plan.losses[number, part])
        elif phase == SUM:
            plan.squares[part] = sum_shards(moments.g, plan.gradients, part)
        elif phase == ACCUMULATE:
            scale = min(objective.max_grad_norm / (norm(plan.squares) + 1e-6), 1.0)
            accumulate(moments, moments.tensors[part], scale)
        else:
            descend(moments, moments.tensors[part], plan.steps_before + number + 1, objective.lr)
        tickets.mark_done(counters)


def mean_and_std(values: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    mean = variance = 0.0
    for row in rows:
        mean += values[row]
    mean /= len(rows)
    for row in rows:
        variance += (values[row] - mean) * (values[row] - mean)
    out[0], out[1] = mean, math.sqrt(variance / max(len(rows) - 1, 1))


def loss_gradient(
    workspace: Workspace,
    samples: Samples,
    rows: np.ndarray,
    objective: Objective,
    minibatch: tuple[int, float, float],  # its size, and its advantages' mean and std
    sums: np.ndarray,
) -> None:
    """Set the workspace's gradient to what these rows contribute to the minibatch's gradient.

    `loss = mean(policy_loss - ent_coef * entropy + vf_coef * (value - return)²)`
    Each row's `LOSSES` are added to `sums`.
    """
    (program, buffers, legal, log_probs), (size, mean, std) = workspace, minibatch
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
            advantage = (samples.advantages[row] - mean) / (std + 1e-8)
            sample = samples.actions[row], samples.log_probs[row], advantage, 1 / size
            policy_gradient(d_logits[i], legal[:n], log_probs, sample, objective, sums)
            error = values[i, 0] - samples.returns[row]
            d_values[i, 0] = 1 / size * objective.vf_coef * 2 * error
            sums[VALUE_LOSS] += error * error
        run(program.backward, buffers)


def policy_gradient(
    d_logits: np.ndarray,  # [actions], zeros
    legal: np.ndarray,  # the legal actions
    log_probs: np.ndarray,  # of each of those, under the current weights
    sample: tuple[int, float, float, float],  # action, old log-probability, advantage, weight
    objective: Objective,
    sums: np.ndarray,
) -> None:
    """Set `d_logits` to one sample's gradient of `weight * (policy_loss - ent_coef * entropy)`.

    `policy_loss = -min(advantage * ratio, advantage * clip(ratio, 1 - clip_range, 1 + clip_range))`
    """
    (action, old_log_prob, advantage, weight), entropy, log_ratio = sample, 0.0, 0.0
    for k in range(len(legal)):
        d_logits[legal[k]] = prob = math.exp(log_probs[k])  # stored for the second loop
        entropy -= prob * log_probs[k]
        if legal[k] == action:
            log_ratio = log_probs[k] - old_log_prob

    ratio, clip = math.exp(log_ratio), objective.clip_range
    surrogate, clipped = advantage * ratio, advantage * min(max(ratio, 1 - clip), 1 + clip)
    # d policy_loss / d log_prob(action). Where the clipped term is the minimum, it is constant.
    d_log_prob = -1.0 if objective.imitate else 0.0 if clipped < surrogate else -surrogate
    for k in range(len(legal)):
        prob = d_logits[legal[k]]
        d_policy_loss = d_log_prob * ((legal[k] == action) - prob)
        d_entropy = -prob * (log_probs[k] + entropy)
        d_logits[legal[k]] = weight * (d_policy_loss - objective.ent_coef * d_entropy)

    sums[POLICY_LOSS] -= min(surrogate, clipped)
    sums[ENTROPY] += entropy
    sums[APPROX_KL] += ratio - 1 - log_ratio
    sums[CLIP_FRACTION] += abs(ratio - 1) > clip


def sum_shards(gradient: np.ndarray, shards: np.ndarray, part: int) -> float:
    """Set one part of `gradient` to `shards.sum(axis=0)`, and return the sum of its squares."""
    start, stop = len(gradient) * part // SUM_TASKS, len(gradient) * (part + 1) // SUM_TASKS
    total, squares = gradient[start:stop], 0.0
    total.fill(0)
    for number in range(len(shards)):
        shard = shards[number][start:stop]
        for i in range(len(total)):
            total[i] += shard[i]
    for value in total:
        squares += value * value
    return squares


def norm(squares: np.ndarray) -> float:
    total = 0.0
    for square in squares:
        total += square
    return math.sqrt(total)
