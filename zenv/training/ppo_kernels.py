"""The compiled half of masked PPO (Schulman and others, 2017): its loss, and the loss's gradient.

    ratio = exp(log_prob - old_log_prob)
    policy_loss = -min(advantage * ratio, advantage * clip(ratio, 1 - clip_range, 1 + clip_range))
    loss = mean(policy_loss - ent_coef * entropy + vf_coef * (value - return)²)

Advantages are normalised within each minibatch. The gradients with respect to the logits and the
value are written out by hand here, and the network's backward pass takes them on to the weights.

So that threads can share it, the work on a minibatch is cut into numbered tasks. `ppo.py` plans
them, and `do_tasks` carries them out.
"""

import math
from typing import NamedTuple

import numpy as np

from zenv.engine._numba.jit import kernel
from zenv.networks import tickets
from zenv.networks.network import Workspace
from zenv.networks.optimisers import Moments, accumulate, descend
from zenv.networks.passes import clear, forward, log_softmax, operand, run
from zenv.networks.program import D_LOGITS, D_VALUES, OBSERVATIONS, Buffers

LOSSES = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
POLICY_LOSS, VALUE_LOSS, ENTROPY, APPROX_KL, CLIP_FRACTION = range(len(LOSSES))

# The phases of a minibatch's work, in order. A phase's tasks are independent of each other.
PREPARE = 0  # one task for the advantages' mean and deviation, and one to transpose each layer
DIFFERENTIATE = 1  # a task for each shard of the minibatch: its gradient
SUM = 2  # `SUM_TASKS` tasks, which add up the shards' gradients
ACCUMULATE = 3  # a task for each tensor: clip its gradient, and update the optimiser's moments
DESCEND = 4  # a task for each tensor: step its weights
SUM_TASKS = 8

MEAN, STD = range(2)  # in `Plan.advantage_stats`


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
    learning_rate: float
    is_imitation: bool  # behaviour cloning: the policy loss is -log_prob, whatever the advantage


class Plan(NamedTuple):
    """An update's minibatches, and the arrays in which its tasks hand results to each other."""

    rows: np.ndarray  # rows of `Samples`: those of all minibatches, one after another
    minibatch_starts: np.ndarray  # [minibatches + 1], where each starts in `rows`
    phase_starts: np.ndarray  # [phases + 1], the number of each's first task within a minibatch
    optimiser_steps_before: int
    advantage_stats: np.ndarray  # [2], the current minibatch's `MEAN` and `STD`
    shard_gradients: np.ndarray  # [shards, weights]
    squared_norms: np.ndarray  # [SUM_TASKS], of the parts of the gradient
    loss_sums: np.ndarray  # [minibatches, shards, `LOSSES` and padding]


class Minibatch(NamedTuple):
    """What each shard must know of the whole minibatch."""

    size: int
    advantage_mean: float
    advantage_std: float


