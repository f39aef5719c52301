"""Masked PPO's update on a rollout: the same as sb3-contrib's `MaskablePPO.train`.

This module draws the minibatches, and sets threads to work on them. The loss is compiled, in
`ppo_kernels.py`, which also describes the tasks and phases that the work is cut into.
"""

import math

import numpy as np

from zenv.engine._numba.jit import JIT_DISABLED
from zenv.networks import tickets
from zenv.networks.network import Network, aligned_zeros, kernels_of
from zenv.networks.optimisers import Optimiser
from zenv.support.threads import map_in_threads
from zenv.training import ppo_kernels
from zenv.training.config import PPO
from zenv.training.ppo_kernels import (
    APPROX_KL,
    DESCEND,
    LOSSES,
    SUM_TASKS,
    Objective,
    Plan,
    Samples,
)

MIN_SHARD_SIZE = 256
MAX_SHARDS = 16
SAMPLES_PER_CALL = 1 << 18  # then the kernel returns, so that Python can see a Ctrl-C
_PADDED_LOSSES = 16  # floats for a shard's `LOSSES`, so that threads share no cache line

Epoch = list[np.ndarray]
"""The minibatches of one pass over a rollout. Each is an array of rows of `Samples`."""


def shard_count(batch_size: int) -> int:
    """Into how many shards a minibatch is cut, for threads to work on.

    It depends on the size alone, and the shards' gradients are added in order, so no sum depends
    on the number of threads.
    """
    return min(max(batch_size // MIN_SHARD_SIZE, 1), MAX_SHARDS)


def shuffled_minibatches(
    rows: np.ndarray, batch_size: int, epochs: int, rng: np.random.Generator
) -> list[Epoch]:
    """For each epoch, `rows` split at random into minibatches of about `batch_size`.

    Within a minibatch the rows keep their order, so that memory is read in order.
    """
    minibatch_count = max(round(len(rows) / batch_size), 1)
    # A minibatch's number for each row, in the smallest type, which NumPy sorts fastest.
    labels = np.arange(len(rows)) * minibatch_count // len(rows)
    labels = labels.astype(np.min_scalar_type(minibatch_count))
    boundaries = np.cumsum(np.bincount(labels))[:-1]
    shuffled_epochs = []
    for _ in range(epochs):
        shuffled_labels = labels[rng.permutation(len(rows))]
        rows_by_minibatch = rows[shuffled_labels.argsort(kind="stable")]
        shuffled_epochs.append(np.split(rows_by_minibatch, boundaries))
    return shuffled_epochs


class CompiledPPO:
    """Trains a network in place. With `imitate`, it clones the samples' actions instead."""

    def __init__(
        self, network: Network, settings: PPO, batch_size: int, threads: int, imitate: bool = False
    ) -> None:
        self.network = network
        self.settings = settings
        self.optimiser = Optimiser(settings.optimizer, network, settings.precondition_frequency)
        self._is_imitation = imitate

        weight_count = len(network.flat_weights)
        shards = shard_count(batch_size)
        self._transposed_weights = aligned_zeros(weight_count)
        self._shard_gradients = aligned_zeros(shards, weight_count)
        self._threads = 1 if JIT_DISABLED else min(threads, shards)

        tensor_count = len(self.optimiser.moments.tensors)
        tasks_by_phase = [
            1 + len(network.program.transpose),  # PREPARE
            shards,  # DIFFERENTIATE
            SUM_TASKS,  # SUM
            tensor_count,  # ACCUMULATE
            tensor_count,  # DESCEND
        ]
        self._phase_starts = np.cumsum([0, *tasks_by_phase])

    def train(
        self, samples: Samples, epochs: list[Epoch], learning_rate: float, ent_coef: float
    ) -> dict[str, float]:
        """Take an optimiser step for each minibatch of each epoch. Returns the mean `LOSSES`."""
        objective = Objective(
            clip_range=float(self.settings.clip_range),
            ent_coef=float(ent_coef),
            vf_coef=float(self.settings.vf_coef),
            max_grad_norm=float(self.settings.max_grad_norm),
            learning_rate=float(learning_rate),
            is_imitation=self._is_imitation,
        )
        minibatches = [minibatch for epoch in epochs for minibatch in epoch]
        plan = self._plan(minibatches)
        self._carry_out(plan, samples, objective)
        self.optimiser.steps += len(minibatches)
        return _mean_losses(plan, last_epoch_length=len(epochs[-1]))

    def _plan(self, minibatches: list[np.ndarray]) -> Plan:
        """Lay the minibatches end to end, with the arrays that the kernel's tasks will fill in."""
        sizes = [len(minibatch) for minibatch in minibatches]
        shards = len(self._shard_gradients)
        return Plan(
            rows=np.concatenate(minibatches),
            minibatch_starts=np.cumsum([0, *sizes]),
            phase_starts=self._phase_starts,
            optimiser_steps_before=int(self.optimiser.steps),
            advantage_stats=np.zeros(2),
            shard_gradients=self._shard_gradients,
            squared_norms=np.zeros(SUM_TASKS),
            loss_sums=np.zeros((len(minibatches), shards, _PADDED_LOSSES)),
        )

    def _carry_out(self, plan: Plan, samples: Samples, objective: Objective) -> None:
        """Do all of the plan's tasks, in as few calls of the kernel as possible.

        The kernel pauses just before a minibatch's weights are stepped, if SOAP's preconditioner is
        due for an eigendecomposition, which NumPy does; and now and then, for Ctrl-C.
        """
        minibatch_count = len(plan.minibatch_starts) - 1
        minibatch_size = int(plan.minibatch_starts[1])
        minibatches_per_call = math.ceil(SAMPLES_PER_CALL / minibatch_size)
        tasks_per_minibatch = int(plan.phase_starts[-1])
        tasks_done = 0
        for minibatch in range(minibatch_count):
            step = plan.optimiser_steps_before + minibatch + 1
            needs_bases = self.optimiser.needs_bases(step)
            if needs_bases or (minibatch + 1) % minibatches_per_call == 0:
                pause_at = minibatch * tasks_per_minibatch + int(plan.phase_starts[DESCEND])
                self._run_tasks(range(tasks_done, pause_at), plan, samples, objective)
                tasks_done = pause_at
            if needs_bases:
                self.optimiser.update_bases()
        remaining_tasks = range(tasks_done, minibatch_count * tasks_per_minibatch)
        self._run_tasks(remaining_tasks, plan, samples, objective)

    def _run_tasks(self, tasks: range, plan: Plan, samples: Samples, objective: Objective) -> None:
        """Have the threads share these tasks, and return once all are done."""
        do_tasks = kernels_of(ppo_kernels.__name__).do_tasks
        counters = tickets.new_counters(tasks.start)
        moments = self.optimiser.moments

        def work(thread: int) -> None:
            workspace = self.network.workspace(self._transposed_weights)
            do_tasks(counters, tasks.stop, workspace, moments, samples, plan, objective)

        map_in_threads(work, range(self._threads), self._threads)


def _mean_losses(plan: Plan, last_epoch_length: int) -> dict[str, float]:
    """Each of `LOSSES` by name, averaged over the minibatches of a plan that has been done."""
    sizes = np.diff(plan.minibatch_starts)
    sums = plan.loss_sums.sum(axis=1)[:, : len(LOSSES)]  # [minibatches, losses]
    by_minibatch = sums / sizes[:, None]
    means = by_minibatch.mean(axis=0)
    # Like sb3-contrib, report the KL divergence of the last epoch only.
    means[APPROX_KL] = by_minibatch[-last_epoch_length:, APPROX_KL].mean()
    return dict(zip(LOSSES, means.tolist(), strict=True))
