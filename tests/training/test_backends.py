"""The compiled update beside sb3-contrib's own, on the same rollout."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.utils import ConstantSchedule

from tests.training import TINY, sb3_env_for
from zenv.networks.torch_network import set_weights, weights_of
from zenv.training.ppo_kernels import LOSSES, Samples
from zenv.training.presets import configure
from zenv.training.run import Run

# Odd sizes all round: 603 steps are two shards, and end in a block that is not full.
ODD = TINY | {"num_envs": 134, "reward": "shaped", "options": {"max_turns": 5}, "steps": 10**6}
ODD |= {"ppo": {"n_steps": 9, "batch_size": 603, "n_epochs": 2, "gamma": 0.9, "clip_range": 0.02}}
SHARED = {"kind": "shared", "row_hidden": [21, 13], "hidden": [71, 19]}
NETWORKS = {
    "flat tanh": {"network": {"hidden": [37, 127, 5]}},
    "flat relu, onehot": {"network": {"hidden": [33], "activation": "relu"}, "encoding": "onehot"},
    "separate value": {"network": {"hidden": [17, 1], "separate_value": True}},
    "shared tanh": {"network": SHARED, "game": "undead-dice"},
    "shared relu": {"network": SHARED | {"activation": "relu"}, "game": "village", "options": {}},
}
every_network = pytest.mark.parametrize("network", NETWORKS)
RATE, ENT_COEF = 0.003, 0.05


def collect(learner, rng):
    samples, complete, _ = learner.rollout.collect(rng)
    return Samples(*(array[complete] for array in samples))


def twins(network, warm_up=0, **overrides):
    """Two learners in the same state, with the compiled one's rollout in the other's buffer."""
    config = configure(ODD | NETWORKS[network], overrides=overrides)
    ours, theirs = Run(config).learner, Run(config.changed({"ppo.backend": "sb3"})).learner
    rng = np.random.default_rng(0)
    for weights in ours.network.weights.values():  # first logits and biases are too near zero
        weights += rng.normal(0, 0.1, weights.shape)
    for _ in range(warm_up):
        ours.update()
    set_weights(theirs.policy.network, ours.network.weights)
    theirs.load_optimiser_state(ours.optimiser_state())
    samples = collect(ours, rng)
    buffer = theirs.model.rollout_buffer
    buffer.full = buffer.generator_ready = True
    buffer.observations, buffer.action_masks = samples.observations, samples.masks
    buffer.actions, buffer.log_probs = samples.actions, samples.log_probs
    buffer.advantages, buffer.returns = samples.advantages, samples.returns
    buffer.values = samples.returns - samples.advantages
    theirs.model.lr_schedule, theirs.model.ent_coef = ConstantSchedule(RATE), ENT_COEF
    return ours, theirs, samples


def assert_near(ours, theirs, share):
    """Each tensor to within a share of its own size."""
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        size = np.linalg.norm(expected)
        assert size > 0, name
        assert np.linalg.norm(ours[name] - expected) <= share * size, name


@every_network
def test_the_outputs_are_the_same(network):
    ours, theirs, samples = twins(network)
    observations = torch.from_numpy(samples.observations)
    with torch.no_grad():
        expected = theirs.policy.get_distribution(observations, samples.masks).distribution.probs
        values, log_probs, _ = theirs.policy.evaluate_actions(
            observations, torch.from_numpy(samples.actions), samples.masks
        )
    probabilities, our_values = ours.network.evaluate(samples.observations, samples.masks)
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)
    np.testing.assert_allclose(our_values, values[:, 0], atol=2e-5)
    np.testing.assert_allclose(samples.log_probs, log_probs, atol=2e-5)
    assert not probabilities[samples.masks == 0].any()


@every_network
@pytest.mark.parametrize("max_grad_norm", [0.01, 1000])
def test_every_gradient_is_the_same(network, max_grad_norm):
    one_step = {"ppo.batch_size": 1206, "ppo.n_epochs": 1, "ppo.max_grad_norm": max_grad_norm}
    ours, theirs, samples = twins(network, **one_step)
    # As if the policy had moved since, so that ratios fall on both sides of the clip.
    samples.log_probs[:] += np.random.default_rng(1).normal(0, 0.03, 1206)
    losses = ours.ppo.train(samples, [[np.arange(1206)]], RATE, ENT_COEF)
    theirs.model.train()
    assert 0.3 < losses["clip_fraction"] < 0.7
    expected = {name: p.grad.numpy() for name, p in theirs.policy.network.named_parameters()}
    assert_near(ours.network.by_name(ours.ppo.optimiser.moments.g), expected, 1e-3)


@every_network
@pytest.mark.parametrize(("optimizer", "warm_up"), [("adam", 0), ("adam", 2), ("soap", 6)])
def test_an_update_gives_the_same_weights_state_and_metrics(network, optimizer, warm_up):
    """SOAP starts warm, with its axes found: rounding alone decides those of a singular matrix."""
    ours, theirs, samples = twins(network, warm_up, **{"ppo.optimizer": optimizer})
    before = ours.network.copy().weights
    np.random.seed(0)
    theirs.model.train()
    np.random.seed(0)
    epochs = [np.split(np.random.permutation(1206), 2) for _ in range(2)]
    losses = ours.ppo.train(samples, epochs, RATE, ENT_COEF)

    moves = [
        {name: weights[name] - before[name] for name in before}
        for weights in (ours.network.weights, weights_of(theirs.policy.network))
    ]
    for move in moves if optimizer == "soap" and "logits.weight" in before else ():
        # Softmax ignores a shift of all logits, so the gradient along it is only rounding error,
        # which SOAP scales up to a step.
        move["logits.weight"] -= move["logits.weight"].mean(axis=0)
    assert_near(*moves, 0.02)
    for name, state in theirs.optimiser_state().items():
        assert_near(ours.ppo.optimiser.state[name], state, 0.02)
    logged = theirs.model.logger.name_to_value
    logged["train/entropy"] = -logged["train/entropy_loss"]
    expected = {name: logged[f"train/{name}"] for name in LOSSES}
    assert losses == pytest.approx(expected, rel=0.01, abs=1e-5)


def test_soap_finds_the_same_axes():
    """In a small, square layer no covariance stays singular."""
    soap = {"ppo.optimizer": "soap", "ppo.precondition_frequency": 13, "network.hidden": [5, 5]}
    ours, theirs, samples = twins("flat tanh", 6, **soap)
    before = ours.optimiser_state()["body.2.weight"]["left_axes"].copy()
    np.random.seed(0)
    theirs.model.train()
    np.random.seed(0)
    ours.ppo.train(
        samples, [np.split(np.random.permutation(1206), 2) for _ in range(2)], RATE, ENT_COEF
    )
    mine, expected = (each.optimiser_state()["body.2.weight"] for each in (ours, theirs))
    assert not np.array_equal(mine["left_axes"], before)
    for side in ("left_axes", "right_axes"):
        np.testing.assert_allclose(abs(mine[side].T @ expected[side]), np.eye(5), atol=0.02)


def test_the_rollout_is_the_one_that_sb3_would_collect_from_the_same_actions():
    config = configure(ODD)
    ours, theirs = Run(config).learner, Run(config.changed({"ppo.backend": "sb3"})).learner
    samples = collect(ours, np.random.default_rng(0))
    actions = iter(torch.from_numpy(ours.rollout.actions))

    def replay(observations, action_masks):
        chosen = next(actions)
        return chosen, *theirs.policy.evaluate_actions(observations, chosen, action_masks)[:2]

    theirs.policy.forward = replay
    set_weights(theirs.policy.network, ours.network.weights)
    theirs.model.set_env(env := sb3_env_for(config))
    buffer = theirs.model.rollout_buffer
    theirs.model.collect_rollouts(env, theirs.model._setup_learn(1)[1], buffer, 9)
    feedback = ours.rollout.feedback
    truncated, ended = np.count_nonzero(feedback.last_values), feedback.outcome_counts.sum()
    assert 0 < truncated < ended
    buffer.masks = buffer.action_masks
    for name, array in samples._asdict().items():
        expected = getattr(buffer, name).reshape(array.shape)
        np.testing.assert_allclose(array, expected, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_seed_gives_the_same_policy_at_any_thread_count(optimizer):
    changes = {"num_envs": 600, "ppo.batch_size": 2400, "ppo.optimizer": optimizer}
    changes |= {"network.hidden": [96, 96], "opponents": ["self", "past", "heuristic"]}
    weights = []
    for threads in (1, 2, 5):
        run = Run(configure(TINY, steps=14_400, overrides=changes | {"threads": threads}))
        for _ in range(3):
            run.update()
        weights.append(run.network.flat_weights.tobytes())
    assert weights[0] == weights[1] == weights[2]
