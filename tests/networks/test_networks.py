import numba
import numpy as np
import pytest

import zenv
from tests.suite import assert_same, every_shipped_game, positions
from zenv.engine.setup import Setup
from zenv.networks import passes
from zenv.networks.architecture import Architecture
from zenv.networks.matmul import add, matmul
from zenv.networks.network import Network
from zenv.players.network import NetworkAgent


def random_network(setup, encoding="features", **architecture):
    network = Network(Architecture.check(architecture).blueprint(setup, encoding))
    network.flat_weights[:] = np.random.default_rng(0).normal(0, 0.2, len(network.flat_weights))
    return network


def check_products_and_sums():
    """Every size of tile, with a guard around the result to catch a write outside it."""
    rng = np.random.default_rng(0)
    strided = numba.float32[:, :]

    @numba.njit(numba.void(*[strided] * 5))
    def both(product, total, start, a, b):
        matmul(product, start, a, b, np.float32(0))
        add(total, start, product, np.float32(0.5), np.float32(-np.inf))

    for rows, depth, columns in [(1, 1, 1), (15, 7, 127), (23, 0, 64), (8, 130, 35), (0, 3, 5)]:
        a = rng.normal(size=(depth, rows)).astype("f4").T
        b, start = (rng.normal(size=(n, columns)).astype("f4") for n in (depth, rows))
        guarded = np.full((2, rows + 2, columns + 2), 7, "f4")
        expected = guarded.astype(float)
        both(*guarded[:, 1:-1, 1:-1], start, a, b)
        expected[0, 1:-1, 1:-1] = product = np.maximum(start + a.astype(float) @ b, 0)
        expected[1, 1:-1, 1:-1] = start + product / 2
        np.testing.assert_allclose(guarded, expected, atol=1e-4)


@pytest.mark.parametrize(
    "processor",
    [
        "this one",
        pytest.param("haswell", marks=pytest.mark.slow),
        pytest.param("generic", marks=pytest.mark.slow),
    ],
)
def test_the_product_is_right_on_any_processor(processor, python):
    features = numba.core.codegen.get_host_cpu_features()
    if processor == "this one":
        check_products_and_sums()
    elif processor == "generic" or "+avx2" in features:
        code = "from tests.networks.test_networks import *; check_products_and_sums()"
        python("-c", code, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="")
    else:
        pytest.skip("this processor cannot run AVX2")


def test_tanh_is_as_precise_as_float32():
    x = np.append(np.linspace(-12, 12, 2001), [1e-20, 1e30, -np.inf, np.nan]).astype("f4")
    np.testing.assert_allclose([*map(passes._tanh, x)], np.tanh(x.astype(float)), rtol=1e-6)


@pytest.mark.parametrize("kind", ["flat", "shared"])
def test_a_rows_output_does_not_depend_on_the_batch_or_the_threads(kind, monkeypatch):
    batch, _ = positions("village", {}, keep=1200)
    network = random_network(batch.setup, kind=kind, hidden=[45, 70], row_hidden=[19])
    agent = NetworkAgent("mine", batch.setup, network, "features")
    monkeypatch.setenv("ZENV_THREADS", "3")
    together = agent.opinion(batch, batch.rows)
    monkeypatch.setenv("ZENV_THREADS", "1")
    for rows in (batch.rows[::-1].copy(), batch.rows[5:6], batch.rows[3:40]):
        assert_same(tuple(agent.opinion(batch, rows)), tuple(part[rows] for part in together))


def test_sampling_follows_the_probabilities():
    batch, _ = positions("village", {}, keep=300)
    network = random_network(batch.setup, hidden=[8])
    observations, masks = batch.observe(batch.rows, "features")
    row = masks.sum(axis=1).argmax()
    count = 1000
    observations = observations[[row] * count]
    masks = masks[[row] * count]
    actions = network.choose(observations, masks, (np.arange(count) + 0.5) / count)[0]
    shares = np.bincount(actions, minlength=network.actions) / count
    np.testing.assert_allclose(
        shares, network.evaluate(observations, masks)[0][0], atol=1.01 / count
    )


def test_weights_that_overflow_are_the_agents_fault():
    setup = Setup("zombie-dice")
    network = random_network(setup, activation="relu")
    network.flat_weights *= 1e30
    with pytest.raises(zenv.AgentError, match="huge chose no legal action"):
        zenv.evaluate("zombie-dice", [NetworkAgent("huge", setup, network, "features")], 4)


@every_shipped_game
@pytest.mark.parametrize("sample", ["false", "true"])
def test_a_match_with_a_policy_depends_on_the_seed_alone(game, sample):
    def play(**settings):
        return zenv.evaluate(game, [f"ppo:sample={sample}"], 600, **settings)

    assert play(threads=1, batch_size=77) == play(threads=3)


@pytest.mark.slow
def test_a_policy_plays_everywhere_without_torch(python):
    code = """
import sys, gymnasium, zenv
zenv.tournament("zombie-dice", ["ppo", "search:bot=ppo,rollouts=2"], games=4)
zenv.solve("zombie-dice", "ppo", goal=3)
zenv.review("zombie-dice", "ppo", goal=3)
gymnasium.make_vec("zenv/ZombieDice-v0", 8, opponents="ppo").reset(seed=0)
import zenv.ui.web.app
print("torch" in sys.modules)
"""
    assert python("-c", code) == "False\n"
