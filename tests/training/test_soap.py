import pytest
import torch
from sb3_contrib import MaskablePPO

import zenv
from tests.training import TINY
from zenv.training import soap
from zenv.training.presets import configure
from zenv.training.run import Run
from zenv.training.sb3_learner import save_model

WITH_SOAP = configure(TINY, overrides={"ppo.optimizer": "SOAP"})


def adam(parameters, lr):
    return torch.optim.Adam(parameters, lr, (soap.BETA1, soap.BETA2), soap.EPSILON)


def descend(make_optimizer, shape, loss, steps):
    weights = torch.zeros(shape, requires_grad=True)
    optimizer = make_optimizer([weights], lr=0.05)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.05 * (1 - step / steps)
        optimizer.zero_grad()
        loss(weights).backward()
        optimizer.step()
    return weights.detach()


def test_a_vector_moves_as_it_does_under_adam():
    def loss(weights):
        return (weights - torch.arange(5.0)).square().sum()

    torch.testing.assert_close(descend(soap.Soap, 5, loss, 50), descend(adam, 5, loss, 50))


def test_a_matrix_follows_a_narrow_slanting_valley_where_adam_stalls():
    """Over several valleys, since rounding decides the first axes, and so each single result."""

    def distances(seed):
        generator = torch.Generator().manual_seed(seed)
        slant = torch.linalg.qr(torch.randn(8, 8, generator=generator)).Q * torch.logspace(0, -3, 8)
        target = torch.randn(4, 8, generator=generator)

        def loss(weights):
            return ((weights - target) @ slant).square().sum()

        return [(descend(make, (4, 8), loss, 500) - target).norm() for make in (soap.Soap, adam)]

    ours, adams = torch.tensor([distances(seed) for seed in range(5)]).sum(dim=0)
    assert ours < adams / 3


def test_a_resumed_run_ends_with_the_same_policy(tmp_path):
    def interrupt(row, total):
        if row["steps"] > total / 2:
            raise KeyboardInterrupt

    config = WITH_SOAP.changed({"steps": 20_000, "checkpoint_seconds": 0})
    with pytest.raises(KeyboardInterrupt):
        zenv.train(config, out=tmp_path / "broken", watch=interrupt)
    runs = zenv.resume(tmp_path / "broken"), zenv.train(config, out=tmp_path / "unbroken")
    first, second = ((run.folder / "policy.safetensors").read_bytes() for run in runs)
    assert first == second


def test_plain_maskable_ppo_can_train_the_model_on(tmp_path):
    run = Run(WITH_SOAP)
    run.update()
    save_model(run.learner, tmp_path / "model.zip")
    model = MaskablePPO.load(tmp_path / "model.zip", zenv.sb3_env("zombie-dice", 64, seed=0))
    assert isinstance(model.policy.optimizer, soap.Soap)
    before = model.policy.parameters_to_vector()
    assert (model.learn(1).policy.parameters_to_vector() != before).any()