class Sample(NamedTuple):
    """One decision, as the policy loss needs it."""

    action: int
    old_log_prob: float
    advantage: float  # normalised
    weight: float  # its share of the minibatch's mean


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
    """Draw tasks from the shared `counters` and do them, until the task numbered `end`.

    Each thread calls this. Tasks are numbered by minibatch, then by phase, then by part.
    """
    tasks_per_minibatch = plan.phase_starts[-1]
    while True:
        task = tickets.draw(counters)
        if task >= end:
            return
        minibatch = task // tasks_per_minibatch
        task_in_minibatch = task % tasks_per_minibatch
        phase = 0
        while task_in_minibatch >= plan.phase_starts[phase + 1]:
            phase += 1
        part = task_in_minibatch - plan.phase_starts[phase]
        rows = plan.rows[plan.minibatch_starts[minibatch] : plan.minibatch_starts[minibatch + 1]]
        first_task_of_phase = task - part
        tickets.wait_until_done(counters, first_task_of_phase)

        if phase == PREPARE and part == 0:
            mean_and_std(samples.advantages, rows, plan.advantage_stats)
        elif phase == PREPARE:  # the backward pass needs each layer's weights transposed
            run(workspace.program.transpose[part - 1 : part], workspace.buffers)
        elif phase == DIFFERENTIATE:
            shards = len(plan.shard_gradients)
            shard_rows = rows[len(rows) * part // shards : len(rows) * (part + 1) // shards]
            shard_workspace = with_gradient(workspace, plan.shard_gradients[part])
            whole = Minibatch(len(rows), plan.advantage_stats[MEAN], plan.advantage_stats[STD])
            loss_sums = plan.loss_sums[minibatch, part]
            loss_gradient(shard_workspace, samples, shard_rows, objective, whole, loss_sums)
        elif phase == SUM:
            plan.squared_norms[part] = sum_shards(moments.g, plan.shard_gradients, part)
        elif phase == ACCUMULATE:
            gradient_norm = total_norm(plan.squared_norms)
            clipping_scale = min(objective.max_grad_norm / (gradient_norm + 1e-6), 1.0)
            accumulate(moments, moments.tensors[part], clipping_scale)
        else:
            step = plan.optimiser_steps_before + minibatch + 1
            descend(moments, moments.tensors[part], step, objective.learning_rate)
        tickets.mark_done(counters)


def with_gradient(workspace: Workspace, gradient: np.ndarray) -> Workspace:
    """The same workspace, except that its backward pass adds into `gradient`."""
    shared = workspace.buffers
    buffers = Buffers(shared.scratch, shared.constants, shared.weights, shared.transposed, gradient)
    return Workspace(workspace.program, buffers, workspace.legal, workspace.log_probs)


def mean_and_std(values: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Write the mean and the sample standard deviation of `values[rows]` to `out`."""
    total = 0.0
    for row in rows:
        total += values[row]
    mean = total / len(rows)
    squared_deviations = 0.0
    for row in rows:
        squared_deviations += (values[row] - mean) * (values[row] - mean)
    out[MEAN] = mean
    out[STD] = math.sqrt(squared_deviations / max(len(rows) - 1, 1))


def loss_gradient(
    workspace: Workspace,
    samples: Samples,
    rows: np.ndarray,
    objective: Objective,
    minibatch: Minibatch,
    loss_sums: np.ndarray,
) -> None:
    """Set the workspace's gradient to what these rows contribute to the minibatch's gradient.

    The network runs forward and backward on a block of rows at a time. Each row's `LOSSES` are
    added to `loss_sums`.
    """
    program = workspace.program
    buffers = workspace.buffers
    legal = workspace.legal
    log_probs = workspace.log_probs
    d_logits = operand(program.ports[D_LOGITS], buffers)  # [block, actions]
    d_values = operand(program.ports[D_VALUES], buffers)  # [block, 1]
    block_size = program.ports[OBSERVATIONS].rows
    weight = 1 / minibatch.size
    buffers.gradient.fill(0)
    for start in range(0, len(rows), block_size):
        block = rows[start : start + block_size]
        logits, values = forward(program, buffers, samples.observations, block)
        clear(program.ports[D_LOGITS], buffers)
        clear(program.ports[D_VALUES], buffers)
        for i, row in enumerate(block):
            legal_count = log_softmax(logits, i, samples.masks[row], legal, log_probs)
            centred = samples.advantages[row] - minibatch.advantage_mean
            advantage = centred / (minibatch.advantage_std + 1e-8)
            sample = Sample(samples.actions[row], samples.log_probs[row], advantage, weight)
            legal_actions = legal[:legal_count]
            policy_gradient(d_logits[i], legal_actions, log_probs, sample, objective, loss_sums)

            value_error = values[i, 0] - samples.returns[row]
            d_values[i, 0] = weight * objective.vf_coef * 2 * value_error
            loss_sums[VALUE_LOSS] += value_error * value_error
        run(program.backward, buffers)


def policy_gradient(
    d_logits: np.ndarray,  # [actions], zeros
    legal: np.ndarray,  # the legal actions
    log_probs: np.ndarray,  # of each of those, under the current weights
    sample: Sample,
    objective: Objective,
    loss_sums: np.ndarray,
) -> None:
    """Set `d_logits` to one sample's gradient of `weight * (policy_loss - ent_coef * entropy)`.

    The sample's `LOSSES`, but for the value loss, are added to `loss_sums`.
    """
    entropy = 0.0
    log_ratio = 0.0
    for k in range(len(legal)):
        prob = math.exp(log_probs[k])
        d_logits[legal[k]] = prob  # kept there for the second loop
        entropy -= prob * log_probs[k]
        if legal[k] == sample.action:
            log_ratio = log_probs[k] - sample.old_log_prob

    ratio = math.exp(log_ratio)
    clipped_ratio = min(max(ratio, 1 - objective.clip_range), 1 + objective.clip_range)
    surrogate = sample.advantage * ratio
    clipped_surrogate = sample.advantage * clipped_ratio

    # The derivative of the policy loss with respect to the log-probability of the action.
    if objective.is_imitation:
        d_log_prob = -1.0
    elif clipped_surrogate < surrogate:  # the minimum is the clipped term, which is constant
        d_log_prob = 0.0
    else:
        d_log_prob = -surrogate

    for k in range(len(legal)):
        prob = d_logits[legal[k]]
        is_chosen = legal[k] == sample.action
        d_policy_loss = d_log_prob * (is_chosen - prob)
        d_entropy = -prob * (log_probs[k] + entropy)
        d_logits[legal[k]] = sample.weight * (d_policy_loss - objective.ent_coef * d_entropy)

    loss_sums[POLICY_LOSS] -= min(surrogate, clipped_surrogate)
    loss_sums[ENTROPY] += entropy
    loss_sums[APPROX_KL] += ratio - 1 - log_ratio
    loss_sums[CLIP_FRACTION] += abs(ratio - 1) > objective.clip_range


def sum_shards(gradient: np.ndarray, shard_gradients: np.ndarray, part: int) -> float:
    """Set one of `SUM_TASKS` parts of `gradient` to the shards' sum. Returns its squared norm."""
    start = len(gradient) * part // SUM_TASKS
    stop = len(gradient) * (part + 1) // SUM_TASKS
    total = gradient[start:stop]
    total.fill(0)
    for number in range(len(shard_gradients)):
        shard = shard_gradients[number][start:stop]
        for i in range(len(total)):
            total[i] += shard[i]
    squared_norm = 0.0
    for value in total:
        squared_norm += value * value
    return squared_norm


def total_norm(squared_norms: np.ndarray) -> float:
    """The norm of a vector, from the squared norms of its parts."""
    total = 0.0
    for squared_norm in squared_norms:
        total += squared_norm
    return math.sqrt(total)
